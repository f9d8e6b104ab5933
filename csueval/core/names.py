"""Image names: how they are spelled, and how one is found among others."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import islice

from csueval.core.errors import InputError, counted, some

_FORMATS: tuple[str, ...] = (
    "sfi",
    "nrm",
    "pbm",
    "pgm",
    "ppm",
    "pnm",
    "png",
    "jpg",
    "jpeg",
    "jp2",
    "tif",
    "tiff",
)
_FORMATS += ("gif", "bmp", "webp", "heic", "heif", "avif")
_EXTENSIONS = re.compile(rf"(?<=[^/])(\.({'|'.join(_FORMATS)})(\.bz2)?)+\Z", re.IGNORECASE)
_LAST_PARTS = {*_FORMATS, "bz2"}


class Names(tuple[str, ...]):
    """Those that `distinct_names` gave, which it need not look at again."""

    @cached_property
    def depths(self) -> set[int]:
        return {name.count("/") for name in self}


def has_image_extension(file_name: str) -> bool:
    return _EXTENSIONS.search(file_name) is not None


def photograph_extension(spelling: str) -> str:
    """In lower case; nothing for a preprocessed face, which stands for its photograph."""
    found = _EXTENSIONS.search(spelling)
    return "" if not found or found[2].lower() in ("sfi", "nrm") else found[2].lower()


def plain_text(text: str) -> str:
    """One spelling for what looks alike: composed accents, and ordinary spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def image_name(spelling: str) -> str:
    r"""The name that a path stands for: ``.\s1\3.pgm`` is ``s1/3``."""
    name = spelling
    if not name.isascii() or "\\" in name or name[:2] == "./":
        name = plain_text(name).replace("\\", "/")
        while name.startswith("./"):
            name = name[2:]
    # The pattern is slow, and most names have no extension or one.
    stem, _, last = name.rpartition(".")
    if last.lower() not in _LAST_PARTS:
        return name
    if "." not in stem and last in _FORMATS and stem[-1:] not in ("", "/"):
        return stem
    return _EXTENSIONS.sub("", name)


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def distinct_names(spellings: Sequence[str], where: str) -> Names:
    """Image names for `spellings`, which must all be different images."""
    if isinstance(spellings, Names):
        return spellings
    names = Names(map(image_name, map(str, spellings)))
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


def _endings(name: str) -> Iterator[str]:
    """``b/c`` and then ``c``, for ``a/b/c``."""
    while name := name.partition("/")[2]:
        yield name


class NameIndex:
    """Finds a name exactly, or else with more or fewer folders in front."""

    def __init__(self, names: Sequence[str], where: str) -> None:
        self.names = names
        self.where = where

    @cached_property
    def _exact(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self.names))))

    def _all_exactly(self, names: Sequence[str]) -> list[int] | None:
        if isinstance(names, Names) and names == self.names:
            return list(range(len(names)))
        try:
            return list(map(self._exact.__getitem__, names))
        except KeyError:
            return None

    @cached_property
    def _by_ending(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, name in enumerate(self.names):
            for ending in _endings(name):
                positions[ending].append(position)
        return dict(positions)

    def __contains__(self, name: str) -> bool:
        return name in self._exact

    def candidates(self, name: str) -> list[int]:
        if name in self._exact:
            return [self._exact[name]]
        if name in self._by_ending:
            return self._by_ending[name]
        # Where others have folders in front of that ending, its own folder is part of the name.
        shorter = (e for e in _endings(name) if e in self._exact and e not in self._by_ending)
        return [self._exact[ending] for ending in islice(shorter, 1)]

    def match(self, names: Sequence[str]) -> list[int]:
        """The position of each, or -1 unless it finds one name that no other of them finds."""
        if exact := self._all_exactly(names):
            return exact
        found = [places[0] if len(places) == 1 else -1 for places in map(self.candidates, names)]
        times = Counter(found)
        return [at if times[at] == 1 or name in self else -1 for name, at in zip(names, found)]

    def complaint(self, name: str) -> str:
        """Why `name` does not stand for exactly one image."""
        if found := self.candidates(name):
            return f"'{name}' could be any of {some(self.names[i] for i in found)}; give its folder"
        return f"'{name}' is not in {self.where} (the nearest there is '{self._near_miss(name)}')"

    def find_all(
        self,
        names: Sequence[str],
        source: str,
        cure: str = "if they are not wanted, leave them out",
    ) -> list[int]:
        """The position of each of `names`, which `source` asks for."""
        if exact := self._all_exactly(names):
            return exact
        found = [self.candidates(name) for name in names]
        if lost := [name for name, positions in zip(names, found) if len(positions) != 1]:
            raise InputError(
                f"{source} names {counted(len(lost), 'image')} that cannot be found: "
                f"{some(lost)}. {self.complaint(lost[0])}. Correct the names or, {cure}."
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
