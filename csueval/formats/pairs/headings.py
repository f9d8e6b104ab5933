"""The headings of a table with one comparison a line, and what they leave in doubt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.formats.text.roles import FoundColumns, Roles, heading_key
from csueval.formats.text.tables import (
    Layout,
    TextTable,
    finite_number,
    is_fraction,
    is_word,
    number,
)

SCORE = (
    "distance similarity dissimilarity dist sim sc cosine cosine_similarity cosine_distance "
    "simscore value"
)
TRUTH = (
    "lab genuine is_genuine truth ground_truth gt gt_label true_label y_true actual actual_label "
    "target"
)
LABEL = f"{TRUTH} same is_same issame match is_match"  # The last may head a decision too.
SASV_LABEL = "sasv_label"  # ASVspoof 5's: 1 for a target, 2 for a non-target, and 0 for a spoof
SPOOF, BONA_FIDE = "spoof", ("", "-", "bonafide", "bona fide", "bona-fide", "bona_fide")
ROLES = Roles(
    {
        "probe": "probe_image probe_path probe_file probe_name probe_key probe_id query query_id "
        "image1 img1 file1 path1 com_file probe_template_id probe_reference_id "
        "a p1 image_a img_a file_a path_a template1 template_id1 veriftempl first_name img_id_s1",
        "gallery": "gallery_image gallery_path gallery_file gallery_name gallery_id reference "
        "image2 img2 file2 path2 ref_file bio_ref_template_id bio_ref_reference_id "
        "b p2 image_b img_b file_b path_b template2 template_id2 enrolltempl second_name "
        "img_id_s2 target",
        "template": "",  # a gallery entry that is never a probe, whatever its name
        "probe_subject": "probe_subject_id id1 subject1 person1 class_id_s1",
        "gallery_subject": "gallery_subject_id bio_ref_subject_id id2 subject2 person2 class_id_s2",
        "label": f"{LABEL} y {SASV_LABEL}",
        "fold": "fold_id kfold k_fold cv_fold fold_index fold_number fold_no split_number",
        "score": SCORE,
        "attack": "probe_attack_type attack_type",
        "system": "algorithm method model model_name network matcher",
    },
    enough=[
        ("probe", "gallery", "score"),
        ("probe", "template", "score"),
        ("probe_subject", "gallery_subject", "score"),
        ("label", "score"),
    ],
    numeric=["score"],
)
# A list of pairs needs no scores.
_UNSCORED = Roles(ROLES.headings, [needed[:-1] for needed in ROLES.enough])
_SIDES, _SUBJECTS = ("probe", "gallery"), ("probe_subject", "gallery_subject")
_GENUINE = "true t yes y target tgt genuine same match mated positive"
_IMPOSTOR = (
    "false f no n nontarget non-target impostor imposter imp different diff nonmatch "
    "non-match mismatch nonmated non-mated negative"
)
_WORDS = dict.fromkeys(_GENUINE.split(), True) | dict.fromkeys(_IMPOSTOR.split(), False)
_NUMBERS: dict[float | None, bool] = {1: True, 0: False, -1: False}


def meaning(label: str) -> bool | None:
    """Whether it says genuine; None if it is no label."""
    return _WORDS.get(label.lower(), _NUMBERS.get(number(label)))


def roles_of(scored: bool) -> Roles:
    return ROLES if scored else _UNSCORED


def find_header(
    table: TextTable,
    columns: str | None,
    scored: bool = True,
    listed: Callable[[str], bool] | None = None,
) -> FoundColumns | None:
    """Which column is which, by headings or by `columns`. Unless it must be `scored`, the table
    may be a mere list. `listed` tells the images of the list that it is to score."""
    given = columns or ""
    in_order = bool(given) and "=" not in given
    roles = roles_of(scored or (in_order and "score" in given.lower()))
    if not (found := roles.find(table, columns)):
        return None
    layout, at = found.layout, dict(found.positions)
    if "score" not in at and not layout.header:
        return FoundColumns(under_numbers(layout), at)
    if "score" not in at and _is_a_pair(layout, at.get("label")):
        whole = replace(
            layout, header=None, sample=[*filter(None, [layout.header]), *layout.sample]
        )
        return FoundColumns(whole, at) if columns else None
    if in_order:
        return found
    if "label" in at and "label=" not in given and found.heading("label") != SASV_LABEL:
        # A label may also be a class, and a target the gallery image.
        if are_labels(layout.cells(at["label"])):
            _require_one_label(found, table.path)
            if at.get("gallery") == at["label"]:
                del at["gallery"]
        elif roles.suffice(at.keys() - {"label"}):
            del at["label"]
    if "gallery" in at:
        at.pop("gallery" if "template=" in given else "template", None)
    if scored and "score=" not in given:
        require_one_score(found, table.path)
    elif not scored and len(_score_headings(found)) > 1:
        at.pop("score", None)
    if not ("probe" in at and at.keys() & {"gallery", "template"}):
        for role in _SUBJECTS:  # Without names beside them, id1 and id2 may be the names.
            if found.heading(role)[-1:] in ("1", "2") and f"{role}=" not in given:
                del at[role]
        at |= _unheaded_names(FoundColumns(layout, at), listed, table.path)
    return FoundColumns(layout, at) if roles.suffice(at) else None


def under_numbers(layout: Layout) -> Layout:
    """pandas heads columns that have no names with their numbers, and its index with nothing."""
    cells = layout.sample[0].cells[: layout.width] if not layout.header else []
    numbered = cells in (["0", "1", "2"], ["", "0"], ["", "0", "1"], ["", "0", "1", "2"])
    return layout.under_first_row() if numbered and len(layout.sample) > 1 else layout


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
        and (ROLES.known - {"target"}).isdisjoint(others)
    )


def unclear(path: Path, layout: Layout, layouts: Sequence[Sequence[str]] = ()) -> InputError:
    first = layout.header or layout.sample[0]
    choices = " or ".join(str(Option("columns", ",".join(roles))) for roles in layouts)
    choices = choices or f"those roles in order with {Option('columns')}, and - to skip one"
    return InputError(
        f"{path}, line {first.line}: which of these columns is which ({' '.join(first.cells)[:60]})"
        f"? Head them probe, gallery, label, and any score or fold; or give {choices}."
    )


def are_labels(cells: Sequence[str]) -> bool:
    """A few odd cells are named later."""
    return 2 * sum(meaning(cell) is not None or cell == SPOOF for cell in cells) > len(cells)


def _require_one_label(found: FoundColumns, path: Path) -> None:
    """The system's own decisions, taken for the truth, would make it perfect."""
    if "score" not in found.positions:
        return
    layout, at = found.layout, found.positions["label"]
    headings = layout.header.cells[: layout.width] if layout.header else []
    plain, labels = found.heading("label") in ("label", *TRUTH.split()), layout.cells(at)
    if "match" in found.heading("label") and _follow_the_scores(found):
        raise InputError(
            f"{path}: the column {headings[at]} follows the scores exactly, as a system's own "
            "decisions do. Add a column called label or, if this is the truth, give "
            f"{Option('columns', f'label={headings[at]}')}."
        )
    for i, heading in enumerate(headings):
        known = heading_key(heading) in TRUTH.split()
        free = heading and i not in found.positions.values() and (known or not plain)
        if not free or None in (others := list(map(meaning, layout.cells(i)))):
            continue
        if len({a == b for a, b in zip(map(meaning, labels), others)}) > 1:
            choices = (str(Option("columns", f"label={each}")) for each in (headings[at], heading))
            raise InputError(
                f"{path} has two columns that could say which pairs are genuine, and they differ. "
                f"Choose the truth with {' or '.join(choices)}."
            )


