"""The arrays, tensors and frames that Python users hold. Their masks and labels are never lost."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.names import NameIndex, image_name

_BY_POSITION = "If its order is right as it is, give its .to_numpy()."


def plain_array(given: Any, what: str) -> Array:
    """A masked number is NaN, as a comparison that failed is."""
    if hasattr(given, "detach"):  # PyTorch's, which may be on a GPU, and in a type that numpy lacks
        given = given.detach().cpu()
        given = given.float() if "bfloat" in str(given.dtype) else given
    if hasattr(given, "filled") and np.ma.is_masked(given):
        if given.dtype.kind != "f":
            raise InputError(f"{what} has masked entries. Fill them in, or leave them out.")
        return given.filled(np.nan)
    try:
        return np.asarray(given)
    except ValueError:
        raise InputError(f"{what} has rows of different lengths. Make them alike.") from None


def text_of(value: Any) -> str:
    """Whole numbers, which MATLAB and spreadsheets store as floats, lose their ``.0``."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def strings(values: Any) -> list[str]:
    return [text_of(value) for value in plain_array(values, "a list of labels").ravel().tolist()]


def index_of(given: Any, axis: int = 0) -> Any:
    """The pandas index of an axis, if there is one. xarray's have them too."""
    given = given.to_pandas() if hasattr(given, "coords") else given
    return given.axes[axis] if hasattr(given, "iloc") and axis < given.ndim else None


def own_labels(given: Any, axis: int = 0) -> Any:
    """That index, unless it only counts from 0."""
    index = index_of(given, axis)
    return None if index is None or _counts_from_0(index) else index


def _counts_from_0(index: Any) -> bool:
    return _are_row_numbers(index) and np.array_equal(index, np.arange(len(index)))


def _are_row_numbers(index: Any) -> bool:
    """Leaving rows out of a frame keeps the others' numbers, in order."""
    return index.name is None and index.dtype.kind in "iu" and index.is_monotonic_increasing


def places_of(names: Any, index: Any, what: str) -> Sequence[int] | slice:
    """Where each of `names` is in a container that has the labels `index`, if it has any."""
    beside = own_labels(names)
    if index is None or (beside is not None and beside.equals(index)):
        return slice(None)
    labels, wanted = (list(map(image_name, strings(each))) for each in (index, names))
    # Such numbers are not names with fewer folders: s1/3 is not row 3.
    numbered = index.dtype.kind in "iu" and not set(wanted) <= set(labels)
    if numbered and _are_row_numbers(index):
        return slice(None)
    if numbered or not index.is_unique:
        raise InputError(
            f"{what} has labels of its own, which are not the names, once each. {_BY_POSITION}"
        )
    cure = f"to go by position, give the .to_numpy() of {what}"
    return NameIndex(labels, f"the labels of {what}").find_all(wanted, "the list of names", cure)


def require_one_order(**indexes: Any) -> None:
    """Of containers that are matched by position; None is one that has no labels.

    Rows that were only numbered afresh are taken to be in order.
    """
    for (a, one), (b, other) in combinations(indexes.items(), 2):
        if one is None or other is None or one.equals(other):
            continue
        shared = one.intersection(other) if one.dtype.kind == other.dtype.kind else one[:0]
        afresh = any(map(_counts_from_0, (one, other))) and len(shared) < len(one)
        if len(shared) and not afresh:
            raise InputError(
                f"{a} and {b} have the same labels in different places. Put them in one order, as "
                "with .loc or .sort_index()."
            )
