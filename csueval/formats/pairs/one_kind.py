"""Files that each hold one kind of score, genuine or impostor, as PyEER's do."""

import math
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.scores import exact_floats
from csueval.formats.pairs.headings import (
    SCORE,
    TRUTH,
    meaning,
    refuse_numbered_heading,
    require_direction,
    require_one_score,
)
from csueval.formats.scores.array_files import Arrays, contents, key_among, open_arrays
from csueval.formats.scores.raw import ReadOptions
from csueval.formats.text.columns import read_columns
from csueval.formats.text.roles import FoundColumns, Roles, is_header
from csueval.formats.text.tables import Layout, TextTable, commas_are_unclear, number

_ROLES = Roles({"score": SCORE, "label": TRUTH}, enough=[["score"]], numeric=["score"])
# What the array of each kind may be called.
KIND_KEYS = (("genuine", "positives"), ("impostor", "impostors", "negatives"))


def read_two_kinds(
    genuine: Path, impostor: Path, reading: ReadOptions, histogram: bool = False
) -> ScoresInOrder:
    """Line k of a `histogram` counts the impostor score k."""
    arrays = open_arrays(genuine) if genuine == impostor else None
    if genuine == impostor and not (arrays and all(key_among(arrays, k) for k in KIND_KEYS)):
        raise UsageError(f"{Option('genuine')} and {Option('impostor')} name the same file.")
    mates, others = _read(genuine, True, reading), _read(impostor, False, reading)
    scores = np.concatenate([mates, _counted(others, impostor) if histogram else others])
    source, similarity = (
        " with ".join(map(str, dict.fromkeys([genuine, impostor]))),
        bool(reading.similarity),
    )
    pairs = PairList.of_labels(np.arange(len(scores)) < len(mates), source, own=True, ordered=False)
    return ScoresInOrder.of(-scores if similarity else scores, source, similarity, pairs=pairs)


def _counted(counts: Array, path: Path) -> Array:
    if not ((counts >= 0) & (counts == np.floor(counts))).all() or not counts.sum() < 1e12:
        raise InputError(f"{path} is not a histogram: each line must be a count.")
    limits.require_memory(200 * counts.sum(), str(path), "Check that it is a histogram.")
    return np.repeat(np.arange(len(counts), dtype=float), counts.astype(np.intp))


def _read(path: Path, genuine: bool, reading: ReadOptions) -> Array:
    if arrays := open_arrays(path):
        return _of_arrays(arrays, genuine, path, reading.columns)
    return read_one_column(TextTable(path, limits.SCORE_BYTES), reading, genuine)


def read_one_column(table: TextTable, reading: ReadOptions, genuine: bool | None = None) -> Array:
    """The scores of a table. `genuine` is their kind, if they have only one."""
    path = table.path
    found = _ROLES.find(table, reading.columns)
    layout = found.layout if found else table.of_numbers()
    if _is_one_row(layout) and reading.columns in (None, "score"):
        return read_columns(table, layout, [], range(layout.width)).numbers[0]
    if found and not reading.columns:
        require_one_score(found, path)
        _refuse_prose(found, path)
    found = found or _only_column(layout, path)
    refuse_numbered_heading(found, path)
    require_direction(found, reading.similarity, path)
    labelled = [found.positions["label"]] if "label" in found.positions else []
    columns = read_columns(table, found.layout, labelled, [found.positions["score"]])
    for labels in columns.texts.values():
        meanings = set(map(meaning, labels.different))
        if (not genuine) in meanings and None not in meanings:
            raise InputError(
                f"{path} has scores that are labelled as the other kind. Check which file is which "
                f"or, if it has both kinds, give it to {Option('scores')}."
            )
    kind = {True: "genuine ", False: "impostor ", None: ""}[genuine]
    found.tell(path, f"{len(columns.lines):,} {kind}scores")
    return columns.numbers[:, 0]


def _of_arrays(arrays: Arrays, genuine: bool, path: Path, columns: str | None) -> Array:
    names = [*KIND_KEYS[not genuine], *_ROLES.plurals("score")]
    if columns:
        names = [_ROLES.renamed(columns).get("score", "").lower()]
    key = key_among(arrays, names, or_only=not columns)
    if key is None or max(arrays.shapes[key], default=0) != math.prod(arrays.shapes[key]):
        raise InputError(
            f"{path} needs one row or column of numbers called {names[0]}; it has "
            f"{contents(arrays)}. Save only that."
        )
    return exact_floats(np.ravel(arrays.array(key)), str(path))


def _is_one_row(layout: Layout) -> bool:
    if layout.header:
        return False
    cells = layout.sample[0].cells[: layout.width]
    numbers = all(number(cell) is not None for cell in cells)
    return (
        len(layout.sample) == 1 and numbers and (len(cells) > 3 or not any(map(str.isdigit, cells)))
    )


def _only_column(layout: Layout, path: Path) -> FoundColumns:
    """The one that can hold scores. Of several with whole numbers, that is the last."""
    numeric = [i for i in range(min(layout.width, 50)) if layout.is_numeric(i)]
    if numeric and is_header(layout, numeric):
        layout = layout.under_first_row()
    cells = {i: layout.cells(i) for i in range(min(layout.width, 50)) if layout.is_numeric(i)}
    whole = {i for i in cells if all(cell.lstrip("-").isdigit() for cell in cells[i])}
    if layout.separator == "," and layout.width == len(whole) == 2 and not layout.header:
        raise commas_are_unclear(path)
    possible = [i for i in cells if _has_fractions(layout, i)]
    possible = [i for i in possible if any("." in cell for cell in cells[i])] or possible
    if not possible:
        varied = [i for i in cells if len(set(cells[i])) > 2]
        possible = list(cells)[-1:] if not varied or varied[-1] == max(cells) else list(cells)
    elif (last := layout.width - 1) in whole and None in map(meaning, cells[last]):
        possible.append(last)  # where PyEER has them
    if len(possible) != 1:
        raise _unclear(layout, possible, path)
    return FoundColumns(layout, {"score": possible[0]})


def _has_fractions(layout: Layout, position: int) -> bool:
    return any((number(cell) or 0) % 1 for cell in layout.cells(position))


def _refuse_prose(found: FoundColumns, path: Path) -> None:
    """A title may have as many words as there are columns, and one of them may be "score"."""
    layout, at = found.layout, found.positions["score"]
    fractional = [i for i in range(layout.width) if _has_fractions(layout, i)]
    if layout.separator == " " and fractional and at not in fractional:
        raise _unclear(layout, [*fractional, at], path)


def _unclear(layout: Layout, possible: list[int], path: Path) -> InputError:
    choices = (str(Option("columns", "-," * i + "score")) for i in possible[:4])
    return InputError(
        f"{path}, line {(layout.header or layout.sample[0]).line}: which column has the scores? "
        f"Give {' or '.join(choices) or 'a file with a number on each line'}."
    )
