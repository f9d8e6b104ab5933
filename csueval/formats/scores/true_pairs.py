"""PyEER's file of true pairs, which says who is who."""

from pathlib import Path

from csueval.core.errors import InputError, some
from csueval.formats.scores.raw import Labels
from csueval.formats.streams import read_text
from csueval.formats.tables import words_by_line


def with_true_pairs(
    probes: Labels, gallery: Labels, file: Path, path: Path
) -> tuple[Labels, Labels]:
    """`file` has lines of a probe and its mate, among the scores of `path`."""
    mates: dict[str, set[str]] = {}
    rows, columns = set(probes.names), set(gallery.names)
    for number, words in words_by_line(read_text(file)):
        if len(words) != 2 or words[0] not in rows or words[1] not in columns:
            raise InputError(
                f"{file}, line {number}: expected a probe and a gallery name from {path}, but "
                f"found '{' '.join(words)[:60]}'."
            )
        mates.setdefault(words[0], set()).add(words[1])
    if unpaired := [name for name in probes.names if name not in mates]:
        raise InputError(
            f"{file} has no line for the probes {some(unpaired)}. Add their true pairs."
        )
    people: dict[str, set[str]] = {}
    for probe, images in mates.items():
        if any(people.setdefault(image, images) != images for image in images):
            raise InputError(
                f"{file}: {probe} shares some of its mates with another probe, but not all. List "
                f"them all for both."
            )
    return (
        Labels(probes.names, [min(mates[name]) for name in probes.names]),
        Labels(gallery.names, [min(people.get(name, {name})) for name in gallery.names]),
    )
