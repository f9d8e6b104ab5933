"""How numbers are written: rates in percent, but an FMR or FPIR as 1.1e-3."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import median
from typing import Literal

from csueval.core.metric_table import METRICS
from csueval.core.results import Results, Row
from csueval.report.table import Cell

_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Notation:
    """That of all the values of one measure, in tables and sentences alike."""

    kind: Literal["percent", "scientific", "plain"]
    decimals: int = 1

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Notation":
        """With enough decimals to show the intervals' widths, and no rare error as none."""
        known = [row for row in rows if row.value is not None]
        if known and is_false_match_rate(known[0].measure):
            return cls("scientific")
        if known and known[0].measure in METRICS and known[0].metric.unit != "rate":
            return cls("plain", 3)
        widths = [row.interval[1] - row.interval[0] for row in known if row.interval]
        nearest = [min(row.number, 1 - row.number) for row in known]
        steps = [median(widths or [1]) / 20, *nearest]
        finest = 100 * min((step for step in steps if step > 1e-12), default=1)
        return cls("percent", min(max(1, math.ceil(-math.log10(finest) - 1e-9)), _MOST_DECIMALS))

    def telling_apart(self, limit: float, values: Sequence[float]) -> "Notation":
        """With enough decimals that none of the values reads as the limit."""
        finer = (replace(self, decimals=n) for n in range(self.decimals, _MOST_DECIMALS + 1))
        return next((n for n in finer if n.text(limit) not in map(n.text, values)), self)

    @property
    def unit(self) -> str:
        """For a heading."""
        return " (%)" if self.kind == "percent" else ""

    def text(self, value: float | None) -> str:
        if value is None:
            return ""
        if self.kind == "scientific":
            return scientific(value, self.decimals)
        return f"{self._scaled(value):.{self.decimals}f}"

    def in_words(self, value: float) -> str:
        return self.text(value) + ("%" if self.kind == "percent" else "")

    def interval(self, row: Row) -> str:
        return f"[{self.text(row.low)}, {self.text(row.high)}]" if row.interval else ""

    def cell(self, row: Row) -> Cell:
        return Cell(self.text(row.value), self.interval(row))

    def signed(self, *differences: float) -> list[str]:
        """With enough decimals that the side of 0 shows."""
        if self.kind == "scientific":
            return [("−" if d < 0 else "+") + scientific(abs(d)) for d in differences]
        scaled = [self._scaled(d) if abs(d) > 1e-12 else 0 for d in differences]
        enough = (
            n for n in range(self.decimals, _MOST_DECIMALS) if all(round(d, n) for d in scaled if d)
        )
        decimals = next(enough, _MOST_DECIMALS)
        return [f"{d:{'+' if d else ''}.{decimals}f}".replace("-", "−") for d in scaled]

    def _scaled(self, value: float) -> float:
        """A hair further from 0, so that 11.25 and 26.25 both round up."""
        return (100 * value if self.kind == "percent" else value) * (1 + 1e-12)


def notation(results: Results, row: Row) -> Notation:
    return Notation.of(results.select(row.measure, at=row.at))


def is_false_match_rate(measure: str) -> bool:
    return bool({"fmr", "fpir"} & set(measure.split("_")))


def scientific(rate: float, decimals: int = 1) -> str:
    """A measured FMR: 1.1e-3."""
    return re.sub(r"e-0", "e-", f"{rate:.{decimals}e}").removesuffix("e+00") if rate else "0"


def target(rate: float) -> str:
    """An FMR that was set: 1e-3, or 2.5e-4."""
    return re.sub(r"\.?0*e-0?", "e-", f"{rate:e}") if rate < 1 else "1"


def short(at: float) -> str:
    """For a key or a label: 0.001, but 1e-4."""
    return f"{at:g}" if at >= 1e-3 else target(at)


def times(ratio: float | None) -> str:
    """With enough digits that the side of 1 shows."""
    if ratio is None or math.isinf(ratio):
        return "" if ratio is None else "∞"
    if ratio >= 10 or not ratio:
        return f"{ratio:,.0f}"
    if ratio < 0.1:
        return f"{ratio:.2g}"
    least = 2 if ratio < 1.5 else 1
    return f"{ratio:.{next((n for n in range(least, 9) if round(ratio, n) != 1), least)}f}"


def ratio_cell(row: Row | None) -> Cell:
    if not row:
        return Cell("")
    return Cell(times(row.value), f"[{times(row.low)}, {times(row.high)}]" if row.interval else "")


def number(value: float | None, spec: str = ".3f") -> str:
    return "" if value is None else format(value, spec)


def counts(row: Row) -> str:
    return "" if row.count is None else f"{row.count}/{row.of}"


def p_value(p: float | None) -> str:
    return number(p, ".4f") if p is None or p >= 1e-4 else "<0.0001"


def level(results: Results) -> str:
    return f"{100 * results.figure('confidence_level'):g}%"


def with_intervals(results: Results) -> str:
    """The end of a table's title."""
    return f"with {level(results)} confidence intervals"


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *others, last = words
    return f"{', '.join(others)} {conjunction} {last}" if others else last
