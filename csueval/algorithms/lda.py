"""Fisherfaces: PCA, then linear discriminants."""

import logging
from dataclasses import dataclass

import numpy as np

from csueval.algorithms.base import State, Training
from csueval.algorithms.parameters import parameter
from csueval.algorithms.subspace import (
    SUBSPACE_MEASURES,
    Components,
    Subspace,
    centred_rows,
)

log = logging.getLogger(__name__)

SHRINKAGE_IF_SINGULAR = 1.0


@dataclass(frozen=True)
class LDA(Subspace):
    """PCA, then Fisher's linear discriminants, as in CSU."""

    measure: str = parameter("ldaSoft", "how projections are compared", choices=SUBSPACE_MEASURES)
    shrinkage: float | None = parameter(
        None,
        "times the mean eigenvalue, added to the within-subject scatter; auto adds only if that is "
        "singular",
        between=(1e-6, 1e6),
    )

    def fit(self, training: Training) -> State:
        training.require_mates("lda")
        rows, mean = centred_rows(training.faces)
        components, classes = Components.of(rows, training.workers), training.subject_count
        chosen = self.kept(components.values, len(rows) - 1, classes, least=classes)
        coefficients = components.coefficients(chosen)

        centres = np.zeros((classes, coefficients.shape[1]))
        np.add.at(centres, training.subjects, coefficients)
        centres = (centres / np.bincount(training.subjects)[:, None])[training.subjects]
        within, axes = np.linalg.eigh((coefficients - centres).T @ (coefficients - centres))
        whitening = axes / np.sqrt(self._regularised(within, components.values[0]))
        between = centres @ whitening
        ratios, directions = np.linalg.eigh(between.T @ between)
        best = np.flatnonzero(ratios > 1e-11 * ratios[-1])[::-1][: classes - 1]
        basis = components.basis(chosen, (whitening @ directions[:, best]).T)
        return {"mean": mean, "values": ratios[best], "basis": basis}

    def _regularised(self, within: np.ndarray, scale: float) -> np.ndarray:
        real, shrinkage = within > 1e-10 * scale, self.shrinkage
        if shrinkage is None and not real.all():
            shrinkage = SHRINKAGE_IF_SINGULAR
            log.warning(
                "The within-subject scatter has rank %d in %d dimensions, so %g times its mean "
                "eigenvalue was added to it. More images of each subject would avoid that.",
                real.sum(),
                len(real),
                shrinkage,
            )
        within = np.where(real, within, 0)
        return within + (shrinkage or 0) * (within.mean() or scale)
