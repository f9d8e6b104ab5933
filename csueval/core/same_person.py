"""When two pictures are of one person, by their labels or by their names."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from string import digits

import numpy as np

from csueval.core.arrays import Array, codes
from csueval.core.errors import InputError, Option, UsageError, some
from csueval.core.names import base_name
from csueval.core.samples import ImageList

NameRule = Callable[[str], str]  # A name's subject, or "" if it shows none.
CSU_WIDTH = 5
_SPARE_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)|\.0$")
_ONE_NUMBER = re.compile(r"\D*\d+(\.0)?\D*")
# What programs write where they have no label.
_NO_LABEL = {"nan", "NaN", "None", "null", "NULL", "<NA>", "N/A", "n/a", "#N/A"}
_STRANGER = {"-1", "?", "unknown", "Unknown", "UNKNOWN"}


def folder_rule(level: int) -> NameRule:
    """Folders count from 1 at the top, or from -1 at the file's own."""
    if not level:
        raise UsageError(f"{Option('subject_folder')} counts from 1, or back from -1.")

    @cache
    def of_path(path: str) -> str:
        folders = path.lstrip("/").split("/")
        return folders[level - (level > 0)] if abs(level) <= len(folders) else ""

    return lambda name: of_path(name.rpartition("/")[0])


def folder_levels(names: Sequence[str]) -> list[int]:
    """The levels that could name the person. Of those that group the names alike, only one."""
    # One name of each folder stands for all.
    names = list({name.rpartition("/")[0]: name for name in names}.values())
    depths = {name.lstrip("/").count("/") for name in names}
    levels = [*range(1, min(depths) + 1), *range(-min(depths), 0)]
    groupings: dict[bytes, int] = {}
    for level in levels[: min(depths)] if len(depths) == 1 else levels:
        if (people := codes(map(folder_rule(level), names))).any():
            groupings.setdefault(people.tobytes(), level)
    return list(groupings.values()) or levels[-1:]


def by_folder(names: Sequence[str], source: str, level: int | None = None) -> list[str]:
    """The subject of each name. Without a `level`, only one may be possible."""
    if level is None:
        level, *others = folder_levels(names) or [1]
        if others:
            choices = (
                f"{Option('subject_folder', n)} for "
                + some(dict.fromkeys(map(folder_rule(n), names)))
                for n in (level, *others)
            )
            raise InputError(
                f"{source} has names such as {max(names, key=lambda name: name.count('/'))}, in "
                f"which several folders could be the person. Give {'; or '.join(choices)}."
            )
    subjects = list(map(folder_rule(level), names))
    if loose := [name for name, subject in zip(names, subjects) if not subject]:
        raise InputError(
            f"{source} has images in no subfolder{' that deep' if abs(level) > 1 else ''}: "
            f"{some(loose)}. Put each subject's images in one, or list them in a CSV with the "
            "columns image and subject."
        )
    return subjects


def prefix_rule(width: int | None) -> NameRule:
    """The start of the file's name. Unless the user gave the `width`, a number must end there."""

    def subject(name: str) -> str:
        file = base_name(name)
        if width:
            return file[:width]
        last, following = file[CSU_WIDTH - 1 : CSU_WIDTH], file[CSU_WIDTH : CSU_WIDTH + 1]
        return file[:CSU_WIDTH] if last.isdecimal() and not following.isdecimal() else ""

    return subject


def without_last_number(name: str) -> str:
    """As in Ann_Lee_0001."""
    return name.rpartition("/")[2].rstrip(digits)


def name_rules(names: Sequence[str]) -> dict[str, NameRule]:
    """The usual ways in which names tell their subjects, by their descriptions."""
    rules = {f"by folder {level}": folder_rule(level) for level in folder_levels(names)}
    return rules | {f"by the first {CSU_WIDTH} characters of the name": prefix_rule(None)}


def linked_people(first: Array, second: Array, count: int) -> Array:
    """Number `count` pictures so that those which these genuine pairs link are one person."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]


def plain_label(label: str) -> str:
    """Without what spreadsheets and typists change: letter case and, in a label with one number,
    its leading zeros and a last .0. In a code such as m.0b01x, every zero counts."""
    label = label.casefold().strip()
    return _SPARE_ZEROS.sub("", label) if _ONE_NUMBER.fullmatch(label) else label


def require_clear_labels(gallery: ImageList, probes: ImageList) -> None:
    """Refuse labels that stand for nobody, and two spellings that may be one person."""
    source = " with ".join(dict.fromkeys([gallery.source, probes.source]))
    labels = dict.fromkeys([*gallery.subjects, *probes.subjects])
    unknown = _NO_LABEL.intersection(labels) | _STRANGER.intersection(gallery.subjects)
    # R writes NA for no label, but among other initials it is somebody's.
    if "NA" in labels and sum(len(label) <= 3 and label.isalpha() for label in labels) == 1:
        unknown.add("NA")
    if unknown:
        pairs = zip([*gallery.names, *probes.names], [*gallery.subjects, *probes.subjects])
        raise InputError(
            f"{source} gives '{min(unknown)}', which means that nobody is known, as the subject of "
            f"{some(dict.fromkeys(name for name, label in pairs if label in unknown))}. Give each "
            "its person's label, or leave them out."
        )
    spelled: dict[str, str] = {}
    for label in labels:
        if (other := spelled.setdefault(plain_label(label), label)) != label:
            raise InputError(
                f"{source} has the subjects '{other}' and '{label}', which differ only in "
                "letter case or in zeros. If they are one person, spell them alike; if not, rename "
                "one."
            )
