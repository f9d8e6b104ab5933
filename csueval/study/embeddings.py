"""Embeddings for a protocol: by name, pooled into templates, or in the order of its pairs."""

import logging
from collections.abc import Sequence

import numpy as np

from csueval.algorithms.blocks import Comparer
from csueval.algorithms.measures import Measure, unit_rows
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, Option, some
from csueval.core.names import image_name
from csueval.core.pairs import PairList, ScoresInOrder, Templates
from csueval.core.protocol import Protocol
from csueval.core.samples import Samples
from csueval.core.workers import Workers
from csueval.formats.scores.features import FeatureRows, Features
from csueval.study.systems import vector_source

log = logging.getLogger(__name__)


def features_for(rows: FeatureRows, protocol: Protocol) -> Features:
    """Those of the protocol's templates, if it has any, and else those of the images."""
    if not (templates := protocol.templates):
        return rows.named()
    places = _rows_of(rows, templates)
    weights = templates.weights / np.bincount(templates.media)[templates.media]
    pooled = np.zeros((len(templates.samples), rows.values.shape[1]))
    order = np.argsort(templates.owners, kind="stable")
    for lines in (order[span] for span in spans(len(order), 1024)):
        owners, starts = np.unique(templates.owners[lines], return_index=True)
        with np.errstate(invalid="ignore"):  # An image that failed makes its template fail.
            pooled[owners] += np.add.reduceat(
                rows.values[places[lines]] * weights[lines, None], starts
            )
    samples = templates.samples
    return Features(unit_rows(pooled), Samples(samples.names, samples.subjects, str(rows.path)))


def _rows_of(rows: FeatureRows, templates: Templates) -> Array:
    """For each line of the templates."""
    images, source = templates.images, templates.samples.source
    if not rows.labels.names and len(rows.values) != len(images):
        raise InputError(
            f"{rows.path} has {len(rows.values):,} rows without names, and {source} has "
            f"{len(images):,} lines. Give a row for each line, or name them with {Option('names')}."
        )
    if not rows.labels.names or _are_named_in_turn(rows, images):
        return np.arange(len(images))
    if subjects := templates.samples.subjects:
        people = [subjects[owner] for owner in templates.owners.tolist()]
        last = dict(zip(images, people))
        if shared := dict.fromkeys(i for i, person in zip(images, people) if last[i] != person):
            raise InputError(
                f"in {source}, {some(shared)} show several people, whom one row of {rows.path} "
                "cannot stand for. Give a row for each line, in order."
            )
    different = list(dict.fromkeys(images))
    found = rows.named().samples.index.find_all(different, source, "delete their lines")
    row_of = dict(zip(different, found))
    return np.array([row_of[image] for image in images])


def _are_named_in_turn(rows: FeatureRows, images: Sequence[str]) -> bool:
    """Whether the rows have just these names, in this order, with more or fewer folders."""
    spelled = (("/" + image_name(a), "/" + b) for a, b in zip(rows.labels.names, images))
    return len(rows.values) == len(images) and all(
        a.endswith(b) or b.endswith(a) for a, b in spelled
    )


def in_pair_order(
    rows: FeatureRows, protocol: Protocol, measure: Measure, workers: Workers
) -> dict[str, ScoresInOrder] | None:
    """Rows 2i and 2i + 1 are pair i. None if the rows go by name instead."""
    if not protocol.pairs or protocol.templates:
        return None
    from csueval.formats.scores.for_pairs import only_list

    if rows.labels.names and len(protocol.pairs) > 1:
        return None
    name, pairs = only_list(protocol.pairs, rows.path)
    if len(rows.values) != 2 * len(pairs) and not (rows.labels.names and pairs.named):
        raise InputError(
            f"{rows.path} has {len(rows.values):,} rows, and {pairs.source} has {len(pairs):,} "
            "pairs. Give two rows for each pair, in order"
            + f", or name the rows with {Option('names')}" * pairs.named
            + "."
        )
    if len(rows.values) != 2 * len(pairs):
        return None
    samples = np.column_stack([pairs.first, pairs.second]).ravel()
    named = bool(rows.labels.names) and pairs.named
    if named and not _are_named_in_turn(rows, [pairs.samples.names[i] for i in samples.tolist()]):
        return None
    source = vector_source(rows.values)
    comparer = Comparer(measure, source, source, workers)
    distances = comparer.listed(*np.arange(len(samples)).reshape(-1, 2).T)
    _require_repeats_alike(comparer, samples, distances, pairs, rows)
    log.info("Rows 1 and 2 of %s are taken as the first pair, and so on.", rows.path)
    return {name: ScoresInOrder.of(distances, str(rows.path), False, by_position=not named)}


def _require_repeats_alike(
    comparer: Comparer, samples: Array, distances: Array, pairs: PairList, rows: FeatureRows
) -> None:
    """An image that is in several pairs must have nearly the same row each time."""
    order = np.argsort(samples, kind="stable")
    again = np.flatnonzero(np.diff(samples[order]) == 0)[:5000]
    if not len(again) or not len(scored := distances[np.isfinite(distances)]):
        return
    apart = comparer.listed(order[again], order[again + 1]) > np.quantile(scored, 0.1)
    if apart.mean() > 0.05:
        one, other = order[again[apart.argmax()] + np.arange(2)]
        raise InputError(
            f"{rows.path} is not in the order of {pairs.source}: its rows {one + 1:,} and "
            f"{other + 1:,} would both be {pairs.samples.names[samples[one]]}, but they differ. "
            "Give the list, or the labels, that it was made from."
        )
