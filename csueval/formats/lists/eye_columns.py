"""Which columns of a table are the eyes, by their headings or by how their points lie."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.text.roles import IMAGE, FoundColumns, Roles, heading_key, in_order
from csueval.formats.text.tables import Layout, TextRow, TextTable, finite_number, is_word

_POINTS = {
    f"{side}_{axis}": f"{side}_eye_{axis} {side}eye_{axis} {side}{axis} {side[0]}{axis} {axis}{n}"
    for n, side in enumerate(("left", "right"), 1)
    for axis in "xy"
}
IMAGE_AND_EYES = ["image", *_POINTS]
NOSE_AND_MOUTH = {
    f"{part}_{axis}": " ".join(f"{name}_{axis} {name}{axis}" for name in names.split())
    for part, names in (
        ("nose", "nose nose_tip"),
        ("mouth_left", "left_mouth leftmouth"),
        ("mouth_right", "right_mouth rightmouth"),
    )
    for axis in "xy"
}
_ROLES = Roles(
    {"image": IMAGE + " image_id", **_POINTS, **NOSE_AND_MOUTH, "why_no_face": ""},
    [IMAGE_AND_EYES],
    list(_POINTS),
    unheaded="image",
)
# Most faces lean less than the first, and the diagonal of a face's box lies between the two.
_LEVEL_DEGREES, _STEEP_DEGREES = 35, 60
_FLATTEST, _TALLEST = 0.8, 1.7  # a face box's height over its width


def find_columns(table: TextTable, columns: str | None, five_points: bool) -> FoundColumns:
    found = _ROLES.find(table, columns) or _without_header(table)
    if not columns and found.heading("left_x") == "x1":
        found = _among_numbered_points(found, table.path)
    if five_points and not columns and "nose_x" not in found.positions:
        found = _with_following_points(found)
    return found


def _with_following_points(found: FoundColumns) -> FoundColumns:
    """Detectors give the nose and the corners of the mouth next."""
    layout, eyes = found.layout, [found.positions[role] for role in _POINTS]
    others = [i + n * (eyes[2] - eyes[0]) for n in (1, 2, 3) for i in eyes[2:]]
    if max(others) >= layout.width or not _has_nose_and_mouth(layout, eyes, layout.width):
        return found
    left, right, _, one, other = _numbers(layout, [*eyes, *others]).T
    mouth = (other - one) / np.where(right == left, 1, right - left)
    if not len(mouth) or np.mean(abs(abs(mouth.real) + 1j * mouth.imag - 0.85) < 0.45) < 0.6:
        return found
    return FoundColumns(layout, found.positions | dict(zip(NOSE_AND_MOUTH, others)))


def _among_numbered_points(found: FoundColumns, path: Path) -> FoundColumns:
    """x1 and x2 also head the corners of a box, and any two of a face's landmarks."""
    layout, eyes = found.layout, [found.positions[role] for role in _POINTS]
    headings = map(heading_key, layout.header.cells if layout.header else ())
    at = {heading: i for i, heading in enumerate(headings) if re.fullmatch(r"[xy]\d+", heading)}
    if len(at) == 4 and not _could_be_boxes(_numbers(layout, eyes)):
        return found
    first = [at.get(heading, -1) for heading in ("x0", "y0", "x1", "y1")] if "x0" in at else eyes
    if len(at) != 10 or -1 in first or not _has_nose_and_mouth(layout, first, layout.width):
        raise _unclear(path, [eyes if -1 in first else first], found)
    return FoundColumns(layout, found.positions | dict(zip(_POINTS, first)))


def _without_header(table: TextTable) -> FoundColumns:
    """A name, then numbers: the eyes alone, or among which only one place suits a face."""
    layout = table.of_numbers()

    def count(row: TextRow) -> int:
        return sum(not is_word(cell) for cell in row.cells[1 : row.width])

    above = list(takewhile(lambda row: count(row) < 2, layout.sample))
    layout = Layout(layout.separator, None, layout.sample[len(above) :] or layout.sample)
    width = 1 + len(list(takewhile(layout.is_numeric, range(1, layout.width))))
    headed = any(row.width >= width - 1 > 3 for row in above)
    places = [list(range(start, start + 4)) for start in range(1, width - 3)]
    if width > 10:  # MTCNN gives five x, then five y.
        places.append([width - 10, width - 5, width - 9, width - 4])
    faces = [p for p in places if _has_nose_and_mouth(layout, p, width)]
    # The eyes come first, or after a number, a box, or a box and its score.
    usual = [p for p in places if p[0] in (1, 2, 5, 6)]
    level = [p for p in usual if _lean(_numbers(layout, p)) < _LEVEL_DEGREES]
    first = [1, 2, 3, 4]
    if len(faces) == 1 or first in faces:
        chosen = faces[0]
    elif width <= 5:
        chosen = [] if _could_be_boxes(_numbers(layout, first)) else first
    else:
        chosen = first if level == [first] and not _could_be_boxes(_numbers(layout, first)) else []
    found = FoundColumns(layout, dict(zip(IMAGE_AND_EYES, [0, *(chosen or first)])))
    if headed or not chosen:
        likeliest = sorted(places, key=lambda p: _lean(_numbers(layout, p)))[:1]
        raise _unclear(table.path, faces or likeliest or [first], found)
    return found


