"""Eye coordinates: CSU's ``name x1 y1 x2 y2``, or a table with named columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, counted
from csueval.core.names import image_name
from csueval.core.spreadsheet import from_spreadsheet, one_line
from csueval.formats.lists import feret
from csueval.formats.lists.eye_columns import IMAGE_AND_EYES, NOSE_AND_MOUTH, find_columns
from csueval.formats.text.roles import FoundColumns
from csueval.formats.text.streams import read_text
from csueval.formats.text.tables import TextTable, finite_number, join_line, refuse_summary
from csueval.preprocess.geometry import Eyes, MainFace, NoFace


@dataclass(frozen=True)
class EyeLine:
    """A line has `eyes`, or else says why the picture is a `failure`."""

    number: int
    name: str
    eyes: Eyes | None
    picture_size: tuple[int, int] | None = None  # the only one that the coordinates suit
    nose_and_mouth: Array | None = None  # three points, as x + iy
    failure: str | None = None


class _Cells(NamedTuple):
    line: int
    name: str
    eyes: Sequence[str]
    nose_and_mouth: Sequence[str] = ()
    why_no_face: str = ""


def read_eyes(
    path: Path, columns: str | None = None, five_points: bool = False
) -> tuple[list[EyeLine], dict[int, str]]:
    """The lines that could be read, and what is wrong with each of the others.

    `five_points` are read if they are wanted and the file has them.
    """
    size = feret.GREY_SIZE if path.name == "coords.3368" else None
    if path.is_dir() and columns:
        raise UsageError(f"{path} is no table. Leave out {Option('columns')}.")
    if path.is_dir():
        size, rows = feret.COLOUR_SIZE, _ground_truths(path)
    else:
        rows = _read_table(TextTable(path), columns, five_points)
    lines, faults = [], {}
    for row in rows:
        cells = [*row.eyes, *(row.nose_and_mouth if any(row.nose_and_mouth) else ())]
        points = [point for point in map(finite_number, cells) if point is not None]
        name = image_name(from_spreadsheet(row.name))
        if name and row.why_no_face:
            mended = "; if its points are right, empty why_no_face" if any(cells) else ""
            lines.append(EyeLine(row.line, name, None, failure=row.why_no_face + mended))
        elif name and len(points) == len(cells) >= 4:
            lower = np.array(points[4:]).view(np.complex128) if points[4:] else None
            lines.append(EyeLine(row.line, name, Eyes(*points[:4]), size, lower))
        else:
            found, count = " ".join([row.name, *cells]).strip()[:80], "ten" if cells[4:] else "four"
            faults[row.line] = (
                f"expected a name and {count} numbers, such as 70.5, but found '{found}'"
            )
    if not lines:
        first = "".join(f" Line {n}: {fault}." for n, fault in list(faults.items())[:1])
        raise InputError(
            f"{path} holds no eye coordinates.{first} Give lines of 'name x1 y1 x2 y2', or a CSV "
            "with the columns image, left_x, left_y, right_x and right_y."
        )
    return lines, faults


def encode_eyes(outcomes: Iterable[tuple[str, MainFace | NoFace]]) -> Iterator[str]:
    """The lines of a CSV, with one for each picture."""
    yield ",".join([*IMAGE_AND_EYES, *NOSE_AND_MOUTH, "confidence", "faces", "why_no_face"]) + "\n"
    for name, face in outcomes:
        if isinstance(face, NoFace):
            numbers, failure = [""] * 11, join_line([one_line(face.cause).strip()], ",")
        else:
            numbers = [f"{value:.2f}" for value in (*face.points.view(np.float64), face.confidence)]
            failure = ""
        yield ",".join([join_line([name], ","), *numbers, str(face.faces), failure]) + "\n"


def _read_table(table: TextTable, columns: str | None, five_points: bool) -> list[_Cells]:
    found = find_columns(table, columns, five_points)
    if found.layout.header:
        rows = found.rows(table)
    else:
        rows = [row for row in table.rows(found.layout) if not row.cells[0].startswith("#")]
    for last in rows[-1:]:
        refuse_summary(last.cells[0], last.line, table.path)
    has_five = five_points and found.positions.keys() >= NOSE_AND_MOUTH.keys()
    lower = list(NOSE_AND_MOUTH) if has_five else []
    used = FoundColumns(
        found.layout, {role: found.positions[role] for role in (*IMAGE_AND_EYES, *lower)}
    )
    used.tell(table.path, counted(len(rows), "picture"))
    places = [found.positions.get(role, -1) for role in (*IMAGE_AND_EYES, "why_no_face", *lower)]
    chosen = ([row.cells[i] if 0 <= i < len(row.cells) else "" for i in places] for row in rows)
    return [_Cells(row.line, c[0], c[1:5], c[6:], c[5]) for row, c in zip(rows, chosen)]


def _ground_truths(folder: Path) -> list[_Cells]:
    """Color FERET has a file for each picture, and marks the eyes only in some."""
    files = sorted(file for file in folder.rglob("*.txt") if feret.is_colour_picture(file.stem))
    marked = ((file.stem, feret.ground_truth_eyes(read_text(file))) for file in files)
    with_eyes = [(name, eyes) for name, eyes in marked if eyes]
    return [_Cells(number, name, eyes) for number, (name, eyes) in enumerate(with_eyes, 1)]
