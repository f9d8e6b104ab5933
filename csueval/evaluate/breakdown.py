"""Recognition rates by properties of the probes, one at a time and together."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.covariates import UNKNOWN, Covariates
from csueval.evaluate.rank import Identification
from csueval.stats.estimate import Interval, clustered_rate, quantile

_LEAST_SUBJECTS = 10


@dataclass(frozen=True)
class LevelRate:
    algorithm: str
    probe_set: str
    covariate: str
    level: str
    hits: int
    probes: int
    subjects: int
    rate: float
    interval: Interval


@dataclass(frozen=True)
class Effect:
    """The odds of a hit at `level` over those at `reference`, the other covariates being equal.

    The figures are None where the data cannot give them.
    """

    algorithm: str
    probe_set: str
    covariate: str
    level: str
    reference: str
    odds_ratio: float | None = None
    interval: Interval | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Breakdown:
    rates: Sequence[LevelRate]
    effects: Sequence[Effect]


def breakdown(fixed: Identification, covariates: Covariates) -> Breakdown:
    rates, effects = [], []
    for probe_set in fixed.probe_sets:
        probes = fixed.result(fixed.algorithms[0], probe_set).probes
        levels, subjects = covariates.levels(probes), codes(probes.subjects)
        for algorithm in fixed.algorithms:
            hits = fixed.result(algorithm, probe_set).ranked.rank <= fixed.rank
            for covariate, (order, of_probe) in levels.items():
                for level in order:
                    chosen = of_probe == level
                    sizes = np.bincount(subjects[chosen])
                    rate = clustered_rate(np.bincount(subjects[chosen], hits[chosen]), sizes)
                    counts = (
                        int(hits[chosen].sum()),
                        int(chosen.sum()),
                        int(np.count_nonzero(sizes)),
                    )
                    rates.append(
                        LevelRate(
                            algorithm,
                            probe_set,
                            covariate,
                            level,
                            *counts,
                            rate.value,
                            rate.interval,
                        )
                    )
            fitted = regression(
                hits, subjects, {name: values for name, (_, values) in levels.items()}
            )
            effects += [
                Effect(algorithm, probe_set, *term, *figures) for term, figures in fitted.items()
            ]
    return Breakdown(rates, effects)


Term = tuple[str, str, str]  # covariate, level, reference


def regression(
    hits: Array, subjects: Array, levels: Mapping[str, Array]
) -> dict[Term, tuple[float, Interval, float] | tuple[()]]:
    """Logistic regression with errors clustered by subject: each term's odds ratio, interval and
    p."""
    known = np.all([values != UNKNOWN for values in levels.values()], axis=0)
    usable = _usable_rows(hits, subjects, levels, known)
    terms: dict[Term, tuple[float, Interval, float] | tuple[()]] = {}
    columns: dict[Term, Array] = {}
    for covariate, values in levels.items():
        counts = Counter(values[usable if usable.any() else known].tolist())
        reference = min(counts, key=lambda level: (-counts[level], level), default="")
        for level in sorted(set(values[known].tolist()) - {reference}):
            terms[covariate, level, reference] = ()
            if counts[level]:
                columns[covariate, level, reference] = values[usable] == level
    if columns:
        terms |= _fit(hits[usable], subjects[usable], columns)
    return terms


def _usable_rows(hits: Array, subjects: Array, levels: Mapping[str, Array], usable: Array) -> Array:
    """Without levels that are all hits or all misses, whose odds are infinite, or that few people
    have."""
    while True:
        kept = usable.copy()
        for values in levels.values():
            for level in np.unique(values[usable]):
                rows = usable & (values == level)
                if (
                    hits[rows].all()
                    or not hits[rows].any()
                    or len(np.unique(subjects[rows])) < _LEAST_SUBJECTS
                ):
                    kept &= ~rows
        if (kept == usable).all():
            return kept
        usable = kept


def _fit(
    hits: Array, subjects: Array, columns: dict[Term, Array]
) -> dict[Term, tuple[float, Interval, float]]:
    from scipy.linalg import null_space, qr
    from scipy.special import stdtr
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_estimating_equations import GEE

    design = np.column_stack([np.ones(len(hits)), *columns.values()])
    # Terms that other terms determine cannot be told apart; a subset still adjusts for them all.
    aliases = null_space(design.T @ design, rcond=1e-10)
    kept = np.sort(qr(design, mode="r", pivoting=True)[1][: design.shape[1] - aliases.shape[1]])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            fit = GEE(hits * 1.0, design[:, kept], subjects, family=Binomial()).fit(
                cov_type="bias_reduced"
            )
        except (np.linalg.LinAlgError, ValueError, TypeError):
            return {}
    if fit is None or not fit.converged or not np.abs(fit.params).max() < 15:
        return {}
    figures = {}
    for column, slope, error in zip(kept, fit.params, fit.bse):
        if column and np.abs(aliases[column]).sum() < 1e-8 and 0 < error < 15:
            # The rarer side of the contrast limits how well the error is known.
            sides = (np.bincount(subjects[design[:, column] == side]) for side in (0, 1))
            freedom = max(1, min(sizes.sum() ** 2 / (sizes**2).sum() for sizes in sides) - 1)
            half = quantile(freedom) * error
            interval = math.exp(slope - half), math.exp(slope + half)
            figures[list(columns)[column - 1]] = (
                math.exp(slope),
                interval,
                float(2 * stdtr(freedom, -abs(slope) / error)),
            )
    return figures
