"""The odds of a hit at each level of some covariates, the others being equal."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping

import numpy as np

from csueval.core.arrays import Array
from csueval.stats.estimate import Interval, quantile
from csueval.stats.rates import effective_count

_LEAST_SUBJECTS = 10
Term = tuple[str, str, str]  # covariate, level, reference


def regression(
    hits: Array, subjects: Array, levels: Mapping[str, Array], known: Array, alpha: float
) -> dict[Term, tuple[float, Interval, float] | tuple[()]]:
    """Logistic regression with errors clustered by subject: each term's odds ratio, interval and p.

    It takes the `known` cases. A term has no figures where the data cannot give them.
    """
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
        terms |= _fit(hits[usable], subjects[usable], columns, alpha)
    return terms


def _usable_rows(hits: Array, subjects: Array, levels: Mapping[str, Array], usable: Array) -> Array:
    """Without levels that are all hits or all misses, whose odds are infinite, or that few people
    have."""
    while True:
        kept = usable.copy()
        for values in levels.values():
            for level in np.unique(values[usable]):
                rows = usable & (values == level)
                all_alike = (hits[rows] == 1).all() or not hits[rows].any()
                if all_alike or len(np.unique(subjects[rows])) < _LEAST_SUBJECTS:
                    kept &= ~rows
        if (kept == usable).all():
            return kept
        usable = kept


def _fit(
    hits: Array, subjects: Array, columns: dict[Term, Array], alpha: float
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
            df = max(1, min(map(effective_count, sides)) - 1)
            half = quantile(df, alpha) * error
            interval = math.exp(slope - half), math.exp(slope + half)
            p = float(2 * stdtr(df, -abs(slope) / error))
            figures[list(columns)[column - 1]] = math.exp(slope), interval, p
    return figures
