"""What a system was trained on, and the probes on which two systems can still be compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from os.path import commonprefix

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.names import base_name
from csueval.core.same_person import folder_rule, plain_label, prefix_rule, without_last_number
from csueval.core.same_picture import differ_in_content, same_pictures
from csueval.core.samples import ImageList, Samples
from csueval.core.trainings import by_system, system_of


@dataclass(frozen=True)
class TrainingOverlap:
    """For each probe: whether its picture was `trained` on, and whether it is `seen`.

    It is seen if that picture was trained on, or any picture of its person other than those
    that are only in the gallery. `seen_in_gallery` says which gallery images are of such people.
    """

    trained: Array
    seen: Array
    seen_in_gallery: Array

    @property
    def sides(self) -> "Seen":
        return self.seen, self.seen_in_gallery


@dataclass(frozen=True, eq=False)
class UnseenProbes:
    """The probes, `kept`, and the `gallery` images that neither system of any of these `pairs` has
    seen. A system that was trained on a person also rejects that person better as an impostor."""

    kept: Array
    gallery: Array
    pairs: list[tuple[str, str]]

    def involves(self, training: str) -> bool:
        return any(system_of(training) in pair for pair in self.pairs)


# Which probes a system has seen, and which gallery images. A list of pairs has only the first.
Seen = tuple[Array, Array]


def unseen_probes(seen: Mapping[str, Seen], pairs: Sequence[tuple[str, str]]) -> list[UnseenProbes]:
    """For the pairs that have seen any, in any training. Those trained alike share an entry."""
    met = {
        label: [np.any([seen[name][side] for name in names], axis=0) for side in (0, 1)]
        for label, names in by_system(seen).items()
    }
    found: dict[tuple[bytes, bytes], UnseenProbes] = {}
    for a, b in pairs:
        kept, gallery = (~(one | other) for one, other in zip(met[a], met[b]))
        if not (kept.all() and gallery.all()):
            key = kept.tobytes(), gallery.tobytes()
            found.setdefault(key, UnseenProbes(kept, gallery, [])).pairs.append((a, b))
    return list(found.values())


def training_overlap(
    training: Samples,
    probes: ImageList,
    gallery: ImageList,
    known: ImageList | None,
    id_width: int | None,
) -> TrainingOverlap:
    """`known` says who is who, in the labels of the probes and the gallery.

    Any sign that two people are one counts, since a leak that is missed makes a false finding.
    """
    groups = training.subjects or training.names
    by_name = [same_pictures(training, side) for side in (probes, gallery)]
    by_content = [_alike(training, side, at) for side, at in zip((probes, gallery), by_name)]
    # Two data sets may name their pictures alike, but then the contents differ. Labels decide.
    named_apart = _states_people(training) and _states_people(gallery) and gallery.stated
    named_apart = named_apart and not all(map(np.array_equal, by_name, by_content))
    in_probes, in_gallery = by_content if named_apart else by_name

    signs = [groups] if named_apart else _signs(training, groups, probes, gallery, known, id_width)
    signs += [_labels_at(probes, in_probes), _labels_at(gallery, in_gallery)]
    beyond_gallery = set(compress(groups, (in_gallery < 0) | (in_probes >= 0)))
    met = {
        plain_label(label)
        for labels in signs
        for group, label in zip(groups, labels)
        if group in beyond_gallery
    }
    trained = _alike(probes, training, same_pictures(probes, training)) >= 0
    seen, enrolled = ([plain_label(s) in met for s in side.subjects] for side in (probes, gallery))
    return TrainingOverlap(trained, trained | seen, np.array(enrolled))


def _alike(samples: Samples, others: Samples, positions: Array) -> Array:
    """Without the pictures that only share a name."""
    pairs = enumerate(positions.tolist())
    return np.array(
        [-1 if j < 0 or differ_in_content(samples, i, others, j) else j for i, j in pairs]
    )


def _labels_at(images: ImageList, positions: Iterable[int]) -> list[str]:
    return [images.subjects[at] if at >= 0 else "" for at in positions]


def _signs(
    training: Samples,
    groups: Sequence[str],
    probes: ImageList,
    gallery: ImageList,
    known: ImageList | None,
    id_width: int | None,
) -> list[Sequence[str]]:
    """Lists of a label for each training picture, or "". Whom `known` tells needs no other."""
    told = _labels_at(known, known.index.match(training.names)) if known else []
    settled = set(compress(groups, told))
    others = (groups, *_labels_by_name(training, probes, gallery, id_width))
    unsettled = (
        ["" if group in settled else label for group, label in zip(groups, labels)]
        for labels in others
    )
    return [told, *unsettled]


def _states_people(samples: Samples) -> bool:
    """The lines of an .srt file are labelled by one of their images, which holds only there."""
    return not all(map(samples.index.candidates, set(samples.subjects or ())))


def _labels_by_name(
    training: Samples, probes: ImageList, gallery: ImageList, id_width: int | None
) -> Iterator[list[str]]:
    """The training pictures' people, by each rule on names that fits the tested people."""
    names, labels = [*probes.names, *gallery.names], [*probes.subjects, *gallery.subjects]
    files = defaultdict(list)
    for name, label in zip(names, labels):
        files[label].append(base_name(name))
    shared = min(len(commonprefix(theirs)) for theirs in files.values())  # noqa: RUF071
    widths = {None, id_width, shared or None}
    people = codes(labels)
    for rule in (*map(folder_rule, (-1, -2, -3)), *map(prefix_rule, widths), without_last_number):
        if np.array_equal(codes(map(rule, names)), people):
            label_of = defaultdict(str, zip(map(rule, names), labels))
            label_of.pop("", None)
            yield [label_of[rule(name)] for name in training.names]
