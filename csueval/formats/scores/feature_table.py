"""Features as text: which columns are features, and which name the rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, UsageError, choose, some
from csueval.core.names import has_image_extension
from csueval.formats.scores.raw import Labels
from csueval.formats.text.columns import read_columns
from csueval.formats.text.roles import IMAGE, SUBJECT, FoundColumns, Roles, heading_key, is_header
from csueval.formats.text.tables import Layout, TextTable, is_vector, is_word

ROLES = Roles({"image": IMAGE, "subject": SUBJECT, "features": "embedding"}, [["features"]])
_ROW_NUMBERS = ("", "id", "index", "unnamed_0")


def roles_in_order(columns: str, width: int, path: Path) -> list[str]:
    """``features`` stands for all the columns that the other roles leave."""
    roles = [choose(role.strip(), [*ROLES.headings, "-"], "role") for role in columns.split(",")]
    if "features" not in roles:
        roles.append("features")
    if len(roles) > width or any(roles.count(role) > 1 for role in ROLES.headings):
        raise UsageError(
            f"{Option('columns')} takes each role once, and {path} has {width:,} columns."
        )
    at = roles.index("features")
    return roles[:at] + ["features"] * (width - len(roles) + 1) + roles[at + 1 :]


def spelled(roles: list[str]) -> Option:
    """The option that gives these roles."""
    runs = (["features"] if role == "features" else list(run) for role, run in groupby(roles))
    return Option("columns", ",".join(role for run in runs for role in run))


def read_feature_table(table: TextTable, columns: str | None) -> tuple[Array, Labels, list[str]]:
    """The features, the labels that the table has, and the role of each column."""
    path, layout = table.path, table.of_numbers()
    layout = layout.under_first_row() if _is_headed(layout) else layout
    if columns and "=" not in columns:
        roles = roles_in_order(columns, layout.width, path)
    elif layout.header or columns:
        roles = _by_headings(layout, ROLES.renamed(columns) if columns else {}, path)
    else:
        roles = _by_content(layout, path)
    at = {role: i for i, role in enumerate(roles) if role in ("image", "subject")}
    numeric = [position for position, role in enumerate(roles) if role == "features"]
    if not numeric or not layout.sample:
        raise InputError(f"{path} holds no numbers. Check its separator and its header.")
    wrapped = numeric if _holds_vectors(layout, numeric[0]) and len(numeric) == 1 else []
    if (values := table.held.vectors(wrapped[0]) if wrapped and table.held else None) is not None:
        read = read_columns(table, layout, [*at.values()], []) if at else None
    else:
        read = read_columns(table, layout, [*at.values(), *wrapped], [] if wrapped else numeric)
        values = (
            _vectors(read.texts[wrapped[0]].each(), read.lines, path) if wrapped else read.numbers
        )
    texts = {role: read.filled(position, role).each() for role, position in at.items() if read}
    found, names = FoundColumns(layout, at), texts.get("image", [])
    if not columns:
        found.refuse_groups(layout.sample, [i for i, r in enumerate(roles) if r == "-"], path)
    if layout.header and found.heading("image") in _ROW_NUMBERS:
        names = [] if names == list(map(str, range(len(names)))) else names  # pandas's index
    counts = "{:,} rows of {:,} features".format(*values.shape)
    FoundColumns(layout, at | {"first feature": numeric[0]}).tell(path, counts)
    return values, Labels(names, texts.get("subject")), roles


def _as_features(positions: Sequence[int], width: int) -> list[str]:
    chosen = set(positions)
    return ["features" if i in chosen else "-" for i in range(width)]


def _holds_vectors(layout: Layout, position: int) -> bool:
    return any(map(is_vector, layout.cells(position)[:3]))


def _holding_numbers(layout: Layout, positions: Sequence[int], path: Path) -> list[int]:
    """One column of lists, or those of single numbers. Beside the other, either may be a box."""
    lists = [i for i in positions if _holds_vectors(layout, i)]
    singles = [i for i in positions if layout.is_numeric(i) and any(layout.cells(i))]
    if len(choices := [[i] for i in lists] + ([singles] if len(singles) > 2 else [])) > 1:
        roles = (
            ["features" if i in c else "-" if i else "image" for i in range(layout.width)]
            for c in choices
        )
        raise InputError(
            f"{path} has several sets of numbers that could be the features. Give "
            f"{' or '.join(str(spelled(each)) for each in roles)}."
        )
    return lists or [i for i in positions if layout.is_numeric(i)]


def _is_headed(layout: Layout) -> bool:
    first = layout.sample[0].cells[: layout.width]
    numeric = [i for i in range(layout.width) if layout.is_numeric(i)]
    counting = any(first[1:] == list(map(str, range(n, n + len(first) - 1))) for n in (0, 1))
    if heading_key(first[0]) in _ROW_NUMBERS or not ROLES.known.isdisjoint(map(heading_key, first)):
        return True
    if numeric:
        return is_header(layout, numeric) or (counting and len(first) > 3)
    return not any(map(is_vector, first))


def _by_content(layout: Layout, path: Path) -> list[str]:
    numeric = _holding_numbers(layout, range(layout.width), path)
    if len(numeric) == layout.width and any(map(is_word, layout.cells(0))):
        numeric = numeric[1:]  # Some of the names are numbers.
    roles = _as_features(numeric, layout.width)
    # Kaldi puts brackets round the numbers.
    texts = [i for i, role in enumerate(roles) if role == "-" and set(layout.cells(i)) - {*"[]"}]
    if not texts and all(cell.isdigit() for row in layout.sample[:50] for cell in row.cells[:3]):
        raise InputError(
            f"{path}: its first column could be names or features. Give "
            f"{Option('columns', 'image,features')} or {Option('columns', 'features')}."
        )
    for role, position in zip(("image", "subject"), texts):
        roles[position] = role
    if len(texts) > 1:
        raise InputError(
            f"{path} has no header to say what its {len(texts)} columns besides the features are. "
            f"Give their roles, such as {spelled(roles)}."
        )
    return roles


def _by_headings(layout: Layout, given: dict[str, str], path: Path) -> list[str]:
    cells = layout.header.cells[: layout.width] if layout.header else []
    keys = list(map(heading_key, cells))
    at = ROLES.positions(cells, {k: v for k, v in given.items() if k != "features"})
    at.pop("features", None)
    files = "subject" in at and all(map(has_image_extension, layout.cells(at["subject"])))
    if files and "image" not in at and "subject" not in given:  # as under DeepFace's identity
        at["image"] = at.pop("subject")
    others = (*ROLES.plurals("image"), *ROLES.plurals("subject"), *_ROW_NUMBERS)
    free = [i for i, key in enumerate(keys) if i not in at.values() and key not in others]
    if "features" in given:
        numeric = [
            i for i in free if re.fullmatch(rf"{heading_key(given['features'])}[\d_]*", keys[i])
        ]
    else:
        named = [i for i in free if keys[i] in ROLES.plurals("features")]
        numeric = [i for i in named if _holds_vectors(layout, i)][:1]
        numeric = numeric or _holding_numbers(
            layout, [i for i in free if any(layout.cells(i))], path
        )
    if absent := [
        name
        for role, name in given.items()
        if role not in at and (role != "features" or not numeric)
    ]:
        raise InputError(f"{path} has no column {absent[0]}. Correct {Option('columns')}.")
    if "image" not in at and 0 not in (*numeric, *at.values()):
        at["image"] = 0
    roles = _as_features(numeric, len(keys))
    for role, position in at.items():
        roles[position] = role
    # Beside e0, e1, e2…, a column such as age is no feature, though it holds numbers.
    stems = {i: re.sub(r"\d+", "#", keys[i]) for i in numeric}
    usual, count = Counter(stems.values()).most_common(1)[0] if stems else ("", 0)
    if 1 < count < len(stems) and 2 * count > len(stems):
        odd = [i for i, stem in stems.items() if stem != usual]
        without = ["-" if i in odd else role for i, role in enumerate(roles)]
        raise InputError(
            f"{path}: the columns {some(cells[i] for i in odd)} are not headed like the features. "
            f"Pass over them with {spelled(without)}, or take them with {spelled(roles)}."
        )
    # A column of features that is all slips or empty must not be passed over as text.
    alike = (i for i in free if "#" in usual and re.sub(r"\d+", "#", keys[i]) == usual)
    if "features" not in given:
        for position in set(alike) - {*at.values()}:
            roles[position] = "features"
    return roles


def _vectors(cells: list[str], lines: Array, path: Path) -> Array:
    rows = []
    for line, cell in zip(lines, cells):
        inner = re.sub(r"^[\w.]*\(|, *dtype=.*|[\[\]()]", "", cell)
        try:
            rows.append(np.array(re.split(r"[,;|\s]+", inner.strip(", ") or "nan"), np.float64))
        except ValueError:
            raise InputError(
                f"{path}, line {line}: '{cell[:40]}' is not a whole list of numbers. Save them all."
            ) from None
    length = max(map(len, rows))
    for line, row in zip(lines, rows):
        if len(row) < length and not np.isnan(row).all():
            raise InputError(
                f"{path}, line {line}: there are {len(row):,} features, not {length:,}. Correct it."
            )
    return np.array([np.resize(row, length) for row in rows])
