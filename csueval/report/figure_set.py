"""Which figures a set of results gets."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.figure import Figure

from csueval.evaluate.breakdown import Breakdown
from csueval.evaluate.gallery_size import RateAtSize
from csueval.evaluate.permute import Permutation
from csueval.evaluate.rank import Identification
from csueval.evaluate.subject_scores import PERMUTED
from csueval.report import figures
from csueval.report.figures import Drawn
from csueval.report.results import Rates
from csueval.report.verification import ErrorRates


def draw_all(rates: Rates, errors: ErrorRates) -> dict[str, list[Drawn]]:
    """By kind. Files are numbered, since labels need not suit a file's name."""
    with figures.style():
        kinds = {
            "rates": _rates(rates),
            "differences": _differences(rates),
            "match-curves": _match_curves(rates.fixed, rates.permuted),
            "gallery-size": _sizes(rates.by_size),
            "permutation": _trials(rates.permuted) if rates.permuted else (),
            "det": _det(errors),
            "breakdown": _breakdowns(rates.breakdown) if rates.breakdown else (),
        }
        return {kind: _numbered(kind, made) for kind, made in kinds.items()}


def _numbered(kind: str, made: Iterable[Figure]) -> list[Drawn]:
    return [
        Drawn(f"{kind}-{n}", f"{kind}: {figure.get_suptitle()}", figure)
        for n, figure in enumerate(made, 1)
    ]


def _rates(rates: Rates) -> Iterator[Figure]:
    if fixed := rates.fixed:
        for name in fixed.probe_sets:
            rows = [
                (r.algorithm, r.rate, r.interval(fixed.rank), True)
                for r in fixed.results
                if r.probe_set == name
            ]
            yield from figures.forest(name, rows, f"recognition rate at rank {fixed.rank}")
    if permuted := rates.permuted:
        rows = [
            (r.algorithm, r.mean[permuted.rank - 1], r.scores.interval(permuted.pairs), True)
            for r in permuted.results
        ]
        yield from figures.forest(PERMUTED, rows, f"mean rate at rank {permuted.rank}")


def _differences(rates: Rates) -> Iterator[Figure]:
    for name in dict.fromkeys(pair.probe_set for pair in rates.comparisons):
        rows = [
            (f"{c.a} − {c.b}", c.difference, c.interval, bool(c.winner))
            for c in rates.comparisons
            if c.probe_set == name
        ]
        yield from figures.forest(name, rows, "difference in rate", zero=True)


def _match_curves(fixed: Identification | None, permuted: Permutation | None) -> Iterator[Figure]:
    def spread(subjects: int) -> np.ndarray:
        return np.unique(np.geomspace(1, min(subjects, 100), 30).round().astype(int))

    for name in fixed.probe_sets if fixed else ():
        assert fixed
        results = [result for result in fixed.results if result.probe_set == name]
        ranks = spread(len(results[0].hits))
        curves = [
            (
                r.algorithm,
                r.hits[ranks - 1] / len(r.probes),
                np.array([r.interval(k) for k in ranks]),
            )
            for r in results
        ]
        yield figures.match_curves(name, ranks, curves)
    if permuted:
        ranks = spread(permuted.subjects)
        curves = [
            (r.algorithm, r.mean[ranks - 1], np.column_stack([r.lower, r.upper])[ranks - 1])
            for r in permuted.results
        ]
        yield figures.match_curves(f"{PERMUTED} (bands: these people only)", ranks, curves)


def _sizes(rows: list[RateAtSize]) -> Iterator[Figure]:
    sizes = np.unique([row.subjects for row in rows])
    for name in dict.fromkeys(row.probe_set for row in rows):
        curves = []
        for algorithm in dict.fromkeys(row.algorithm for row in rows):
            own = [row for row in rows if (row.algorithm, row.probe_set) == (algorithm, name)]
            curves.append(
                (algorithm, np.array([r.rate for r in own]), np.array([r.interval for r in own]))
            )
        yield figures.scaling_curves(name, sizes, curves)


def _trials(permuted: Permutation) -> Iterator[Figure]:
    rows = [(result.algorithm, result.hits) for result in permuted.results]
    yield from figures.distributions(
        "each rate", rows, permuted.subjects, f"rate at rank {permuted.rank} in a trial"
    )
    rows = [
        (f"{c.a} − {c.b}", permuted.result(c.a).hits - permuted.result(c.b).hits)
        for c in permuted.comparisons
    ]
    yield from figures.distributions(
        "each difference", rows, permuted.subjects, "difference in a trial", zero=True
    )


def _det(errors: ErrorRates) -> Iterator[Figure]:
    for name in dict.fromkeys(result.probe_set for result in errors.results):
        yield figures.det_curves(
            name,
            [(r.algorithm, r.curve[1], r.curve[2]) for r in errors.results if r.probe_set == name],
        )


def _breakdowns(broken_down: Breakdown) -> Iterator[Figure]:
    for key in dict.fromkeys((row.probe_set, row.covariate) for row in broken_down.rates):
        rows = [
            (f"{r.algorithm}: {r.level}", r.rate, r.interval, True)
            for r in broken_down.rates
            if (r.probe_set, r.covariate) == key
        ]
        yield from figures.forest(" by ".join(key), rows, "recognition rate")
