"""Who is who: deciding which probes and gallery images show one person."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.protocol import Protocol
from csueval.core.same_person import name_rules
from csueval.core.same_picture import same_pictures, without_copies
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix, Scores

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
    """Label a protocol's gallery and probes, from the best source there is.

    That is the protocol's `subjects`, else the lists' own labels, else those that the matrices
    store, else a rule on the names. With no lists, the matrices' rows and columns serve. They
    must be the same in all, unless `shared_only` leaves out the others.
    """
    gallery, probes = protocol.gallery, protocol.probes
    if gallery is None:
        gallery, probes = _rows_and_columns(matrices, protocol.subjects is not None, shared_only)
    lists, certain, stated = [gallery, *probes.values()], True, True
    knowing = [matrix for matrix in matrices if matrix.rows.subjects]

    labels: list[Sequence[str]]
    if protocol.subjects:
        known = protocol.subjects
        if not known.stated and len(known.groups()) == len(known):
            raise InputError(
                f"{known.source} has one image a line, so it does not say who is who. "
                "Give a CSV with the columns image and subject."
            )
        rule = f"as stated in {known.source}"
        labels = [known.subjects_of(images) for images in lists]
    elif all(images.stated for images in lists):
        rule, labels = "as stated in the lists", [images.subjects for images in lists]
    elif knowing:
        certain = not all(matrix.subjects_inferred for matrix in knowing)
        stored = "in the matrix" if isinstance(knowing[0], Matrix) else "with the scores"
        rule = f"as stored {stored}" if certain else "as the groups that genuine pairs link"
        labels = _stored(lists, knowing)
    else:
        (rule, labels), stated = _guessed(lists, id_width), False

    if protocol.gallery is None and all(isinstance(matrix, Matrix) for matrix in matrices):
        rule += "; each row is a probe against all the columns"
    if split := _split_subject(lists, labels):
        raise InputError(f"the subjects {rule} contradict a list: {split}. Correct one of them.")
    labelled = [replace(images, subjects=new, stated=stated) for images, new in zip(lists, labels)]
    _require_one_subject_an_image(labelled)
    kept = [each_once(images, matrices, probes=i > 0) for i, images in enumerate(labelled)]
    copies = set().union(
        *(set(a.names) - set(b.names) for a, b in zip(labelled, kept) if a is not b)
    )
    return LabelledLists(kept[0], dict(zip(probes, kept[1:])), rule, certain, len(copies))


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
    return sides[0], {"probes": sides[1]}


def own_list(matrices: Sequence[Scores]) -> ImageList:
    """The probes of the first matrix that knows its subjects."""
    for matrix in matrices:
        if matrix.rows.subjects:
            return ImageList(matrix.probes, matrix.rows.subjects, matrix.source)
    raise UsageError("no matrix knows its subjects. Give a protocol, or a list of the images.")


def _stored(lists: list[ImageList], matrices: list[Scores]) -> list[Sequence[str]]:
    def stored_in(matrix: Scores) -> list[Sequence[str]]:
        gallery, probes = matrix.columns.subjects, matrix.rows.subjects
        assert gallery and probes
        return [
            [gallery[column] for column in matrix.find_columns(lists[0])],
            *([probes[row] for row in matrix.find_rows(images)] for images in lists[1:]),
        ]

    labels = stored_in(matrices[0])
    for other in matrices[1:]:
        if not _same_people(labels, stored_in(other)):
            raise InputError(
                f"{matrices[0].source} and {other.source} disagree on who is who. {_STATE_THEM}"
            )
    return labels


def _guessed(lists: list[ImageList], id_width: int | None) -> tuple[str, list[Sequence[str]]]:
    rules = name_rules([name for images in lists for name in images.names], id_width)
    fitting: list[tuple[str, list[Sequence[str]]]] = []
    faults = []
    for rule, subject_of in rules.items():
        labels: list[Sequence[str]] = [list(map(subject_of, images.names)) for images in lists]
        if fault := _guess_fault(lists, labels):
            faults.append(f"Taken {rule}, {fault}.")
        else:
            fitting.append((rule, labels))
    if differing := [rule for rule, labels in fitting if not _same_people(fitting[0][1], labels)]:
        fitting, faults = (
            [],
            [f"Taken {fitting[0][0]} and {differing[0]}, they give different answers."],
        )
    if not fitting:
        raise InputError(
            f"the names do not show who is who. {' '.join(faults)} {_STATE_THEM} If a folder is "
            f"the person, give {Option('subject_folder')}; if the first characters are, "
            f"{Option('id_width')}."
        )
    return fitting[0]


def _guess_fault(lists: list[ImageList], labels: list[Sequence[str]]) -> str | None:
    if any("" in these for these in labels):
        return "some images have no subject"
    if split := _split_subject(lists, labels):
        return split
    if merged := _clash(labels[0], lists[0].subjects):
        first, second = (lists[0].names[position] for position in merged)
        return f"{first} and {second} would be one person, but {lists[0].source} keeps them apart"
    enrolled = set(labels[0])
    unmated = [
        name
        for images, these in zip(lists[1:], labels[1:])
        for name, label in zip(images.names, these)
        if label not in enrolled
    ]
    return f"{some(unmated)} would have no mate in the gallery" if unmated else None


def _split_subject(lists: list[ImageList], labels: list[Sequence[str]]) -> str | None:
    for images, these in zip(lists, labels):
        if split := _clash(images.subjects, these):
            first, second = (images.names[position] for position in split)
            return f"{first} and {second} would be two people, but {images.source} has them as one"
    return None


def _require_one_subject_an_image(lists: list[ImageList]) -> None:
    names = [name for images in lists for name in images.names]
    if clash := _clash(names, [subject for images in lists for subject in images.subjects]):
        raise InputError(
            f"{names[clash[0]]} is given as two different people in "
            f"{some(dict.fromkeys(images.source for images in lists))}. Correct one, or rename it."
        )


def _same_people(one: list[Sequence[str]], other: list[Sequence[str]]) -> bool:
    left, right = ([label for these in side for label in these] for side in (one, other))
    return not _clash(left, right) and not _clash(right, left)


def _clash(keys: Sequence[str], values: Sequence[str]) -> tuple[int, int] | None:
    """Two positions with one key but different values."""
    first: dict[str, int] = {}
    for position, key in enumerate(keys):
        if values[first.setdefault(key, position)] != values[position]:
            return first[key], position
    return None
