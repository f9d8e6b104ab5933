"""Arrays and data frames that stand where files do, so that the same readers take both."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.containers import index_of, own_labels, plain_array, require_one_order, strings
from csueval.core.errors import InputError

if TYPE_CHECKING:
    import polars

    _Path = Path
else:
    _Path = type(Path())  # Before Python 3.12, only this has subclasses.

_CELLS_A_PIECE = 1 << 18


class InMemory(_Path):
    """Its path is what messages call it. It holds `arrays` as an .npz file does, or a `frame`."""

    arrays: Mapping[str, Array] = {}
    frame: "polars.DataFrame | None" = None
    headings: Sequence[str] = ()

    def exists(self, **_: Any) -> bool:
        return True

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return {key: values.shape for key, values in self.arrays.items()}

    def array(self, key: str) -> Array:
        return self.arrays[key]

    def strings(self, key: str) -> list[str]:
        return strings(self.arrays[key])

    def text(self) -> Iterator[bytes]:
        """The frame as a file would have it. Of a long one, readers need only the top."""
        if self.frame is None:
            raise InputError(f"{self} is an array, and a table is needed. Give a data frame.")
        yield "\t".join(self.headings).encode() + b"\n" * bool(self.headings)
        lists = [column for column in self.frame if column.dtype.is_nested()]
        cells = self.frame.width + sum(
            len(column[0] if column[0] is not None else ()) for column in lists
        )
        for piece in self.frame.iter_slices(max(5, _CELLS_A_PIECE // cells)):
            piece = piece.with_columns(_bracketed(column.name) for column in lists)
            yield piece.write_csv(include_header=False, separator="\t").encode()

    def vectors(self, position: int) -> Array | None:
        """A column of the frame, if it has a list of one length in every row."""
        if self.frame is None or not (column := self.frame[:, position]).dtype.is_nested():
            return None
        if column.has_nulls() or (lengths := column.list.len()).n_unique() > 1:
            return None
        return column.list.to_array(lengths[0]).to_numpy()


def _bracketed(name: str) -> "polars.Expr":
    import polars

    numbers = polars.col(name).list.eval(polars.element().cast(polars.String).fill_null("nan"))
    return ("[" + numbers.list.join(", ") + "]").alias(name)


def as_path(given: Any, name: str, roles: Sequence[str] = ("", "")) -> Path:
    """A path, or what stands for one. `roles` head a Series' labels and its values."""
    if isinstance(given, Path | str):
        return given if isinstance(given, Path) else Path(given)
    found = InMemory(name)
    given = given.to_pandas() if hasattr(given, "coords") else given
    given = (
        given.collect() if hasattr(given, "collect_schema") and hasattr(given, "collect") else given
    )
    labels = own_labels(given)
    if isinstance(given, Mapping):
        require_one_order(**{f"{name} {key}": index_of(each) for key, each in given.items()})
        if lost := [key for key, each in given.items() if _has_names(each)]:
            raise InputError(
                f"{name}: the labels of {lost[0]} would be lost in a dict. Give that frame "
                "itself or, to go by position, its .to_numpy()."
            )
        found.arrays = {str(key): plain_array(each, name) for key, each in given.items()}
    elif (
        hasattr(given, "iloc")
        and given.ndim == 1
        and labels is not None
        and (roles[0] or labels.nlevels > 1)
    ):
        levels = [labels.get_level_values(i) for i in range(labels.nlevels)]
        headings = (
            roles
            if roles[0]
            else ("probe", "gallery", "label" if name.startswith("pairs") else "score")
        )
        found.frame, found.headings = _frame([*levels, given], name), headings
    elif _is_frame(given):
        levels = (
            [] if labels is None else [labels.get_level_values(i) for i in range(labels.nlevels)]
        )
        headings = getattr(given, "column_names", given.columns)  # Arrow's
        columns = [
            given.iloc[:, i] if hasattr(given, "iloc") else given[h] for i, h in enumerate(headings)
        ]
        found.frame = _frame([*levels, *columns], name)
        corner = (
            "image" if name == "covariates" and levels and levels[0].dtype.kind not in "iu" else ""
        )
        found.headings = [
            " ".join(str(h).split()) for h in (*(e.name or corner for e in levels), *headings)
        ]
    elif (values := plain_array(given, name)).ndim == 2 and values.dtype.kind in "OUS":
        found.frame = _frame(list(values.T), name)
    elif not values.size:
        raise InputError(f"{name} is empty. Give it a row for each image or pair.")
    else:
        named = values.ndim == 2 and labels is not None
        found.arrays = (
            {"features": values, "names": np.array(strings(labels))} if named else {"": values}
        )
    return found


def _has_names(given: Any) -> bool:
    """Whether it has rows of numbers under labels that are not row numbers."""
    labels = own_labels(given)
    return labels is not None and given.ndim == 2 and labels.dtype.kind not in "iu"


def _is_frame(given: Any) -> bool:
    """A frame of pandas that only numbers its columns is an array."""
    return hasattr(given, "columns") and not (
        hasattr(given, "iloc") and own_labels(given, 1) is None
    )


def _frame(columns: Sequence[Any], name: str) -> "polars.DataFrame":
    import polars

    def series(column: Any) -> polars.Series:
        if (values := plain_array(column, name)).dtype.kind in "fiub" and values.ndim == 1:
            return polars.Series(values.astype(np.float64) if values.dtype.kind == "f" else values)
        cells = (cell.tolist() if hasattr(cell, "tolist") else cell for cell in values)
        return polars.Series(
            ["" if cell is None else str(cell) for cell in cells], dtype=polars.String
        )

    if not columns or not len(columns[0]):
        raise InputError(f"{name} is empty. Give it a row for each image or pair.")
    return polars.DataFrame({str(i): series(column) for i, column in enumerate(columns)})
