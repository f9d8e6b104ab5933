"""One pass of the face detector YuNet (W. Wu, H. Peng and S. Yu, 2023)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from csueval.core.arrays import Array
from csueval.kernels.graphs import OnnxGraph

_STRIDES = (8, 16, 32)
OUTPUTS = [f"{head}_{stride}" for head in ("cls", "obj", "bbox", "kps") for stride in _STRIDES]


class Detection(NamedTuple):
    """Points are complex, x + iy: the eye on the left, the other, the nose, and the mouth's left
    and right corners. `side` is that of a square as large as the face's box."""

    confidence: float
    centre: complex
    side: float
    points: Array

    @classmethod
    def mean(cls, seen: Sequence["Detection"], of: int) -> "Detection":
        """Out `of` so many tries, in the rest of which the confidence was 0."""
        confidence, centre, side, points = (np.sum(each, axis=0) for each in zip(*seen))
        return cls(confidence / of, centre / len(seen), side / len(seen), points / len(seen))

    @property
    def across(self) -> complex:
        """From one eye to the other."""
        return self.points[1] - self.points[0]

    def degrees_from(self, other: "Detection") -> float:
        return float(abs(np.angle(self.across / other.across, deg=True)))

    def moved(self, turn: complex, shift: complex) -> "Detection":
        """Under the map z -> turn * z + shift."""
        centre, points = turn * self.centre + shift, turn * self.points + shift
        return Detection(self.confidence, centre, abs(turn) * self.side, points)

    def turned(self, turn: complex) -> "Detection":
        return self.moved(turn, (1 - turn) * self.centre)

    def mirrored(self, width: int) -> "Detection":
        centre, points = self.centre.conjugate(), self.points[[1, 0, 2, 4, 3]].conj()
        return Detection(self.confidence, width - 1 - centre, self.side, width - 1 - points)


def overlapping(centres: Array, sides: Array) -> Iterator[Array]:
    """The positions of the first box and those that overlap it, and so on with the rest."""
    left = np.arange(len(centres))
    while len(left):
        apart = abs(centres[left] - centres[left[0]]) > np.maximum(sides[left], sides[left[0]]) / 2
        yield left[~apart]
        left = left[apart]


@dataclass(frozen=True)
class YuNet:
    """The `graph` takes pictures of any size."""

    graph: OnnxGraph

    def detect(self, picture: Array, least_confidence: float) -> list[Detection]:
        """The faces in an RGB picture, the surest first."""
        height, width = (-(-side // _STRIDES[-1]) * _STRIDES[-1] for side in picture.shape[:2])
        bgr = np.zeros((1, 3, height, width), np.float32)
        bgr[0, ::-1, : picture.shape[0], : picture.shape[1]] = picture.transpose(2, 0, 1)
        outputs = self.graph.run(OUTPUTS, bgr)
        kinds, objects, boxes, points = (
            np.concatenate(outputs[first : first + 3], axis=1)[0] for first in range(0, 12, 3)
        )
        confidences, (corners, strides) = np.sqrt(kinds * objects)[:, 0], _cells(height, width)
        cells = np.flatnonzero(confidences >= least_confidence)
        cells = cells[np.argsort(-confidences[cells], kind="stable")]
        # Each cell gives offsets from its corner, in units of its own side.
        centres = corners[cells] + strides[cells] * (boxes[cells, 0] + 1j * boxes[cells, 1])
        sides = strides[cells] * np.exp(boxes[cells, 2:].mean(axis=1))
        return [
            Detection(
                float(confidences[cells[i]]),
                complex(centres[i]),
                float(sides[i]),
                corners[cells[i]] + strides[cells[i]] * points[cells[i]].view(np.complex64),
            )
            for i, *_ in overlapping(centres, sides)
        ]


@lru_cache(maxsize=16)
def _cells(height: int, width: int) -> tuple[Array, Array]:
    """The corner and the side of each cell of the three grids, in the order of the outputs."""
    grids = [np.arange(0, width, n) + 1j * np.arange(0, height, n)[:, None] for n in _STRIDES]
    sides = np.repeat(np.array(_STRIDES, np.float64), [grid.size for grid in grids])
    return np.concatenate(grids, axis=None), sides
