"""The subjects of a list of pairs."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from csueval.core.arrays import Array, codes, spans
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.pairs import PairList
from csueval.core.protocol import Protocol
from csueval.core.same_person import (
    NameRule,
    linked_people,
    name_rules,
    require_clear_labels,
    without_last_number,
)
from csueval.core.samples import ImageList, Samples
from csueval.core.subjects import LINKED, Subjects, resolve_subjects

log = logging.getLogger(__name__)
_BY_NAME = "by the name without its last number"
_MOSTLY_RIGHT = 0.95  # of the impostors' labels. Benchmarks have a few that are wrong.


def identify_pairs(
    pairs: PairList, protocol: Protocol, stored: Iterable[Samples] = (), id_width: int | None = None
) -> tuple[PairList, Subjects]:
    """The pairs with their labels, and the subjects, which must agree with those."""
    if not pairs.named and (protocol.subjects or id_width):
        raise InputError(f"{pairs.source} names no images, so nobody can be said to be in them.")
    subjects = Subjects([], "to differ from pair to pair", certain=False)
    if pairs.named:
        subjects = resolve_subjects(_Labels(pairs), _stated(pairs, protocol, stored), id_width)
    if subjects.labels and subjects.stated:
        images = ImageList(pairs.samples.names, subjects.labels, pairs.source)
        require_clear_labels(images, images)
    genuine = same_subject(pairs, subjects.labels) if pairs.genuine is None else pairs.genuine
    if genuine.all() or not genuine.any():
        raise InputError(
            f"{pairs.source} has only {'genuine' if genuine[0] else 'impostor'} pairs, and both "
            "kinds are needed. Check who is who."
        )
    return replace(pairs, genuine=genuine), subjects


def subjects_if_known(
    pairs: PairList, protocol: Protocol, stored: Iterable[Samples] = (), id_width: int | None = None
) -> Subjects | None:
    """For scores that are to be stored, which need no subjects."""
    if pairs.genuine is None and not any(_stated(pairs, protocol, stored)):
        return None
    return resolve_subjects(_Labels(pairs), _stated(pairs, protocol, stored), id_width)


def same_subject(pairs: PairList, labels: Iterable[str]) -> Array:
    subjects = codes(labels).astype(np.int32)
    parts = spans(len(pairs), 1 << 16)
    return np.concatenate(
        [subjects.take(pairs.first[s]) == subjects.take(pairs.second[s]) for s in parts]
    )


def linked(pairs: PairList, groups: Array) -> list[str]:
    """A label for each image, such that genuine pairs join these `groups` of images."""
    first, second = (groups[side[pairs.genuine]] for side in (pairs.first, pairs.second))
    numbers = linked_people(first, second, len(groups))[groups]
    return [f"subject-{number + 1}" for number in numbers.tolist()]


def _stated(pairs: PairList, protocol: Protocol, stored: Iterable[Samples]) -> Iterator[Subjects]:
    samples, templates = pairs.samples, protocol.templates and protocol.templates.samples
    if known := protocol.subjects:
        yield Subjects(_of_each_side(pairs, known), f"as stated in {known.source}")
    if templates and templates.subjects:
        known = ImageList(templates.names, templates.subjects, templates.source)
        yield Subjects(known.subjects_of(samples), f"as stated in {known.source}")
    if samples.subjects and not (protocol.subjects and pairs.own):
        yield Subjects(samples.subjects, f"as stated in {pairs.source}")
    for each in stored:
        if each.subjects and not protocol.subjects:
            yield Subjects(each.subjects, f"as stored in {PurePath(each.source).name}")


def _of_each_side(pairs: PairList, known: ImageList) -> list[str]:
    """The probes and the gallery may spell one image's path in two ways."""
    if not (pairs.own and pairs.sides) or len(np.union1d(*pairs.sides)) < len(pairs.samples):
        return known.subjects_of(pairs.samples)
    labels = np.empty(len(pairs.samples), object)
    for side in pairs.sides:
        labels[side] = known.subjects_of(pairs.samples.take(side.tolist()))
    return labels.tolist()


@dataclass(frozen=True)
class _Labels:
    """The labels of the pairs, as evidence."""

    pairs: PairList

    @property
    def names(self) -> Sequence[str]:
        return self.pairs.samples.names

    def accept(self, first: Subjects, others: Iterator[Subjects]) -> None:
        """All must agree with the labels or, if there are none, with the first."""
        pairs, genuine = self.pairs, self.pairs.genuine
        for each in (first, *others):
            same = same_subject(pairs, each.labels)
            if (wrong := same != (genuine := same if genuine is None else genuine)).any():
                raise InputError(
                    f"the subjects {each.source} contradict what is known of {pairs.source}, in "
                    f"{some(pairs.examples(wrong), int(wrong.sum()))}. Correct one of them, or say "
                    f"what the columns are with {Option('columns')}."
                )

    def name_rules(self) -> dict[str, NameRule]:
        if self.pairs.genuine is None:
            raise InputError(
                f"{self.pairs.source} does not say which pairs are genuine. Give it a column "
                "called label, or both probe_subject and gallery_subject; or say who is who with "
                f"{Option('subjects')} or, if a folder is the person, {Option('subject_folder')}."
            )
        return name_rules(self.names) | {_BY_NAME: without_last_number}

    def misfit(self, labels: Sequence[str]) -> str | None:
        fits = (same_subject(self.pairs, labels) == self.pairs.genuine).all()
        return None if fits else "some labels would be wrong"

    def settle(self, fitting: list[Subjects], faults: list[str]) -> Subjects:
        """Of several rules, that with the fewest subjects is safe."""
        if not fitting:
            return self._by_links(np.asarray(self.pairs.genuine))
        fewest = min(fitting, key=lambda each: len(set(each.labels)))
        return replace(fewest, source=f"{fewest.source}, which fits every label")

    def _by_links(self, genuine: Array) -> Subjects:
        """Names like Ann_Lee_0001 link their images too, if they fit nearly all the labels."""
        pairs, stems, by_name = self.pairs, list(map(without_last_number, self.names)), False
        if all(stems) and genuine.any() and not genuine.all():
            fits = same_subject(pairs, stems) == genuine
            by_name = bool(min(fits[genuine].mean(), fits[~genuine].mean()) >= 0.99)
        labels = linked(pairs, codes(stems) if by_name else pairs.pictures)
        if count := int(np.count_nonzero(odd := same_subject(pairs, labels) & ~genuine)):
            doubt = (
                f"{pairs.source} has {counted(count, 'impostor pair')} that the genuine pairs show "
                f"to be of one person: {some(pairs.examples(odd), count)}."
            )
            if count > (1 - _MOSTLY_RIGHT) * np.count_nonzero(~genuine):
                raise InputError(
                    f"{doubt} Correct the labels, or say what the columns are with "
                    f"{Option('columns')}."
                )
            log.warning("%s They count as labelled.", doubt)
        # Where pairs are left out, two groups that none links may still be one subject.
        source = f"{_BY_NAME}, and {LINKED}" if by_name else LINKED
        return Subjects(labels, source, certain=by_name or pairs.is_whole(), stated=False)
