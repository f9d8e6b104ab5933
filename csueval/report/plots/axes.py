"""Scales and ticks, whose labels never overlap."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator
from scipy.special import ndtr, ndtri

from csueval.core.arrays import Array
from csueval.report.numbers import target
from csueval.report.plots.shapes import Axis

_LETTERS_ACROSS, _LINES_DOWN = 42, 13  # that fit along an axis
_USUAL_DEVIATES = (0.01, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 0.1, 0.5, 0.9, 0.99)


def limits_of(axis: Axis, values: Array) -> tuple[float, float]:
    """They hold all the `values`. A scale that has no 0 ends a little below the least of the
    rest."""
    if axis.limits:
        return axis.limits
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    if axis.scale == "linear":
        margin = 0.04 * (high - low) or 0.01
        return low - margin, high + margin
    low = float(np.min(values, where=values > 0, initial=max(high, 1e-2)))
    if axis.scale == "log":
        return low / 1.25, max(high, low) * 1.25
    return min(low / 1.5, 0.005), float(np.clip(ndtr(ndtri(high) + 0.1), 0.12, 0.995))


def set_up(axes: Axes, side: str, axis: Axis, limits: tuple[float, float]) -> None:
    """`side` is x or y."""
    scale: dict[str, Any] = {"value": axis.scale}
    if axis.scale == "normal deviate":
        scale = {"value": "function", "functions": (_deviate, ndtr)}
    getattr(axes, f"set_{side}scale")(**scale)
    own = axes.xaxis if side == "x" else axes.yaxis
    ends = own.get_transform().transform(np.array(limits))
    chosen: dict[float, tuple[float, str]] = {}
    for tick in (tick for tick in _candidates(axis, limits) if limits[0] <= tick <= limits[1]):
        place = float((own.get_transform().transform(np.array([tick]))[0] - ends[0]) / np.ptp(ends))
        label = _label(axis, tick)
        if all(abs(place - at) >= _room(side, label, other) for at, other in chosen.values()):
            chosen[tick] = place, label
    own.set_ticks(sorted(chosen), [chosen[tick][1] for tick in sorted(chosen)])
    own.set_minor_locator(NullLocator())
    axes.set(**{f"{side}lim": limits, f"{side}label": axis.label})


def _deviate(rates: Array) -> Array:
    return ndtri(np.clip(rates, 1e-15, 1 - 1e-15))


def _room(side: str, label: str, other: str) -> float:
    return ((len(label) + len(other)) / 2 + 1) / _LETTERS_ACROSS if side == "x" else 1 / _LINES_DOWN


def _candidates(axis: Axis, limits: tuple[float, float]) -> list[float]:
    """The most wanted first."""
    if axis.scale == "linear":
        ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(*limits)
        inside = (t for t in ticks if axis.ticks != "percent" or abs(t) <= 1 + 1e-9)
        return sorted((round(float(tick), 12) + 0.0 for tick in inside), key=abs)
    if axis.scale == "normal deviate":
        between = (0.05, 0.2, 0.02, 0.005, 0.002, 0.8) if axis.ticks == "percent" else ()
        return [*_USUAL_DEVIATES, *between]
    powers = range(math.ceil(math.log10(limits[1])), math.floor(math.log10(limits[0])) - 1, -1)
    digits = (1, 5, 2) if limits[1] / limits[0] < 300 else (1,)
    return [float(f"{digit}e{power}") for digit in digits for power in powers]


def _label(axis: Axis, tick: float) -> str:
    if axis.ticks == "scientific":
        return target(tick) if 0 < tick <= 1 else ""
    return f"{100 * tick if axis.ticks == 'percent' else tick:,.9g}".replace("-", "−")
