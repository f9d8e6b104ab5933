"""Region weights: a grid of numbers, laid out as the regions lie on the face."""

from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.text.tables import TextTable, finite_number, is_word


def read_weights(path: Path) -> dict[str, Array]:
    table = TextTable(path)
    lines = dropwhile(
        lambda row: all(map(is_word, filter(None, row.cells))), table.rows(table.of_numbers())
    )
    rows: list[list[float | None]] = []
    for line in lines:
        words = list(takewhile(lambda cell: cell[:1] != "#", line.cells[: line.width]))
        row, number = list(map(finite_number, words)), line.line
        if any(w is None or w < 0 for w in row) or (rows and len(row) != len(rows[0])):
            raise InputError(
                f"{path}, line {number}: expected a weight, 0 or more, for each region in a row "
                f"of the grid, but found '{' '.join(words)[:60]}'."
            )
        rows.append(row)
    weights = np.array(rows, dtype=np.float64)
    if not weights.any():
        raise InputError(f"{path} holds no weight above 0. Give a line for each row of the grid.")
    return {"weights": weights}
