"""Tables with one comparison a line, as arrays."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, looked_up
from csueval.core.errors import InputError, Option, some
from csueval.core.scores import exact_floats
from csueval.formats.pairs.benchmarks import two_lines_a_pair
from csueval.formats.pairs.headings import (
    BONA_FIDE,
    ROLES,
    SASV_LABEL,
    SPOOF,
    meaning,
    refuse_numbered_heading,
    require_direction,
    roles_of,
)
from csueval.formats.pairs.layouts import by_layout
from csueval.formats.scores.array_files import Arrays, contents, key_among
from csueval.formats.text.columns import Texts, read_columns
from csueval.formats.text.roles import FoundColumns, in_order
from csueval.formats.text.tables import TextTable, number

log = logging.getLogger(__name__)
_SASV_LABELS: dict[float | None, str] = {1: "target", 2: "nontarget", 0: SPOOF}


@dataclass(frozen=True)
class PairTable:
    """The `texts` of each role, and any `scores`, by their heading if there are several systems.

    In `trials`, each line was chosen to count.
    """

    path: Path
    texts: Mapping[str, Texts]
    scores: Mapping[str, Array]
    lines: Array
    found: FoundColumns | None = None
    trials: bool = False
    ends_midline: bool = False


def genuine_by(labels: Texts, lines: Array, path: Path) -> Array:
    meanings = list(map(meaning, labels.different))
    if None in meanings:
        odd = meanings.index(None)
        raise InputError(
            f"{path}, line {lines[np.argmax(labels.codes == odd)]}: the label must "
            f"be 1 (genuine), or 0 or -1 (impostor), not '{labels.different[odd][:40]}'."
        )
    if {0, -1} <= set(map(number, labels.different)):
        raise InputError(f"{path} has the labels 0 and -1. Use one for impostors.")
    return looked_up(np.array(meanings), labels.codes)


def read_pair_table(
    table: TextTable,
    found: FoundColumns | None,
    similarity: bool | None = None,
    scored: bool = True,
    systems: Mapping[str, int] | None = None,
) -> PairTable:
    """Without a header that was `found`, in the one known layout that fits every line.

    `systems` has the column of each, if there are several.
    """
    columns = None
    if not found:
        found, columns = by_layout(table, scored)
    at = dict(found.positions)
    systems = systems or ({"": at["score"]} if "score" in at else {})
    for position in systems.values():
        own = replace(found, positions=at | {"score": position})
        require_direction(own, similarity, table.path)
        refuse_numbered_heading(own, table.path)
    at.pop("score", None)
    if not columns:
        wanted = list(at.values()), list(systems.values())
        columns = read_columns(table, found.layout, *wanted, narrow=not systems)
    elif not at:  # two lines for each pair
        return PairTable(table.path, two_lines_a_pair(columns), {}, columns.lines[::2], trials=True)
    attack, system = at.pop("attack", None), at.pop("system", None)
    texts = {role: columns.filled(position, role) for role, position in at.items()}
    if found.heading("label") == SASV_LABEL:
        words = [_SASV_LABELS.get(number(cell), cell) for cell in texts["label"].different]
        texts["label"] = Texts(words, texts["label"].codes)
    if system is not None and systems:
        _require_one_system(columns.texts[system], texts, found, table.path)
    scores = {
        name: columns.numbers[:, i]
        if columns.numbers.size
        else _as_numbers(columns.texts[position])
        for i, (name, position) in enumerate(systems.items())
    }
    from_bob = "gallery_subject" in at and found.heading("gallery_subject")[:3] in ("", "bio")
    trials = from_bob or "label" in at
    pairs = PairTable(table.path, texts, scores, columns.lines, found, trials, columns.ends_midline)
    return _without_spoofs(pairs, None if attack is None else columns.texts[attack])


def table_of_arrays(
    arrays: Arrays, path: Path, columns: str | None, scored: bool = True
) -> PairTable:
    """Their names are the headings. An only array has the labels, or a label and a score in each
    row."""
    in_order = columns.split(",") if columns and "=" not in columns else []
    given = ROLES.renamed(columns) if columns and not in_order else {}
    keys = {
        role: key_among(arrays, [given[role].lower()] if role in given else ROLES.plurals(role))
        for role in ROLES.headings
    }
    found = {role: np.squeeze(arrays.array(key)) for role, key in keys.items() if key}
    if len(arrays.shapes) == 1 and not found:
        values = np.squeeze(arrays.array(next(iter(arrays.shapes))))
        sides = list(values.T) if values.ndim == 2 and values.shape[1] < 9 else []
        labelled = [bool(np.isin(side, (-1, 0, 1)).all()) for side in sides]
        if in_order and len(sides) == len(in_order):
            found = {role: side for role, side in zip(in_order, sides) if role in ROLES.headings}
        elif not columns and sorted(labelled) == [False, True]:
            found = {"label": sides[labelled.index(True)], "score": sides[labelled.index(False)]}
        elif not scored and not (sides and columns):
            found = {"label": values}
    elif in_order:
        found = {}
    shapes = {values.shape for values in found.values()}
    if not roles_of(scored).suffice(found) or len(shapes) > 1 or len(shape := shapes.pop()) != 1:
        wanted = (
            "scores and labels, or two called genuine and impostor"
            if scored
            else "probe, gallery and label"
        )
        raise InputError(
            f"{path} needs arrays of one length called {wanted}; it has {contents(arrays)}. Rename "
            f"them, or give {Option('columns')} with ROLE=NAME."
        )
    scores = {"": exact_floats(found.pop("score"), str(path))} if "score" in found else {}
    texts = {role: Texts.of(values) for role, values in found.items()}
    return PairTable(path, texts, scores, np.arange(1, shape[0] + 1), trials=True)


def _require_one_system(
    systems: Texts, texts: Mapping[str, Texts], found: FoundColumns, path: Path
) -> None:
    """Several have the same lines, but for the score. A "model" may also be an enrolled person."""
    if not 1 < len(systems.different) <= min(limits.SYSTEMS, len(systems.codes) / 4):
        return
    first, second = (systems.codes == n for n in (0, 1))
    if all(np.array_equal(each.codes[first], each.codes[second]) for each in texts.values()):
        pooled = in_order({role: i for role, i in found.positions.items() if role != "system"})
        raise InputError(
            f"{path} holds the scores of several systems: {some(systems.different)}. Give each a "
            f"file of its own or, if they are one, give {pooled}."
        )


def _without_spoofs(pairs: PairTable, attacks: Texts | None) -> PairTable:
    """They are neither genuine nor impostors. Their label says so, or they name an attack."""
    labels = pairs.texts.get("label")
    if labels and SPOOF in labels.different:
        real = labels.codes != labels.different.index(SPOOF)
    elif attacks:
        real = np.array([kind.lower() in BONA_FIDE for kind in attacks.different])[attacks.codes]
    else:
        return pairs
    if not real.any():
        raise InputError(f"{pairs.path} holds only spoofs. Give the scores of real probes.")
    if not real.all():
        log.info("Leaving out the %s spoofs of %s.", f"{np.count_nonzero(~real):,}", pairs.path)
    texts = {role: column[real] for role, column in pairs.texts.items()}
    scores = {name: values[real] for name, values in pairs.scores.items()}
    return replace(pairs, texts=texts, scores=scores, lines=pairs.lines[real])


def _as_numbers(texts: Texts) -> Array:
    return np.array(list(map(number, texts.different)), np.float64)[texts.codes]
