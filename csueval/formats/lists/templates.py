"""Lists that put images into templates: insightface's lines, or NIST's tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, some
from csueval.core.names import image_name
from csueval.core.pairs import Templates
from csueval.core.samples import Samples
from csueval.formats.scores.raw import Labels
from csueval.formats.text.roles import IMAGE, SUBJECT, FoundColumns, Roles
from csueval.formats.text.tables import (
    MISSING,
    Layout,
    TextTable,
    finite_number,
    is_comment,
    too_many_lines,
)

_ROLES = Roles(
    {
        "image": IMAGE,
        "template": "template_id tid",
        "medium": "media_id medium_id media mid sighting_id",
        "subject": SUBJECT,
        "weight": "",
    },
    enough=[("image", "template"), ("template", "subject")],
)


def read_templates(paths: Sequence[Path]) -> Templates:
    """The lines of all the files, in order. An image with no medium is one of its own."""
    parts, earlier = [_read(path) for path in paths], set[str]()
    for path, part in zip(paths, parts):
        if twice := earlier.intersection(part["template"]):
            raise InputError(
                f"{path} has templates that an earlier list has too: {some(sorted(twice))}. Give "
                "each template in one list."
            )
        earlier.update(part["template"])
    lines = {role: [cell for part in parts for cell in part[role]] for role in _ROLES.headings}
    source, stated = " with ".join(map(str, paths)), all(part["subject"] for part in parts)
    labels = _each_template(lines["template"], lines["subject"] if stated else None, source)
    return Templates(
        Samples(labels.names, labels.subjects, source),
        list(map(image_name, lines["image"])),
        codes(lines["template"]),
        codes(map("\0".join, zip(lines["template"], lines["medium"]))),
        np.array(lines["weight"], float),
        list(map(str, paths)),
    )


def _read(path: Path) -> dict[str, list[Any]]:
    from csueval.formats.text.columns import read_columns

    table = TextTable(path)
    if not (found := _ROLES.find(table)):
        separator, rows = next(table.separators())
        layout = Layout(separator, None, [row for row in rows if not is_comment(row)])
        roles = ("image", "template", "medium")[: layout.width] if layout.sample else ()
        numbered = all(cell.isdigit() for row in layout.sample for cell in row.cells[1 : row.width])
        fits = len(roles) > 1 and len(roles) == layout.width and numbered
        found = FoundColumns(layout, {role: i for i, role in enumerate(roles)}) if fits else None
    if not found or "image" not in found.positions:
        raise InputError(
            f"{path} does not say which images make each template. Head its columns image, "
            "template and medium, or give it lines of an image and those two numbers."
        )
    texts = {role: i for role, i in found.positions.items() if role != "weight"}
    weighted = [i for role, i in found.positions.items() if role == "weight"]
    read = read_columns(table, found.layout, list(texts.values()), weighted)
    if len(read.lines) > limits.LIST_IMAGES:
        raise too_many_lines(path)
    if (odd := ~((read.numbers >= 0) & (read.numbers < np.inf)).all(axis=1)).any():
        raise InputError(f"{path}, line {read.lines[odd.argmax()]}: give a weight of 0 or more.")
    cells = {role: read.filled(position, role).each() for role, position in texts.items()}
    for role in sorted({"template", "medium"} & set(cells)):
        _require_names(cells[role], role, read.lines, path)
    weights = read.numbers[:, 0] if weighted else np.ones(len(read.lines))
    templates = len(read.texts[texts["template"]].different)
    found.tell(path, f"{len(read.lines):,} images in {templates:,} templates")
    return {"medium": cells["image"], "subject": [], **cells, "weight": weights.tolist()}


def _require_names(cells: list[str], role: str, lines: Array, path: Path) -> None:
    """A stray cell would make a template or a medium of its own, and take images from theirs."""
    different = set(cells)
    words = {cell for cell in different if not (cell.isascii() and cell.isdigit())}
    stray = {word for word in words if word.lower() in MISSING or word.startswith("#")}
    numbered = 2 * len(words) < len(different) or None not in map(finite_number, words)
    if role == "template" and numbered:
        stray = words
    if stray:
        first = next(i for i, cell in enumerate(cells) if cell in stray)
        raise InputError(
            f"{path}, line {lines[first]}: '{cells[first][:40]}' names no {role}. Correct it, and "
            "write any number whole, as in 7."
        )


def listed_templates(table: TextTable, expected: bool) -> Labels | None:
    """A table that has their images too lists templates only where those are `expected`."""
    found = _ROLES.find(table)
    if not found or "subject" not in found.positions:
        return None
    if "image" in found.positions and not expected:
        return None
    from csueval.formats.text.columns import read_columns

    at = {role: found.positions[role] for role in ("template", "subject")}
    read = read_columns(table, found.layout, list(at.values()), [])
    names, subjects = (read.filled(position, role).each() for role, position in at.items())
    labels = _each_template(names, subjects, str(table.path))
    counts = f"{len(labels.names):,} templates of {len(set(subjects)):,} people"
    FoundColumns(found.layout, at).tell(table.path, counts)
    return labels


def _each_template(names: list[str], subjects: list[str] | None, source: str) -> Labels:
    if subjects is None:
        return Labels(list(dict.fromkeys(names)))
    people = dict(zip(names, subjects))
    if torn := dict.fromkeys(n for n, subject in zip(names, subjects) if people[n] != subject):
        raise InputError(
            f"{source} gives several subjects for the templates {some(torn)}. Correct it."
        )
    return Labels(list(people), list(people.values()))
