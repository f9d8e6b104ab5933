"""The lists of LFW and RFW, of CALFW and CPLFW, and of CFP."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.names import has_image_extension, image_name
from csueval.core.pairs import PairList
from csueval.formats.text.columns import Columns, Texts
from csueval.formats.text.tables import Layout, TextRow, TextTable, is_comment, is_word
from csueval.metrics.folds import FOLDS, blocks_of_each_kind

log = logging.getLogger(__name__)


def _listed(names: Sequence[str], genuine: Array, folds: Array | None, path: Path) -> PairList:
    """`names` has the two of each pair in turn."""
    each = np.arange(len(genuine))
    pairs = PairList.of(names[::2], each, names[1::2], each, str(path))
    return replace(pairs, genuine=genuine, folds=folds)


def _by_folder(pairs: PairList, form: str) -> PairList:
    subjects = [name.partition("/")[0] for name in pairs.samples.names]
    log.info("Read %s in %s's form: %s.", pairs.source, form, pairs.extent)
    return replace(pairs, samples=replace(pairs.samples, subjects=subjects))


def _images(row: TextRow) -> list[str] | None:
    """Of a line ``name i j`` or ``name i name j``."""
    if row.width not in (3, 4):
        return None
    first, i, *other, j = row.cells[: row.width]
    if not (i.isdecimal() and j.isdecimal()):
        return None
    return [f"{name}/{name}_{int(n):04}" for name, n in ((first, i), ([first, *other][-1], j))]


def _is_count(row: TextRow) -> bool:
    return row.width <= 2 and all(map(str.isdecimal, row.cells[: row.width]))


def read_lfw(table: TextTable) -> PairList | None:
    """None if the table has another form. A first line may count the folds and their pairs."""
    separator, rows = next(table.separators())
    rows = [row for row in rows if not is_comment(row)]
    start = next((i for i, row in enumerate(rows[:5]) if _images(row)), len(rows))
    counts = [[*map(int, row.cells[: row.width])] for row in rows[:start] if _is_count(row)]
    widths = {n for n in (3, 4) if any(row.width == n and _images(row) for row in rows[start:])}
    if widths != {3, 4} and not (widths == {3} and counts and len(rows) > 1000):
        return None
    names, header = [], rows[start - 1] if start else None
    for row in (lines := list(table.rows(Layout(separator, header, rows[start:])))):
        if not (images := _images(row)):
            raise InputError(
                f"{table.path}, line {row.line}: expected a name and two numbers, or a name and a "
                "number twice. Correct it."
            )
        names += images
    genuine, folds = np.array([row.width == 3 for row in lines]), None
    if counts:
        parts, each = counts[-1] if len(counts[-1]) == 2 else (1, *counts[-1])
        if {int(genuine.sum()), int((~genuine).sum())} != {parts * each}:
            raise InputError(
                f"{table.path} promises {parts * each:,} pairs of each kind, and has "
                f"{genuine.sum():,} genuine and {(~genuine).sum():,} impostor pairs. Copy it "
                "again, or correct its first line."
            )
        folds = blocks_of_each_kind(genuine, parts)
    return _by_folder(_listed(names, genuine, folds, table.path), "LFW")


def heads_two_lines_a_pair(table: TextTable) -> bool:
    """Whether a header stands above lines of an image file and a number."""
    rows = [row for row in next(table.separators())[1] if not is_comment(row)]
    if len(rows) < 3 or any(row.width != 2 for row in rows):
        return False
    first, *below = (has_image_extension(row.cells[0]) and row.cells[1].isdigit() for row in rows)
    return not first and is_word(rows[0].cells[1]) and all(below)


def has_two_lines_a_pair(read: Columns) -> bool:
    """Each line has a file, and 0 for an impostor or else 1 or the fold."""
    files, labels = read.texts[0].different, read.texts[1].different
    return set(labels) <= set(map(str, range(FOLDS + 1))) and not any(map(str.isdigit, files))


def two_lines_a_pair(read: Columns) -> dict[str, Texts]:
    """CALFW's form, as the columns of a line for each pair."""
    labels = np.array(read.texts[1].each(), int)
    if (odd := labels[::2] != np.append(labels, -1)[1::2]).any():
        raise InputError(
            f"{read.path}, line {read.lines[2 * odd.argmax()]}: the next line does not have the "
            "same label. In CALFW's form, each pair has two lines; else give a line for each pair."
        )
    genuine, files, each = labels[::2] > 0, read.texts[0], np.arange(0, len(labels), 2)
    texts = {"probe": files[each], "gallery": files[each + 1], "label": Texts.of(genuine)}
    if labels.max() > 1:
        folds = np.where(genuine, labels[::2] - 1, blocks_of_each_kind(genuine, labels.max()))
        texts["fold"] = Texts.of(folds)
    log.info("%s is in CALFW's form, with two lines for each pair.", read.path)
    return texts


def read_cfp(path: Path) -> dict[str, PairList]:
    """The folder of both protocols, or that of one of them, which then needs no name."""
    kind = path.resolve().name.upper()
    places = [path.resolve().parent.parent] if kind in ("FF", "FP") else [path, path / "Protocol"]
    if not (root := next((p for p in places if (p / "Pair_list_F.txt").exists()), None)):
        raise InputError(
            f"{path} is a folder, but not CFP's, which has Pair_list_F.txt and Split. Name a list "
            "of pairs."
        )
    if kind in ("FF", "FP"):
        return {"": _cfp_protocol(root, path, kind)}
    return {kind: _cfp_protocol(root, root / "Split" / kind, kind) for kind in ("FF", "FP")}


def _two_columns(path: Path) -> list[TextRow]:
    table = TextTable(path)
    separator, top = next(table.separators())
    if not top:
        raise InputError(f"{path} is empty. Copy it again.")
    rows = list(table.rows(Layout(separator, None, top)))
    if odd := [row.line for row in rows if row.width != 2]:
        raise InputError(f"{path}, line {odd[0]}: expected two columns. Copy the file again.")
    return rows


def _cfp_protocol(root: Path, folder: Path, kind: str) -> PairList:
    # Without the folders above the subject, which differ from copy to copy.
    sides = [
        {row.cells[0]: "/".join(image_name(row.cells[1]).split("/")[-3:]) for row in rows}
        for rows in (_two_columns(root / f"Pair_list_{view}.txt") for view in kind)
    ]
    names, parts = list[str](), []
    for fold in range(FOLDS):
        for file in (folder / f"{fold + 1:02}" / name for name in ("same.txt", "diff.txt")):
            for row in _two_columns(file):
                if not all(cell in side for cell, side in zip(row.cells, sides)):
                    raise InputError(
                        f"{file}, line {row.line}: no image has that number. Correct it."
                    )
                names += [side[cell] for cell, side in zip(row.cells, sides)]
                parts.append((file.stem == "same", fold))
    genuine, folds = map(np.array, zip(*parts))
    return _by_folder(_listed(names, genuine, folds, folder), "CFP")
