"""Lists of scores that say which are genuine, and need not form a matrix."""

from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.errors import InputError, Option
from csueval.core.scores import Scores, UnnamedScores, exact_floats
from csueval.formats.columns import Texts
from csueval.formats.scores.array_files import Arrays, contents, key_among, open_arrays
from csueval.formats.scores.one_kind import KIND_KEYS, read_two_kinds
from csueval.formats.scores.pair_headings import ROLES, find_header, with_unheaded_names
from csueval.formats.scores.pair_table import PairTable, read_pair_table
from csueval.formats.scores.pairs import has_sides, listed_scores
from csueval.formats.scores.raw import ReadOptions, as_scores
from csueval.formats.tables import Table


def read_score_list(path: Path, reading: ReadOptions) -> Scores | UnnamedScores:
    """A table with labels or subjects, as text or as arrays. Pairs may repeat."""
    if arrays := open_arrays(path):
        if all(key_among(arrays, keys) for keys in KIND_KEYS):
            return read_two_kinds(path, path, reading)
        table = table_of_arrays(arrays, path, reading.columns)
    else:
        text = Table(path, limits.SCORE_BYTES)
        found = find_header(text, reading.columns)
        if found and found.layout.header and "=" in (reading.columns or "="):
            found = with_unheaded_names(found)
        table = read_pair_table(text, found, reading.similarity)
    if not has_sides(table):
        genuine, similarity = table.genuine(), bool(reading.similarity)
        if table.found:
            table.found.tell(path, f"{len(genuine):,} scores, {genuine.sum():,} genuine")
        distances = -table.scores if similarity else table.scores
        return UnnamedScores(distances, genuine, table.lines, str(path), similarity)
    raw = listed_scores(table, reading)
    del table
    if not (raw.rows and raw.rows.subjects and raw.columns and raw.columns.subjects):
        raise InputError(
            f"{path} does not say which comparisons are genuine. Give it a column called label, "
            f"or both probe_subject and gallery_subject; or give {Option('subjects')} or, if a "
            f"folder is the person, {Option('subject_folder')}."
        )
    return as_scores(raw, reading, str(path))


def table_of_arrays(arrays: Arrays, path: Path, columns: str | None) -> PairTable:
    """Their names are the headings. An only array has a label and a score in each row."""
    in_order = columns.split(",") if columns and "=" not in columns else []
    given = ROLES.renamed(columns) if columns and not in_order else {}
    keys = {
        role: key_among(arrays, [given[role].lower()] if role in given else ROLES.plurals(role))
        for role in ROLES.headings
    }
    found = {role: np.ravel(arrays.array(key)) for role, key in keys.items() if key}
    if len(arrays.shapes) == 1 and not found:
        values = arrays.array(next(iter(arrays.shapes)))
        sides = list(values.T) if values.shape[1:] == (2,) else []
        labelled = [bool(np.isin(side, (-1, 0, 1)).all()) for side in sides]
        if in_order and values.shape[1:] == (len(in_order),):
            found = {role: side for role, side in zip(in_order, values.T) if role in ROLES.headings}
        elif not in_order and labelled.count(True) == 1:
            found = {"label": sides[labelled.index(True)], "score": sides[labelled.index(False)]}
    if not ROLES.suffice(found) or len(set(map(len, found.values()))) > 1:
        raise InputError(
            f"{path} needs arrays of one length called scores and labels, or two called genuine "
            f"and impostor; it has {contents(arrays)}"
            f". Rename them, or give {Option('columns')} with ROLE=NAME."
        )
    scores = exact_floats(found.pop("score"), str(path))
    texts = {role: Texts.of(values) for role, values in found.items()}
    return PairTable(path, texts, scores, np.arange(1, len(scores) + 1), trials=True)
