"""The report's figures. Each algorithm has its own colour, dashes and marker, so any one tells it
apart."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from csueval.core.arrays import Array, spans
from csueval.core.results import Row

# Okabe and Ito's colours for the colour-blind, less the yellow, which fades in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^v<>PX*hpd12"
_WIDTH = 4.8
_ROWS_A_FIGURE = 28
_BANDS_UP_TO = 5


@dataclass(frozen=True)
class Drawn:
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


def _short(text: str, length: int = 34) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-length // 2 :]}"


def _axes(title: str, height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, height), layout="constrained")
    figure.suptitle(_short(title, 60), x=0.02, ha="left", fontweight="bold", fontsize=9.5)
    return figure, figure.subplots()


def _row_axes(title: str, labels: Sequence[str], across: str, step: float) -> tuple[Figure, Axes]:
    figure, axes = _axes(title, 0.85 + step * len(labels))
    axes.set_yticks(range(len(labels)), map(_short, labels))
    axes.set(ylim=(len(labels) - 0.4, -0.7), xlabel=across)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return figure, axes


def forest(
    title: str, rows: Sequence[tuple[str, Row, bool]], across: str, zero: bool = False
) -> Iterator[Figure]:
    """Rows of a label, a figure with its interval, and whether its marker is filled."""
    for page in spans(len(rows), _ROWS_A_FIGURE):
        labels, shown, filled = zip(*rows[page])
        figure, axes = _row_axes(title, labels, across, 0.21)
        values, low, high = np.transpose([(row.value, row.low, row.high) for row in shown])
        axes.hlines(range(len(low)), low, high, _COLOURS[0])
        faces = [_COLOURS[0] if is_filled else "white" for is_filled in filled]
        axes.scatter(values, range(len(faces)), 22, faces, edgecolors=_COLOURS[0], zorder=3)
        if zero:
            axes.axvline(0, color="black", linewidth=0.8)
        yield figure


def distributions(
    title: str, counts: Mapping[str, list[Row]], subjects: int, across: str, zero: bool = False
) -> Iterator[Figure]:
    """For each label, how many trials had each number of hits; drawn over hits / subjects."""
    for page in spans(len(counts), _ROWS_A_FIGURE):
        labels = list(counts)[page]
        figure, axes = _row_axes(title, labels, across, 0.3)
        for y, label in enumerate(labels):
            hits, heights = np.transpose([(row.at, row.count) for row in counts[label]])
            edges = (np.append(hits, hits[-1] + 1) - 0.5) / subjects
            tops = y + 0.35 - 0.85 * heights / heights.max()
            axes.stairs(tops, edges, baseline=y + 0.35, fill=True, color=_COLOURS[0], alpha=0.75)
        if zero:
            axes.axvline(0, color="black", linewidth=0.8)
        yield figure


def _lines(title: str, curves: Sequence[tuple[str, Array, Array]]) -> tuple[Figure, Axes]:
    columns = 3 if max(len(name) for name, _, _ in curves) <= 15 else 2
    figure, axes = _axes(title, 3.3 + 0.19 * -(-len(curves) // columns))
    lines = []
    for i, (_, x, y) in enumerate(curves):
        lines += axes.plot(
            x,
            y,
            color=_COLOURS[i % len(_COLOURS)],
            linestyle=_DASHES[i % len(_DASHES)],
            linewidth=1.3,
            marker=_MARKERS[i % len(_MARKERS)],
            markersize=4.5,
            markevery=(0.03 * (i % 5), 0.17) if len(np.unique(x)) > 1 else None,
        )
    labels = [_short(name, 28) for name, _, _ in curves]
    figure.legend(
        lines,
        labels,
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        handlelength=3.2,
        columnspacing=1,
    )
    axes.grid()
    return figure, axes


def match_curves(title: str, curves: Sequence[tuple[str, Array, Array, Array]]) -> Figure:
    """Rows of a label, ranks, the rates there, and their intervals. Of many, only the first and
    last at rank 1 get bands."""
    figure, axes = _lines(title, [curve[:3] for curve in curves])
    ranks, order = curves[0][1], np.argsort([rates[0] for _, _, rates, _ in curves])
    for i in order if len(curves) <= _BANDS_UP_TO else order[[0, -1]]:
        colour = _COLOURS[i % len(_COLOURS)]
        axes.fill_between(ranks, *curves[i][3].T, color=colour, alpha=0.13, linewidth=0)
    axes.set(xscale="log", xlabel="rank", ylabel="recognition rate")
    ticks = [
        m * 10**e
        for e in range(8)
        for m in ((1, 2, 5) if ranks[-1] < 2000 else (1,))
        if m * 10**e <= ranks[-1]
    ]
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    return figure


def det_curves(title: str, curves: Sequence[tuple[str, Array, Array]]) -> Figure:
    """Rows of a label, FMRs and FNMRs, on normal deviate scales. A rate of 0 lies on the edge."""
    from scipy.special import ndtri

    marks = np.array([1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95])
    pooled = (np.concatenate(side) for side in list(zip(*curves))[1:])
    least = [rates.min(where=rates > 0, initial=0.01) / 2 for rates in pooled]
    deviates = [
        (name, ndtri(np.clip(fmrs, least[0], 0.99)), ndtri(np.clip(fnmrs, least[1], 0.99)))
        for name, fmrs, fnmrs in curves
    ]
    figure, axes = _lines(title, deviates)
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


def scaling_curves(title: str, curves: Sequence[tuple[str, Array, Array, Array]]) -> Figure:
    """As `match_curves`, against the size of the gallery."""
    figure, sizes = match_curves(title, curves), curves[0][1]
    figure.axes[0].set_xlabel("subjects in the gallery")
    figure.axes[0].set_xlim(sizes[0] / 1.2, sizes[-1] * 1.2)
    return figure
