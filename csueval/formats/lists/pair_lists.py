"""Lists of pairs, in each form that benchmarks give them."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, some
from csueval.core.pairs import PairList
from csueval.core.same_picture import require_one_extension
from csueval.core.samples import Samples
from csueval.formats.columns import Columns, Texts, read_columns
from csueval.formats.lists import lfw_family
from csueval.formats.roles import FoundColumns, Roles
from csueval.formats.scores.array_files import Arrays, contents, key_among, open_arrays
from csueval.formats.scores.pair_headings import LABEL, ROLES, are_labels, meaning
from csueval.formats.scores.pair_table import genuine_by
from csueval.formats.tables import Layout, Table, is_comment, is_fraction, is_word, number

log = logging.getLogger(__name__)
_SIDES = ("probe", "gallery")
LIST_ROLES = Roles(
    {side: ROLES.headings[side].removesuffix(" target") for side in _SIDES}
    | {
        "probe_subject": "probe_subject_id id1 subject1 person1",
        "gallery_subject": "gallery_subject_id bio_ref_subject_id id2 subject2 person2",
        "label": f"{LABEL} y",
        "fold": "fold_id kfold k_fold cv_fold fold_index fold_number fold_no",
    },
    enough=[_SIDES, ["label"]],
)


def read_pair_lists(name: str, path: Path, columns: str | None = None) -> dict[str, PairList]:
    """By name. CFP's folder holds two."""
    if path.is_dir():
        lists = {f"{name} {kind}".strip(): each for kind, each in lfw_family.read_cfp(path).items()}
    elif arrays := open_arrays(path):
        lists = {name: _of_arrays(arrays, path)}
    else:
        table = Table(path, limits.SCORE_BYTES)
        in_lfw_form = None if columns else lfw_family.read_lfw(table)
        return {name: in_lfw_form or _of_table(table, columns)}
    if columns:
        raise InputError(f"{path} is no table. Leave out {Option('columns')}.")
    return lists


def _of_arrays(arrays: Arrays, path: Path) -> PairList:
    keys = {role: key_among(arrays, LIST_ROLES.plurals(role)) for role in LIST_ROLES.headings}
    keys["label"] = keys["label"] or key_among(arrays, (), or_only=True)
    found = {role: np.squeeze(arrays.array(key)) for role, key in keys.items() if key is not None}
    shapes = {values.shape for values in found.values()}
    if not LIST_ROLES.suffice(found) or len(shapes) > 1 or len(shape := shapes.pop()) != 1:
        raise InputError(
            f"{path} needs one list of labels, or lists of one length called probe, gallery and "
            f"label; it has {contents(arrays)}. Save it so."
        )
    texts = {role: Texts.of(values) for role, values in found.items()}
    pairs = _of_texts(texts, np.arange(1, shape[0] + 1), path)
    log.info("Read %s: %s.", path, pairs.extent)
    return pairs


def _of_table(table: Table, columns: str | None) -> PairList:
    if found := _headed(table, columns):
        read = read_columns(table, found.layout, list(found.positions.values()), [], narrow=True)
    else:
        separator, rows = next(table.separators())
        layout = _below_title(
            Layout(separator, None, [r for r in rows if not is_comment(r)]), table
        )
        layout = _under_numbers(layout)
        used = range(bool(layout.header and not layout.header.cells[0]), layout.width)
        last = layout.sample[-1].cells[-1]
        if not 0 < len(used) <= 3 or (is_fraction(last) and meaning(last) is None):
            raise _unclear(layout, table.path)
        read = read_columns(table, layout, used, [], narrow=True)
        if layout.width == len(used) == 2 and lfw_family.has_two_lines_a_pair(read):
            return lfw_family.read_calfw(read)
        found = FoundColumns(layout, _by_content(read, layout))
    texts = {role: read.filled(position, role) for role, position in found.positions.items()}
    pairs = _of_texts(texts, read.lines, table.path)
    found.tell(table.path, pairs.extent)
    return pairs


def _below_title(layout: Layout, table: Table) -> Layout:
    if not layout.sample:
        raise InputError(f"{table.path} is empty. Give it a line for each pair.")
    start = next(i for i, row in enumerate(layout.sample) if row.width >= layout.width)
    titled = all(
        is_word(row.cells[-1]) and "." not in row.cells[0] for row in layout.sample[:start]
    )
    return replace(layout, sample=layout.sample[start:]) if titled else layout


def _under_numbers(layout: Layout) -> Layout:
    """pandas heads columns that have no names with their numbers, and its index with nothing."""
    cells = layout.sample[0].cells[: layout.width] if not layout.header else []
    numbered = cells in (["0", "1", "2"], ["", "0"], ["", "0", "1"], ["", "0", "1", "2"])
    return layout.under_first_row() if numbered and len(layout.sample) > 1 else layout


def _headed(table: Table, columns: str | None) -> FoundColumns | None:
    if not (found := LIST_ROLES.find(table, columns)):
        return None
    layout, at = found.layout, dict(found.positions)
    if not layout.header:
        return FoundColumns(_under_numbers(layout), at)
    if _is_a_pair(layout, at.get("label")):
        whole = replace(layout, header=None, sample=[layout.header, *layout.sample])
        return FoundColumns(whole, at) if columns else None
    if (columns and "=" not in columns) or at.keys() >= set(_SIDES):
        return found
    # The two columns that are left, whatever their headings, name the pair.
    headings = enumerate(layout.header.cells[: layout.width])
    taken = [at[role] for role in ("label", "fold") if role in at]
    others = [i for i, heading in headings if heading and i not in taken]
    others = [i for i in others if not any(map(is_fraction, layout.cells(i)))]
    if len(others) not in (0, 2):
        raise _unclear(layout, table.path)
    return FoundColumns(
        layout, {r: i for r, i in at.items() if i in taken} | dict(zip(_SIDES, others))
    )


