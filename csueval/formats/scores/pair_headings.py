"""The headings of a table with one comparison a line, and what they leave in doubt."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.formats.roles import FoundColumns, Roles, heading_key
from csueval.formats.tables import Table, finite_number, number

SCORE = (
    "distance similarity dissimilarity dist sim sc cosine cosine_similarity cosine_distance value"
)
TRUTH = (
    "lab genuine is_genuine truth ground_truth gt gt_label true_label y_true actual actual_label "
    "target"
)
LABEL = f"{TRUTH} same is_same issame match is_match"  # The last may head a decision too.
ROLES = Roles(
    {
        "probe": "probe_image probe_path probe_file probe_name probe_key probe_id query query_id "
        "image1 img1 file1 path1 com_file probe_template_id probe_reference_id "
        "a p1 image_a img_a file_a path_a template1 template_id1",
        "gallery": "gallery_image gallery_path gallery_file gallery_name gallery_id reference "
        "image2 img2 file2 path2 ref_file bio_ref_template_id bio_ref_reference_id "
        "b p2 image_b img_b file_b path_b template2 template_id2 target",
        "template": "",  # a gallery entry that is never a probe, whatever its name
        "probe_subject": "probe_subject_id",
        "gallery_subject": "gallery_subject_id bio_ref_subject_id",
        "label": LABEL,
        "score": SCORE,
        "attack": "probe_attack_type",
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


def find_header(table: Table, columns: str | None) -> FoundColumns | None:
    if not (found := ROLES.find(table, columns)) or (columns and "=" not in columns):
        return found
    positions, given = dict(found.positions), columns or ""
    if "label" in positions and "label=" not in given:
        # A label may also be a class, and a target the gallery image.
        if are_labels(found.layout.cells(positions["label"])):
            _require_one_label(found, table.path)
            if positions.get("gallery") == positions["label"]:
                del positions["gallery"]
        elif ROLES.suffice(positions.keys() - {"label"}):
            del positions["label"]
    if "gallery" in positions:
        positions.pop("gallery" if "template=" in given else "template", None)
    if "score=" not in given:
        require_one_score(found, table.path)
    return replace(found, positions=positions) if ROLES.suffice(positions) else None


def are_labels(cells: Sequence[str]) -> bool:
    """A few odd cells are named later."""
    return 2 * sum(meaning(cell) is not None for cell in cells) > len(cells)


def _require_one_label(found: FoundColumns, path: Path) -> None:
    """The system's own decisions, taken for the truth, would make it perfect."""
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


def with_unheaded_names(found: FoundColumns) -> FoundColumns:
    """The pair is two columns that show self-matches, or else two of files.

    Their order does not matter in verification.
    """
    at = found.positions
    if "probe" in at and at.keys() & {"gallery", "template"}:
        return found
    rows, scores, genuine = _sampled(found)
    taken = {i for role, i in at.items() if role not in ("probe", "gallery")}
    free = {
        i: [cells[i] for cells in rows]
        for i in range(min(found.layout.width, 30))
        if i not in taken
    }
    free = {i: cells for i, cells in free.items() if len(set(cells)) > 1}
    files = [i for i, cells in free.items() if all(map(_is_file, cells))]
    couples = [tuple(files)] if len(files) == 2 else []
    for couple in combinations(free, 2):
        alike = np.equal(*(np.array(free[i]) for i in couple))
        if "label" in at and (genuine & ~alike).any() and _stand_apart(scores, alike):
            couples.append(couple)
    names = dict(zip(("probe", "gallery"), couples[0])) if couples else {}
    return replace(found, positions=at | names)


def _is_file(cell: str) -> bool:
    return re.search(r"\.[A-Za-z]\w\w+$|[A-Za-z].*[/\\].*\d", cell) is not None


def require_one_score(found: FoundColumns, path: Path) -> None:
    names = {"score", *SCORE.split()} - {"value"}
    headings = found.layout.header.cells if found.layout.header else []
    if len(scores := [heading for heading in headings if heading_key(heading) in names]) > 1:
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