def _sampled(found: FoundColumns) -> tuple[list[list[str]], Array, Array]:
    """The first rows that have a score: their cells, their scores, and which are genuine."""
    at = found.positions
    rows = [row.cells for row in found.layout.sample if len(row.cells) >= found.layout.width]
    rows = [cells for cells in rows if finite_number(cells[at["score"]]) is not None]
    genuine = [meaning(cells[at["label"]]) if "label" in at else True for cells in rows]
    return rows, np.array([number(cells[at["score"]]) for cells in rows]), np.array(genuine, bool)


def _stand_apart(scores: Array, chosen: Array) -> bool:
    """Whether these scores are all above the others, or all below."""
    ours, others = scores[chosen], scores[~chosen]
    return bool(
        len(ours) and len(others) and (ours.min() > others.max() or ours.max() < others.min())
    )


def _follow_the_scores(found: FoundColumns) -> bool:
    return _stand_apart(*_sampled(found)[1:])


def _unheaded_names(
    found: FoundColumns, listed: Callable[[str], bool] | None, path: Path
) -> dict[str, int]:
    """The two columns that name the pair, under headings of the user's own.

    Passing over them would lose the subjects, and match the scores by position. Their order does
    not matter in verification.
    """
    layout, at = found.layout, found.positions
    assert layout.header
    taken = {i for role, i in at.items() if role not in _SIDES}
    free = [i for i, heading in enumerate(layout.header.cells[: min(layout.width, 30)]) if heading]
    free = [i for i in free if i not in taken and not any(map(is_fraction, layout.cells(i)))]
    if "score" not in at:
        if len(free) not in (0, 2) and not at.keys() >= set(_SUBJECTS):
            raise unclear(path, layout)
        return dict(zip(_SIDES, free)) if len(free) == 2 else {}
    rows, scores, genuine = _sampled(found)
    cells = {
        i: np.array([row[i] for row in rows]) for i in free if len({row[i] for row in rows}) > 1
    }
    known = [i for i, c in cells.items() if listed and np.mean(list(map(listed, c[:50]))) > 0.5]
    files = [i for i, column in cells.items() if all(map(_is_file, column))]
    words = [i for i, column in cells.items() if not layout.is_numeric(i) and len(set(column)) > 2]
    couples = [couple for couple in (known, files) if len(couple) == 2]
    for couple in combinations(cells if "label" in at else (), 2):
        alike = cells[couple[0]] == cells[couple[1]]
        if (genuine & ~alike).any() and _stand_apart(scores, alike):  # as self-matches do
            couples.append(list(couple))
    # Properties, such as a race, are the same on both sides of some impostors, or of all mates.
    if len(words) == 2 and "label" in at:
        alike = cells[words[0]] == cells[words[1]]
        couples += [] if alike[~genuine].any() or alike[genuine].all() else [words]
    if listed and not couples and max(len(words), len(known)) >= 2:
        if len(words) != 2:
            raise InputError(
                f"{path}: which two columns name the pair? Head them probe and gallery."
            )
        couples.append(words)
    return dict(zip(_SIDES, couples[0])) if couples else {}


