"""What a reader must know beside the values."""

from collections.abc import Iterable

from csueval.core.covariates import FEWEST_TO_TEST, MIXED, UNKNOWN
from csueval.core.errors import counted, some
from csueval.core.metric_table import METRICS
from csueval.core.results import GROUP_MEASURES, LISTED, PERMUTED, Results, Row, distinct
from csueval.report.columns import IN_TRAINING
from csueval.report.measures import case_noun
from csueval.report.table import is_named


def inputs(results: Results) -> list[str]:
    """How the gallery and the subjects were read."""
    parts = []
    if results.figure("images_ranked") == 0 and results.figure("gallery") != results.figure(
        "enrolled"
    ):
        parts.append("Subjects are ranked, each by its nearest image.")
    if results.figure("images_ranked"):
        parts.append("Images are ranked, and not subjects.")
    if cosine := distinct(results.select("by_cosine"), "algorithm"):
        everyone = len(cosine) == len(distinct(results.select(*METRICS), "algorithm"))
        whose = "Embeddings" if everyone else f"The embeddings of {some(cosine)}"
        parts.append(f"{whose} are compared by cosine.")
    if rule := results.note("identity"):
        parts.append(f"Subjects are taken {rule}.")
    if implied := distinct(results.select("folds_implied"), "set"):
        parts.append(
            f"Fold k of {' and of '.join(implied)} is the k-th tenth of each kind of pair."
        )
    if junk := results.figure("junk"):
        parts.append(f"Junk images left out: {junk:,}.")
    if shared := max((row.number for row in results.select("in_gallery")), default=0):
        parts.append(f"Self-matches left out: {shared:,}.")
    return [" ".join(parts)] if parts else []


def caveats(results: Results) -> list[str]:
    plans = (row for row in results.rows if row.measure.endswith("_for_gap"))
    unplanned = bool(results.figure("gap")) and not any(plans)
    copies = max((row.number for row in results.select("copies")), default=0)
    copied = [f"Files left out as copies of other images: {copies:,}."] if copies else []
    return [
        *run_notes(results),
        *training_notes(results),
        *tie_notes(results),
        *failure_notes(results),
        *_exclusions(results),
        *copied,
        *_group_notes(results),
        *_unknown_rivals(results),
        *(["There is no comparison of known subjects, to plan from."] if unplanned else []),
    ]


def _unknown_rivals(results: Results) -> list[str]:
    if not (names := distinct(results.select("rivals_unknown"), "algorithm")):
        return []
    return [
        f"It is not stored which distractors came before the mates of {some(names)}, so the "
        "intervals cannot allow for one who attracts many probes. Compute those distances again."
    ]


def run_counts(results: Results) -> list[str]:
    return [f"{row.value} of {row.algorithm}" for row in results.select("trainings")]


def run_notes(results: Results, with_counts: bool = True) -> list[str]:
    if not (each := run_counts(results)):
        return []
    spread = ", whose spread is in the intervals" if results.figure("confidence_level") else ""
    thresholds = ", and thresholds that differ are not shown" if results.select("eer") else ""
    counts = f" Counts are summed{thresholds}." if with_counts else ""
    return [f"Values are means over runs ({', '.join(each)}){spread}.{counts}"]


def _exclusions(results: Results) -> list[str]:
    if not (rows := results.select("no_mate_left")):
        return []
    lone = ", ".join(f"{row.count:,} of {row.of:,}{_in_set(row)}" for row in rows if row.count)
    left_out = f" Probes left out, since they have no other mate: {lone}." if lone else ""
    return [f"A mate with its probe's {rows[0].covariate} does not count.{left_out}"]


def training_notes(results: Results) -> list[str]:
    rows, notes, case = results.select("in_training"), [], case_noun(results)
    seen, trained = _by_algorithm(rows, "seen"), _by_algorithm(rows, "count")
    if seen:
        what = "image" if seen == trained else "subject"
        notes.append(
            f"{IN_TRAINING} Some {case}s' {what}s were in training, which flatters the value: "
            f"{seen}."
        )
    if trained and trained != seen:
        whose = trained.rpartition(" for ")[2]
        if seen.endswith(f" for {whose}") and ";" not in seen + trained:
            trained = trained.removesuffix(f" for {whose}")
        notes.append(f"The images themselves were in training: {trained}.")
    left_out = [f"those {case}s"] if seen and results.comparisons(*METRICS) else []
    if people := max((row.number for row in results.select("gallery_in_training")), default=0):
        left_out.append(f"up to {counted(int(people), 'gallery subject')} in training")
    if left_out:
        notes.append(f"Comparisons leave out {' and '.join(left_out)}.")
    leaking = distinct((row for row in rows if row.seen or row.count), "algorithm")
    if clean := [name for name in distinct(rows, "algorithm") if name not in leaking]:
        notes.append(f"No {case} was in the training of {', '.join(clean)}.")
    return [" ".join(notes)] if notes else []


def _by_algorithm(rows: list[Row], field: str) -> str:
    """Algorithms that were trained on one list share an entry."""
    entries = []
    for algorithm in distinct(rows, "algorithm"):
        own = (row for row in rows if row.algorithm == algorithm and getattr(row, field))
        entry = ", ".join(f"{getattr(row, field):,} of {row.of:,}{_in_set(row)}" for row in own)
        entries.append((entry, algorithm))
    return _each_once(entries)


