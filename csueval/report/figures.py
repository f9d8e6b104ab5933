"""The report's figures. Each algorithm has its own colour, dashes and marker, so any one tells it
apart."""

import io
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from csueval.core.arrays import Array
from csueval.core.results import Row, distinct

# Okabe and Ito's colours for the colour-blind, less the yellow, which fades in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^v<>PX*hpd12"
_WIDTH = 4.8
_BANDS_UP_TO = 5
_HEAT = LinearSegmentedColormap.from_list("heat", ["#dce9f2", "#00395a"])  # No rate is white.


@dataclass(frozen=True)
class DrawnFigure:
    """`name` suits a file; `caption` may hold users' text."""

    name: str
    caption: str
    figure: Figure

    def encoded(self, kind: str) -> bytes:
        content = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with style():
            self.figure.savefig(content, format=kind, metadata=undated, dpi=150)
        self.figure.set_layout_engine("none")  # It is laid out now, which is half the work.
        return content.getvalue()


class Curve(NamedTuple):
    """`band` has an interval at each of `band_places`, and `points` an x and a y to mark."""

    label: str
    places: Array
    values: Array
    band_places: Array
    band: Array
    points: Array | None = None


def style() -> AbstractContextManager[None]:
    settings: Any = {
        "font.size": 8.5,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.titleweight": "bold",
        "axes.axisbelow": True,
        "grid.color": "#e4e4e4",
        "pdf.fonttype": 42,
        "svg.hashsalt": "csueval",
    }
    return matplotlib.rc_context(settings)


def shortened(text: str, length: int = 34) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-length // 2 :]}"


def _figure(title: str, height: float) -> Figure:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    figure.suptitle(shortened(title, 60), x=0.02, ha="left", fontweight="bold", fontsize=9.5)
    return figure


def _axes(title: str, height: float) -> tuple[Figure, Axes]:
    figure = _figure(title, height)
    return figure, figure.subplots()


def _row_axes(title: str, labels: Sequence[str], across: str, step: float) -> tuple[Figure, Axes]:
    figure, axes = _axes(title, 0.85 + step * len(labels))
    _as_rows(axes, labels, across)
    return figure, axes


def _as_rows(axes: Axes, labels: Sequence[str], across: str) -> None:
    axes.set_yticks(range(len(labels)), map(shortened, labels))
    axes.set(ylim=(len(labels) - 0.4, -0.7), xlabel=across)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")


def forest(
    title: str, rows: Sequence[tuple[str, Row, bool]], across: str, zero: bool = False
) -> Figure:
    """Rows of a label, a figure with its interval, and whether its marker is filled."""
    labels, shown, filled = zip(*rows)
    figure, axes = _row_axes(title, labels, across, 0.24 if len(rows) < 15 else 0.16)
    scale = 100 if shown[0].metric.unit == "rate" else 1
    values, low, high = scale * np.transpose([(row.value, row.low, row.high) for row in shown])
    axes.hlines(range(len(low)), low, high, _COLOURS[0])
    faces = [_COLOURS[0] if is_filled else "white" for is_filled in filled]
    axes.scatter(values, range(len(faces)), 22, faces, edgecolors=_COLOURS[0], zorder=3)
    if zero:
        axes.axvline(0, color="black", linewidth=0.8)
    return figure


def group_forest(title: str, panels: Mapping[str, list[Row]], algorithms: Sequence[str]) -> Figure:
    """A panel for each rate, a line for each group, and on it each algorithm's interval."""
    every = [row for rows in panels.values() for row in rows]
    levels, shown = distinct(every, "group"), distinct(every, "algorithm")
    height = 1.2 + len(levels) * (0.12 + 0.075 * len(shown)) + 0.19 * (len(shown) > 3)
    figure, marks = _figure(title, height), {}
    for axes, (name, rows) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items()
    ):
        _as_rows(axes, levels, f"{name} (%)")
        for place, algorithm in enumerate(shown):
            own = [row for row in rows if row.algorithm == algorithm]
            i = algorithms.index(algorithm)
            heights = [
                levels.index(row.group) + 0.7 * ((place + 0.5) / len(shown) - 0.5) for row in own
            ]
            values, low, high = 100 * np.reshape([(r.value, r.low, r.high) for r in own], (-1, 3)).T
            look = _look(i)
            axes.hlines(heights, low, high, look["color"], linewidth=1)
            (marks[algorithm],) = axes.plot(
                values, heights, **look | {"linestyle": ""}, markersize=3.5
            )
        # A small group's interval may be so wide that it would squeeze all the others.
        largest = 100 * max(row.number for row in rows)
        if name != "recognition rate" and largest:
            axes.set_xlim(-0.04 * largest, min(axes.get_xlim()[1], 3 * largest))
    _legend(figure, marks)
    return figure


