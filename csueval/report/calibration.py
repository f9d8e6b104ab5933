"""The table of the Cllr, and that of the map from scores to likelihood ratios."""

import math
from collections.abc import Iterator

from csueval.core.results import Results, Row
from csueval.report.columns import Column, Marks
from csueval.report.numbers import with_intervals
from csueval.report.points import beside
from csueval.report.table import ABSENT, Table

_RATIOS = {"1/100": 0.01, "1": 1, "10": 10, "100": 100, "1,000": 1000}


def cost_tables(results: Results, marks: Marks) -> Iterator[Table]:
    if not (rows := results.select("cllr", "min_cllr")):
        return
    note = "Always saying “no evidence” costs 1 bit. The minCllr is that of a perfect calibration."
    if len(results.select("cllr")) < len(results.select("min_cllr")):
        note += " The Cllr needs a development set or folds to calibrate on."
    title = f"Cost of the likelihood ratios in bits, {with_intervals(results)}; lower is better"
    yield marks.table("cllr", title, marks.columns(rows), [note])


def map_tables(results: Results) -> Iterator[Table]:
    if not (slopes := results.select("calibration_slope")):
        return

    def offset(slope: Row) -> float:
        return beside(results, slope, "calibration_offset").number

    def scores(name: str, ratio: float) -> Column:
        def cell(row: Row) -> str:
            return f"{(math.log(ratio) - offset(row)) / row.number:.4g}" if row.value else ABSENT

        return Column.of(("score at", f"LR {name}"), slopes, cell)

    columns = [
        Column.of("slope", slopes, lambda row: f"{row.number:.7g}"),
        Column.of("offset", slopes, lambda row: f"{offset(row):.7g}"),
        *(scores(*each) for each in _RATIOS.items()),
    ]
    note = "This map is fitted on the development set. "
    if slopes[0].group == "folds":
        note = "This map is fitted on all the pairs; for the Cllr, each fold used the others'. "
    note += "Of several runs, it is the first's. " * bool(results.select("trainings"))
    note += (
        "At an LR of 100, the score is 100 times as likely for a genuine pair as for an impostor. "
        "A probability needs a prior: if 1 pair in 1,000 is genuine, that score makes it 9%."
    )
    title = "From a score to its likelihood ratio (LR): ln LR = slope × score + offset"
    yield Marks(results).table("calibration", title, columns, [note])
