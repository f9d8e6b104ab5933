"""Tables with one comparison a line, as arrays."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from csueval.core import limits
from csueval.core.arrays import Array, looked_up
from csueval.core.errors import InputError, some
from csueval.formats.columns import Texts, read_columns
from csueval.formats.roles import FoundColumns, in_order
from csueval.formats.scores.pair_headings import meaning, refuse_numbered_heading, require_direction
from csueval.formats.scores.pair_layouts import by_layout
from csueval.formats.tables import Table, number

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PairTable:
    """The `texts` of each role but the score's. In `trials`, each line was chosen to count."""

    path: Path
    texts: Mapping[str, Texts]
    scores: Array
    lines: Array
    found: FoundColumns | None = None
    trials: bool = False
    ends_midline: bool = False

    def genuine(self) -> Array:
        """By the label of each line."""
        return genuine_by(self.texts["label"], self.lines, self.path)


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


def read_pair_table(table: Table, found: FoundColumns | None, similarity: bool | None) -> PairTable:
    """Without a header that was `found`, in the one known layout that fits every line."""
    if found:
        require_direction(found, similarity, table.path)
        refuse_numbered_heading(found, table.path)
        others = [i for role, i in found.positions.items() if role != "score"]
        columns = read_columns(table, found.layout, others, [found.positions["score"]])
    else:
        found, columns = by_layout(table)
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
