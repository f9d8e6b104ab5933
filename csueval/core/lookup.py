"""Finding the pairs of a list among scores that have names."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.pair_people import people_to_store
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.same_person import linked_people
from csueval.core.samples import UNKNOWN_CONTENT, Samples
from csueval.core.scores import Matrix, PairScores, Scores


def in_order(
    scores: Scores, lists: Mapping[str, PairList], failures: str
) -> dict[str, ScoresInOrder]:
    """A pair may be either way round. A matrix may hold other pairs too, but a list may not."""
    used = np.zeros(len(scores.cells) if isinstance(scores, PairScores) else 0, bool)
    found = {name: _looked_up(scores, pairs, used, failures) for name, pairs in lists.items()}
    if isinstance(scores, PairScores) and (surplus := int(np.count_nonzero(~used))):
        if failures != "drop":
            places = zip(*(side[:3] for side in scores.only(~used).places()))
            examples = (f"{scores.probes[i]} against {scores.gallery[j]}" for i, j in places)
            raise InputError(
                f"{scores.source} has {counted(surplus, 'score')} beyond the pairs of "
                f"{some(pairs.source for pairs in lists.values())}: {some(examples, surplus)}. "
                f"Check that they belong together. To leave those out, give "
                f"{Option('failures', 'drop')}."
            )
        return {name: replace(each, surplus=surplus) for name, each in found.items()}
    return found


def _looked_up(scores: Scores, pairs: PairList, used: Array, failures: str) -> ScoresInOrder:
    rows, columns = (np.array(i.match(pairs.samples.names), np.int32) for i in scores.indexes)
    distances, lacking = np.full(len(pairs), np.nan, scores.dtype), np.ones(len(pairs), bool)
    for probes, gallery in ((pairs.first, pairs.second), (pairs.second, pairs.first)):
        if not (wanted := lacking & (rows >= 0)[probes] & (columns >= 0)[gallery]).any():
            continue
        at = rows[probes[wanted]], columns[gallery[wanted]]
        if isinstance(scores, Matrix):
            distances[wanted] = scores.at(*at)
        elif isinstance(scores, PairScores):
            places = scores.find(*at)
            wanted[wanted], places = places >= 0, places[places >= 0]
            distances[wanted], used[places] = scores.distances[places], True
        lacking &= ~wanted
    if lacking.all() or (lacking.any() and failures == "refuse"):
        raise _missing(scores, pairs, lacking, (rows < 0) & (columns < 0))
    return ScoresInOrder.of(
        distances,
        scores.source,
        scores.similarity,
        _as_stored(scores, pairs, np.where(columns >= 0, len(scores.rows) + columns, rows)),
        scores.training,
        scores.provenance,
        # Mere numbers find images by chance, where they stand for templates.
        by_position=scores.by_position or all(map(str.isdigit, pairs.samples.names)),
    )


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


def _missing(scores: Scores, pairs: PairList, lacking: Array, absent: Array) -> InputError:
    why = ""
    if not pairs.named:
        why = " That list has only labels, so its scores must come by position."
    elif absent.any():
        why = f" {scores.indexes[0].complaint(pairs.samples.names[int(absent.argmax())])}."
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
    stored = {name: found[name].stored or pairs.samples for name, pairs in protocol.pairs.items()}
    content = {n: c for each in stored.values() for n, c in zip(each.names, each.checksums or ())}
    names = list(dict.fromkeys(name for each in stored.values() for name in each.names))
    samples = Samples(names, checksums=[content[name] for name in names] if content else None)
    cells, distances = np.empty(0, np.int64), np.empty(0, np.float32)
    for name, pairs in protocol.pairs.items():
        place = np.array(samples.index.match(stored[name].names))
        own = place[pairs.first] * len(samples) + place[pairs.second]
        new = ~np.isin(own, cells)
        cells = np.append(cells, own[new])
        distances = np.append(distances, found[name].distances[new])
    order, (first, *others) = np.argsort(cells, kind="stable"), found.values()
    # The people of several lists need not be labelled alike. Those lists will tell them again.
    people = None if others else people_to_store(pairs, protocol, first.stored)
    samples = replace(samples, subjects=people.images.subjects if people else None)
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
