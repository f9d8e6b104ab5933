"""The subjects of a gallery, of probes, and of a list to permute."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.protocol import Protocol
from csueval.core.results import UNNAMED
from csueval.core.same_person import NameRule, name_rules, prefix_rule
from csueval.core.same_picture import same_pictures, without_copies
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix, Scores
from csueval.core.subjects import LINKED, Subjects, resolve_subjects

_STATE_THEM = f"Say who is who with {Option('subjects')}, or with lists that have a subject column."


@dataclass(frozen=True)
class LabelledLists:
    """A gallery and probe sets whose subject labels agree, and the rule that labelled them.

    Unless the labels are `certain`, one person may have several. So many `copies` of pictures were
    left out.
    """

    gallery: ImageList
    probes: Mapping[str, ImageList]
    rule: str
    certain: bool = True
    copies: int = 0

    def all_mated(self) -> bool:
        """Whether the gallery has another image of each probe's subject."""
        probes, enrolled = self.all_probes(), Counter(self.gallery.subjects)
        itself = same_pictures(probes, self.gallery) >= 0
        return all(enrolled[subject] > own for subject, own in zip(probes.subjects, itself))

    def all_probes(self) -> ImageList:
        """Each probe once, though sets may overlap."""
        first, *others = self.probes.values()
        if not others:
            return first
        rows = {n: (s, i) for s in (first, *others) for i, n in enumerate(s.names)}
        return replace(
            first,
            names=list(rows),
            subjects=[images.subjects[i] for images, i in rows.values()],
            checksums=first.checksums and [(s.checksums or "")[i] for s, i in rows.values()],
            source=" or ".join(dict.fromkeys(images.source for images in (first, *others))),
        )


def identify(
    protocol: Protocol,
    matrices: Sequence[Scores],
    *,
    id_width: int | None = None,
    shared_only: bool = False,
) -> LabelledLists:
    """Label a protocol's gallery and probes.

    With no lists, the matrices' rows and columns serve. They must be the same in all, unless
    `shared_only` leaves out the others.
    """
    gallery, probes = protocol.gallery, protocol.probes
    if gallery is None:
        gallery, probes = _rows_and_columns(
            matrices, bool(protocol.subjects or id_width), shared_only
        )
    lists = [gallery, *probes.values()]
    evidence = _Lists(lists, has_lines=protocol.gallery is not None)
    subjects = resolve_subjects(evidence, _stated(lists, protocol.subjects, matrices), id_width)
    rule = subjects.source
    if protocol.gallery is None and all(isinstance(matrix, Matrix) for matrix in matrices):
        rule += "; each row is a probe against all the columns"
    labelled = [
        replace(images, subjects=labels, stated=subjects.stated)
        for images, labels in zip(lists, evidence.parted(subjects.labels))
    ]
    _require_one_subject_an_image(labelled)
    kept = [each_once(images, matrices, probes=i > 0) for i, images in enumerate(labelled)]
    copies = set().union(
        *(set(a.names) - set(b.names) for a, b in zip(labelled, kept) if a is not b)
    )
    return LabelledLists(kept[0], dict(zip(probes, kept[1:])), rule, subjects.certain, len(copies))


def _stated(
    lists: list[ImageList], known: ImageList | None, matrices: Sequence[Scores]
) -> Iterator[Subjects]:
    """By the user, by the lists' own labels, and by the matrices, in that order."""
    if known and not known.stated and len(known.groups()) == len(known):
        raise InputError(
            f"{known.source} has one image a line, so it does not say who is who. "
            "Give a CSV with the columns image and subject."
        )
    if known:
        labels = [label for images in lists for label in known.subjects_of(images)]
        yield Subjects(labels, f"as stated in {known.source}")
    if all(images.stated for images in lists):
        yield Subjects([s for images in lists for s in images.subjects], "as stated in the lists")
    if knowing := [matrix for matrix in matrices if matrix.rows.subjects]:
        first, *others = (_stored(lists, matrix) for matrix in knowing)
        for labels, other in zip(others, knowing[1:]):
            if not _same_people(first, labels):
                raise InputError(
                    f"{knowing[0].source} and {other.source} disagree on who is who. {_STATE_THEM}"
                )
        certain = not all(matrix.subjects_inferred for matrix in knowing)
        stored = "in the matrix" if isinstance(knowing[0], Matrix) else "with the scores"
        source = knowing[0].subjects_source or f"as stored {stored}"
        yield Subjects(first, source if certain else LINKED, certain)


def _stored(lists: list[ImageList], matrix: Scores) -> list[str]:
    gallery, probes = matrix.columns.subjects or (), matrix.rows.subjects or ()
    enrolled = [gallery[column] for column in matrix.find_columns(lists[0])]
    return enrolled + [probes[row] for images in lists[1:] for row in matrix.find_rows(images)]


