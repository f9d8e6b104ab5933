"""A table with a column of scores for each of several systems, as BFW's is."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from csueval.core import limits
from csueval.core.errors import some
from csueval.core.trainings import system_of
from csueval.formats.lists.pair_covariates import of_each_side
from csueval.formats.lists.pair_lists import LIST_ROLES
from csueval.formats.roles import heading_key
from csueval.formats.scores.files import input_format
from csueval.formats.scores.pair_headings import ROLES
from csueval.formats.tables import Table, is_fraction, is_word

log = logging.getLogger(__name__)
Other = TypeVar("Other")
_PROPERTY = re.compile(r"(^|_)(quality|age|yaw|pitch|roll|pose|weight|confidence)(_|\d|$)")


def each_system(
    files: Mapping[str, Path | str | Other], columns: str | None
) -> dict[str, tuple[Path | str | Other, str | None]]:
    """The file of each, with its columns. A table's systems are labelled by their headings."""
    found: dict[str, tuple[Path | str | Other, str | None]] = {}
    for label, file in files.items():
        headings = (
            _score_headings(Path(file)) if isinstance(file, Path | str) and not columns else []
        )
        system = system_of(label)
        limits.require_few_systems(len(found) + len(headings))
        for heading in headings or [""]:
            name = f"{system} {heading}" if len(files) > 1 else heading
            name = label.replace(system, name, 1) if len(headings) > 1 else label
            found[name] = file, f"score={heading}" if heading else columns
    return found


def _score_headings(path: Path) -> list[str]:
    """If the header names the pairs and calls no column the score: the numbers that are left."""
    if not path.is_file() or input_format(path):
        return []
    layout = Table(path, limits.SCORE_BYTES).of_numbers()
    first = layout.sample[0].cells
    roles, keys = ROLES.positions(first, {}), list(map(heading_key, first))
    if (
        "score" in roles
        or not roles.keys() >= {"probe", "gallery"}
        or not all(map(is_word, filter(None, first)))
    ):
        return []
    sided = {position for key in keys for position in of_each_side(key, keys)}
    taken = {*roles.values(), *LIST_ROLES.positions(first, {}).values(), *sided}
    rows = layout.under_first_row()
    numeric = [i for i, key in enumerate(keys) if key and i not in taken and rows.is_numeric(i)]
    # Whole numbers may count the pairs.
    scores = [
        i for i in numeric if any(map(is_fraction, rows.cells(i))) and not _PROPERTY.search(keys[i])
    ]
    if scores and (others := [first[i] for i in numeric if i not in scores]):
        log.warning(
            "Passing over the columns %s of %s. Head one score, if it is a system's.",
            some(others, shown=9),
            path,
        )
    return [first[i] for i in scores]
