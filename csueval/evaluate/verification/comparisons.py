"""Comparisons, in blocks and in lists."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from csueval.core.arrays import Array


class Pairs(NamedTuple):
    """The numbers of each pair's two images, and its distance."""

    rows: Array
    columns: Array
    distances: Array

    @classmethod
    def joined(cls, parts: Iterable["Pairs"]) -> "Pairs":
        return cls(*map(np.concatenate, zip(*parts)))

    def take(self, chosen: Array) -> "Pairs":
        """Those that the mask has."""
        places = np.flatnonzero(chosen)
        return Pairs(*(each[places] for each in self))


class Block(NamedTuple):
    """Distances, with NaN for what does not count, the numbers of their images, and which pairs are
    genuine.

    All have two axes, along which the numbers may be broadcast. The reader may overwrite the
    distances.
    """

    distances: Array
    rows: Array
    columns: Array
    genuine: Array

    def pairs(self, chosen: Array) -> Pairs:
        cells = np.flatnonzero(chosen)  # which is several times as fast as np.nonzero
        if chosen.shape[1] == 1:
            return Pairs(
                *(each.ravel()[cells] for each in (self.rows, self.columns, self.distances))
            )
        rows, columns = np.divmod(cells, chosen.shape[1])
        return Pairs(self.rows[rows, 0], self.columns[0, columns], self.distances.take(cells))

    def without_mates(self) -> Pairs:
        """Leaves only the impostors' distances, and returns the genuine pairs."""
        mates = self.pairs(self.genuine)
        np.putmask(self.distances, self.genuine, np.nan)
        return mates.take(~np.isnan(mates.distances))
