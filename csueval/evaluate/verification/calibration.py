"""What scores are worth as likelihood ratios: the Cllr, the minCllr, and the map that gives them.

A comparison that failed is no evidence either way, and has a ratio of 1.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.options import Options
from csueval.core.results import Row
from csueval.evaluate.verification.accuracy import Decisions
from csueval.evaluate.verification.cases import Calibration, Cases
from csueval.evaluate.verification.impostors import FEW_MATCHES
from csueval.metrics.calibration import best_steps, cost_in_bits, logistic
from csueval.metrics.sorted_scores import SortedScores
from csueval.stats.estimate import Estimate
from csueval.stats.rates import pair_rate, rate
from csueval.stats.thresholds import blend

_MOST_FITTED = 20_000  # scores of each kind
_LEAST_COST_IF_WRONG = 2  # bits


class _Part(NamedTuple):
    """Pairs of one kind: their subjects, and a value for each."""

    genuine: bool
    first: Array
    second: Array
    values: Array


def costs(cases: Cases, options: Options) -> Iterator[tuple[Row, Estimate] | Row]:
    if not options.calibrates:
        return
    line, ratios = cases.calibration, None
    if options.llr:
        line = Calibration(-math.log(10) if options.llr == "10" else -1, 0)
    elif not line and cases.decisions:
        line, ratios = fitted(cases), _by_other_folds(cases, cases.decisions)
    if line:
        yield cases.row("cllr"), _cllr(cases, ratios or _parts(cases, _mapped(cases, line)), line)
    if line and not options.llr:
        source = "folds" if ratios else "development"
        yield cases.row("calibration_slope", value=cases.on_users_scale(line.slope), group=source)
        yield cases.row("calibration_offset", value=line.offset, group=source)
    ends, genuine, impostors = best_steps(
        cases.curve, cases.worst_score if cases.failures else np.inf
    )
    with np.errstate(divide="ignore"):
        best = np.log(genuine) - np.log(impostors)
    yield cases.row("min_cllr"), _min_cllr(cases, ends, best)
    if line and options.for_report:
        yield from _plotted(cases, line, ends, best)


def fitted(cases: Cases) -> Calibration:
    """On all the pairs. Its error costs ½ tr((H⁻¹Σ)²) on others, where H is the curvature of the
    Cllr and Σ the cluster-robust covariance of its gradient."""
    line = _line(cases.curve.genuine, cases.impostors, cases.source)
    ratios = _mapped(cases, line)

    def gradient(power: int) -> Array:
        def term(part: _Part) -> Array:
            return (part.genuine - expit(part.values)) * part.values.clip(-50, 50) ** power

        parts = (part._replace(values=term(part)) for part in _parts(cases, ratios))
        return _balanced_mean(cases, parts).influence

    curvature = np.zeros((2, 2))
    for scores in (cases.curve.genuine, cases.impostors):
        distances, repeats = scores.thinned(_MOST_FITTED)
        design = np.array([np.ones(len(distances)), ratio := ratios(distances)])
        curvature += design * expit(ratio) * expit(-ratio) * repeats / scores.count / 2 @ design.T
    gradients = np.array([gradient(0), gradient(1)])
    error = np.linalg.pinv(curvature) @ gradients @ gradients.T / math.log(2)
    return replace(line, variance=float(np.trace(error @ error)) / 2)


def _line(genuine: SortedScores, impostors: SortedScores, source: str) -> Calibration:
    (mates, own), (others, theirs) = (each.thinned(_MOST_FITTED) for each in (genuine, impostors))
    if not (len(mates) and len(others)):
        raise InputError(f"{source} lacks finite scores of one kind to calibrate on. Give more.")
    distances = np.append(mates, others)
    is_genuine = np.arange(len(distances)) < len(mates)
    (slope,), offset = logistic(distances[:, None], is_genuine, np.append(own, theirs))
    return Calibration(float(slope), offset)


def _mapped(cases: Cases, line: Calibration) -> Callable[[Array], Array]:
    def ratios(distances: Array) -> Array:
        # The least number stands for -inf.
        exact = np.where(distances <= -cases.worst_score, -np.inf, distances.astype(np.float64))
        return np.where(_failed(cases, distances), 0, line.slope * exact + line.offset)

    return ratios


def _failed(cases: Cases, distances: Array) -> Array:
    return (distances == np.inf) & (cases.failures > 0)


def _by_other_folds(cases: Cases, pairs: Decisions) -> list[_Part]:
    ratios = np.empty(len(pairs.folds))
    for own in (pairs.folds == fold for fold in np.unique(pairs.folds)):
        mates, others = (pairs.distances[~own & kind] for kind in (pairs.genuine, ~pairs.genuine))
        line = _line(SortedScores.of(mates), SortedScores.of(others), cases.source)
        ratios[own] = _mapped(cases, line)(pairs.distances[own])
    chosen = {kind: pairs.genuine == kind for kind in (True, False)}
    first, second = pairs.who
    return [_Part(kind, first[own], second[own], ratios[own]) for kind, own in chosen.items()]


def _parts(cases: Cases, ratios: Callable[[Array], Array]) -> Iterator[_Part]:
    yield _Part(True, cases.owners, cases.owners, ratios(cases.genuine))
    for rows, columns, distances in cases.counted.pairs(np.inf):
        yield _Part(False, *cases.counted.labels.subjects_of(rows, columns), ratios(distances))


def _balanced_mean(cases: Cases, parts: Iterable[_Part]) -> Estimate:
    """Of the values, with each kind of pair weighing a half."""
    totals, sizes = np.zeros((2, 2, cases.people))
    kept = list[_Part]()
    for part in parts:
        kind = int(part.genuine)
        for side in (part.first, part.second)[: 1 if part.genuine or cases.alone else 2]:
            totals[kind] += np.bincount(side, part.values, cases.people)
            sizes[kind] += np.bincount(side, minlength=cases.people)
        kept += [part] if not part.genuine and cases.impostors.count <= FEW_MATCHES else []
    dyads = None
    if kept:
        first, second, values = (np.concatenate(each) for each in [*zip(*kept)][1:])
        dyads = first, second, values - values.mean()
    others = rate(totals[0], sizes[0]) if cases.alone else pair_rate(totals[0], sizes[0], dyads)
    return blend(rate(totals[1], sizes[1]), 0.5, others, 0.5)


def _cllr(cases: Cases, ratios: Iterable[_Part], line: Calibration | None = None) -> Estimate:
    """A subject who was not sampled may be all wrong, at what the wrong pairs cost on average."""
    wrong = np.array([_LEAST_COST_IF_WRONG, 1.0])  # their total cost, and their number

    def priced(part: _Part) -> _Part:
        if not np.isfinite(bits := cost_in_bits(part.values, part.genuine)).all():
            raise InputError(
                f"{cases.source} has an infinite score for the wrong kind of pair, so its Cllr is "
                "infinite. Bound the scores, or write NaN for a failure."
            )
        wrong[:] += bits[bits > 1].sum(), np.count_nonzero(bits > 1)
        return part._replace(values=bits)

    mean = _balanced_mean(cases, map(priced, ratios))
    weight = max(_LEAST_COST_IF_WRONG, float(wrong[0] / wrong[1])) * mean.cluster_weight
    return replace(mean, cluster_weight=weight, extra_variance=line.variance if line else 0)


def _min_cllr(cases: Cases, ends: Array, best: Array) -> Estimate:
    """It lies too low by about half a parameter for each step, which counts as one more standard
    error."""

    def ratios(distances: Array) -> Array:
        steps = np.append(best, -np.inf)[ends.searchsorted(distances)]
        return np.where(_failed(cases, distances), 0, steps)

    chances = expit(best[np.isfinite(best)])
    genuine, impostor = 0.5 / len(cases.genuine), 0.5 / cases.impostors.count
    optimism = (genuine * (1 - chances) + impostor * chances).sum() + max(genuine, impostor)
    least = _cllr(cases, _parts(cases, ratios))
    return replace(least, extra_variance=float(optimism / math.log(2)) ** 2)


def _plotted(cases: Cases, line: Calibration, ends: Array, best: Array) -> Iterator[Row]:
    """At the middle of each step: the ratio that is stated, and that which the data bear out. Both
    are to the base 10."""
    ends = np.minimum(ends, cases.curve.genuine.below(cases.worst_score))
    middles = ends[:-1] / 2 + ends[1:] / 2
    for stated, found in zip(_mapped(cases, line)(middles).tolist(), best[1:].tolist()):
        if math.isfinite(stated + found):
            at, value = stated / math.log(10), found / math.log(10)
            yield cases.row("plotted_calibration", at=at, value=value)
