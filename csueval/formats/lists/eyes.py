"""Eye coordinates: CSU's ``name x1 y1 x2 y2``, or a table with named columns."""

from dataclasses import dataclass
from pathlib import Path

from csueval.core.errors import InputError
from csueval.core.names import image_name
from csueval.core.spreadsheet import from_spreadsheet
from csueval.formats.lists import feret
from csueval.formats.streams import read_text, words_by_line
from csueval.formats.table import IMAGE_COLUMN, parse_number, parse_table
from csueval.preprocess.geometry import Eyes

_COLUMNS = {"image": IMAGE_COLUMN} | {
    side + axis: (
        f"{side}_{axis}",
        f"{side}_eye_{axis}",
        f"{side}eye_{axis}",
        f"{side}{axis}",
        f"{side[0]}{axis}",
        f"{axis}{number}",
    )
    for number, side in enumerate(("left", "right"), 1)
    for axis in "xy"
}


@dataclass(frozen=True)
class EyeLine:
    number: int
    name: str
    eyes: Eyes
    picture_size: tuple[int, int] | None = None  # the only one that the coordinates suit


def read_eyes(path: Path) -> tuple[list[EyeLine], dict[int, str]]:
    """The lines that could be read, and what is wrong with each of the others."""
    size = feret.GREY_SIZE if path.name == "coords.3368" else None
    text = "" if path.is_dir() else read_text(path)
    if path.is_dir():
        size, rows = feret.COLOUR_SIZE, list(enumerate(_ground_truths(path), 1))
    elif table := parse_table(text, _COLUMNS, path):
        positions = table.header.positions.values()
        rows = [(n, [row[i] for i in positions]) for n, row in zip(table.lines, table.rows)]
    else:
        rows = words_by_line(text)
    lines, faults = [], {}
    for number, (name, *cells) in rows:
        points = [point for point in map(parse_number, cells[:4]) if point is not None]
        if name and len(points) == 4:
            lines.append(EyeLine(number, image_name(from_spreadsheet(name)), Eyes(*points), size))
        else:
            found = " ".join([name, *cells[:4]])[:80]
            faults[number] = f"expected a name and four numbers, such as 70.5, but found '{found}'"
    if not lines:
        first = "".join(f" Line {n}: {fault}." for n, fault in list(faults.items())[:1])
        raise InputError(
            f"{path} holds no eye coordinates.{first} Give lines of 'name x1 y1 x2 y2', or a CSV "
            "with the columns image, left_x, left_y, right_x and right_y."
        )
    return lines, faults


def _ground_truths(folder: Path) -> list[list[str]]:
    """Color FERET has a file for each picture, and marks the eyes only in some."""
    files = sorted(file for file in folder.rglob("*.txt") if feret.is_colour_picture(file.stem))
    marked = ((file.stem, feret.ground_truth_eyes(read_text(file))) for file in files)
    return [[name, *eyes] for name, eyes in marked if eyes]
