"""Which comparisons count in verification. They are the same ones for every algorithm.

A comparison that was not made takes no part. One that has no score is refused, counted as the
worst, or left out for all the algorithms, as the rules say.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.options import Options
from csueval.core.scores import Matrix, PairScores, UnnamedScores
from csueval.evaluate.search import Search
from csueval.evaluate.verification.accuracy import Decisions
from csueval.evaluate.verification.cases import Block, Cases, cases_of_pairs, cases_without_names
from csueval.metrics.tradeoff import bounded


@dataclass(frozen=True)
class CountedCases:
    """One algorithm's cases; how many it has no score for; and how many were left out."""

    cases: Cases
    failures: int
    left_out: int
    decisions: Decisions | None = None  # if the pairs have folds


def count_each(searches: Sequence[Search]) -> list[Callable[[], CountedCases]]:
    """For each algorithm, the work of reading its scores between one gallery and probe set."""
    if chosen := [search.scores.source for search in searches if search.scores.best_candidates]:
        raise InputError(
            f"{chosen[0]} lists each probe's best candidates in order, and those give no error "
            "rates. Give all the scores or, if the pairs were chosen beforehand, list them by name."
        )
    if any(isinstance(search.scores, PairScores) for search in searches):
        return _of_pairs(searches)
    lacking = _lacking_in_any(searches) if searches[0].options.failures == "drop" else None
    return [partial(_of_matrix, search, lacking) for search in searches]


def count_each_unnamed(
    lists: Sequence[UnnamedScores], options: Options
) -> list[Callable[[], CountedCases]]:
    """Lists without names can only be paired by the order of their scores of each kind."""
    if len({(len(listed.genuine), int(listed.genuine.sum())) for listed in lists}) > 1:
        raise InputError(
            f"{some(listed.source for listed in lists)} have different numbers of genuine and "
            "impostor scores, so they cannot be compared. Give them one at a time."
        )
    orders = [np.argsort(listed.genuine, kind="stable") for listed in lists]
    for listed in lists:
        lines = listed.lines[np.isnan(listed.distances)]
        refuse_missing(listed.source, len(lines), [f"line {line}" for line in lines[:3]], options)
    distances = [listed.distances[order] for listed, order in zip(lists, orders)]
    kept = _kept(distances, options)

    def count(scores: Array) -> CountedCases:
        cases = cases_without_names(nan_as_worst(scores[kept]), lists[0].genuine[orders[0]][kept])
        return CountedCases(cases, int(np.isnan(scores).sum()), int(np.count_nonzero(~kept)))

    return [partial(count, scores) for scores in distances]


def _of_matrix(search: Search, lacking: Array | None) -> CountedCases:
    order = np.argsort(search.columns)  # As they are stored, the columns need not be copied.
    own_columns = np.where(search.own_columns >= 0, np.argsort(order)[search.own_columns], -1)
    # Narrow numbers are quicker to compare.
    narrow = np.min_scalar_type(search.people)
    first, second = search.probe_people.astype(narrow), search.gallery_people[order].astype(narrow)
    failures = left_out = 0

    def blocks() -> Iterator[Block]:
        nonlocal failures, left_out
        failures, left_out, examples = 0, 0, []
        for probes, distances in search.scores.blocks(search.rows, search.columns[order]):
            present = np.flatnonzero(own_columns[probes] >= 0)
            themselves = present, own_columns[probes][present]
            distances[themselves] = 0
            if not distances.min() > -np.inf:  # One pass finds both NaN and -inf.
                rows, columns = np.nonzero(np.isnan(distances))
                failures += len(rows)
                examples += search.pair_names(probes[rows], order[columns])
                distances = nan_as_worst(distances)
            if lacking is not None:
                dropped = np.unpackbits(lacking[probes], axis=1)[:, order].astype(bool)
                dropped[themselves] = False
                left_out += int(np.count_nonzero(dropped))
                distances[dropped] = np.nan
            distances[themselves] = np.nan
            yield Block(
                distances, first[probes, None], second[None, :], probes[:, None], order[None, :]
            )
        refuse_missing(search.scores.source, failures, examples, search.options)

    return CountedCases(
        cases_of_pairs(blocks, search.people, search.scores.dtype), failures, left_out
    )