@dataclass(frozen=True)
class _Lists:
    """A gallery and then probe sets, as evidence. If the user wrote them, each `has_lines` that
    group its own images."""

    lists: list[ImageList]
    has_lines: bool

    @cached_property
    def names(self) -> list[str]:
        return [name for images in self.lists for name in images.names]

    def parted(self, labels: Sequence[str]) -> list[Sequence[str]]:
        return [labels[a:b] for a, b in pairwise(accumulate(map(len, self.lists), initial=0))]

    def accept(self, first: Subjects, others: Iterator[Subjects]) -> None:
        # A width that is too small would make one subject of many, and every probe a hit.
        merged = self._merged(first.labels) if self.has_lines and not first.stated else None
        if fault := self._split(first.labels) or merged:
            raise InputError(
                f"the subjects {first.source} contradict a list: {fault}. Correct one of them."
            )

    def name_rules(self) -> dict[str, NameRule]:
        return name_rules(self.names)

    def misfit(self, labels: Sequence[str]) -> str | None:
        enrolled = set(labels[: len(self.lists[0])])
        unmated = [name for name, label in zip(self.names, labels) if label not in enrolled]
        lone = f"{some(unmated)} would have no mate in the gallery" if unmated else None
        return self._split(labels) or self._merged(labels) or lone

    def settle(self, fitting: list[Subjects], faults: list[str]) -> Subjects:
        differing = [each for each in fitting if not _same_people(fitting[0].labels, each.labels)]
        if fitting and not differing:
            return fitting[0]
        if differing:
            both = f"{fitting[0].source} and {differing[0].source}"
            faults = [f"Taken {both}, they give different answers."]
        raise InputError(
            f"the names do not show who is who. {' '.join(faults)} {_STATE_THEM} If a folder is "
            f"the person, give {Option('subject_folder')}; if the first characters are, "
            f"{Option('id_width')}."
        )

    def _split(self, labels: Sequence[str]) -> str | None:
        for images, these in zip(self.lists, self.parted(labels)):
            if split := _clash(images.subjects, these):
                first, second = (images.names[position] for position in split)
                return (
                    f"{first} and {second} would be two people, but {images.source} has them as one"
                )
        return None

    def _merged(self, labels: Sequence[str]) -> str | None:
        gallery = self.lists[0]
        if merged := _clash(labels[: len(gallery)], gallery.subjects):
            first, second = (gallery.names[position] for position in merged)
            return (
                f"{first} and {second} would be one person, but {gallery.source} keeps them apart"
            )
        return None


def each_once(images: ImageList, matrices: Sequence[Scores], probes: bool = True) -> ImageList:
    """With the checksums that any of the matrices has for them, and without the copies."""
    for matrix in matrices:
        if checksums := (matrix.rows if probes else matrix.columns).checksums:
            places = matrix.find_rows(images) if probes else matrix.find_columns(images)
            return without_copies(replace(images, checksums=[checksums[i] for i in places]))
    return images


def relabelled(images: ImageList, subjects: ImageList | None) -> ImageList:
    """One list, with the labels that `subjects` gives its images, if it is given."""
    if subjects is None:
        return images
    return identify(Protocol(images, {"": images}, subjects=subjects), []).gallery


def _rows_and_columns(
    matrices: Sequence[Scores], subjects_given: bool, shared_only: bool
) -> tuple[ImageList, dict[str, ImageList]]:
    first = matrices[0]
    if not subjects_given and not any(matrix.rows.subjects for matrix in matrices):
        raise InputError(
            f"{first.source} does not know its subjects. Give {Option('protocol')}, or "
            f"{Option('gallery')} and {Option('probes')}, or {Option('subjects')} with a CSV of "
            "the columns image and subject. For names like ann/1.jpg, give "
            f"{Option('subject_folder', 1)}."
        )
    sides = []
    for names in zip(*((matrix.gallery, matrix.probes) for matrix in matrices)):
        shared = set(names[0]).intersection(*names[1:])
        odd = set().union(*names) - shared
        if odd and not (shared_only and shared):
            raise InputError(
                f"{some(matrix.source for matrix in matrices)} cover different images "
                f"({some(sorted(odd))}). Choose those to compare on with {Option('gallery')} and "
                f"{Option('probes')} or, in verification, with {Option('failures', 'drop')}."
            )
        kept = [name for name in names[0] if name in shared]
        sides.append(ImageList(kept, kept, first.source, stated=False))
    return sides[0], {UNNAMED: sides[1]}


def whole_list(
    protocol: Protocol, matrices: Sequence[Scores], id_width: int | None
) -> tuple[ImageList, bool]:
    """The images to permute or cross-validate, and whether their subjects are certain.

    With no list, they are all whose subjects are known.
    """
    if listed := protocol.permute or protocol.subjects:
        return relabelled(listed, protocol.subjects), True
    matrix = max(matrices, key=lambda each: bool(each.rows.subjects))
    if not (matrix.rows.subjects or id_width):
        raise UsageError("no matrix knows its subjects. Give a protocol, or a list of the images.")
    labels = matrix.rows.subjects or list(map(prefix_rule(id_width), matrix.probes))
    return ImageList(matrix.probes, labels, matrix.source), not matrix.subjects_inferred


def _require_one_subject_an_image(lists: list[ImageList]) -> None:
    names = [name for images in lists for name in images.names]
    if clash := _clash(names, [subject for images in lists for subject in images.subjects]):
        raise InputError(
            f"{names[clash[0]]} is given as two different people in "
            f"{some(dict.fromkeys(images.source for images in lists))}. Correct one, or rename it."
        )


def _same_people(one: Sequence[str], other: Sequence[str]) -> bool:
    return not _clash(one, other) and not _clash(other, one)


def _clash(keys: Sequence[str], values: Sequence[str]) -> tuple[int, int] | None:
    """Two positions with one key but different values."""
    first: dict[str, int] = {}
    for position, key in enumerate(keys):
        if values[first.setdefault(key, position)] != values[position]:
            return first[key], position
    return None
