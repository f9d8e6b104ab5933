"""Putting a system's scores in the order of a list of pairs, by name or by position."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.names import NameIndex
from csueval.core.pair_subjects import same_subject, subjects_if_known
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.same_person import linked_people
from csueval.core.samples import UNKNOWN_CONTENT, Samples
from csueval.core.scores import Matrix, PairScores, Scores

OpenedSystem: TypeAlias = Scores | ScoresInOrder


def in_order(
    system: OpenedSystem, lists: Mapping[str, PairList], failures: str
) -> dict[str, ScoresInOrder]:
    """A pair may be either way round. A matrix may hold other pairs too, but a list may not."""
    if isinstance(system, ScoresInOrder) and system.parts:
        return dict(system.parts)
    if isinstance(system, ScoresInOrder) and not (system.pairs and system.pairs.named):
        name, pairs = only_list(lists, system.source)
        return {name: _by_position(system, pairs)}
    found, own = {}, None if isinstance(system, Matrix) else own_list(system)
    used = np.zeros(own.count if own else 0, bool)
    for name, pairs in lists.items():
        found[name], lacking = by_name(own or system, pairs.with_names(), used)
        if lacking.all() or (lacking.any() and failures == "refuse"):
            raise _missing(own or system, pairs, lacking)
    if own and own.pairs and (surplus := int(np.count_nonzero(~used))):
        if failures != "drop":
            raise InputError(
                f"{own.source} has {counted(surplus, 'score')} beyond the pairs of "
                f"{some(pairs.source for pairs in lists.values())}: "
                f"{some(own.pairs.examples(~used), surplus)}. Check that they belong together. To "
                f"leave those out, give {Option('failures', 'drop')}."
            )
        return {name: replace(each, surplus=surplus) for name, each in found.items()}
    return found


def only_list(lists: Mapping[str, PairList], source: object) -> tuple[str, PairList]:
    if len(lists) > 1:
        raise InputError(
            f"{source} has no names, so it can follow only one list of pairs. Give one of "
            f"{some(pairs.source for pairs in lists.values())}."
        )
    return next(iter(lists.items()))


def _by_position(scores: ScoresInOrder, pairs: PairList) -> ScoresInOrder:
    if scores.count != len(pairs):
        raise InputError(
            f"{scores.source} has {scores.count:,} scores without names, and {pairs.source} has "
            f"{len(pairs):,} pairs. Give one for each, in order, and nan for a failure."
        )
    if not scores.pairs:
        return scores
    require_same_labels(scores.pairs.genuine, pairs, scores.source)
    # A table that is its own list is in no other order.
    return replace(scores, by_position=scores.source != pairs.source)


def require_same_labels(labels: Array | None, pairs: PairList, source: object) -> None:
    """A label may be NaN, if the pair is missing."""
    if labels is None or pairs.genuine is None:
        return
    if (wrong := np.where(pairs.genuine, labels == 0, labels == 1)).any():
        raise InputError(
            f"{source} and {pairs.source} have different labels for "
            f"{some(pairs.examples(wrong), int(wrong.sum()))}. Give the list that the scores were "
            "made from."
        )


def own_list(scores: OpenedSystem) -> ScoresInOrder:
    """Scores of some pairs, with those pairs as their list."""
    if isinstance(scores, ScoresInOrder):
        return scores
    assert isinstance(scores, PairScores)
    rows, columns = scores.places()
    pairs = PairList.of(scores.probes, rows, scores.gallery, columns, scores.source)
    names, genuine = [*scores.probes, *scores.gallery], None
    places = np.unique(codes(names), return_index=True)[1]
    if scores.rows.subjects and scores.columns.subjects:
        subjects = codes([*scores.rows.subjects, *scores.columns.subjects])
        if len(torn := np.flatnonzero(subjects[places[codes(names)]] != subjects)):
            raise InputError(
                f"{names[torn[0]]} is given as two different people in {scores.source}. Correct "
                "one, or rename it."
            )
        if scores.subjects_inferred:  # They stand for the labels that they came from.
            genuine = subjects[rows] == subjects[len(scores.rows) + columns]
    pairs = replace(pairs, genuine=genuine, own=True, ordered=False)
    found = _described(scores, scores.distances, _as_stored(scores, pairs, places))
    return replace(found, pairs=pairs, best_candidates=scores.best_candidates)


def by_name(
    system: OpenedSystem, pairs: PairList, used: Array, directed: bool = False
) -> tuple[ScoresInOrder, Array]:
    """The scores of a matrix or of an own list, and which of the pairs it lacks.

    Those of an own list are marked as `used`. If the pairs are `directed`, each needs a score of
    its own, the same way round.
    """
    if isinstance(system, Scores):
        assert isinstance(system, Matrix)
        distances, lacking, stored = _looked_up(system, pairs, directed)
        found = _described(system, distances, stored)
    elif _is_same_list(own := system.pairs or pairs, pairs):
        used[:], found, lacking = True, system, np.zeros(len(pairs), bool)
        require_same_labels(own.genuine, pairs, system.source)
    else:
        cells = own.first * np.int64(len(own.samples)) + own.second
        order, known = np.argsort(cells, kind="stable"), system.stored or own.samples
        lines = PairScores(
            known, known, np.dtype(float), cells[order], order * 1.0, source=system.source
        )
        places, lacking, stored = _looked_up(lines, pairs, directed)
        places = np.where(lacking, 0, places).astype(np.intp)
        used[places[~lacking]], distances = (
            True,
            np.where(lacking, np.nan, system.distances[places]),
        )
        if own.genuine is not None:
            require_same_labels(
                np.where(lacking, np.nan, own.genuine[places]), pairs, system.source
            )
        found = _described(system, distances, stored)
    # Mere numbers find images by chance, where they stand for templates.
    numbered = (
        not directed
        and system.source != pairs.source
        and all(map(str.isdigit, pairs.samples.names))
    )
    return replace(found, by_position=system.by_position or numbered), lacking


def _is_same_list(one: PairList, other: PairList) -> bool:
    alike = map(np.array_equal, (one.first, one.second), (other.first, other.second))
    return one.samples.names == other.samples.names and all(alike)


def _described(system: OpenedSystem, distances: Array, stored: Samples) -> ScoresInOrder:
    about = system.source, system.similarity, stored, system.training, system.provenance
    return ScoresInOrder.of(distances, *about, by_position=system.by_position)


def _looked_up(
    scores: Matrix | PairScores, pairs: PairList, directed: bool
) -> tuple[Array, Array, Samples]:
    """The distances, which of them are lacking, and the list's samples as the system knows them."""
    rows, columns = (np.array(i.match(pairs.samples.names), np.int32) for i in scores.indexes)
    distances, lacking = np.full(len(pairs), np.nan, scores.dtype), np.ones(len(pairs), bool)
    for probes, gallery in ((pairs.first, pairs.second), (pairs.second, pairs.first))[
        : 2 - directed
    ]:
        if not (wanted := lacking & (rows >= 0)[probes] & (columns >= 0)[gallery]).any():
            continue
        at = rows[probes[wanted]], columns[gallery[wanted]]
        if isinstance(scores, Matrix):
            distances[wanted] = scores.at(*at)
        else:
            places = scores.find(*at, reuse=not directed)
            wanted[wanted], places = places >= 0, places[places >= 0]
            distances[wanted] = scores.distances[places]
        lacking &= ~wanted
    places = np.where(columns >= 0, len(scores.rows) + columns, rows)
    return distances, lacking, _as_stored(scores, pairs, places)


