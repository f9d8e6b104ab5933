"""From a table with one comparison a line to scores: which pictures and people it names."""

import logging
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option, some
from csueval.core.same_person import folder_levels, folder_rule, linked_people
from csueval.core.same_picture import require_one_extension, same_pictures
from csueval.core.samples import Samples
from csueval.formats.columns import truncated
from csueval.formats.roles import in_order
from csueval.formats.scores.pair_layouts import are_shared, subject_of
from csueval.formats.scores.pair_table import PairTable
from csueval.formats.scores.raw import Labels, RawScores, ReadOptions
from csueval.formats.scores.true_pairs import with_true_pairs

log = logging.getLogger(__name__)
AS_A_LIST = Option("scores", tool="verify")


def has_sides(table: PairTable) -> bool:
    roles = table.texts.keys()
    named = "probe" in roles and bool(roles & {"gallery", "template"})
    return named or roles >= {"probe_subject", "gallery_subject"}


def listed_scores(table: PairTable, reading: ReadOptions) -> RawScores:
    """Every line, though pairs may repeat."""
    (probes, rows), (gallery, columns) = _side(table, "probe"), _side(table, "gallery")
    require_one_extension(probes.names, gallery.names, str(table.path))
    raw = RawScores(table.scores, probes, gallery, places=(rows, columns))
    own = same_pictures(*_samples(raw, table))
    if (own >= 0).any() and _named_apart(table, raw, own):
        raw, own = _as_templates(raw), np.full(len(own), -1)
    if reading.subjects_of and not (probes.subjects and gallery.subjects):
        raw = _with_people(
            raw, [s for side in _samples(raw, table) for s in reading.subjects_of(side)]
        )
    if reading.true_pairs:
        probes, gallery = with_true_pairs(probes, gallery, reading.true_pairs, table.path)
        raw = replace(raw, rows=probes, columns=gallery)
    if "label" in table.texts:
        raw = _agreeing_with_labels(table, raw, own)
    raw = replace(raw, best_candidates=_lists_best_candidates(raw))
    if table.found:
        table.found.tell(table.path, _counts(raw, own))
    return raw


def ranking_scores(table: PairTable, reading: ReadOptions) -> RawScores:
    """The comparisons of named probes with a gallery, each once."""
    path = table.path
    if "probe" not in table.texts or not has_sides(table):
        raise InputError(f"{path} names no probes, so it holds no ranking. Use {AS_A_LIST}.")
    if _shares_names(table, "probe"):
        raise InputError(
            f"{path} holds no ranking: different probes share the label "
            f"'{table.texts['probe'].different[0]}'. Give each its own, or measure verification "
            f"with {AS_A_LIST}."
        )
    raw = _without_repeats(listed_scores(table, reading), table)
    (probes, gallery), (rows, columns) = _sides(raw), raw.places or ()
    height, width = len(probes.names), len(gallery.names)
    if table.ends_midline and len(rows) < height * width - 1:
        by_row, by_column = np.bincount(rows)[:-1] == width, np.bincount(columns)[:-1] == height
        if by_row.all() or by_column.all():  # Only the last one is short.
            raise truncated(path)
    return raw


def _without_repeats(raw: RawScores, table: PairTable) -> RawScores:
    (probes, gallery), (rows, columns) = _sides(raw), raw.places or ()
    cells = rows * np.int64(len(gallery.names)) + columns
    if (cells[1:] > cells[:-1]).all():
        return raw
    order = np.argsort(cells, kind="stable")
    cells.sort()
    again = 1 + np.flatnonzero(cells[1:] == cells[:-1])
    if not len(again):
        return raw
    first, second = raw.values[order[again - 1]], raw.values[order[again]]
    if len(clashes := order[again][(first != second) & ~(np.isnan(first) & np.isnan(second))]):
        row, column = rows[clashes[0]], columns[clashes[0]]
        raise InputError(
            f"{table.path}, lines {some(table.lines[(rows == row) & (columns == column)])}: the "
            f"pair {probes.names[row]}, {gallery.names[column]} is repeated with different scores, "
            f"so there is no ranking. Keep one line, or measure verification with {AS_A_LIST}."
        )
    log.info("Lines of %s that only repeat another, and are left out: %d.", table.path, len(again))
    values, *places = (np.delete(each, order[again]) for each in (raw.values, rows, columns))
    return replace(raw, values=values, places=tuple(places))


