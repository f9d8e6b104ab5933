"""Moghaddam and Pentland's classifier of differences between images."""

import logging
from dataclasses import dataclass

import numpy as np

from csueval.algorithms.base import State, Training
from csueval.algorithms.measures import Measure, doubles, squared_distances
from csueval.algorithms.parameters import parameter
from csueval.algorithms.subspace import Components, Truncating
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.limits import require_memory
from csueval.kernels.products import inner_products, squared_norms

log = logging.getLogger(__name__)

HALVES = ("intra", "extra")


@dataclass(frozen=True)
class Bayesian(Truncating):
    """Gaussian models of the differences within and between subjects.

    For each half, the state has all its eigenvalues, the basis that was kept, its number of pairs
    and, only in CSU's own training files, a mean difference.
    """

    measure: str = parameter(
        "ML",
        "the same-subject score; CSU's sum of both; or their likelihood ratio",
        choices=("ML", "MAP", "ratio"),
    )
    intra: int = parameter(200, "pairs of one subject to train on", between=(2, 100_000))
    extra: int = parameter(100, "pairs of two subjects", between=(2, 100_000))

    def fit(self, training: Training) -> State:
        training.require_mates("bayesian")
        pixels = training.faces.reshape(len(training.faces), -1)
        state = {"origin": pixels.mean(axis=0, dtype=np.float64)}
        for half, pairs, wanted in zip(HALVES, self._pairs(training), (self.intra, self.extra)):
            if len(pairs) < 2:
                raise InputError(
                    f"bayesian found {len(pairs)} {half}personal pairs. Train on more images."
                )
            if len(pairs) < wanted:
                log.info("Training on the %d %spersonal pairs that there are.", len(pairs), half)
            require_memory(20 * len(pairs) * pixels.shape[1], "training", f"Lower {half}.")
            # A difference is as likely as its opposite, so the mean is 0 and nothing is centred.
            components = Components.of(
                doubles(pixels[pairs[:, 0]]) - pixels[pairs[:, 1]], training.workers
            )
            chosen = self.kept(components.values, len(components.values), training.subject_count)
            if chosen.stop == len(components.values):
                raise InputError(
                    "bayesian needs some components left over, to judge the residual by. Lower the "
                    "cutoff."
                )
            state[f"{half}_values"] = components.values[chosen.start :]
            state[f"{half}_basis"] = components.basis(chosen)
            state[f"{half}_pairs"] = np.array([len(pairs)])
        return state

    def _pairs(self, training: Training) -> list[Array]:
        """Every image's first partner, then every image's second, and so on; no pair twice.

        Partners come at random, or nearest first if the state has distances (``nearness``).
        """
        count, rng = len(training.faces), np.random.default_rng(training.seed)
        require_memory(40 * count**2, "choosing pairs", "Train on fewer images.")
        turn = rng.permutation(count)
        keys = self.state["nearness"] if "nearness" in self.state else rng.random((count, count))
        first, second = (
            np.tile(turn, count),
            np.argsort(keys[turn], axis=1, kind="stable").T.ravel(),
        )
        usable = (first != second) & np.isfinite(keys[first, second])
        same = training.subjects[first] == training.subjects[second]
        halves = []
        for chosen, wanted in ((usable & same, self.intra), (usable & ~same, self.extra)):
            places = np.flatnonzero(chosen)[: 2 * wanted]
            pairs = np.sort(np.column_stack([first[places], second[places]]), axis=1)
            halves.append(pairs[np.sort(np.unique(pairs, axis=0, return_index=True)[1])[:wanted]])
        return halves

    def extract(self, faces: Array) -> Array:
        """The pixels themselves, since the residual needs them all."""
        return faces.reshape(len(faces), -1) - self.state["origin"]

    def comparison(self) -> Measure:
        """The score is a quadratic form in the difference δ: a multiple of |δ|² outside the span of
        the bases, and a weighted sum of squares along some axes inside it.

        So each image is split once into those two parts, and the matrix is a product. A mean μ adds
        terms that are linear in δ, which makes the score depend on which image is the probe.
        """
        residual, basis, weights, slope, constant = self._quadratic_form()
        span = np.linalg.qr(basis.T)[0].T
        inside = basis @ span.T
        weights, turn = np.linalg.eigh(inside.T * weights @ inside + residual * np.eye(len(span)))
        axes, pixels = np.vstack([turn.T @ span, slope]), len(slope)
        back, scales = np.ascontiguousarray(axes[:-1].T), np.append(np.abs(weights) ** 0.5, 1)
        signed = [(sign, pixels + np.flatnonzero(sign * weights > 0)) for sign in (1, -1)]

        def prepare(rows: Array) -> Array:
            """The part outside the span, the scaled part inside, b·x, and the first part's |·|²."""
            prepared, along = (
                np.empty((len(rows), pixels + len(axes) + 1)),
                inner_products(rows, axes),
            )
            np.subtract(rows, inner_products(along[:, :-1], back), out=prepared[:, :pixels])
            prepared[:, pixels:-1], prepared[:, -1] = (
                along * scales,
                squared_norms(prepared[:, :pixels]),
            )
            return prepared

        def compare(probes: Array, gallery: Array) -> Array:
            lengths = probes[:, -1:] + gallery[:, -1]
            scores = residual * squared_distances(probes[:, :pixels], gallery[:, :pixels], lengths)
            for sign, columns in signed:
                if len(columns):
                    scores += sign * squared_distances(probes[:, columns], gallery[:, columns])
            return scores + (probes[:, -2:-1] - gallery[:, -2]) + constant

        return Measure(prepare, compare, symmetric=not slope.any())

    def _quadratic_form(self) -> tuple[float, Array, Array, Array, float]:
        """a, U, c, b and k, such that the score is a·|δ|² + Σ cᵢ (Uᵢ·δ)² + b·δ + k."""
        state, residual, constant, weights, bases = self.state, 0.0, 0.0, [], []
        slope = np.zeros(len(state["origin"]))
        for half, factor in self._factors().items():
            basis, values = state[f"{half}_basis"], state[f"{half}_values"]
            kept, rest = values[: len(basis)], values[len(basis) :].sum()
            if not rest > 0:
                raise InputError(
                    "this Bayesian model kept every component, so it cannot judge the residual. "
                    "Train it with a cutoff."
                )
            basis, outside = basis[kept > 0], factor * float((len(values) - len(kept)) / rest)
            bases.append(basis)
            weights.append(factor / kept[kept > 0] - outside)
            residual += outside
            if (mean := state.get(f"{half}_mean")) is not None:
                pull = outside * mean + (weights[-1] * (basis @ mean)) @ basis
                slope, constant = slope - 2 * pull, constant + mean @ pull
        return residual, np.vstack(bases), np.concatenate(weights), slope, constant

    def _factors(self) -> dict[str, float]:
        if self.measure == "ratio":  # Eigenvalues are sums of squares, and this needs variances.
            return {
                "intra": float(self.state["intra_pairs"][0]),
                "extra": -float(self.state["extra_pairs"][0]),
            }
        return {"intra": 1.0} if self.measure == "ML" else dict.fromkeys(HALVES, 1.0)
