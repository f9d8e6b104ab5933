"""What a reader must know beside the figures."""

from csueval.core.errors import counted, some
from csueval.core.results import PERMUTED, Results, Row, distinct


def inputs(results: Results) -> list[str]:
    """How the gallery and the people were read."""
    parts = []
    if images := results.figure("gallery"):
        strangers = results.figure("distractors")
        added = f", and {counted(strangers, 'distractor')}" if strangers else ""
        parts.append(
            f"Gallery: {images:,} images of {results.figure('enrolled'):,} subjects{added}."
        )
    if rule := results.note("identity"):
        parts.append(f"Subjects are taken {rule}.")
    return [" ".join(parts)] if parts else []


def caveats(results: Results) -> list[str]:
    return [*training_notes(results), *tie_notes(results), *failure_notes(results)]


def training_notes(results: Results) -> list[str]:
    rows, notes = results.select("in_training"), []
    # Algorithms that were trained on one list share an entry.
    alike: dict[str, list[str]] = {}
    for algorithm in distinct(rows, "algorithm"):
        seen = (row for row in rows if row.algorithm == algorithm and row.count)
        entry = ", ".join(f"{row.count:,} of {row.of:,}{_in_set(row)}" for row in seen)
        alike.setdefault(entry, []).append(algorithm)
    clean = alike.pop("", None)
    if alike:
        entries = (f"{entry} for {', '.join(names)}" for entry, names in alike.items())
        notes.append(f"Probes among the training images: {'; '.join(entries)}.")
    if clean:
        notes.append(f"0 probes were among the training images of {', '.join(clean)}.")
    return notes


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
    entries = (f"{row.value:,}{_in_set(row)} for {row.algorithm}" for row in failed)
    return [f"Missing comparisons, {treated}: {'; '.join(entries)}."] if failed else []


def _in_set(row: Row) -> str:
    return f" in {row.set}" if row.set else ""
