"""The jobs on a benchmark's lists of pairs. The same pairs count for every algorithm."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csueval.core.arrays import Array, codes, looked_up, spans
from csueval.core.errors import InputError
from csueval.core.options import Options
from csueval.core.pair_people import LabelledPairs, identify_pairs
from csueval.core.pairs import PairList, ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.results import Note, Row, settings
from csueval.core.samples import UNKNOWN_CONTENT, Samples
from csueval.evaluate.unseen import training_overlap
from csueval.evaluate.verification.accuracy import Decisions
from csueval.evaluate.verification.cases import Block, cases_of_pairs
from csueval.evaluate.verification.counting import CountedCases, nan_as_worst, refuse_missing
from csueval.evaluate.verification.jobs import Job, JobSet, Plan
from csueval.metrics.folds import implied_folds

_BLOCK = 1 << 18


def plan_pairs(
    systems: Mapping[str, Mapping[str, ScoresInOrder]], protocol: Protocol, options: Options
) -> Plan:
    """`systems` has each algorithm's scores for each of the protocol's lists."""
    plans = [
        _plan(name, pairs, {a: found[name] for a, found in systems.items()}, protocol, options)
        for name, pairs in protocol.pairs.items()
    ]
    rule = "; ".join(dict.fromkeys(note.text for plan in plans for note in plan.notes))
    rows = [row for plan in plans for row in plan.rows]
    return Plan([plan.sets[0] for plan in plans], rows, [Note("identity", rule)])


def _plan(
    name: str,
    pairs: PairList,
    systems: Mapping[str, ScoresInOrder],
    protocol: Protocol,
    options: Options,
) -> Plan:
    stored = [scores.stored for scores in systems.values() if scores.stored]
    labelled = identify_pairs(pairs, protocol, stored, options.id_width)
    different = _of_two_pictures(pairs, stored)
    total, kept = int(np.count_nonzero(different)), different.copy()
    rows = [replace(row, set=name) for row in settings(pairs=total, in_gallery=len(pairs) - total)]
    own, failures, seen = {}, {}, {}
    for algorithm, scores in systems.items():
        missing = np.concatenate([np.isnan(scores.read(s)) for s in spans(len(pairs), _BLOCK)])
        missing &= different
        own[algorithm] = Row(algorithm, set=name)
        failures[algorithm] = int(np.count_nonzero(missing))
        refuse_missing(scores.source, failures[algorithm], pairs.examples(missing), options)
        if options.failures == "drop":
            kept &= ~missing
        trained, seen[algorithm] = _overlap(labelled, scores, protocol, options)
        if scores.training:
            own[algorithm].seen = int(np.count_nonzero(seen[algorithm] & different))
            count = int(np.count_nonzero(trained & different))
            row = replace(own[algorithm], measure="in_training", count=count, of=total)
            rows.append(replace(row, value=count / total))
        if scores.surplus:
            rows.append(Row(algorithm, set=name, measure="surplus", value=scores.surplus))
    counter = _Counter.of(labelled, left_out=total - int(np.count_nonzero(kept)))
    if pairs.folds is None and counter.folds is not None:
        rows.append(Row(set=name, measure="folds_implied", value=1))

    def jobs(chosen: Array) -> list[Job]:
        count = partial(counter.count, chosen)
        return [Job(own[a], each, partial(count, each, failures[a])) for a, each in systems.items()]

    known = frozenset(labelled.images.subjects if labelled.certain else ())
    sides = (labelled.images, labelled.images) if pairs.named else None
    work = JobSet(jobs(kept), known, sides, seen, lambda subset: jobs(kept & subset.kept))
    return Plan([work], rows, [Note("identity", labelled.rule)])


def _of_two_pictures(pairs: PairList, stored: Sequence[Samples]) -> Array:
    """Which pairs are not of one picture, or of its copy."""
    different = pairs.first != pairs.second
    for checksums in {tuple(samples.checksums) for samples in stored if samples.checksums}:
        content = codes(str(i) if c == UNKNOWN_CONTENT else c for i, c in enumerate(checksums))
        different &= content[pairs.first] != content[pairs.second]
    return different


def _overlap(
    labelled: LabelledPairs, scores: ScoresInOrder, protocol: Protocol, options: Options
) -> list[Array]:
    """For each pair, whether either image was trained on, and whether either person was."""
    pairs, stored = labelled.pairs, scores.stored
    if not (scores.training and stored):
        return [np.zeros(len(pairs), bool)] * 2
    images = replace(labelled.images, names=stored.names, checksums=stored.checksums)
    found = training_overlap(scores.training, images, images, protocol.subjects, options.id_width)
    return [each[pairs.first] | each[pairs.second] for each in (found.trained, found.seen)]


@dataclass(frozen=True)
class _Counter:
    """`who` has the numbers of the people on each side of the pairs, and `images` theirs."""

    genuine: Array
    folds: Array | None
    who: list[Array]
    images: list[Array]
    people: int
    left_out: int

    @classmethod
    def of(cls, labelled: LabelledPairs, left_out: int) -> "_Counter":
        pairs, people = labelled.pairs, codes(labelled.images.subjects)
        folds = implied_folds(labelled.genuine) if pairs.folds is None else pairs.folds
        if folds is not None and set(folds[labelled.genuine]) != set(folds[~labelled.genuine]):
            raise InputError(
                f"a fold of {pairs.source} has only one kind of pair. Give each genuine and each "
                "impostor pair the fold that it is tested in."
            )
        narrow = people.astype(np.min_scalar_type(people.max()))
        who = [looked_up(narrow, side) for side in (pairs.first, pairs.second)]
        return cls(
            labelled.genuine,
            folds,
            who,
            [pairs.first, pairs.second],
            int(people.max()) + 1,
            left_out,
        )

    def count(self, kept: Array, scores: ScoresInOrder, failures: int) -> CountedCases:
        def blocks() -> Iterator[Block]:
            for span in spans(len(kept), _BLOCK):
                values = scores.read(span)
                values = values if values.min() > -np.inf else nan_as_worst(values)
                values[~kept[span]] = np.nan
                others = (column[span, None] for column in (*self.who, *self.images, self.genuine))
                yield Block(values[:, None], *others)

        decisions = None
        if self.folds is not None:
            judged = nan_as_worst(scores.distances[kept]), self.genuine[kept], self.folds[kept]
            decisions = Decisions.of(*judged, np.stack(self.who)[:, kept], self.people)
        cases = cases_of_pairs(blocks, self.people, scores.read(slice(1)).dtype)
        return CountedCases(cases, failures, self.left_out, decisions)
