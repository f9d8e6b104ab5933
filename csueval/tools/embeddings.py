"""Embeddings for a protocol: by name, pooled into templates, or in the order of its pairs."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csueval.algorithms.blocks import Comparer
from csueval.algorithms.measures import Measure, unit_rows
from csueval.core.arrays import Array, spans
from csueval.core.errors import InputError, Option, some
from csueval.core.lookup import OpenedSystem, only_list
from csueval.core.names import image_name
from csueval.core.pairs import PairList, ScoresInOrder, Templates
from csueval.core.protocol import Protocol
from csueval.core.samples import Samples
from csueval.core.scores import Matrix, MatrixWithDistractors, PairScores
from csueval.core.workers import ALL_CORES, Workers
from csueval.formats.in_memory import InMemory
from csueval.formats.scores.features import FeatureRows, Features
from csueval.tools.systems import vector_source

log = logging.getLogger(__name__)


def features_for(rows: FeatureRows, protocol: Protocol, failures: str) -> Features:
    """Those of the protocol's templates, if it has any, and else those of the images.

    Unless `failures` are refused, a template is made of those of its images that have features.
    """
    if not (templates := protocol.templates):
        return rows.named()
    places = _rows_of(rows, templates, failures)
    usable = places >= 0
    if failures != "refuse":
        finite = [
            np.isfinite(rows.values[span]).all(axis=1) for span in spans(len(rows.values), 4096)
        ]
        usable &= np.concatenate(finite)[places]
    if lost := np.count_nonzero(~usable):
        log.warning("Images that %s lacks, and that its templates do without: %d.", rows.path, lost)
    weights = (
        templates.weights / np.maximum(np.bincount(templates.media, usable), 1)[templates.media]
    )
    pooled = np.zeros((len(templates.samples), rows.values.shape[1]))
    order = np.flatnonzero(usable)[np.argsort(templates.owners[usable], kind="stable")]
    for lines in (order[span] for span in spans(len(order), 1024)):
        owners, starts = np.unique(templates.owners[lines], return_index=True)
        with np.errstate(invalid="ignore"):  # An image that failed makes its template fail.
            pooled[owners] += np.add.reduceat(
                rows.values[places[lines]] * weights[lines, None], starts
            )
    samples = templates.samples
    samples = Samples(samples.names, samples.subjects, str(rows.path))
    return Features(unit_rows(pooled), samples, rows.training)


def _require_templates_alike(rows: FeatureRows, templates: Templates) -> None:
    """The first and the last row of one template must be more alike than those of two."""
    order = np.argsort(templates.owners, kind="stable")
    starts = np.flatnonzero(np.diff(templates.owners[order], prepend=-1))
    ends = np.column_stack([order[starts], order[np.append(starts[1:], len(order)) - 1]])
    ends = np.random.default_rng(0).permutation(ends[ends[:, 0] != ends[:, 1]])[:3000]
    first, last = (unit_rows(rows.values[side]) for side in ends.T)
    own, others = (first * last).sum(axis=1), (first * np.roll(last, 1, axis=0)).sum(axis=1)
    wins, losses = np.count_nonzero(own > others), np.count_nonzero(own <= others)
    if wins + losses >= 100 and wins < 1.5 * losses:
        raise InputError(
            f"{rows.path} is not in the order of {templates.samples.source}: the rows of one "
            "template are hardly more alike than those of two. Give the list that it was made "
            f"from, or name its rows with {Option('names')}."
        )


def _rows_of(rows: FeatureRows, templates: Templates, failures: str) -> Array:
    """For each line of the templates, or -1."""
    images, source = templates.images, templates.samples.source
    if not rows.labels.names and len(rows.values) != len(images):
        raise InputError(
            f"{rows.path} has {len(rows.values):,} rows without names, and {source} has "
            f"{len(images):,} lines. Give a row for each line, or name them with {Option('names')}."
        )
    if not rows.labels.names:
        _require_templates_alike(rows, templates)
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
    index = rows.named().samples.index
    if max(found := index.match(different)) < 0 or failures == "refuse":
        found = index.find_all(
            different, source, f"if they gave no face, give {Option('failures', 'miss')}"
        )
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
) -> ScoresInOrder | None:
    """Rows 2i and 2i + 1 are pair i. None if the rows go by name instead."""
    if not protocol.pairs or protocol.templates or (rows.training and rows.labels.names):
        return None
    if rows.labels.names and len(protocol.pairs) > 1:
        return None
    _, pairs = only_list(protocol.pairs, rows.path)
    named = bool(rows.labels.names) and pairs.named
    if len(rows.values) != 2 * len(pairs):
        if named:
            return None
        naming = f", or name the rows with {Option('names')}" if pairs.named else ""
        raise InputError(
            f"{rows.path} has {len(rows.values):,} rows, and {pairs.source} has {len(pairs):,} "
            f"pairs. Give two rows for each pair, in order{naming}."
        )
    samples = np.column_stack([pairs.first, pairs.second]).ravel()
    if named and not _are_named_in_turn(rows, [pairs.samples.names[i] for i in samples.tolist()]):
        return None
    source = vector_source(rows.values)
    comparer = Comparer(measure, source, source, workers)

    def of_rows(span: slice) -> Array:
        prepared = source.prepared(measure, span)
        return measure.of_pairs(
            prepared, prepared, *np.arange(len(prepared)).reshape(-1, 2).T.copy()
        )

    distances = np.concatenate(list(ALL_CORES.map(of_rows, spans(len(samples), source.batch))))
    _require_repeats_alike(comparer, samples, distances, pairs, rows)
    log.info("Rows 1 and 2 of %s are taken as the first pair, and so on.", rows.path)
    found = ScoresInOrder.of(distances, str(rows.path), False, by_position=not named)
    return replace(found, may_be_untrained=isinstance(rows.path, InMemory))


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


def as_cosines(distances: OpenedSystem) -> OpenedSystem:
    """From distances that are 1 less the cosine. Similarities are held negated."""
    if isinstance(distances, ScoresInOrder):
        return replace(distances, read=lambda span: distances.read(span) - 1, similarity=True)
    if isinstance(distances, PairScores):
        return replace(distances, distances=distances.distances - 1, similarity=True)
    assert isinstance(distances, Matrix)
    matrix: Matrix = distances
    if isinstance(matrix, MatrixWithDistractors):
        every = matrix.of_mates
        every = every and every._replace(distances=every.distances - 1)
        matrix = replace(matrix, mate=matrix.mate - 1, of_mates=every)
    return replace(
        matrix,
        stream=lambda rows: (block - 1 for block in matrix.stream(rows)),
        compute=lambda rows, columns: matrix.at(rows, columns) - 1,
        embeddings=matrix.embeddings and replace(matrix.embeddings, offset=0),
        similarity=True,
    )
