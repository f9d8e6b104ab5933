"""Tables with one comparison a line: which column is which."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option, some
from csueval.core.names import has_image_extension
from csueval.formats.columns import Columns, Texts, read_columns
from csueval.formats.roles import Found, Roles, heading_key, is_header
from csueval.formats.tables import Layout, Table, finite_number, is_word, number

log = logging.getLogger(__name__)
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
        "image1 img1 file1 path1 com_file probe_template_id probe_reference_id",
        "gallery": "gallery_image gallery_path gallery_file gallery_name gallery_id reference "
        "image2 img2 file2 path2 ref_file bio_ref_template_id bio_ref_reference_id target",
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


@dataclass(frozen=True)
class PairTable:
    """The `texts` of each role but the score's. In `trials`, each line was chosen to count."""

    path: Path
    texts: Mapping[str, Texts]
    scores: Array
    lines: Array
    found: Found | None = None
    trials: bool = False
    ends_midline: bool = False

    def genuine(self) -> Array:
        """By the label of each line."""
        labels = self.texts["label"]
        meanings = list(map(meaning, labels.different))
        if None in meanings:
            odd = meanings.index(None)
            raise InputError(
                f"{self.path}, line {self.lines[np.argmax(labels.codes == odd)]}: the label must "
                f"be 1 (genuine), or 0 or -1 (impostor), not '{labels.different[odd][:40]}'."
            )
        if {0, -1} <= set(map(number, labels.different)):
            raise InputError(f"{self.path} has the labels 0 and -1. Use one for impostors.")
        return np.array(meanings)[labels.codes]


def find_header(table: Table, columns: str | None) -> Found | None:
    if not (found := ROLES.find(table, columns)) or (columns and "=" not in columns):
        return found
    positions, given = dict(found.positions), columns or ""
    if "label" in positions and "label=" not in given:
        # A label may also be a class, and a target the gallery image.
        if _are_labels(found.layout.cells(positions["label"])):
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


def _are_labels(cells: Sequence[str]) -> bool:
    """A few odd cells are named later."""
    return 2 * sum(meaning(cell) is not None for cell in cells) > len(cells)


def _require_one_label(found: Found, path: Path) -> None:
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


def _sampled(found: Found) -> tuple[list[list[str]], Array, Array]:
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


def _follow_the_scores(found: Found) -> bool:
    return _stand_apart(*_sampled(found)[1:])


def with_unheaded_names(found: Found) -> Found:
    """The pair is two columns that show self-matches, or else two of files.

    Their order does not matter in verification.
    """
    at, (rows, scores, genuine) = found.positions, _sampled(found)
    if "probe" in at and at.keys() & {"gallery", "template"}:
        return found
    taken = {i for role, i in at.items() if role not in ("probe", "gallery")}
    free = {
        i: [cells[i] for cells in rows]
        for i in range(min(found.layout.width, 30))
        if i not in taken
    }
    free = {i: cells for i, cells in free.items() if len(set(cells)) > 1}
    files = [i for i, cells in free.items() if all(map(_is_file, cells))]
    couples = [tuple(files)] * (len(files) == 2)
    for couple in combinations(free, 2):
        alike = np.equal(*(np.array(free[i]) for i in couple))
        if "label" in at and (genuine & ~alike).any() and _stand_apart(scores, alike):
            couples.append(couple)
    names = dict(zip(("probe", "gallery"), couples[0])) if couples else {}
    return replace(found, positions=at | names)


def _is_file(cell: str) -> bool:
    return re.search(r"\.[A-Za-z]\w\w+$|[A-Za-z].*[/\\].*\d", cell) is not None


def require_one_score(found: Found, path: Path) -> None:
    names = {"score", *SCORE.split()} - {"value"}
    headings = found.layout.header.cells if found.layout.header else []
    if len(scores := [heading for heading in headings if heading_key(heading) in names]) > 1:
        choices = " or ".join(str(Option("columns", f"score={heading}")) for heading in scores)
        raise InputError(f"{path} has several columns of scores. Choose with {choices}.")


