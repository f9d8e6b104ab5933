"""A table with one comparison a line and no header: the one known layout that fits it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option
from csueval.core.names import has_image_extension
from csueval.formats.pairs.benchmarks import has_two_lines_a_pair, heads_two_lines_a_pair
from csueval.formats.pairs.headings import (
    BONA_FIDE,
    SPOOF,
    are_labels,
    meaning,
    unclear,
    under_numbers,
)
from csueval.formats.text.columns import Columns, Texts, read_columns
from csueval.formats.text.roles import FoundColumns, is_header
from csueval.formats.text.tables import Layout, TextTable, is_comment, is_fraction, is_word, number

NAMED_LAYOUTS = {
    "long": "probe,gallery,score",
    "pyeer": "probe,gallery,score",
    "bob4": "gallery_subject,probe_subject,probe,score",
    "bob5": "gallery_subject,gallery,probe_subject,probe,score",
}
_ASVSPOOF = "gallery,probe,attack,label"
_LISTS = [layout.split(",") for layout in (_ASVSPOOF, "fold,-,probe,gallery,label")]  # and YTF's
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
            _ASVSPOOF + ",score",
        ]
    )
]


def by_layout(table: TextTable, scored: bool) -> tuple[FoundColumns, Columns]:
    """Unless it must be `scored`, a table without fractions is a mere list."""
    if scored:
        return _with_scores(table)
    separator, rows = next(table.separators())
    if not (rows := [row for row in rows if not is_comment(row)]):
        raise InputError(f"{table.path} is empty. Give it a line for each pair.")
    if any(is_fraction(cell) and meaning(cell) is None for cell in rows[-1].cells):
        return _with_scores(table)
    layout = under_numbers(_below_title(Layout(separator, None, rows)))
    layout = layout.under_first_row() if heads_two_lines_a_pair(table) else layout
    used = range(bool(layout.header and not layout.header.cells[0]), layout.width)
    if roles := next((roles for roles in _LISTS if _could_be(roles, layout)), None):
        at = {role: i for i, role in enumerate(roles) if role != "-"}
        return FoundColumns(layout, at), read_columns(table, layout, [*at.values()], [])
    if layout.width == 1 and all(map(has_image_extension, layout.cells(0))):
        raise InputError(
            f"{table.path} has one name a line. If each two lines are a pair, put them on one, as "
            f"with: paste - - < {table.path.name}"
        )
    if not 0 < len(used) <= 3:
        raise unclear(table.path, layout)
    read = read_columns(table, layout, used, [], narrow=True)
    if layout.width == len(used) == 2 and has_two_lines_a_pair(read):
        return FoundColumns(layout, {}), read
    return FoundColumns(layout, _by_content(read, layout)), read


def _below_title(layout: Layout) -> Layout:
    start = next(i for i, row in enumerate(layout.sample) if row.width >= layout.width)
    titled = all(
        is_word(row.cells[-1]) and "." not in row.cells[0] for row in layout.sample[:start]
    )
    return replace(layout, sample=layout.sample[start:]) if titled else layout


def _by_content(read: Columns, layout: Layout) -> dict[str, int]:
    """Templates may be numbered 0 and 1 too, so only the whole file shows the labels."""
    used = list(read.texts)
    labels = [i for i in {used[0], used[-1]} if _are_labels(read.texts[i])]
    if len(used) == 2 and not labels:
        return dict(zip(("probe", "gallery"), used))
    if len(used) == 2 or len(labels) != 1:
        raise unclear(read.path, layout)
    spelled = read.texts[labels[0]]
    if len(spelled.different) > 2 and spelled.codes[1:].all():  # The first line has headings.
        raise unclear(read.path, layout)
    return {
        "label": labels[0],
        **dict(zip(("probe", "gallery"), (i for i in used if i not in labels))),
    }


def _are_labels(texts: Texts) -> bool:
    """One or two slips are named later."""
    return len(texts.different) <= 4 and are_labels([texts.different[i] for i in texts.codes[:99]])


def _with_scores(table: TextTable) -> tuple[FoundColumns, Columns]:
    layout = table.of_numbers()
    numeric = [i for i in range(min(layout.width, 50)) if layout.is_numeric(i)]
    layout = layout.under_first_row() if numeric and is_header(layout, numeric) else layout
    header = layout.header.cells if layout.header else []
    index = ["-"] if header[:1] == [""] else []  # pandas's
    possible = [roles for known in _LAYOUTS if _could_be(roles := index + known, layout)]
    if any(map(is_word, header)):  # Its own words may contradict any layout.
        raise unclear(table.path, layout)
    if not possible:
        raise unclear(table.path, layout, with_spare_scores(layout))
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
        raise unclear(table.path, layout, sound or fitting)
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


def with_spare_scores(layout: Layout) -> list[list[str]]:
    """Each way to read a label beside a few columns of fractions."""
    if not 2 < layout.width <= 5:
        return []
    kinds = [
        "score" if any(map(is_fraction, layout.cells(i))) else "label" for i in range(layout.width)
    ]
    if kinds.count("label") != 1 or not are_labels(layout.cells(kinds.index("label"))):
        return []
    scores = [i for i, kind in enumerate(kinds) if kind == "score"]
    return [
        ["-" if j in scores and j != i else kind for j, kind in enumerate(kinds)] for i in scores
    ]


def _could_be(roles: Sequence[str], layout: Layout) -> bool:
    """By the first rows. A few odd cells are named later."""

    def mostly(position: int, role: str) -> bool:
        cells = layout.cells(position)[:200]
        if role == "label":
            return are_labels(cells)
        if role == "attack":
            return any(cell.lower() in BONA_FIDE[2:] for cell in cells) or SPOOF in layout.cells(
                position + 1
            )
        if role in ("fold", "-") and "fold" in roles:
            return all(map(str.isdigit, cells)) and "/" in layout.cells(2)[0]
        if role.endswith("subject") and all(map(has_image_extension, cells)):
            return False
        fractions = sum(number(c) is not None and ("." in c or "," in c) for c in cells)
        return layout.is_numeric(position) if role == "score" else 2 * fractions <= len(cells)

    return len(roles) == layout.width and all(map(mostly, range(len(roles)), roles))


def _has_both_kinds(texts: Mapping[str, Texts | None]) -> bool:
    if (score := texts["score"]) and any(map(is_word, score.different)):
        return False
    if labels := texts.get("label"):
        return set(map(meaning, set(labels.different) - {SPOOF})) == {True, False}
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