def _each_once(entries: Iterable[tuple[str, str]]) -> str:
    """Each entry that is not empty, with all the algorithms that have it."""
    alike: dict[str, list[str]] = {}
    for entry, algorithm in entries:
        alike.setdefault(entry, []).append(algorithm)
    return "; ".join(f"{entry} for {', '.join(names)}" for entry, names in alike.items() if entry)


def tie_notes(results: Results) -> list[str]:
    if not (tied := [row for row in results.select("ties") if row.count]):
        return []
    worst = max(tied, key=lambda row: row.number)
    return [
        f"Ties count against the probe: {'up to ' if len(tied) > 1 else ''}{worst.count:,} of "
        f"{worst.of:,}{' pairs' if worst.set == PERMUTED else ''}{_in_set(worst)}, for "
        f"{some(distinct([worst, *tied], 'algorithm'))}."
    ]


def failure_notes(results: Results) -> list[str]:
    failed, left_out = (
        [row for row in results.select(m) if row.value] for m in ("failures", "left_out")
    )
    treated = "left out for every algorithm" if left_out else "counted as the worst"
    counts = _each_once((f"{row.value:,}{_in_set(row)}", row.algorithm) for row in failed)
    notes = [f"Missing comparisons, {treated}: {counts}."] if failed else []
    if lost := [int(row.number) for row in results.select("not_enrolled")]:
        most = f"up to {max(lost):,}" if len(set(lost)) > 1 else f"{lost[0]:,}"
        notes.append(f"Images with no score at all, as after a failure to enrol: {most}.")
    if surplus := {f"{row.value:,} of {row.algorithm}": 1 for row in results.select("surplus")}:
        notes.append(f"Scores left out, since their pairs are not compared: {', '.join(surplus)}.")
    if shared := [row for row in results.select("people_in_development") if row.value]:
        notes.append(
            f"{counted(int(shared[0].number), 'subject')} of {shared[0].set} also took part in "
            f"fixing {shared[0].algorithm}'s threshold or calibration, which flatters it."
        )
    return notes


def _in_set(row: Row) -> str:
    return f" in {row.set}" if is_named(row.set) else ""


def _group_notes(results: Results) -> list[str]:
    rows, notes = results.select(*GROUP_MEASURES), []
    small = (row for row in rows if (row.people or 0) < FEWEST_TO_TEST)
    names = [name for name in distinct(small, "group") if name not in (MIXED, UNKNOWN)]
    if names:
        notes.append(f"A group of under {FEWEST_TO_TEST} subjects is not tested: {some(names)}.")
    if any(row.group == MIXED for row in rows):
        notes.append(f"{MIXED}: the pairs whose two images are of different groups.")
    if results.select("groups_share_thresholds"):
        notes.append(
            "An algorithm's groups have one threshold, from the impostors of all the sets."
        )
    return notes


def directions(results: Results) -> list[str]:
    notes = []
    for similarity, words in enumerate(("A distance at or below", "A similarity at or above")):
        if names := distinct(results.select("similarity", value=similarity), "algorithm"):
            only_some = len(names) < len(results.select("similarity"))
            whose = f" ({', '.join(names)})" if only_some else ""
            notes.append(f"{words} the threshold is accepted{whose}.")
    cosine = distinct(results.select("by_cosine"), "algorithm")
    if any(not results.figure("similarity", algorithm=name) for name in cosine):
        notes.append("The distance between embeddings is 1 less their cosine.")
    return notes


def verification_notes(results: Results) -> list[str]:
    notes = []
    if not results.figure("people_known"):
        notes.append(
            "The subjects are not stated, so the intervals are too narrow if anybody appears more "
            "often than the scores show. Tests of significance need scores with names, and their "
            "subjects."
        )
    own = {LISTED, *distinct(results.select("compared"), "set")}  # Nobody expects folds there.
    lists = [name for name in distinct(results.select("pairs"), "set") if name not in own]
    if foldless := [name for name in lists if not results.select("accuracy", set=name)]:
        notes.append(f"There are no folds in {', '.join(foldless)}, and so no accuracy.")
    # Of a sparse list of pairs, nobody expects a search.
    if partial := [row for row in results.select("compared") if 0.1 <= row.number < 1]:
        notes.append(
            f"Only some pairs were compared ({partial[0].count:,} of "
            f"{partial[0].of:,} in {partial[0].set}), so there is no open-set search."
        )
    if unshared := [
        f"{r.value:,} of {r.algorithm}" for r in results.select("images_left_out") if r.value
    ]:
        notes.append(f"Images that are left out, since not all have them: {', '.join(unshared)}.")
    if results.figure("distractors"):
        notes.append("The distractors take no part: their distances are not stored.")
    unmated = (row.set for row in results.select("unmated") if row.value)
    if few := [
        name for name in unmated if not results.select("fpir", "fpir_at_threshold", set=name)
    ]:
        notes.append(f"Too few probes of {few[0]} lack a mate for any of the default FPIRs.")
    return notes