def require_direction(found: Found, similarity: bool | None, path: Path) -> None:
    heading = found.heading("score")
    if similarity is not None and re.search(
        "dist|dissim" if similarity else "(?<!dis)sim", heading
    ):
        raise InputError(
            f"{path} heads its scores '{heading}', which contradicts "
            f"{Option('similarity', similarity)}. Correct one of them."
        )


def refuse_numbered_heading(found: Found, path: Path) -> None:
    layout, at = found.layout, found.positions["score"]
    first, *others = layout.cells(at) or [""]
    if layout.header or not others or not all("." in cell for cell in others):
        return
    if layout.sample[0].cells[: at + 1] == list(map(str, range(at + 1))):
        raise InputError(
            f"{path}, line {layout.sample[0].line}: {first} could be a score, or the heading that "
            f"pandas writes. Delete the line, or write {first}.0."
        )


def read_pair_table(table: Table, found: Found | None, similarity: bool | None) -> PairTable:
    """Without a header that was `found`, in the one known layout that fits every line."""
    if found:
        require_direction(found, similarity, table.path)
        refuse_numbered_heading(found, table.path)
        others = [i for role, i in found.positions.items() if role != "score"]
        columns = read_columns(table, found.layout, others, [found.positions["score"]])
    else:
        found, columns = _by_layout(table)
        refuse_numbered_heading(found, table.path)
    at = dict(found.positions)
    score, attack, system = at.pop("score"), at.pop("attack", None), at.pop("system", None)
    texts = {role: columns.filled(position, role) for role, position in at.items()}
    if system is not None:
        _require_one_system(columns.texts[system], texts, found, table.path)
    scores = columns.numbers[:, 0] if columns.numbers.size else _as_numbers(columns.texts[score])
    from_bob = "gallery_subject" in at and found.heading("gallery_subject")[:3] in ("", "bio")
    trials = from_bob or "label" in at
    pairs = PairTable(table.path, texts, scores, columns.lines, found, trials, columns.ends_midline)
    return pairs if attack is None else _without_spoofs(pairs, columns.texts[attack])


def _require_one_system(
    systems: Texts, texts: Mapping[str, Texts], found: Found, path: Path
) -> None:
    """Several have the same lines, but for the score. A "model" may also be an enrolled person."""
    if not 1 < len(systems.different) <= min(limits.STUDY_MATRICES, len(systems.codes) / 4):
        return
    first, second = (systems.codes == n for n in (0, 1))
    if all(np.array_equal(each.codes[first], each.codes[second]) for each in texts.values()):
        roles = {i: role for role, i in found.positions.items() if role != "system"}
        pooled = ",".join(roles.get(i, "-") for i in range(max(roles) + 1))
        raise InputError(
            f"{path} holds the scores of several systems: {some(systems.different)}. Give each a "
            f"file of its own or, if they are one, give {Option('columns', pooled)}."
        )


def _without_spoofs(pairs: PairTable, attacks: Texts) -> PairTable:
    """They are neither genuine nor impostors."""
    real = np.array([not kind for kind in attacks.different])[attacks.codes]
    if not real.any():
        raise InputError(f"{pairs.path} holds only spoofs. Give the scores of real probes.")
    if not real.all():
        log.info("Leaving out the %s spoofs of %s.", f"{np.count_nonzero(~real):,}", pairs.path)
    texts = {role: column[real] for role, column in pairs.texts.items()}
    return replace(pairs, texts=texts, scores=pairs.scores[real], lines=pairs.lines[real])


def _as_numbers(texts: Texts) -> Array:
    return np.array(list(map(number, texts.different)), np.float64)[texts.codes]


def _by_layout(table: Table) -> tuple[Found, Columns]:
    layout = table.of_numbers()
    numeric = [i for i in range(min(layout.width, 50)) if layout.is_numeric(i)]
    layout = layout.under_first_row() if numeric and is_header(layout, numeric) else layout
    header = layout.header.cells if layout.header else []
    index = ["-"] * (header[:1] == [""])  # pandas's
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
    return Found(layout, {role: i for i, role in enumerate(fitting[0]) if role != "-"}), columns


def _could_be(roles: Sequence[str], layout: Layout) -> bool:
    """By the first rows. A few odd cells are named later."""

    def mostly(position: int, role: str) -> bool:
        cells = layout.cells(position)[:200]
        if role == "label":
            return _are_labels(cells)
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