def _numbers(layout: Layout, places: list[int]) -> Array:
    """The first rows that have these cells, as points in the complex plane."""
    rows = (row.cells for row in layout.sample[:500] if len(row.cells) > max(places))
    values = np.array([[finite_number(cells[i]) for i in places] for cells in rows], np.float64)
    values = values.reshape(-1, len(places))
    return values[~np.isnan(values).any(axis=1)].view(np.complex128)


def _could_be_boxes(points: Array) -> bool:
    """By two corners, or by a corner and a size, which would lean every way.

    Eyes above one another are faults of their lines, whose message says more.
    """
    if len(points) >= 10 and _spread(points[:, 0]) > 2.5 * _spread(points[:, 1]) + 2:
        return True  # One eye does not move without the other.
    if _could_be_sizes(points):
        return True
    steeper = _lean(points, 0.75 if len(points) >= 20 else 0.5)
    return steeper > _LEVEL_DEGREES and _lean(points) < _STEEP_DEGREES


def _could_be_sizes(points: Array) -> bool:
    """Whether the second points could be the width and height of a face.

    If they have a face's proportions, the file must show that they are eyes: an eye's y follows
    the other eye's y more closely than it follows its own x, as a height follows a width.
    """
    first, second = points[points[:, 1].real > 0].T
    if not len(first) or not _FLATTEST < (ratio := np.median(second.imag / second.real)) < _TALLEST:
        return False
    from_level = np.median(abs(second.imag - first.imag))
    from_proportion = np.median(abs(second.imag - ratio * second.real))
    across = np.median(second.real - first.real)
    if across < 0:  # Most boxes come in this order, so here eyes must also be nearly level.
        return bool(from_level > min(2 * from_proportion, -across / 10))
    # A few lines show little, so they need only be nearly level.
    return bool(from_level > max(from_proportion, 1, across / 8 if len(first) < 10 else 0))


def _spread(points: Array) -> float:
    """The usual step from one to the next, which a few wild ones do not change."""
    return float(np.median(abs(np.diff(points))))


def _lean(eyes: Array, quantile: float = 0.5) -> float:
    """In degrees. Eyes at one point are as far from level as can be."""
    across = eyes[:, 1] - eyes[:, 0]
    degrees = np.where(across, np.degrees(np.arctan2(abs(across.imag), abs(across.real))), 90)
    return float(np.quantile(degrees, quantile)) if len(eyes) else 90


def _has_nose_and_mouth(layout: Layout, eyes: list[int], width: int) -> bool:
    """Whether the next two points lie under these eyes as a nose and a mouth do."""
    step = eyes[2] - eyes[0]
    places = [*eyes, *(i + n * step for n in (1, 2) for i in eyes[2:])]
    if max(places) >= width or _lean(points := _numbers(layout, places)) >= _STEEP_DEGREES:
        return False
    left, right = np.sort(points[:, :2], axis=1).T
    # With the eyes at 0 and 1, and downwards as the imaginary axis.
    nose, mouth = ((points[:, i] - left) / np.where(right == left, 1, right - left) for i in (2, 3))
    between = (abs(nose.real - 0.5) < 0.6) & (abs(mouth.real - 0.5) < 0.8)
    below = (nose.imag > 0.15) & (nose.imag + 0.1 < mouth.imag) & (mouth.imag < 1.8)
    return bool(np.mean(between & below) > 0.6)


def _unclear(path: Path, places: list[list[int]], found: FoundColumns) -> InputError:
    def option(eyes: list[int]) -> str:
        return str(in_order(dict(zip(IMAGE_AND_EYES, [found.positions["image"], *eyes]))))

    return InputError(
        f"{path}, line {found.layout.sample[0].line}: it is not plain which of these numbers are "
        "the eyes, and not the corners of a box or other points. Give the role of each column, "
        f"such as {' or '.join(map(option, places))}."
    )
