"""Properties of the images, from the table of the pairs itself, as BFW has them."""

import re
from collections.abc import Sequence
from itertools import chain, product
from pathlib import Path

from csueval.core import limits
from csueval.core.covariates import Covariates, Key
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.formats.columns import read_columns
from csueval.formats.lists.covariates import typed_values
from csueval.formats.lists.pair_lists import LIST_ROLES
from csueval.formats.roles import heading_key
from csueval.formats.scores.array_files import open_arrays
from csueval.formats.tables import Table

_SIDE_HEADINGS = [
    ("{}1", "{}2"),
    ("{}_1", "{}_2"),
    ("{}_a", "{}_b"),
    ("probe_{}", "gallery_{}"),
    ("probe_{}", "bio_ref_{}"),
]


def read_pair_covariates(paths: Sequence[Path], wanted: Sequence[str]) -> Covariates:
    """A property has a column for each side, or one for both."""
    stated: dict[str, dict[str, tuple[str, int]]] = {name: {} for name in wanted}
    for path in paths:
        found = (
            LIST_ROLES.find(table := Table(path, limits.SCORE_BYTES))
            if path.is_file() and not open_arrays(path)
            else None
        )
        keys = (
            list(map(heading_key, found.layout.header.cells))
            if found and found.layout.header
            else []
        )
        sides = {name: _of_each_side(heading_key(name), keys) for name in wanted}
        if (
            not found
            or not found.positions.keys() >= {"probe", "gallery"}
            or not all(sides.values())
        ):
            raise UsageError(
                f"{Option('by')} names a column of a table, and {path} has no header with the "
                f"pairs and {some(wanted)}. Give {Option('covariates')}."
            )
        images = [found.positions[side] for side in ("probe", "gallery")]
        read = read_columns(table, found.layout, list({*images, *chain(*sides.values())}), [])
        for name, known in stated.items():
            for image_at, value_at in zip(images, sides[name]):
                _note(
                    known,
                    read.texts[image_at].each(),
                    read.texts[value_at].each(),
                    read.lines.tolist(),
                    path,
                    name,
                )
    columns = {}
    for name, known in stated.items():
        cells, lines = zip(*known.values())
        columns[name] = typed_values(list(cells), name, list(lines), paths[0])
    return Covariates([Key(list(known), by_subject=False)], columns, " with ".join(map(str, paths)))


def _note(
    known: dict[str, tuple[str, int]],
    images: list[str],
    cells: list[str],
    lines: list[int],
    path: Path,
    name: str,
) -> None:
    for image, cell, line in zip(images, cells, lines):
        if (first := known.setdefault(image, (cell, line)))[0].casefold() != cell.casefold():
            raise InputError(
                f"{path}, lines {first[1]} and {line}: {image} has two values of {name}. Give each "
                f"side a column of its own, as {name}1 and {name}2."
            )


def _of_each_side(name: str, headings: list[str]) -> list[int]:
    """The columns att1 and att2 go by att, or by either's heading."""
    stem = re.sub(r"^(probe|gallery|bio_ref)_|_?[12]$|_[ab]$", "", name)
    for word, forms in product((name, stem), _SIDE_HEADINGS):
        if all(form.format(word) in headings for form in forms):
            return [headings.index(form.format(word)) for form in forms]
    return [headings.index(name)] * 2 if name in headings else []
