"""What a system was trained on, and the probes on which two systems can still be compared."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.same_person import folder_rule, plain_label, prefix_rule
from csueval.core.same_picture import differ_in_content, same_pictures
from csueval.core.samples import ImageList, Samples


@dataclass(frozen=True)
class Overlap:
    """For each probe: whether its picture was `trained` on, and whether it is `seen`.

    It is seen if that picture was trained on, or any picture of its person but the gallery's.
    """

    trained: Array
    seen: Array


@dataclass(frozen=True, eq=False)
class Unseen:
    """The probes, `kept`, that neither algorithm of any of these `pairs` has seen."""

    kept: Array
    pairs: list[tuple[str, str]]

    @property
    def algorithms(self) -> list[str]:
        return list(dict.fromkeys(name for pair in self.pairs for name in pair))


def unseen_probes(seen: Mapping[str, Array], pairs: Sequence[tuple[str, str]]) -> list[Unseen]:
    """For the pairs that have seen any. Those that were trained alike share an entry."""
    found: dict[bytes, Unseen] = {}
    for a, b in pairs:
        if not (kept := ~(seen[a] | seen[b])).all():
            found.setdefault(kept.tobytes(), Unseen(kept, [])).pairs.append((a, b))
    return list(found.values())


def training_overlap(
    training: Samples, probes: ImageList, gallery: ImageList, known: ImageList | None
) -> Overlap:
    """`known` says who is who, in the labels of the probes and the gallery."""
    groups = training.subjects or training.names
    stated = _states_people(training) and _states_people(gallery) and gallery.stated

    def among(samples: Samples, others: Samples) -> Array:
        """Two data sets may number their pictures alike, but then their contents differ too."""
        found = same_pictures(samples, others)
        for i, j in enumerate(found.tolist()):
            if j >= 0 and stated and differ_in_content(samples, i, others, j):
                found[i] = -1
        return found

    people: dict[str, set[str]] = {group: {plain_label(group)} for group in groups}
    for side in (probes, gallery):
        for group, position in zip(groups, among(training, side).tolist()):
            people[group] |= {plain_label(side.subjects[position])} if position >= 0 else set()
    for labels in _other_labels(training, probes, None if stated else gallery, known):
        for group, label in zip(groups, labels):
            people[group].add(plain_label(label))

    beyond_gallery = {g for g, at in zip(groups, among(training, gallery)) if at < 0}
    met = set().union(*(people[group] for group in beyond_gallery))
    trained = among(probes, training) >= 0
    return Overlap(trained, trained | [plain_label(label) in met for label in probes.subjects])


def _states_people(samples: Samples) -> bool:
    """The lines of an .srt file are labelled by one of their images, which holds only there."""
    return not all(map(samples.index.candidates, set(samples.subjects or ())))


def _other_labels(
    training: Samples, probes: ImageList, gallery: ImageList | None, known: ImageList | None
) -> Iterator[list[str]]:
    """The training pictures' people by `known` and, given a `gallery`, by each rule on the names
    that tells the tested people rightly."""
    if known:
        yield [known.subjects[at] if at >= 0 else "" for at in known.index.match(training.names)]
    if not gallery:
        return
    names, labels = [*probes.names, *gallery.names], [*probes.subjects, *gallery.subjects]
    # Labels that were taken from the starts of the names show how much was taken.
    widths = (None, None if gallery.stated else len(labels[0]))
    for rule in (*map(folder_rule, (-1, -2, -3)), *map(prefix_rule, widths)):
        if np.array_equal(codes(map(rule, names)), codes(labels)):
            label_of = defaultdict(str, zip(map(rule, names), labels))
            yield [label_of[rule(name)] for name in training.names]
