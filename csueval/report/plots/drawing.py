"""Drawing plots for a paper's column, with no title. Each algorithm has its own colour, dashes and
marker, so that it can be told in grey too."""

import io
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from csueval.report.numbers import scientific, target
from csueval.report.plots.axes import limits_of, set_up
from csueval.report.plots.lettering import Lettering
from csueval.report.plots.shapes import Forest, HeatMap, Lines, Plot
from csueval.report.tidy import delimited

# Okabe and Ito's colours for the colour-blind, less the yellow, which fades in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "osD^v<>PX*hpd"
_WIDTH, _LEGEND_LETTERS = 3.5, 60  # in inches, and in the letters of a legend
_HEAT = LinearSegmentedColormap.from_list("heat", ["#dce9f2", "#00395a"])


@dataclass(frozen=True)
class Drawing:
    """`name` suits a file, and `caption` may hold users' text."""

    name: str
    caption: str
    plot: Plot
    figure: Figure
    fonts: Sequence[str]

    def encoded(self, kind: str) -> bytes:
        """As svg, pdf or csv."""
        if kind == "csv":
            headings, *records = self.plot.records()
            return delimited(records, "csv", list(map(str, headings))).encode(errors="replace")
        content = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        with _style(self.fonts):
            self.figure.savefig(content, format=kind, metadata=undated, dpi=200)
        self.figure.set_layout_engine("none")  # It is laid out now, which is half the work.
        return content.getvalue()


def drawn(plots: Mapping[str, Sequence[Plot]]) -> dict[str, list[Drawing]]:
    """By kind. Their names are numbered, since labels need not suit a file's name."""
    letters = Lettering(label for kind in plots.values() for p in kind for label in p.labels())

    def draw(name: str, plot: Plot) -> Drawing:
        figure = Figure(layout="constrained")
        if isinstance(plot, Lines):
            height = _lines(figure.subplots(), plot, letters)
        elif isinstance(plot, Forest):
            height = _forest(figure.subplots(), plot, letters)
        else:
            height = _heat_map(figure.subplots(), plot, letters)
        figure.set_size_inches(_WIDTH, height)
        return Drawing(name, plot.caption + letters.key(plot.labels()), plot, figure, letters.fonts)

    with _style(letters.fonts):
        return {
            kind: [draw(f"{kind}-{n}", plot) for n, plot in enumerate(own, 1)]
            for kind, own in plots.items()
        }


def _style(fonts: Sequence[str]) -> AbstractContextManager[None]:
    settings: Any = {
        "font.family": list(fonts),
        "font.size": 8,
        "legend.fontsize": 7.5,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e4e4e4",
        "lines.linewidth": 1.2,
        "lines.markersize": 4,
        "pdf.fonttype": 42,
        "svg.hashsalt": "csueval",
    }
    return matplotlib.rc_context(settings)


def _look(number: int) -> dict[str, Any]:
    looks = {"color": _COLOURS, "linestyle": _DASHES, "marker": _MARKERS}
    return {key: choices[number % len(choices)] for key, choices in looks.items()}


