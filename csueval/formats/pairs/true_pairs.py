"""PyEER's file of true pairs, which says who is who."""

from pathlib import Path

from csueval.core.errors import InputError, some
from csueval.core.names import image_name
from csueval.core.pairs import PairList
from csueval.formats.pairs.names import APART
from csueval.formats.text.streams import read_text
from csueval.formats.text.tables import words_by_line


def true_subjects(pairs: PairList, file: Path) -> list[str]:
    """Of each sample. `file` has lines of a probe and its mate."""
    mates: dict[str, set[str]] = {}
    names, path = pairs.samples.names, pairs.source
    rows, columns = ({names[i]: None for i in side.tolist()} for side in pairs.sides or ())
    ending = APART if next(iter(columns)).endswith(APART) else ""
    for number, words in words_by_line(read_text(file)):
        probe, mate = image_name(words[0]), image_name(words[-1] + ending)
        if len(words) != 2 or probe not in rows or mate not in columns:
            raise InputError(
                f"{file}, line {number}: expected a probe and a gallery name from {path}, but "
                f"found '{' '.join(words)[:60]}'."
            )
        mates.setdefault(probe, set()).add(mate)
    if unpaired := [name for name in rows if name not in mates]:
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
    return [min(mates.get(name) or people.get(name, {name})) for name in names]