def heat_map(title: str, cells: Sequence[Row]) -> Figure:
    """The FMR between each two groups. A cell with no pairs is blank."""
    levels = list(dict.fromkeys(name for row in cells for name in (row.group, row.against)))
    rates = np.full((len(levels), len(levels)), np.nan)
    for row in cells:
        i, j = levels.index(row.group), levels.index(row.against)
        rates[i, j] = rates[j, i] = 100 * row.number
    figure, axes = _axes(title, min(2 + 0.22 * len(levels), 4.4))
    largest = max(np.nanmax(rates), 1e-9)
    mesh = axes.pcolormesh(
        rates, cmap=_HEAT, vmin=0, vmax=largest, edgecolors="white", linewidth=0.5
    )
    middles, labels = np.arange(len(levels)) + 0.5, [shortened(level, 16) for level in levels]
    size = 8.5 if len(levels) <= 16 else 140 / len(levels)
    axes.set_xticks(middles, labels, rotation=45, ha="right", rotation_mode="anchor", size=size)
    axes.set_yticks(middles, labels, size=size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if len(levels) <= 8:
        for i, j in np.argwhere(~np.isnan(rates)):
            colour = "white" if rates[i, j] > 0.6 * largest else "black"
            text = f"{rates[i, j]:.2g}"
            axes.text(j + 0.5, i + 0.5, text, ha="center", va="center", color=colour, size=7)
    figure.colorbar(mesh, label="FMR (%)").solids.set_rasterized(False)  # type: ignore[union-attr]
    return figure


def distributions(
    title: str, counts: Mapping[str, list[Row]], subjects: int, across: str, zero: bool = False
) -> Figure:
    """For each label, how many trials had each number of hits; drawn over hits / subjects."""
    figure, axes = _row_axes(title, list(counts), across, 0.3 if len(counts) < 15 else 0.18)
    for y, rows in enumerate(counts.values()):
        hits, heights = np.transpose([(row.at, row.count) for row in rows])
        edges = (np.append(hits, hits[-1] + 1) - 0.5) / subjects
        tops = y + 0.35 - 0.85 * heights / heights.max()
        axes.stairs(tops, edges, baseline=y + 0.35, fill=True, color=_COLOURS[0], alpha=0.75)
    if zero:
        axes.axvline(0, color="black", linewidth=0.8)
    return figure


def _look(number: int) -> dict[str, Any]:
    looks = {"color": _COLOURS, "linestyle": _DASHES, "marker": _MARKERS}
    return {key: choices[number % len(choices)] for key, choices in looks.items()}


def _legend(figure: Figure, lines: Mapping[str, Any]) -> None:
    labels = [shortened(name, 28) for name in lines]
    figure.legend(
        list(lines.values()),
        labels,
        loc="outside lower center",
        ncols=_legend_columns(labels),
        frameon=False,
        handlelength=3.2,
        columnspacing=1,
    )


def _legend_columns(labels: Sequence[str]) -> int:
    return 3 if max(map(len, labels)) <= 15 else 2


def _lines(title: str, curves: Sequence[Curve], banded: Sequence[int]) -> tuple[Figure, Axes]:
    """A curve's markers are at its points, if it has any, and else spread along it."""
    rows = -(-len(curves) // _legend_columns([curve.label for curve in curves]))
    (figure, axes), lines = _axes(title, 3.3 + 0.19 * rows), {}
    for i, curve in enumerate(curves):
        spread = (0.03 * (i % 5), 0.17) if len(np.unique(curve.places)) > 1 else None
        look: dict[str, Any] = {**_look(i), "linewidth": 1.3, "markersize": 4.5}
        marked: Any = spread if curve.points is None else []
        (lines[curve.label],) = axes.plot(curve.places, curve.values, **look, markevery=marked)
        if curve.points is not None:
            look["linestyle"] = ""
            axes.plot(*curve.points.T, **look)
        if i in banded and len(curve.band):
            axes.fill_between(
                curve.band_places, *curve.band.T, color=look["color"], alpha=0.13, linewidth=0
            )
    _legend(figure, lines)
    axes.grid()
    return figure, axes


def _banded(figures: Sequence[float]) -> Sequence[int]:
    """Of many curves, only the best and the worst have bands."""
    order = np.argsort(figures).tolist()
    return order if len(order) <= _BANDS_UP_TO else [order[0], order[-1]]


def match_curves(title: str, curves: Sequence[Curve]) -> Figure:
    figure, axes = _lines(title, curves, _banded([curve.values[0] for curve in curves]))
    axes.set(xscale="log", xlabel="rank", ylabel="recognition rate")
    last = curves[0].places[-1]
    ticks = [
        m * 10**e
        for e in range(8)
        for m in ((1, 2, 5) if last < 2000 else (1,))
        if m * 10**e <= last
    ]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    return figure


def det_curves(title: str, curves: Sequence[Curve]) -> Figure:
    """FNMRs against FMRs, on normal deviate scales. A rate of 0 lies on the edge.

    Each curve's first point is its EER.
    """
    from scipy.special import ndtri

    marks = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
    points = [
        np.reshape(curve.points if curve.points is not None else [], (-1, 2)) for curve in curves
    ]
    pooled = (np.concatenate([curve[side] for curve in curves]) for side in (1, 2))
    least = [float(np.min(rates, where=rates > 0, initial=0.01)) / 2 for rates in pooled]

    def deviates(rates: Array, side: int) -> Array:
        return ndtri(np.clip(rates, least[side], 0.99))

    scaled = [
        Curve(
            c.label,
            deviates(c.places, 0),
            deviates(c.values, 1),
            deviates(c.band_places, 0),
            deviates(c.band, 1),
            np.column_stack([deviates(own[:, side], side) for side in (0, 1)]),
        )
        for c, own in zip(curves, points)
    ]
    figure, axes = _lines(title, scaled, _banded([own[0].sum() for own in points]))
    for axis, low in zip((axes.xaxis, axes.yaxis), least):
        axis.set_ticks(
            ndtri(marks[marks >= low]), [f"{100 * mark:g}" for mark in marks[marks >= low]]
        )
    axes.set(
        xlim=ndtri([least[0], 0.8]),
        ylim=ndtri([least[1], 0.95]),
        xlabel="false match rate (%)",
        ylabel="false non-match rate (%)",
    )
    return figure


def scaling_curves(title: str, curves: Sequence[Curve]) -> Figure:
    """As `match_curves`, against the size of the gallery."""
    figure, sizes = match_curves(title, curves), curves[0].places
    figure.axes[0].set_xlabel("subjects in the gallery")
    figure.axes[0].set_xlim(sizes[0] / 1.2, sizes[-1] * 1.2)
    return figure
