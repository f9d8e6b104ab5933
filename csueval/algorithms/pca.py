"""Eigenfaces."""

from dataclasses import dataclass

from csueval.algorithms.base import State, Training
from csueval.algorithms.subspace import Subspace


@dataclass(frozen=True)
class PCA(Subspace):
    """Principal components of the pixels (eigenfaces), as in CSU."""

    def fit(self, training: Training) -> State:
        return self.principal_subspace(training.faces, training)
