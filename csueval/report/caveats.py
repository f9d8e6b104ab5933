"""What a reader must know beside the figures."""

from collections.abc import Iterable

from csueval.core.errors import counted, some
from csueval.core.metric_table import METRICS
from csueval.core.results import PERMUTED, Results, Row, distinct
from csueval.report.findings import case_noun
from csueval.report.groups import group_notes


def inputs(results: Results) -> list[str]:
    """How the gallery and the people were read."""
    parts = []
    if images := results.figure("gallery"):
        strangers = results.figure("distractors")
        added = f", and {counted(strangers, 'distractor')}" if strangers else ""
        parts.append(
            f"Gallery: {images:,} images of {results.figure('enrolled'):,} subjects{added}."
        )
    if results.figure("images_ranked") == 0 and images != results.figure("enrolled"):
        parts.append("Subjects are ranked, each by its nearest image.")
    if subjects := results.figure("subjects"):
        parts.append(f"Tested on {counted(subjects, 'subject')}.")
    if cosine := distinct(results.select("by_cosine"), "algorithm"):
        parts.append(f"The embeddings of {some(cosine)} are compared by cosine.")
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
    copied = [f"Files left out as copies of other pictures: {copies:,}."] if copies else []
    return [
        *seed_notes(results),
        *training_notes(results),
        *tie_notes(results),
        *failure_notes(results),
        *_exclusions(results),
        *copied,
        *group_notes(results),
        *_unknown_rivals(results),
        *(["There is no comparison over known people, to plan from."] if unplanned else []),
    ]


def _unknown_rivals(results: Results) -> list[str]:
    if not (names := distinct(results.select("rivals_unknown"), "algorithm")):
        return []
    return [
        f"It is not stored which distractors came before the mates of {some(names)}, so the "
        "intervals cannot allow for one who attracts many probes. Compute those distances again."
    ]


def training_counts(results: Results) -> list[str]:
    return [f"{row.value} of {row.algorithm}" for row in results.select("trainings")]


def seed_notes(results: Results) -> list[str]:
    if not (each := training_counts(results)):
        return []
    spread = ", and their spread is in the intervals" if results.figure("confidence_level") else ""
    return [
        f"Figures are means over trainings ({', '.join(each)}). Their counts are summed{spread}."
    ]


def _exclusions(results: Results) -> list[str]:
    if not (rows := results.select("no_mate_left")):
        return []
    lone = ", ".join(f"{row.count:,} of {row.of:,}{_in_set(row)}" for row in rows if row.count)
    left_out = f" Probes left out, since they have no other mate: {lone}." if lone else ""
    return [f"A mate with its probe's {rows[0].covariate} does not count.{left_out}"]


def training_notes(results: Results) -> list[str]:
    rows, notes, case = results.select("in_training"), [], case_noun(results)
    among = "Pairs with a training image" if case == "pair" else "Probes among the training images"
    if trained := _by_algorithm(rows, "count"):
        notes.append(f"{among}: {trained}.")
    if seen := _by_algorithm(rows, "seen"):
        which = "Those are seen" if seen == trained else f"Seen, by picture or by person: {seen}"
        judged = (
            f". Findings come only from unseen {case}s" if results.comparisons(*METRICS) else ""
        )
        notes.append(f"{which}{judged}.")
    if people := max((row.number for row in results.select("gallery_in_training")), default=0):
        notes.append(
            f"Comparisons leave the subjects of either training set out of the gallery (up to "
            f"{people:,})."
        )
    leaking = distinct((row for row in rows if row.seen or row.count), "algorithm")
    if clean := [name for name in distinct(rows, "algorithm") if name not in leaking]:
        notes.append(f"0 {case}s were among the training images of {', '.join(clean)}.")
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
        notes.append(f"Pictures with no score at all, as after a failure to enrol: {most}.")
    if surplus := {f"{row.value:,} of {row.algorithm}": 1 for row in results.select("surplus")}:
        notes.append(f"Scores left out, since their pairs are not compared: {', '.join(surplus)}.")
    if shared := [row for row in results.select("people_in_development") if row.value]:
        notes.append(
            f"{counted(int(shared[0].number), 'subject')} of {shared[0].set} also took part in "
            f"fixing {shared[0].algorithm}'s threshold, which flatters its HTER."
        )
    return notes


def _in_set(row: Row) -> str:
    return f" in {row.set}" if row.set else ""
