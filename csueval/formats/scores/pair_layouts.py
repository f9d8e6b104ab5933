"""A table with one comparison a line and no header: the one known layout that fits it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option
from csueval.core.names import has_image_extension
from csueval.formats.columns import Columns, Texts, read_columns
from csueval.formats.roles import FoundColumns, is_header
from csueval.formats.scores.pair_headings import are_labels, meaning
from csueval.formats.tables import Layout, Table, is_word, number

NAMED_LAYOUTS = {
    "long": "probe,gallery,score",
    "pyeer": "probe,gallery,score",
    "bob4": "gallery_subject,probe_subject,probe,score",
    "bob5": "gallery_subject,gallery,probe_subject,probe,score",
}
_LAYOUTS = [
    layout.split(",")
    for layout in dict.fromkeys(
        [
            *NAMED_LAYOUTS.values(),
            "label,score",
            "score,label",
            "score,probe,gallery",
            "probe,gallery,label,score",
            "probe,gallery,score,label",
            "label,probe,gallery,score",
            "score,label,probe,gallery",
            "probe,probe_subject,gallery,gallery_subject,score",
        ]
    )
]


def by_layout(table: Table) -> tuple[FoundColumns, Columns]:
    layout = table.of_numbers()
    numeric = [i for i in range(min(layout.width, 50)) if layout.is_numeric(i)]
    layout = layout.under_first_row() if numeric and is_header(layout, numeric) else layout
    header = layout.header.cells if layout.header else []
    index = ["-"] if header[:1] == [""] else []  # pandas's
    possible = [roles for known in _LAYOUTS if _could_be(roles := index + known, layout)]
    if not possible or any(map(is_word, header)):
        raise _unclear(table.path, layout, possible)
    # Whole numbers can be names too, and then the score comes last.
    possible = [roles for roles in possible if roles[-3:] == _LAYOUTS[0]] or possible
    scores = list({roles.index("score") for roles in possible})
    numeric = scores if len(scores) == 1 else []
    others = [i for i in range(len(index), layout.width) if i not in numeric]
    columns = read_columns(table, layout, others, numeric)
    texts = {tuple(r): {role: columns.texts.get(i) for i, role in enumerate(r)} for r in possible}
    # Where none fits, the first is the manual's, and what is wrong with it is told later.
    fitting = [roles for roles in texts if _has_both_kinds(texts[roles])] or list(texts)[:1]
    sound = [roles for roles in fitting if _names_have_subjects(texts[roles])]
    # Bob's labels need not name pictures, but on both sides that would hide a wrong layout.
    if len(sound or fitting) > 1 or not (sound or "gallery" not in fitting[0]):
        raise _unclear(table.path, layout, sound or fitting)
    fitting = sound or fitting
    if len(fitting[0]) == len(index) + 3 and np.isin(columns.numbers, (-1, 0, 1)).all():
        raise InputError(
            f"{table.path} has only 0 and 1 or -1 where its scores should be, so it lists labelled "
            f"pairs. Give a table with scores or, if these are scores, "
            f"{Option('columns', ','.join(fitting[0]))}."
        )
    return FoundColumns(
        layout, {role: i for i, role in enumerate(fitting[0]) if role != "-"}
    ), columns


def _could_be(roles: Sequence[str], layout: Layout) -> bool:
    """By the first rows. A few odd cells are named later."""

    def mostly(position: int, role: str) -> bool:
        cells = layout.cells(position)[:200]
        if role == "label":
            return are_labels(cells)
        if role.endswith("subject") and all(map(has_image_extension, cells)):
            return False
        fractions = sum(number(c) is not None and ("." in c or "," in c) for c in cells)
        return layout.is_numeric(position) if role == "score" else 2 * fractions <= len(cells)

    return len(roles) == layout.width and all(map(mostly, range(len(roles)), roles))


def _has_both_kinds(texts: Mapping[str, Texts | None]) -> bool:
    if (score := texts["score"]) and any(map(is_word, score.different)):
        return False
    if labels := texts.get("label"):
        return set(map(meaning, labels.different)) == {True, False}
    first, second = texts.get("probe_subject"), texts.get("gallery_subject")
    if not (first and second):
        return True
    people = codes([*first.different, *second.different]).astype(np.int32)
    same = people[first.codes] == people[len(first.different) :][second.codes]
    return bool(same.any() and not same.all())


def _names_have_subjects(texts: Mapping[str, Texts | None]) -> bool:
    sides = ((texts.get(side), texts.get(f"{side}_subject")) for side in ("probe", "gallery"))
    return not any(len(n.different) > 1 and are_shared(n, s) for n, s in sides if n and s)


def are_shared(names: Texts, subjects: Texts) -> bool:
    """Whether most names are of several people, as Bob's "x" is, and so name no picture."""
    torn = subject_of(names, subjects)[1]
    return bool(2 * np.count_nonzero(np.bincount(names.codes[torn])) > len(names.different))


def subject_of(names: Texts, subjects: Texts) -> tuple[Array, Array]:
    """For each name its last subject, and for each line whether it gives another."""
    last = np.zeros(len(names.different), np.int32)
    last[names.codes] = subjects.codes
    return last, last[names.codes] != subjects.codes


def _unclear(path: Path, layout: Layout, layouts: Sequence[Sequence[str]]) -> InputError:
    first = layout.header or layout.sample[0]
    choices = " or ".join(str(Option("columns", ",".join(roles))) for roles in layouts)
    choices = choices or f"their roles in order with {Option('columns')}, and - to skip one"
    return InputError(
        f"{path}, line {first.line}: which of these columns is which ({' '.join(first.cells)[:60]})"
        f"? Head them probe, gallery, label and score, or give {choices}."
    )