def _shares_names(table: PairTable, role: str) -> bool:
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
    if not _shares_names(table, role):
        people = [subjects.different[i] for i in subject_of(names, subjects)[0]]
        return Labels(names.different, people), names.codes
    count = len(subjects.different)
    kinds, positions = np.unique(
        names.codes * np.int64(count) + subjects.codes, return_inverse=True
    )
    people = [subjects.different[i] for i in kinds % count]
    qualified = [f"{person}/{names.different[i]}" for person, i in zip(people, kinds // count)]
    return Labels(qualified, people), positions


def _sides(raw: RawScores) -> tuple[Labels, Labels]:
    assert raw.rows and raw.columns
    return raw.rows, raw.columns


def _samples(raw: RawScores, table: PairTable) -> list[Samples]:
    return [Samples(side.names, source=str(table.path)) for side in _sides(raw)]


def _is_numbered(table: PairTable) -> bool:
    """Whether the names are mere numbers, which probes and gallery might each count by itself."""
    if table.found and "template" in table.found.heading("probe"):
        return True
    sides = (table.texts.get(side) for side in ("probe", "gallery"))
    return all(names and all(map(str.isdigit, names.different)) for names in sides)


def _named_apart(table: PairTable, raw: RawScores, own: Array) -> bool:
    """Whether a probe and a gallery entry of one name are two pictures after all."""
    names = table.texts.get("probe"), table.texts.get("gallery")
    if not (names[0] and names[1]):
        return True
    (probes, gallery), (rows, columns) = _sides(raw), raw.places or ()
    if any(len(n.different) == 1 < len(s.names) for n, s in zip(names, (probes, gallery)) if n):
        return True  # One label for everybody names nothing.
    itself = own.astype(np.int32)[rows] == columns
    if "label" in table.texts and (table.genuine() == itself).all():  # They name the people.
        return not _are_self_matches(raw, own, itself) or int(itself.sum()) < 3
    if not _is_numbered(table):
        return False
    enrolled = gallery.subjects
    if enrolled and any(enrolled[j] != s for s, j in zip(probes.subjects or (), own) if j >= 0):
        return True
    if np.count_nonzero(itself) < 3:
        return table.trials and bool(itself.any())
    if _are_self_matches(raw, own, itself):
        return False
    if not table.trials:
        raise InputError(
            f"{table.path} has probes and gallery entries of one number, whose scores do not look "
            "like those of a picture against itself. If they are numbered apart, give "
            f"{_as_template_column(table)}; if not, delete those lines."
        )
    return True


def _as_template_column(table: PairTable) -> Option:
    assert table.found
    if heading := table.found.heading("gallery"):
        return Option("columns", f"template={heading}")
    positions = dict(table.found.positions)
    positions["template"] = positions.pop("gallery")
    return in_order(positions)


def _are_self_matches(raw: RawScores, own: Array, itself: Array) -> bool:
    """Those are all alike, or beyond all others, or the diagonal of a symmetric matrix."""
    scored = np.isfinite(raw.values)
    theirs, others = raw.values[itself & scored], ~itself & scored
    if not len(theirs) or np.ptp(theirs) == 0:
        return True
    least = raw.values.min(where=others, initial=np.inf)
    if theirs.max() <= least or theirs.min() >= raw.values.max(where=others, initial=-np.inf):
        return True
    (rows, columns), shared = raw.places or (), np.flatnonzero(own >= 0)[:20]
    lines = np.flatnonzero(np.isin(rows, shared) & np.isin(columns, own[shared]) & others)
    score = dict(zip(zip(own[rows[lines]], columns[lines]), raw.values[lines]))
    mirrored = [(value, score[j, i]) for (i, j), value in score.items() if (j, i) in score]
    return bool(mirrored) and all(np.isclose(a, b) for a, b in mirrored)


def _as_templates(raw: RawScores) -> RawScores:
    gallery = _sides(raw)[1]
    return replace(raw, columns=replace(gallery, names=[f"{n} (template)" for n in gallery.names]))


def _with_people(raw: RawScores, people: list[str], inferred: bool = False) -> RawScores:
    probes, gallery = _sides(raw)
    height = len(probes.names)
    sides = Labels(probes.names, people[:height]), Labels(gallery.names, people[height:])
    return replace(raw, rows=sides[0], columns=sides[1], subjects_inferred=inferred)


def _same_person(raw: RawScores) -> Array:
    (probes, gallery), (rows, columns) = _sides(raw), raw.places or ()
    people = codes([*(probes.subjects or ()), *(gallery.subjects or ())]).astype(np.int32)
    return people[rows] == people[len(probes.names) :][columns]


def _agreeing_with_labels(table: PairTable, raw: RawScores, own: Array) -> RawScores:
    """With the people as stated; else by the one folder that agrees; else as the labels link."""
    genuine, (probes, gallery) = table.genuine(), _sides(raw)
    stated = bool(probes.subjects and gallery.subjects)
    if not stated:
        names = [name for side in _samples(raw, table) for name in side.names]
        by_level = (
            _with_people(raw, list(map(folder_rule(n), names))) for n in folder_levels(names)
        )
        agreeing = [each for each in by_level if (_same_person(each) == genuine).all()]
        raw = agreeing[0] if len(agreeing) == 1 else _linked(raw, genuine, own)
    if not stated and _is_numbered(table) and (_same_person(raw) != genuine).any():
        raw = _linked(_as_templates(raw), genuine, np.full(len(own), -1))
    if (wrong := _same_person(raw) != genuine).any():
        at, rows, columns = int(wrong.argmax()), *(raw.places or ())
        label = "one person" if genuine[at] else "two people"
        other = "their subjects" if stated else "the genuine pairs that link them"
        raise InputError(
            f"{table.path}, line {table.lines[at]}: {probes.names[rows[at]]} and "
            f"{gallery.names[columns[at]]} are labelled as {label}, which contradicts {other}. "
            f"Correct one, or say what the columns are with {Option('columns')}."
        )
    return raw


def _linked(raw: RawScores, genuine: Array, own: Array) -> RawScores:
    (rows, columns), shared = raw.places or (), np.flatnonzero(own >= 0)
    height, width = (len(side.names) for side in _sides(raw))
    first, second = np.append(rows[genuine], shared), np.append(columns[genuine], own[shared])
    people = linked_people(first, height + second, height + width)
    # Where pairs are left out, two groups that none links may still be one person.
    inferred = len(rows) < height * width - len(shared)
    return _with_people(raw, [f"subject-{number + 1}" for number in people], inferred)


def _lists_best_candidates(raw: RawScores) -> bool:
    """Whether each probe has a few lines, all equally many and sorted by score."""
    rows, width = (raw.places or ())[0], len(_sides(raw)[1].names)
    each = np.bincount(rows)
    if np.ptp(each) or not 1 < each[0] < width - 1:
        return False
    steps = np.diff(raw.values[np.argsort(rows, kind="stable")].reshape(len(each), -1))
    # Each step halves the chance that this order is an accident. A protocol may put the genuine
    # pair first, which a good system's scores follow, so the first step does not count.
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(not min(rising, falling) and max(rising, falling) - len(each) >= 20)


def _counts(raw: RawScores, own: Array) -> str:
    probes, gallery = _sides(raw)
    sizes = len(raw.values), len(probes.names), len(gallery.names)
    counts = "{:,} scores of {:,} probes and {:,} gallery images".format(*sizes)
    if not (probes.subjects and gallery.subjects):
        return counts
    people = len({*probes.subjects, *gallery.subjects})
    kind = "groups that genuine pairs link" if raw.subjects_inferred else "people"
    rows, columns = raw.places or ()
    genuine = np.count_nonzero(_same_person(raw) & (own.astype(np.int32)[rows] != columns))
    return f"{counts}, {genuine:,} genuine, among {people:,} {kind}"