def _is_a_pair(layout: Layout, label: int | None) -> bool:
    """Whether the header is only a pair whose name, or a label such as "target", is a heading."""
    assert layout.header
    if label is None or not is_word(layout.header.cells[label]):
        ends = layout.header.cells[0], layout.header.cells[layout.header.width - 1]
        return any(meaning(cell) is not None for cell in ends)
    below = [cell.lower() for cell in layout.cells(label)]
    in_words = any(is_word(cell) and cell not in ("true", "false", "yes", "no") for cell in below)
    others = (cell.lower() for i, cell in enumerate(layout.header.cells) if i != label)
    return (
        in_words
        and meaning(layout.header.cells[label]) is not None
        and LIST_ROLES.known.isdisjoint(others)
    )


def _by_content(read: Columns, layout: Layout) -> dict[str, int]:
    """Templates may be numbered 0 and 1 too, so only the whole file shows the labels."""
    used = list(read.texts)
    labels = [i for i in {used[0], used[-1]} if _are_labels(read.texts[i])]
    if len(used) == 2 and not labels:
        return dict(zip(_SIDES, used))
    if len(used) == 2 or len(labels) != 1:
        raise _unclear(layout, read.path)
    spelled = read.texts[labels[0]]
    if len(spelled.different) > 2 and spelled.codes[1:].all():  # The first line has headings.
        raise _unclear(layout, read.path)
    return {"label": labels[0], **dict(zip(_SIDES, (i for i in used if i not in labels)))}


def _are_labels(texts: Texts) -> bool:
    """One or two slips are named later."""
    return len(texts.different) <= 4 and are_labels([texts.different[i] for i in texts.codes[:99]])


def _unclear(layout: Layout, path: Path) -> InputError:
    first = layout.header or layout.sample[0]
    return InputError(
        f"{path}, line {first.line}: which of these columns is which ({' '.join(first.cells)[:60]})"
        f"? Head them probe, gallery, label and fold, or give those roles in order with "
        f"{Option('columns')}, and - to skip one."
    )


def _of_texts(texts: Mapping[str, Texts], lines: Array, path: Path) -> PairList:
    genuine = genuine_by(texts["label"], lines, path) if "label" in texts else None
    folds = _folds(texts["fold"], path) if "fold" in texts else None
    if not texts.keys() >= set(_SIDES):
        if 2 * len(lines) > limits.LIST_IMAGES:
            raise InputError(f"{path} has only labels, and more than {limits.LIST_IMAGES // 2:,}.")
        names = [f"pair-{i + 1}-{side}" for i in range(len(lines)) for side in "ab"]
        first, samples = np.arange(0, len(names), 2), Samples(names, source=str(path))
        return PairList(samples, first, first + 1, genuine, folds, named=False)
    probes, gallery = (texts[side] for side in _SIDES)
    require_one_extension(probes.different, gallery.different, str(path))
    pairs = PairList.of(probes.different, probes.codes, gallery.different, gallery.codes, str(path))
    pairs = replace(pairs, genuine=genuine, folds=folds)
    _refuse_doubtful_self_matches(pairs, lines)
    if texts.keys() >= {"probe_subject", "gallery_subject"}:
        subjects = stated_subjects(pairs, texts["probe_subject"], texts["gallery_subject"], lines)
        pairs = replace(pairs, samples=replace(pairs.samples, subjects=subjects))
    return pairs


def _folds(texts: Texts, path: Path) -> Array | None:
    if len(texts.different) > limits.FOLDS:
        raise InputError(f"{path} has more than {limits.FOLDS} folds. Check its column fold.")
    order = sorted(texts.different, key=lambda fold: (number(fold) or 0, len(fold), fold))
    return np.array(list(map(order.index, texts.different)))[texts.codes] if order[1:] else None


def _refuse_doubtful_self_matches(pairs: PairList, lines: Array) -> None:
    itself = pairs.first == pairs.second
    if pairs.genuine is not None and not all(map(str.isdigit, pairs.samples.names)):
        itself &= ~pairs.genuine
    if itself.any():
        raise InputError(
            f"{pairs.source}, line {lines[itself.argmax()]}: "
            f"{pairs.samples.names[pairs.first[itself.argmax()]]} stands on both sides. If those "
            "are two images, give them different names; if not, delete such lines."
        )


def stated_subjects(pairs: PairList, probes: Texts, gallery: Texts, lines: Array) -> list[str]:
    people = [*probes.different, *gallery.different]
    numbers = np.unique(people, return_inverse=True)[1]
    given = np.append(numbers[probes.codes], numbers[len(probes.different) :][gallery.codes])
    samples, last = np.append(pairs.first, pairs.second), np.zeros(len(pairs.samples), np.intp)
    last[samples] = given
    if (torn := last[samples] != given).any():
        names = (pairs.samples.names[sample] for sample in dict.fromkeys(samples[torn].tolist()))
        raise InputError(
            f"{pairs.source}, line {lines[torn.argmax() % len(lines)]}: {some(names)} cannot be "
            "of two people. Correct their subjects."
        )
    return np.unique(people)[last].tolist()