def _as_stored(scores: Scores, pairs: PairList, places: Array) -> Samples:
    """`places` count the rows and then the columns, and are -1 for what is absent."""
    rows, columns, samples = scores.rows, scores.columns, pairs.samples
    subjects = checksums = None
    if rows.subjects and columns.subjects and not scores.subjects_inferred:
        subjects = np.array([*rows.subjects, *columns.subjects], object)[places].tolist()
        subjects = subjects if places.min() >= 0 else _with_the_absent(subjects, places < 0, pairs)
    if rows.checksums and columns.checksums:
        known = np.array([*rows.checksums, *columns.checksums, UNKNOWN_CONTENT])
        checksums = known[places].tolist()
    stored = [*rows.names, *columns.names]
    names = [stored[at] if at >= 0 else name for at, name in zip(places.tolist(), samples.names)]
    return Samples(names, subjects, scores.source, checksums=checksums)


def _with_the_absent(subjects: list[str], absent: Array, pairs: PairList) -> list[str] | None:
    """An image that failed to enrol is of the person that its genuine pairs show, if any."""
    if pairs.genuine is None:
        return None
    groups = linked_people(pairs.first[pairs.genuine], pairs.second[pairs.genuine], len(absent))
    known = {group: who for group, who, lost in zip(groups, subjects, absent) if not lost}
    each = zip(groups, subjects, absent)
    return [known.get(group, f"(absent {group})") if lost else who for group, who, lost in each]