def _legend(axes: Axes, entries: Sequence[tuple[str, Any]], letters: Lettering) -> float:
    """Below the plot. Returns its height."""
    if not entries:
        return 0
    labels, handles = zip(*entries)
    widths = [letters.width(label) + 7 for label in labels]

    def fits(count: int) -> bool:
        columns = np.array_split(widths, count)
        return bool(sum(column.max() for column in columns) <= _LEGEND_LETTERS)

    count = next((n for n in (4, 3, 2) if n <= len(labels) and fits(n)), 1)
    room = {"handlelength": 2.4, "columnspacing": 1, "handletextpad": 0.5, "labelspacing": 0.3}
    axes.figure.legend(
        handles, labels, loc="outside lower center", ncols=count, frameon=False, **room
    )
    return 0.1 + 0.14 * -(-len(labels) // count)


def _lines(axes: Axes, plot: Lines, letters: Lettering) -> float:
    """What a scale cannot show, such as a rate of 0, lies on its edge."""
    curves, entries, kinds = plot.curves, [], dict[str, str]()
    across = limits_of(plot.x, np.concatenate([*(c.x for c in curves), [*plot.rules.values()]]))
    heights = [
        each for c in curves for each in (c.y, c.band[:, 1:].ravel(), [y for *_, y in c.marked])
    ]
    down = limits_of(plot.y, np.concatenate(heights))
    if plot.style in ("histogram", "outline"):
        down = 0, down[1]
    for place, curve in enumerate(curves):
        look, inside = _look(curve.look), (across[0] <= curve.x) & (curve.x <= across[1])
        x, y = curve.x[inside], np.clip(curve.y[inside], *down)
        if plot.style == "histogram":
            handle: Any = axes.fill_between(x, y, step="mid", color=look["color"], alpha=0.5, lw=0)
        else:
            spread = (0.03 * (place % 5), 0.2) if len(x) > 12 else None
            look |= {"markevery": spread} if plot.style == "markers" else {"marker": ""}
            steps = "steps-mid" if plot.style == "outline" else "default"
            (handle,) = axes.plot(x, y, **look, drawstyle=steps, clip_on=False, in_layout=False)
        entries.append((letters(curve.label), handle))
        bounds = np.clip(curve.band[:, 1:].T, *down)
        axes.fill_between(curve.band[:, 0], *bounds, color=look["color"], alpha=0.14, linewidth=0)
        for name, at, value in curve.marked:
            marker = kinds.setdefault(name, _MARKERS[len(kinds)])
            spot = np.clip(at, *across), np.clip(value, *down)
            axes.plot(
                *spot, marker, color=look["color"], mec="white", mew=0.4, ms=5.5, clip_on=False
            )
    entries += [(name, Line2D([], [], ls="", marker=m, color="#555")) for name, m in kinds.items()]
    for number, (name, at) in enumerate(plot.rules.items(), 1):
        entries.append((name, axes.axvline(at, color="#333", lw=0.9, ls=_DASHES[number % 4])))
    if plot.diagonal:
        entries.append((plot.diagonal, axes.axline((0, 0), slope=1, color="#333", lw=0.7)))
    set_up(axes, "x", plot.x, across)
    set_up(axes, "y", plot.y, down)
    axes.grid()
    return 2.45 + _legend(axes, entries, letters)


def _forest(axes: Axes, plot: Forest, letters: Lettering) -> float:
    """Each label stands above its bars. An interval that runs off the axis ends in an arrow."""
    ends = np.array([(bar.value, bar.low, bar.high) for bar in plot.bars])
    across = limits_of(plot.x, np.append(ends, [0] * plot.zero))
    entries, line = {}, 0.0
    for label in dict.fromkeys(bar.label for bar in plot.bars):
        bars = [bar for bar in plot.bars if bar.label == label]
        words: Any = {"transform": axes.get_yaxis_transform(), "va": "center", "size": 7.5}
        words |= {"bbox": {"color": "white", "pad": 0.5}, "in_layout": False}
        axes.text(0, line, letters(label, 52 - len(bars[0].text)), **words)
        at_zero = plot.zero and max(bar.high for bar in plot.bars) < 0  # clear of that line
        axes.text(0.92 if at_zero else 1, line, bars[0].text, ha="right", **words)
        for bar in bars:
            look = _look(bar.look)
            look["linestyle"] = ""
            line += 1 if bar is bars[0] else 0.6
            value, low, high = np.clip([bar.value, bar.low, bar.high], *across)
            axes.hlines(line, low, high, look["color"])
            for end, cut, arrow in ((bar.low, low, "<"), (bar.high, high, ">")):
                if end != cut:
                    axes.plot(cut, line, arrow, color=look["color"], clip_on=False)
            look |= {"markerfacecolor": "white"} if bar.hollow else {}
            entries[bar.series] = Line2D([], [], **look)
            if value == bar.value:
                axes.plot(value, line, **look, markersize=4.5)
        line += 1.4
        axes.axhline(line - 0.7, color="#e4e4e4", linewidth=0.8, zorder=0)
    if plot.zero:
        axes.axvline(0, color="black", linewidth=0.8, zorder=1)
    set_up(axes, "x", plot.x, across)
    axes.set(ylim=(line - 0.7, -0.7), yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    named = [(letters(name), mark) for name, mark in entries.items() if name]
    legend = _legend(axes, named, letters)
    return 0.5 + 0.12 * plot.x.label.count("\n") + 0.15 * line + legend


def _heat_map(axes: Axes, plot: HeatMap, letters: Lettering) -> float:
    levels = plot.labels()
    rates = np.full((len(levels), len(levels)), np.nan)
    for pair, rate in plot.rates.items():
        i, j = map(levels.index, pair)
        rates[i, j] = rates[j, i] = rate
    seen = np.log10(rates[rates > 0] if (rates > 0).any() else [1e-3])
    powers = np.arange(min(np.floor(seen.min()), -1), np.floor(seen.max()) + 2).clip(max=0)
    norm = LogNorm(10 ** powers[0], 10 ** powers[-1], clip=True)
    shades = np.maximum(rates, 10 ** powers[0])
    mesh = axes.pcolormesh(shades, cmap=_HEAT, norm=norm, edgecolors="white", linewidth=0.5)
    middles, labels = np.arange(len(levels)) + 0.5, [letters(level, 14) for level in levels]
    size = min(7.5, 100 / len(levels))
    axes.set_xticks(middles, labels, rotation=45, ha="right", rotation_mode="anchor", size=size)
    axes.set_yticks(middles, labels, size=size)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    for i, j in np.argwhere(~np.isnan(rates)):
        if len(levels) <= 5 or not rates[i, j]:
            colour = "white" if norm(shades[i, j]) > 0.55 else "black"
            text = scientific(rates[i, j])
            axes.text(j + 0.5, i + 0.5, text, ha="center", va="center", color=colour, size=size - 1)
    bar = axes.figure.colorbar(mesh, label="FMR")
    bar.set_ticks(10**powers, labels=list(map(target, 10**powers)))
    bar.minorticks_off()
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    return min(1.7 + 0.16 * len(levels), 3.0)
