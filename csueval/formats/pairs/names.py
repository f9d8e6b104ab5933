"""From a table with one comparison a line to a list of pairs, with its pictures and people."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.core.names import image_name
from csueval.core.pair_subjects import linked, same_subject
from csueval.core.pairs import PairList
from csueval.core.same_picture import require_one_extension
from csueval.formats.pairs.layouts import are_shared, subject_of
from csueval.formats.pairs.table import PairTable, genuine_by
from csueval.formats.scores.raw import Labels
from csueval.formats.text.columns import Texts
from csueval.formats.text.roles import in_order
from csueval.formats.text.tables import number

log = logging.getLogger(__name__)
APART = " (template)"  # ends the gallery's names, where a probe of the same name is another picture


def pair_list(
    table: PairTable, apart: bool | None = None, earlier: tuple[PairTable, PairList] | None = None
) -> PairList:
    """Every line, though pairs may repeat.

    A table that scores another list must be told whether that list names its sides `apart`. It
    often has the very pairs of an `earlier` table, which then need no second look.
    """
    texts, path = table.texts, table.path
    genuine = genuine_by(texts["label"], table.lines, path) if "label" in texts else None
    # Where a name is on both sides, each table's scores show whether that is one picture.
    if earlier and _has_same_pairs(table, earlier[0]) and not _meets_itself(earlier[1]):
        pairs = replace(earlier[1], samples=replace(earlier[1].samples, source=str(path)))
    elif has_sides(table):
        pairs = _named(table, genuine, apart)
    else:
        pairs = PairList.of_labels(np.asarray(genuine), str(path))
    if "fold" in texts and apart is None:
        pairs = replace(pairs, folds=_folds(texts["fold"], path))
    if table.found:
        table.found.tell(path, pairs.extent)
    else:
        log.info("Read %s: %s.", path, pairs.extent)
    return pairs


def _meets_itself(pairs: PairList) -> bool:
    return bool(pairs.of_one_picture().any()) or pairs.samples.names[-1].endswith(APART)


def _has_same_pairs(table: PairTable, other: PairTable) -> bool:
    return (
        table.texts.keys() == other.texts.keys()
        and has_sides(table)
        and all(
            own.different == other.texts[role].different
            and np.array_equal(own.codes, other.texts[role].codes)
            for role, own in table.texts.items()
        )
    )


def has_sides(table: PairTable) -> bool:
    roles = table.texts.keys()
    named = "probe" in roles and bool(roles & {"gallery", "template"})
    return named or roles >= {"probe_subject", "gallery_subject"}


def _folds(texts: Texts, path: Path) -> Array | None:
    if len(texts.different) > limits.FOLDS:
        raise InputError(f"{path} has more than {limits.FOLDS} folds. Check its column fold.")
    order = sorted(texts.different, key=lambda fold: (number(fold) or 0, len(fold), fold))
    return np.array(list(map(order.index, texts.different)))[texts.codes] if order[1:] else None


def _named(table: PairTable, genuine: Array | None, apart: bool | None) -> PairList:
    (probes, rows), (gallery, columns) = _side(table, "probe"), _side(table, "gallery")
    spellings, source = [*probes.names, *gallery.names], str(table.path)
    require_one_extension(spellings, spellings, source)
    pairs = replace(
        PairList.of(probes.names, rows, gallery.names, columns, source), genuine=genuine
    )
    if apart is None:
        shared = pairs.possible() < len(probes.names) * len(gallery.names)
        apart = shared and _named_apart(table, pairs, probes, gallery)
    if apart:
        gallery = replace(gallery, names=[name + APART for name in gallery.names])
        pairs = replace(
            PairList.of(probes.names, rows, gallery.names, columns, source), genuine=genuine
        )
    _refuse_doubtful_self_matches(table, pairs)
    if not (probes.subjects and gallery.subjects):
        return pairs
    subjects: dict[str, str] = {}
    for side in (probes, gallery):
        for name, subject in zip(map(image_name, side.names), side.subjects or ()):
            if subjects.setdefault(name, subject) != subject:
                raise InputError(
                    f"{source} gives {name} as '{subjects[name]}' and as '{subject}', but it "
                    "cannot be of two people. Correct one."
                )
    return replace(pairs, samples=replace(pairs.samples, subjects=list(subjects.values())))


def _refuse_doubtful_self_matches(table: PairTable, pairs: PairList) -> None:
    """Only its scores, or a label beside a real name, show that a pair is of one picture."""
    itself = pairs.first == pairs.second
    if table.scores or (pairs.genuine is not None and not _is_numbered(table)):
        itself &= False if pairs.genuine is None else ~pairs.genuine
    if itself.any():
        raise InputError(
            f"{pairs.source}, line {table.lines[itself.argmax()]}: "
            f"{pairs.samples.names[pairs.first[itself.argmax()]]} stands on both sides. If those "
            "are two images, give them different names; if not, delete such lines."
        )


def shares_names(table: PairTable, role: str) -> bool:
    """If only a few names have several subjects, those are mistakes."""
    names = table.texts.get(role)
    subjects = table.texts.get("probe_subject" if role == "probe" else "gallery_subject")
    if not (names and subjects):
        return False
    last, torn = subject_of(names, subjects)
    if not torn.any() or are_shared(names, subjects):
        return bool(torn.any())
    at = int(torn.argmax())
    raise InputError(
        f"{table.path}, line {table.lines[at]}: {names.different[names.codes[at]]} is given as "
        f"'{subjects.different[subjects.codes[at]]}' here, and as "
        f"'{subjects.different[last[names.codes[at]]]}' further down. Correct one."
    )


def _side(table: PairTable, side: str) -> tuple[Labels, Array]:
    """The probes or the gallery, and each line's position among them."""
    role = "template" if side == "gallery" and "template" in table.texts else side
    subjects = table.texts.get(f"{side}_subject")
    names = table.texts.get(role) or table.texts[f"{side}_subject"]
    if not subjects:
        return Labels(names.different), names.codes
    if not shares_names(table, role):
        people = [subjects.different[i] for i in subject_of(names, subjects)[0]]
        return Labels(names.different, people), names.codes
    count = len(subjects.different)
    kinds, positions = np.unique(
        names.codes * np.int64(count) + subjects.codes, return_inverse=True
    )
    people = [subjects.different[i] for i in kinds % count]
    qualified = [f"{person}/{names.different[i]}" for person, i in zip(people, kinds // count)]
    return Labels(qualified, people), positions


def _is_numbered(table: PairTable) -> bool:
    """Whether the names are mere numbers, which probes and gallery might each count by itself."""
    if table.found and "template" in table.found.heading("probe"):
        return True
    sides = (table.texts.get(side) for side in ("probe", "gallery"))
    return all(names and all(map(str.isdigit, names.different)) for names in sides)


def _named_apart(table: PairTable, pairs: PairList, probes: Labels, gallery: Labels) -> bool:
    """Whether a probe and a gallery entry of one name are two pictures after all."""
    names = table.texts.get("probe"), table.texts.get("gallery")
    if not (names[0] and names[1]):
        return True
    if any(len(n.different) == 1 < len(s.names) for n, s in zip(names, (probes, gallery)) if n):
        return True  # One label for everybody names nothing.
    if not table.scores:
        return False
    itself, scores = pairs.of_one_picture(), next(iter(table.scores.values()))
    if pairs.genuine is not None and (pairs.genuine == itself).all():  # They name the people.
        return not _are_self_matches(scores, pairs, itself) or int(itself.sum()) < 3
    if not _is_numbered(table):
        return False
    enrolled = dict(zip(gallery.names, gallery.subjects or ()))
    if any(
        enrolled.get(name, who) != who for name, who in zip(probes.names, probes.subjects or ())
    ):
        return True
    few = np.count_nonzero(itself) < 3
    if itself.any() and (table.trials if few else not _are_self_matches(scores, pairs, itself)):
        if table.trials:
            return True
        raise InputError(
            f"{table.path} has probes and gallery entries of one number, whose scores do not look "
            "like those of a picture against itself. If they are numbered apart, give "
            f"{_as_template_column(table)}; if not, delete those lines."
        )
    if pairs.genuine is None or enrolled:
        return False
    return bool((same_subject(pairs, linked(pairs, pairs.pictures)) != pairs.genuine).any())


def _as_template_column(table: PairTable) -> Option:
    assert table.found
    if heading := table.found.heading("gallery"):
        return Option("columns", f"template={heading}")
    positions = dict(table.found.positions)
    positions["template"] = positions.pop("gallery")
    return in_order(positions)


def _are_self_matches(scores: Array, pairs: PairList, itself: Array) -> bool:
    """Those are all alike, or beyond all others, or the diagonal of a symmetric matrix."""
    scored = np.isfinite(scores)
    theirs, others = scores[itself & scored], ~itself & scored
    if not len(theirs) or np.ptp(theirs) == 0:
        return True
    least = scores.min(where=others, initial=np.inf)
    if theirs.max() <= least or theirs.min() >= scores.max(where=others, initial=-np.inf):
        return True
    first, second = pairs.pictures[pairs.first], pairs.pictures[pairs.second]
    shared = np.unique(first[itself])[:20]
    lines = np.flatnonzero(np.isin(first, shared) & np.isin(second, shared) & others)
    score = dict(zip(zip(first[lines], second[lines]), scores[lines]))
    mirrored = [(value, score[j, i]) for (i, j), value in score.items() if (j, i) in score]
    return bool(mirrored) and all(np.isclose(a, b) for a, b in mirrored)


def lists_best_candidates(pairs: PairList, scores: Array) -> bool:
    """Whether each probe has a few lines, all equally many and sorted by score."""
    if not pairs.sides:
        return False
    each = np.bincount(pairs.first)[pairs.sides[0]]
    if np.ptp(each) or not 1 < each[0] < len(pairs.sides[1]) - 1:
        return False
    steps = np.diff(scores[np.argsort(pairs.first, kind="stable")].reshape(len(each), -1))
    # Each step halves the chance that this order is an accident. A protocol may put the genuine
    # pair first, which a good system's scores follow, so the first step does not count.
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(not min(rising, falling) and max(rising, falling) - len(each) >= 20)