def _missing(scores: OpenedSystem, pairs: PairList, lacking: Array) -> InputError:
    sides = [scores.rows, scores.columns] if isinstance(scores, Scores) else [scores.stored]
    indexes = [NameIndex(side.names, scores.source) for side in sides if side]
    absent = (name for name in pairs.samples.names if all(i.match([name])[0] < 0 for i in indexes))
    why = "" if pairs.named else " That list has only labels, so its scores must come by position."
    why += "".join(f" {indexes[0].complaint(name)}." for name in islice(absent, 1))
    cure = (
        "Check that they belong together."
        if lacking.all()
        else f"Supply them or, if the system failed on them, give {Option('failures', 'miss')}."
    )
    return InputError(
        f"{scores.source} has no score for {counted(int(lacking.sum()), 'pair')} of "
        f"{pairs.source}: {some(pairs.examples(lacking), int(lacking.sum()))}.{why} {cure}"
    )


def as_pair_scores(protocol: Protocol, found: Mapping[str, ScoresInOrder]) -> PairScores:
    """The scores of the protocol's lists, to be stored. A pair of several lists is there once."""
    lists = {name: pairs.with_names() for name, pairs in protocol.pairs.items()}
    stored = {name: found[name].stored or pairs.samples for name, pairs in lists.items()}
    content = {n: c for each in stored.values() for n, c in zip(each.names, each.checksums or ())}
    names = list(dict.fromkeys(name for each in stored.values() for name in each.names))
    samples = Samples(names, checksums=[content[name] for name in names] if content else None)
    cells, distances = np.empty(0, np.int64), np.empty(0, np.float32)
    for name, pairs in lists.items():
        place = np.array(samples.index.match(stored[name].names))
        own = place[pairs.first] * len(samples) + place[pairs.second]
        new = ~np.isin(own, cells)
        cells = np.append(cells, own[new])
        distances = np.append(distances, found[name].distances[new])
    order, (first, *others) = np.argsort(cells, kind="stable"), found.values()
    # The people of several lists need not be labelled alike. Those lists will tell them again.
    people = None if others else subjects_if_known(pairs, protocol, [stored[name]])
    if people and pairs.genuine is not None:  # They must give each pair its label again.
        people = people if (same_subject(pairs, people.labels) == pairs.genuine).all() else None
    samples = replace(samples, subjects=people.labels if people else None)
    return PairScores(
        samples,
        samples,
        distances.dtype,
        cells[order],
        distances[order],
        source=first.source,
        similarity=first.similarity,
        training=first.training,
        provenance=first.provenance,
        subjects_inferred=bool(people and not people.certain),
        by_position=first.by_position,
    )
