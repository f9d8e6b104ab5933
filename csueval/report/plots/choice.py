"""Which algorithms a plot shows, and how its caption says so."""

from collections.abc import Sequence

import numpy as np

from csueval.core.arrays import Array
from csueval.core.headlines import headlines
from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row, distinct
from csueval.report import measures
from csueval.report.numbers import level
from csueval.report.table import is_named

_MOST_CURVES, _MOST_BANDS = 12, 2


def algorithms(results: Results) -> list[str]:
    """In the order of the tables, which gives each its look."""
    return distinct(results.select(*METRICS), "algorithm")


def foremost(results: Results, probe_set: str) -> list[Row]:
    """The rows of its foremost measure, the best first."""
    measure, at = headlines(results, probe_set)[0]
    rows = results.select(measure, set=probe_set, at=at)
    return sorted(rows, key=lambda row: -row.metric.advantage(row.number))


def best_few(results: Results, probe_set: str = "", most: int = _MOST_CURVES) -> list[str]:
    """With any baseline, in the order of the tables."""
    sets = distinct(results.select(*METRICS), "set")
    ranked = foremost(results, probe_set if probe_set in sets else sets[0])
    chosen = distinct([*results.select("baseline"), *ranked], "algorithm")[:most]
    return [name for name in algorithms(results) if name in chosen]


def banded(results: Results, probe_set: str) -> list[str]:
    """Many bands would hide each other."""
    everyone = algorithms(results)
    return everyone if len(everyone) <= _MOST_BANDS else best_few(results, probe_set, 2)


def band_of(rows: Sequence[Row]) -> Array:
    bounded = sorted((row.at or 0, *row.interval) for row in rows if row.interval)
    return np.reshape(bounded, (-1, 3))


def on_set(probe_set: str) -> str:
    return f" {measures.on_set(probe_set)}" if is_named(probe_set) else ""


def of_whom(results: Results, shown: Sequence[str]) -> str:
    everyone = len(algorithms(results))
    return (
        f" It shows the best {len(shown)} of the {everyone} algorithms."
        if len(shown) < everyone
        else ""
    )


def about_bands(results: Results, probe_set: str, what: str = "") -> str:
    names = banded(results, probe_set)
    whose = f", for {' and '.join(names)} only" if names != algorithms(results) else ""
    runs = " Curves are means over runs." if results.select("trainings") else ""
    return f" Bands are {what or level(results) + ' confidence intervals'}{whose}.{runs}"
