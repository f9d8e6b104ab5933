"""The three shapes of plot, as data. Each is drawn from this, and so is its CSV file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from csueval.core.arrays import Array

Record = Sequence[object]


@dataclass(frozen=True)
class Axis:
    """`key` heads its column in the CSV file. Rates are fractions, however the `ticks` read."""

    key: str
    label: str
    scale: Literal["linear", "log", "normal deviate"] = "linear"
    ticks: Literal["plain", "percent", "scientific"] = "plain"
    limits: tuple[float, float] | None = None


@dataclass(frozen=True)
class Curve:
    """`look` numbers its colour and dashes. `band` has rows of x, low and high, and `marked` has
    the x and y of each named operating point."""

    label: str
    look: int
    x: Array
    y: Array
    band: Array = field(default_factory=lambda: np.empty((0, 3)))
    marked: Sequence[tuple[str, float, float]] = ()


@dataclass(frozen=True)
class Lines:
    """In a histogram, x is the middle of each bin. `rules` are named vertical lines."""

    caption: str
    x: Axis
    y: Axis
    curves: Sequence[Curve]
    style: Literal["line", "markers", "outline", "histogram"] = "line"
    rules: Mapping[str, float] = field(default_factory=dict)
    diagonal: str = ""  # the name of the line y = x, if it is drawn

    def labels(self) -> list[str]:
        return [curve.label for curve in self.curves]

    def records(self) -> Iterator[Record]:
        yield "series", "part", self.x.key, self.y.key, "low", "high"
        for c in self.curves:
            yield from (
                (c.label, "curve", *xy, None, None) for xy in zip(c.x.tolist(), c.y.tolist())
            )
            yield from ((c.label, "band", x, None, low, high) for x, low, high in c.band.tolist())
            yield from ((c.label, name, x, y, None, None) for name, x, y in c.marked)
        yield from (("", name, x, None, None, None) for name, x in self.rules.items())


class Bar(NamedTuple):
    """A value with its interval. Bars of one `label` share a line, and their `series` tells them
    apart. `text` stands at the end of the line."""

    label: str
    series: str
    look: int
    value: float
    low: float
    high: float
    hollow: bool = False
    text: str = ""


@dataclass(frozen=True)
class Forest:
    caption: str
    x: Axis
    bars: Sequence[Bar]
    zero: bool = False

    def labels(self) -> list[str]:
        return [text for bar in self.bars for text in (bar.label, bar.series)]

    def records(self) -> Iterator[Record]:
        yield "label", "series", self.x.key, "low", "high"
        yield from ((b.label, b.series, b.value, b.low, b.high) for b in self.bars)


@dataclass(frozen=True)
class HeatMap:
    """The FMR between each two groups."""

    caption: str
    rates: Mapping[tuple[str, str], float]

    def labels(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.rates for name in pair))

    def records(self) -> Iterator[Record]:
        yield "group", "against", "fmr"
        yield from ((*pair, rate) for pair, rate in self.rates.items())


Plot = Lines | Forest | HeatMap
