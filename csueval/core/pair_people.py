"""Who is who in a list of pairs."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csueval.core.arrays import Array, codes, spans
from csueval.core.errors import InputError, Option, counted, some
from csueval.core.pairs import PairList
from csueval.core.protocol import Protocol
from csueval.core.same_person import (
    folder_levels,
    folder_rule,
    linked_people,
    prefix_rule,
    require_clear_labels,
    without_last_number,
)
from csueval.core.samples import ImageList, Samples

log = logging.getLogger(__name__)
_BY_NAME = "by the name without its last number"


@dataclass(frozen=True)
class LabelledPairs:
    """Unless the subjects of the `images` are `certain`, one person may have several."""

    pairs: PairList
    images: ImageList
    genuine: Array
    rule: str
    certain: bool = True


def identify_pairs(
    pairs: PairList, protocol: Protocol, stored: Iterable[Samples] = (), id_width: int | None = None
) -> LabelledPairs:
    """From the first source that states them; else from the names; else as genuine pairs link.

    All that is stated must agree with the labels.
    """
    found = [_agreeing(pairs, *each) for each in _stated(pairs, protocol, stored, id_width)]
    genuine = found[0].genuine if found else pairs.genuine
    if genuine is not None and (genuine.all() or not genuine.any()):
        raise InputError(
            f"{pairs.source} has only {'genuine' if genuine[0] else 'impostor'} pairs. Give a list "
            "with both kinds."
        )
    if found:
        require_clear_labels(found[0].images, found[0].images)
        if pairs.genuine is None:  # The first source's labels then bind the others.
            for other in found[1:]:
                _agreeing(replace(pairs, genuine=genuine), other.images.subjects, other.rule)
        return found[0]
    if pairs.genuine is None:
        raise InputError(
            f"{pairs.source} does not say which pairs are genuine. Give it a column of labels, or "
            f"say who is who with {Option('subjects')}."
        )
    return _by_names(pairs, pairs.genuine) or _by_links(pairs, pairs.genuine)


def _stated(
    pairs: PairList, protocol: Protocol, stored: Iterable[Samples], id_width: int | None
) -> Iterator[tuple[Sequence[str], str]]:
    samples, templates = pairs.samples, protocol.templates and protocol.templates.samples
    if not pairs.named and (protocol.subjects or id_width):
        raise InputError(f"{pairs.source} names no images, so nobody can be said to be in them.")
    if protocol.subjects:
        yield protocol.subjects.subjects_of(samples), f"as stated in {protocol.subjects.source}"
    elif id_width:
        rule = f"by the first {id_width} characters of the name"
        yield list(map(prefix_rule(id_width), samples.names)), rule
    if templates and templates.subjects:
        known = ImageList(templates.names, templates.subjects, templates.source)
        yield known.subjects_of(samples), f"as stated in {known.source}"
    if samples.subjects:
        yield samples.subjects, f"as stated in {pairs.source}"
    for each in stored:
        if each.subjects and not protocol.subjects:
            yield each.subjects, f"as stored in {each.source}"


def _same_person(pairs: PairList, subjects: Iterable[str]) -> Array:
    people = codes(subjects).astype(np.int32)
    parts = spans(len(pairs), 1 << 16)
    return np.concatenate(
        [people.take(pairs.first[s]) == people.take(pairs.second[s]) for s in parts]
    )


def _images(pairs: PairList, subjects: Sequence[str]) -> ImageList:
    return ImageList(pairs.samples.names, subjects, pairs.source)


def _agreeing(pairs: PairList, subjects: Sequence[str], rule: str) -> LabelledPairs:
    same = _same_person(pairs, subjects)
    if pairs.genuine is not None and (wrong := same != pairs.genuine).any():
        raise InputError(
            f"the subjects {rule} contradict what is known of {pairs.source}, in "
            f"{some(pairs.examples(wrong), int(wrong.sum()))}. Correct one of them."
        )
    return LabelledPairs(pairs, _images(pairs, subjects), same, rule)


def _by_names(pairs: PairList, genuine: Array) -> LabelledPairs | None:
    """By a rule that agrees with every label. Of several, that with the fewest people is safe."""
    names = pairs.samples.names
    rules = {f"by folder {level}": folder_rule(level) for level in folder_levels(names)}
    found = [
        LabelledPairs(pairs, _images(pairs, subjects), genuine, f"{rule}, which fits every label")
        for rule, subject_of in (rules | {_BY_NAME: without_last_number}).items()
        if all(subjects := list(map(subject_of, names)))
        and np.array_equal(_same_person(pairs, subjects), genuine)
    ]
    return min(found, key=lambda each: len(set(each.images.subjects)), default=None)


def _by_links(pairs: PairList, genuine: Array) -> LabelledPairs:
    """Names like Ann_Lee_0001 link their images too, if they fit nearly all the labels."""
    stems = list(map(without_last_number, pairs.samples.names))
    fits = _same_person(pairs, stems) == genuine if all(stems) else None
    by_name = fits is not None and bool(min(fits[genuine].mean(), fits[~genuine].mean()) >= 0.99)
    groups = codes(stems) if by_name else np.arange(len(stems))
    linked = linked_people(groups[pairs.first[genuine]], groups[pairs.second[genuine]], len(groups))
    subjects = [f"subject-{number + 1}" for number in linked[groups].tolist()]
    # A benchmark's labels count as they are, though a few may be wrong.
    if (odd := _same_person(pairs, subjects) & ~genuine).any():
        log.warning(
            "%s has %s that the others show to be of one person: %s. They count as labelled.",
            pairs.source,
            counted(int(odd.sum()), "impostor pair"),
            some(pairs.examples(odd), int(odd.sum())),
        )
    rule = "as the groups that genuine pairs link" if pairs.named else "to differ from pair to pair"
    rule = f"{_BY_NAME}, and {rule}" if by_name else rule
    return LabelledPairs(pairs, _images(pairs, subjects), genuine, rule, certain=by_name)


def people_to_store(
    pairs: PairList, protocol: Protocol, stored: Samples | None
) -> LabelledPairs | None:
    """None unless they are known, and give each pair its label again."""
    known = [stored] if stored else []
    if pairs.genuine is None and not any(_stated(pairs, protocol, known, None)):
        return None
    found = identify_pairs(pairs, protocol, known)
    if np.array_equal(_same_person(pairs, found.images.subjects), found.genuine):
        return found
    return None