def _is_file(cell: str) -> bool:
    return re.search(r"\.[A-Za-z]\w\w+$|[A-Za-z].*[/\\].*\d", cell) is not None


def _score_headings(found: FoundColumns) -> list[str]:
    names = {"score", *SCORE.split()} - {"value"}
    headings = found.layout.header.cells if found.layout.header else []
    return [heading for heading in headings if heading_key(heading) in names]


def require_one_score(found: FoundColumns, path: Path) -> None:
    if len(scores := _score_headings(found)) > 1:
        choices = " or ".join(str(Option("columns", f"score={heading}")) for heading in scores)
        raise InputError(f"{path} has several columns of scores. Choose with {choices}.")


def require_direction(found: FoundColumns, similarity: bool | None, path: Path) -> None:
    heading = found.heading("score")
    if similarity is not None and re.search(
        "dist|dissim" if similarity else "(?<!dis)sim", heading
    ):
        raise InputError(
            f"{path} heads its scores '{heading}', which contradicts "
            f"{Option('similarity', similarity)}. Correct one of them."
        )


def refuse_numbered_heading(found: FoundColumns, path: Path) -> None:
    layout, at = found.layout, found.positions["score"]
    first, *others = layout.cells(at) or [""]
    if layout.header or not others or not all("." in cell for cell in others):
        return
    if layout.sample[0].cells[: at + 1] == list(map(str, range(at + 1))):
        raise InputError(
            f"{path}, line {layout.sample[0].line}: {first} could be a score, or the heading that "
            f"pandas writes. Delete the line, or write {first}.0."
        )
