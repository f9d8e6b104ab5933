"""Region weights: a grid of numbers, laid out as the regions lie on the face."""

import re
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.streams import read_text, words_by_line
from csueval.formats.table import parse_number


def read_weights(path: Path) -> dict[str, Array]:
    text = read_text(path)
    # A comma separates cells, unless something else does so and leaves it to mark decimals.
    decimal_commas = re.search(r"\d[;\t ]+\d", re.sub("#.*", "", text))
    text = re.sub(r'[;"]' if decimal_commas else r'[,;"]', " ", text)
    rows: list[list[float | None]] = []
    for number, words in words_by_line(text):
        row = [parse_number(word) for word in words]
        if not rows and row[0] is None and words[0][0].isalpha():
            continue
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
