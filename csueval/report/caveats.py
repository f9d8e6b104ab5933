"""What a reader must know beside the rates."""

from dataclasses import replace

from csueval.evaluate.permute import Permutation
from csueval.evaluate.rank import Identification
from csueval.evaluate.subject_scores import PERMUTED
from csueval.report.table import Table


def with_caveats(
    tables: list[Table], fixed: Identification | None, permuted: Permutation | None
) -> list[Table]:
    first = replace(tables[0], notes=[*tables[0].notes, *caveats(fixed, permuted)])
    return [first, *tables[1:]]


def caveats(fixed: Identification | None, permuted: Permutation | None) -> list[str]:
    """Notes on identity, training overlap, ties and failures."""
    notes = []
    trained: list[tuple[str, str, int | None, int]] = []
    tied: list[tuple[str, str, int | None, int]] = []
    failed: list[tuple[str, str, int]] = []
    if fixed:
        subjects = len(set(fixed.gallery.subjects))
        strangers = f", and {fixed.distractors:,} distractors" * bool(fixed.distractors)
        notes.append(
            f"Gallery: {len(fixed.gallery):,} images of {subjects:,} subjects{strangers}. "
            f"Subjects are taken {fixed.rule}."
        )
        trained += [(r.algorithm, r.probe_set, r.in_training, len(r.probes)) for r in fixed.results]
        tied += [(r.algorithm, r.probe_set, r.ties, len(r.probes)) for r in fixed.results]
        failed += [(name, "the probe sets", n) for name, n in fixed.failures.items()]
    if permuted:
        trained += [
            (r.algorithm, PERMUTED, r.in_training, permuted.images) for r in permuted.results
        ]
        tied += [
            (r.algorithm, f"{PERMUTED} pairs", r.ties, permuted.pairs) for r in permuted.results
        ]
        failed += [(r.algorithm, PERMUTED, r.failures) for r in permuted.results]
    notes += training_notes(trained)
    if any(case[2] for case in tied):
        notes.append(f"Ties, which count against the probe: {_by_algorithm(tied)}.")
    return notes + failure_notes(failed)


def failure_notes(cases: list[tuple[str, str, int]], dropped: bool = False) -> list[str]:
    failed = [f"{n:,} in {name} for {algorithm}" for algorithm, name, n in cases if n]
    treated = "left out" if dropped else "counted as the worst"
    return [f"Missing comparisons, {treated}: {'; '.join(failed)}."] if failed else []


def training_notes(cases: list[tuple[str, str, int | None, int]]) -> list[str]:
    """From each algorithm, set, number of its probes trained on (None: unknown) and size."""
    overlapping = {case[0] for case in cases if case[2]}
    clean = dict.fromkeys(c[0] for c in cases if c[2] == 0 and c[0] not in overlapping)
    notes = [f"Probes among the training images: {_by_algorithm(cases)}."] if overlapping else []
    if clean:
        notes.append(f"0 probes were among the training images of {', '.join(clean)}.")
    return notes


def _by_algorithm(cases: list[tuple[str, str, int | None, int]]) -> str:
    found: dict[str, list[str]] = {}
    for algorithm, name, some, total in cases:
        if some:
            found.setdefault(algorithm, []).append(f"{some:,} of {total:,} in {name}")
    # Algorithms trained on one list share an entry.
    alike: dict[str, list[str]] = {}
    for algorithm, parts in found.items():
        alike.setdefault(", ".join(parts), []).append(algorithm)
    return "; ".join(f"{parts} for {', '.join(names)}" for parts, names in alike.items())
