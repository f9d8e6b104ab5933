"""Array types, and small helpers on arrays and ranges."""

from collections.abc import Iterable
from itertools import count
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def spans(length: int, step: int) -> list[slice]:
    """Cut ``range(length)`` into slices of at most `step`."""
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def looked_up(values: Array, places: Array) -> Array:
    """``values[places]``, several times as fast for millions of narrow places, none below 0."""
    found = np.empty(len(places), values.dtype)
    for span in spans(len(places), 1 << 14):
        values.take(places[span], out=found[span], mode="clip")
    return found


def codes(labels: Iterable[str]) -> Array:
    """Number the labels from 0, in order of first appearance."""
    return numbered(labels)[1]


def numbered(labels: Iterable[str]) -> tuple[list[str], Array]:
    """The different labels in order of first appearance, and each label's place among them."""
    listed = labels if isinstance(labels, list | tuple) else list(labels)
    numbers = dict(zip(dict.fromkeys(listed), count()))
    return list(numbers), np.fromiter(map(numbers.__getitem__, listed), np.intp, len(listed))
