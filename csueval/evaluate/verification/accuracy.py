"""The accuracy of a list with folds."""

from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.results import Row
from csueval.metrics.folds import cross_validated
from csueval.stats.estimate import Estimate
from csueval.stats.rates import pair_rate, rate_of_cases
from csueval.stats.thresholds import cross_validated_accuracy


@dataclass(frozen=True)
class Decisions:
    """The pairs of a list with `folds`, and which are `wrong` at the `thresholds` of those."""

    distances: Array
    genuine: Array
    folds: Array
    who: Array
    wrong: Array
    thresholds: Array
    estimate: Estimate

    @classmethod
    def of(
        cls, distances: Array, genuine: Array, folds: Array, who: Array, people: int, alone: bool
    ) -> "Decisions | None":
        """`who` has a row for each side of the pairs, which may each be `alone` in having its
        people.

        None if one fold or one kind is left.
        """
        if genuine.all() or not genuine.any() or not np.ptp(folds):
            return None
        wrong, thresholds, fewest = cross_validated(distances, genuine, folds)
        matched = who[:, wrong & ~genuine]
        events, involved = (
            np.bincount(w.ravel(), minlength=people) for w in (matched, who[:, ~genuine])
        )
        if alone:
            fmr = rate_of_cases(wrong[~genuine], who[0, ~genuine], people)
        else:
            fmr = pair_rate(events, involved, (*matched, np.ones(matched.shape[1])))
        fnmr = rate_of_cases(wrong[genuine], who[0, genuine], people)
        accuracy = cross_validated_accuracy(fnmr, fmr, fewest)
        return cls(distances, genuine, folds, who, wrong, thresholds, accuracy)

    def accuracy(self, own: Row) -> tuple[Row, Estimate]:
        right, pairs = int(np.count_nonzero(~self.wrong)), len(self.wrong)
        row = replace(own, measure="accuracy", value=right / pairs, count=right, of=pairs)
        return row, self.estimate

    def by_fold(self, own: Row, similarity: bool) -> list[Row]:
        """Each fold's errors, and the customary mean of the accuracies with its standard error."""
        errors, sizes = np.bincount(self.folds, self.wrong), np.bincount(self.folds)
        rows = []
        for k in np.flatnonzero(sizes).tolist():
            threshold = float(self.thresholds[k]) * (-1 if similarity else 1)
            row = replace(own, measure="fold_errors", at=k + 1, threshold=threshold)
            count, of = int(errors[k]), int(sizes[k])
            rows.append(replace(row, value=count / of, count=count, of=of))
        accuracies = np.array([1 - row.number for row in rows])
        error = float(accuracies.std(ddof=1) / len(rows) ** 0.5)
        return [
            *rows,
            replace(own, measure="fold_mean", value=float(accuracies.mean())),
            replace(own, measure="fold_standard_error", value=error),
        ]