def _lacking_in_any(searches: Sequence[Search]) -> Array:
    """A bit for each probe and gallery image."""
    lacking = np.zeros((len(searches[0].rows), -(-len(searches[0].columns) // 8)), np.uint8)
    for search in searches:
        for probes, distances in search.scores.blocks(search.rows, search.columns):
            lacking[probes] |= np.packbits(np.isnan(distances), axis=1)
    return lacking


def _of_pairs(searches: Sequence[Search]) -> list[Callable[[], CountedCases]]:
    first = searches[0]
    # A pair's key is its place in the matrix, then how often the pair came before.
    width, room = len(first.columns), 2**62 // (len(first.rows) * len(first.columns))
    listed = {
        search: _keyed(search.listed_pairs(search.scores), width, room)
        for search in searches
        if isinstance(search.scores, PairScores)
    }
    shared = reduce(partial(np.intersect1d, assume_unique=True), (k for k, _ in listed.values()))
    if not len(shared) and len(listed) > 1:
        raise InputError(
            f"{some(search.scores.source for search in listed)} have no pair in common. Give each "
            "pair the same way round in all."
        )
    probes, columns = np.divmod(shared // room, width)
    distances, surplus = [], []
    for search in searches:
        if search in listed:
            keys, scores = listed[search]
            distances.append(scores[keys.searchsorted(shared)])
        elif isinstance(search.scores, Matrix):
            distances.append(search.scores.at(search.rows[probes], search.columns[columns]))
        surplus.append((len(keys) if search in listed else search.size) - len(shared))
        if surplus[-1] > 0 and first.options.failures != "drop":
            raise InputError(
                f"{search.scores.source} has {counted(surplus[-1], 'comparison')} that another "
                "algorithm did not make. Give them one at a time, or compare them on the pairs "
                f"that all have scored, with {Option('failures', 'drop')}."
            )
    for search, missing in zip(searches, map(np.isnan, distances)):
        examples = search.pair_names(probes[missing], columns[missing])
        refuse_missing(search.scores.source, int(missing.sum()), examples, search.options)
    kept = _kept(distances, first.options)
    images = probes[kept, None], columns[kept, None]
    people = first.probe_people[images[0]], first.gallery_people[images[1]]

    def count(scores: Array, unshared: int) -> CountedCases:
        def blocks() -> list[Block]:
            return [Block(nan_as_worst(scores[kept, None]), *people, *images)]

        cases = cases_of_pairs(blocks, first.people, scores.dtype)
        return CountedCases(
            cases, int(np.isnan(scores).sum()), unshared + int(np.count_nonzero(~kept))
        )

    return [partial(count, *each) for each in zip(distances, surplus)]


def _keyed(pairs: tuple[Array, Array, Array], width: int, room: int) -> tuple[Array, Array]:
    """The keys of pairs, in increasing order, and their distances."""
    cells = pairs[0] * width + pairs[1]
    order = np.argsort(cells, kind="stable")
    cells = cells[order]
    return cells * room + np.arange(len(cells)) - cells.searchsorted(cells), pairs[2][order]


def _kept(distances: Sequence[Array], options: Options) -> Array:
    # If each dropped only its own, an algorithm could win by failing on the hard pairs.
    return np.logical_or(~np.isnan(distances).any(axis=0), options.failures != "drop")


def nan_as_worst(distances: Array) -> Array:
    return np.where(np.isnan(distances), np.inf, bounded(distances))


def refuse_missing(source: str, failures: int, examples: list[str], options: Options) -> None:
    if failures and options.failures == "refuse":
        raise InputError(
            f"{source} has {counted(failures, 'missing score')} (NaN): {some(examples, failures)}. "
            f"If they were never compared, leave them out with {Option('failures', 'drop')}. If "
            f"the algorithm failed on them, count them as the worst with "
            f"{Option('failures', 'miss')}."
        )
