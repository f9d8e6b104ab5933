"""Which comparisons a matrix is to hold."""

from dataclasses import replace

from csueval.core.errors import InputError, Option
from csueval.core.names import NameIndex
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList, Samples

_CARRY = f"if they gave no face, store them as failures to enrol with {Option('failures', 'miss')}"


def absent_images(available: NameIndex, protocol: Protocol) -> list[str]:
    """Those that the protocol needs. A list with none of its images there is a mistake instead."""
    absent: dict[str, None] = {}
    for images in filter(None, (protocol.gallery, *protocol.probes.values(), protocol.permute)):
        lost = [name for name in images.names if not available.candidates(name)]
        if len(lost) == len(images):
            available.find_all(images.names, images.source)
        absent |= dict.fromkeys(lost)
    return list(absent)


def select(available: NameIndex, protocol: Protocol) -> tuple[Samples, Samples]:
    """The rows and columns that `protocol` needs, or else everything against everything.

    Its list to permute stands for any square matrix. They have subjects where a file states them.
    """

    def found(images: ImageList) -> ImageList:
        positions = available.find_all(images.names, images.source, _CARRY)
        return replace(images, names=[available.names[position] for position in positions])

    square = protocol.permute and found(protocol.permute)
    gallery = protocol.gallery and found(protocol.gallery)
    probes = {name: found(images) for name, images in protocol.probes.items()}
    resolved = Protocol(gallery, probes, square)
    # Whoever looks for the pairs will say which are missing.
    places = (at for each in protocol.pair_samples() for at in available.match(each.names))
    paired = [available.names[at] for at in places if at >= 0]
    rows, columns = (
        list(dict.fromkeys([*names, *paired])) or available.names
        for names in (resolved.row_names(), resolved.column_names())
    )
    if set(rows) == set(columns):  # In one order, half of the matrix is a mirror image.
        columns = rows
    lists = [images for images in (square, gallery, *probes.values()) if images]

    subject_of: dict[str, str] = {}
    if protocol.subjects:
        known, names = protocol.subjects, list({*rows, *columns})
        found_at = zip(names, known.index.match(names))
        subject_of = {name: known.subjects[at] for name, at in found_at if at >= 0}
    elif all(images.stated for images in lists) or (len(lists) == 1 and _groups_images(lists[0])):
        for images in lists:
            for name, subject in zip(images.names, images.subjects):
                if subject_of.setdefault(name, subject) != subject:
                    raise InputError(f"{images.source} and another list disagree on who {name} is.")
    if not subject_of.keys() >= {*rows, *columns}:
        return Samples(rows), Samples(columns)
    return (
        Samples(rows, [subject_of[name] for name in rows]),
        Samples(columns, [subject_of[name] for name in columns]),
    )


def _groups_images(images: ImageList) -> bool:
    """False for a plain list of names, whose lines say nothing of who is who."""
    return 1 < len(set(images.subjects)) < len(images)
