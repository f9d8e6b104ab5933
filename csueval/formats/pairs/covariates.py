"""Properties of the images, from the table of the pairs itself, as BFW has them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, product, repeat
from pathlib import Path

from csueval.core import limits
from csueval.core.covariates import Covariates, Key
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.formats.lists.covariates import typed_values
from csueval.formats.pairs.headings import find_header
from csueval.formats.scores.array_files import open_arrays
from csueval.formats.text.columns import read_columns
from csueval.formats.text.roles import heading_key
from csueval.formats.text.tables import TextTable

_SIDE_HEADINGS = [
    ("{}1", "{}2"),
    ("{}_1", "{}_2"),
    ("{}_a", "{}_b"),
    ("probe_{}", "gallery_{}"),
    ("probe_{}", "bio_ref_{}"),
]


def read_pair_covariates(
    paths: Sequence[Path], wanted: Sequence[str], columns: str | None
) -> Covariates:
    """A property has a column for each side, or one for both. `columns` finds the pairs."""
    stated: dict[str, dict[str, tuple[str, int]]] = {name: {} for name in wanted}
    for path in paths:
        for name, image, cell, line in _entries(path, wanted, columns):
            first, first_line = stated[name].setdefault(image, (cell, line))
            if first.casefold() != cell.casefold():
                raise InputError(
                    f"{path}, lines {first_line} and {line}: {image} has two values of {name}. "
                    f"Give each side a column of its own, as {name}1 and {name}2."
                )
    values = {
        name: typed_values(
            [c for c, _ in known.values()], name, [n for _, n in known.values()], paths[0]
        )
        for name, known in stated.items()
    }
    images = Key(list(stated[wanted[0]]), by_subject=False)
    return Covariates([images], values, " with ".join(map(str, paths)))


def _entries(
    path: Path, wanted: Sequence[str], columns: str | None
) -> Iterator[tuple[str, str, str, int]]:
    """Each property, image, value and line."""
    found, keys = None, []
    if path.is_file() and not open_arrays(path):
        table = TextTable(path, limits.SCORE_BYTES)
        found = find_header(table, columns, scored=False)
        if found and found.layout.header:
            keys = list(map(heading_key, found.layout.header.cells))
    sides = {
        name: of_each_side(key, keys) or [i for i, other in enumerate(keys) if other == key][:1] * 2
        for name, key in zip(wanted, map(heading_key, wanted))
    }
    if not (found and found.positions.keys() >= {"probe", "gallery"} and all(sides.values())):
        raise UsageError(
            f"{Option('by')} names a column of a table, and {path} has no header with the "
            f"pairs and {some(wanted)}. Give {Option('covariates')}."
        )
    images = [found.positions[side] for side in ("probe", "gallery")]
    read = read_columns(table, found.layout, list({*images, *chain(*sides.values())}), [])
    for name, positions in sides.items():
        for at in zip(images, positions):
            yield from zip(
                repeat(name),
                read.texts[at[0]].each(),
                read.texts[at[1]].each(),
                read.lines.tolist(),
            )


def of_each_side(name: str, headings: list[str]) -> list[int]:
    """The columns att1 and att2 go by att, or by either's heading."""
    stem = re.sub(r"^(probe|gallery|bio_ref)_|_?[12]$|_[ab]$", "", name)
    for word, forms in product((name, stem), _SIDE_HEADINGS):
        if all(form.format(word) in headings for form in forms):
            return [headings.index(form.format(word)) for form in forms]
    return []
