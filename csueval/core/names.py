"""Image names: how they are spelled, and how one is found among others."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cached_property

from csueval.core.errors import InputError, counted, some

_EXTENSIONS = re.compile(
    r"(?<=[^/])(\.(sfi|nrm|p[bgpn]m|png|jpe?g|jp2|tiff?|gif|bmp|webp)(\.bz2)?)+\Z", re.IGNORECASE
)


def has_image_extension(file_name: str) -> bool:
    return _EXTENSIONS.search(file_name) is not None


def plain_text(text: str) -> str:
    """One spelling for what looks alike: composed accents, and ordinary spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def image_name(spelling: str) -> str:
    r"""The name that a path stands for: ``.\s1\3.pgm`` is ``s1/3``."""
    if spelling.isascii() and "." not in spelling and "\\" not in spelling:
        return spelling
    name = plain_text(spelling).replace("\\", "/")
    while name.startswith("./"):
        name = name[2:]
    return _EXTENSIONS.sub("", name)


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def distinct_names(spellings: Sequence[str], where: str) -> tuple[str, ...]:
    """Image names for `spellings`, which must all be different images."""
    names = tuple(image_name(str(spelling)) for spelling in spellings)
    if "" in names:
        raise InputError(f"{where}: image number {names.index('') + 1} has no name. Give it one.")
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        raise InputError(
            f"{where} names {counted(len(repeated), 'image')} more than once: {some(repeated)}. "
            "Give each image once, under a name of its own. The extension does not count, and "
            "names with spaces need a CSV."
        )
    return names


class NameIndex:
    """Finds a name exactly, or else as the end of one longer path."""

    def __init__(self, names: Sequence[str], where: str) -> None:
        self.names = names
        self.where = where
        self._exact = {name: position for position, name in enumerate(names)}

    @cached_property
    def _by_base_name(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            positions[base_name(name)].append(position)
        return positions

    def __contains__(self, name: str) -> bool:
        return name in self._exact

    def candidates(self, name: str) -> list[int]:
        if name in self._exact:
            return [self._exact[name]]
        alike = self._by_base_name.get(base_name(name), [])
        return [position for position in alike if self.names[position].endswith("/" + name)]

    def complaint(self, name: str) -> str:
        """Why `name` does not stand for exactly one image."""
        if found := self.candidates(name):
            return f"'{name}' could be any of {some(self.names[i] for i in found)}; give its folder"
        return f"'{name}' is not in {self.where} (the nearest there is '{self._near_miss(name)}')"

    def find_all(self, names: Sequence[str], source: str) -> list[int]:
        """The position of each of `names`, which `source` asks for."""
        found = [self.candidates(name) for name in names]
        if lost := [name for name, positions in zip(names, found) if len(positions) != 1]:
            raise InputError(
                f"{source} names {counted(len(lost), 'image')} that cannot be found: "
                f"{some(lost)}. {self.complaint(lost[0])}. Correct the names, or leave them out."
            )
        first_spelling: dict[int, str] = {}
        for name, (position,) in zip(names, found):
            if first_spelling.setdefault(position, name) != name:
                raise InputError(
                    f"{source}: '{first_spelling[position]}' and '{name}' are one image of "
                    f"{self.where}. Spell it one way."
                )
        return [position for (position,) in found]

    def _near_miss(self, name: str) -> str:
        base = base_name(name).casefold()
        alike = [other for other in self.names if base_name(other).casefold() == base]
        near = get_close_matches(name, (alike or self.names)[:5000], n=1, cutoff=0)
        return near[0] if near else ""
