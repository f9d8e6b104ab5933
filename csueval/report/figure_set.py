"""Which figures a set of results gets."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.figure import Figure

from csueval.core.arrays import Array
from csueval.core.results import PERMUTED, Results, Row
from csueval.report import figures
from csueval.report.figures import Drawn


def draw_all(rates: Results, errors: Results) -> dict[str, list[Drawn]]:
    """By kind. Files are numbered, since labels need not suit a file's name."""
    with figures.style():
        kinds = {
            "rates": _rates(rates),
            "differences": _differences(rates),
            "match-curves": _match_curves(rates),
            "gallery-size": _sizes(rates),
            "permutation": _trials(rates),
            "det": _det(errors),
            "breakdown": _breakdowns(rates),
        }
        return {
            kind: [
                Drawn(f"{kind}-{n}", f"{kind}: {f.get_suptitle()}", f)
                for n, f in enumerate(made, 1)
            ]
            for kind, made in kinds.items()
        }


def _grouped(rows: Iterable[Row], *fields: str, between: str = "") -> dict[str, list[Row]]:
    """The rows by the values of some fields, which are joined into a label."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(between.join(getattr(row, field) for field in fields), []).append(row)
    return groups


def _curves(rows: list[Row]) -> list[tuple[str, Array, Array, Array]]:
    """For each algorithm: where its rows are, their values and their intervals."""
    curves = []
    for name, own in _grouped(rows, "algorithm").items():
        places, values, bands = map(np.array, zip(*((r.at, r.value, r.interval) for r in own)))
        curves.append((name, places, values, bands))
    return curves


def _rates(results: Results) -> Iterator[Figure]:
    for name, rows in _grouped(results.select("rate"), "set").items():
        across = f"{'mean' if name == PERMUTED else 'recognition'} rate at rank {rows[0].at}"
        yield from figures.forest(name, [(row.algorithm, row, True) for row in rows], across)


def _differences(results: Results) -> Iterator[Figure]:
    judged = (pair for pair in results.comparisons("rate") if pair.interval)
    for name, pairs in _grouped(judged, "set").items():
        rows = [(f"{pair.algorithm} − {pair.against}", pair, bool(pair.finding)) for pair in pairs]
        yield from figures.forest(name, rows, "difference in rate", zero=True)


def _match_curves(results: Results) -> Iterator[Figure]:
    points = results.select("match_curve", "permutation_curve")
    banded = (row for row in points if row.interval and (row.at or 0) <= 100)
    for name, rows in _grouped(banded, "set").items():
        title = f"{name} (bands: these people only)" if name == PERMUTED else name
        yield figures.match_curves(title, _curves(rows))


def _sizes(results: Results) -> Iterator[Figure]:
    for name, rows in _grouped(results.select("rate_by_distractors"), "set").items():
        enrolled = results.figure("enrolled")
        yield figures.scaling_curves(
            name, [(a, enrolled + x, y, bands) for a, x, y, bands in _curves(rows)]
        )


def _trials(results: Results) -> Iterator[Figure]:
    subjects, rank = results.figure("permuted_subjects"), results.figure("rank")
    each = _grouped(results.select("trial_hits"), "algorithm")
    yield from figures.distributions("each rate", each, subjects, f"rate at rank {rank} in a trial")
    gaps = _grouped(results.comparisons("trial_hits"), "algorithm", "against", between=" − ")
    yield from figures.distributions(
        "each difference", gaps, subjects, "difference in a trial", zero=True
    )


def _det(results: Results) -> Iterator[Figure]:
    for name, rows in _grouped(results.select("det_curve"), "set").items():
        yield figures.det_curves(name, [curve[:3] for curve in _curves(rows)])


def _breakdowns(results: Results) -> Iterator[Figure]:
    for title, rows in _grouped(
        results.select("group_rate"), "set", "covariate", between=" by "
    ).items():
        levels = [(f"{row.algorithm}: {row.group}", row, True) for row in rows]
        yield from figures.forest(title, levels, "recognition rate")
