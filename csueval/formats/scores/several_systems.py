"""A table with a column of scores for each of several systems, as BFW's is."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from csueval.core import limits
from csueval.core.trainings import system_of
from csueval.formats.scores.files import input_format
from csueval.formats.scores.pair_headings import ROLES
from csueval.formats.tables import Table, is_fraction, is_word

Other = TypeVar("Other")


def each_system(
    files: Mapping[str, Path | str | Other], columns: str | None
) -> dict[str, tuple[Path | str | Other, str | None]]:
    """The file of each, with its columns. A table's systems are labelled by their headings."""
    found = {}
    for label, file in files.items():
        headings = (
            _score_headings(Path(file)) if isinstance(file, Path | str) and not columns else []
        )
        for heading in headings or [""]:
            name = label if len(headings) < 2 else heading
            if len(headings) > 1 and (len(files) > 1 or label != system_of(label)):
                name = label.replace(system_of(label), f"{system_of(label)} {heading}", 1)
            found[name] = file, f"score={heading}" if heading else columns
    return found


def _score_headings(path: Path) -> list[str]:
    """Those of the columns of fractions, if the header names the pairs and calls none the score."""
    if not path.is_file() or input_format(path):
        return []
    layout = Table(path, limits.SCORE_BYTES).of_numbers()
    first = layout.sample[0].cells[: layout.width]
    roles = ROLES.positions(first, {})
    if (
        "score" in roles
        or not roles.keys() >= {"probe", "gallery"}
        or not all(map(is_word, filter(None, first)))
    ):
        return []
    fractions = (i for i in range(len(first)) if any(map(is_fraction, layout.cells(i)[:200])))
    return [first[i] for i in fractions if i not in roles.values() and layout.is_numeric(i)]
