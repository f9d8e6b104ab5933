"""Protocol files, and folders of FERET lists."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.protocol import Protocol
from csueval.core.same_person import by_folder
from csueval.core.samples import ImageList, Samples
from csueval.formats.lists import samples
from csueval.formats.lists.feret import feret_lists
from csueval.formats.lists.samples import Listed, encode_list, read_list
from csueval.formats.stored.folder import new_folder
from csueval.formats.toml import known_keys, read_toml

ProbeSets: TypeAlias = Listed | Mapping[str, Listed] | Sequence[Path | str]
_ROLES = ("gallery", "permute", "train", "subjects")


def read_protocol(path: Path | str, *, subject_folder: int | None = None) -> Protocol:
    """Read a protocol and its lists.

    Parameters
    ----------
    path : path
        A TOML file, whose paths start at its own folder; a folder with a ``protocol.toml``; or a
        folder of FERET lists.
    subject_folder : int, optional
        As for `read_list`, where a list is a folder.

    Examples
    --------
    >>> len(csueval.read_protocol("lists").gallery)
    8
    """
    path = Path(path)
    if path.is_dir() and (path / "protocol.toml").exists():
        path /= "protocol.toml"
    if path.is_dir():
        return _protocol(_feret_entries(path), path, path, subject_folder)
    entries = known_keys(read_toml(path), (*_ROLES, "probes"), str(path))
    return _protocol(entries, path.parent, path, subject_folder)


def open_protocol(
    protocol: Protocol | Path | str | None = None,
    gallery: Listed | None = None,
    probes: ProbeSets | None = None,
    listed: Listed | None = None,
    subjects: Listed | None = None,
    subject_folder: int | None = None,
) -> Protocol:
    """The protocol that these add up to. Several files of probes name their sets."""
    if protocol and (gallery or probes or listed):
        raise UsageError(f"{Option('protocol')} names the lists itself. Give it or them, not both.")
    if bool(gallery) != bool(probes):
        raise UsageError(f"{Option('gallery')} and {Option('probes')} go together. Give both.")
    if isinstance(probes, ImageList | Path | str):
        probes = {"probes": probes}
    elif not isinstance(probes, Mapping):
        files, probes = probes or (), {Path(file).stem: file for file in probes or ()}
        if len(probes) < len(files):
            raise UsageError(
                "probe sets are named after their files, and two are alike. Rename one."
            )
    open_list = partial(samples.open_list, subject_folder=subject_folder)
    if not protocol:
        sets = {name: open_list(images) for name, images in probes.items()}
        protocol = Protocol(
            open_list(gallery) if gallery else None, sets, open_list(listed) if listed else None
        )
    elif not isinstance(protocol, Protocol):
        protocol = read_protocol(protocol, subject_folder=subject_folder)
    return replace(protocol, subjects=open_list(subjects)) if subjects else protocol


def with_folders_as_subjects(
    protocol: Protocol, level: int | None, names: Sequence[str], source: str
) -> Protocol:
    """That folder of each name is its subject. The names are the lists' or, with none, `names`."""
    if protocol.subjects and any(Path(file).is_dir() for file in protocol.sources()[1:]):
        return protocol  # The level was for reading that folder.
    if protocol.subjects:
        raise UsageError(
            f"{protocol.subjects.source} says who is who. Leave out {Option('subject_folder')}."
        )
    listed = [
        *protocol.row_names(),
        *protocol.column_names(),
        *(protocol.train or Samples([])).names,
    ]
    source = protocol.source if listed else source
    names = list(dict.fromkeys(listed or names))
    people = by_folder(names, source, level)
    return replace(protocol, subjects=ImageList(names, people, "the folders of the names"))


def write_protocol(protocol: Protocol, path: Path, inputs: list[Path]) -> None:
    """A folder with protocol.toml and its lists. The probe sets' names must suit files."""
    roles = {role: images for role in _ROLES if (images := getattr(protocol, role))}
    lines = [f'{role} = "{role}.csv"' for role in roles]
    lines += ["", "[probes]", *(f'{name} = "{name}.csv"' for name in protocol.probes)]
    with new_folder(path, "lists", {}, inputs) as folder:
        for name, images in {**roles, **protocol.probes}.items():
            folder.write(f"{name}.csv", encode_list(images))
        folder.write("protocol.toml", "\n".join([*lines, ""]).encode())


def _feret_entries(folder: Path) -> dict[str, Any]:
    files = feret_lists(folder)
    roles = {role: files.pop(role) for role in _ROLES if role in files}
    return {**roles, "probes": files}


def _protocol(
    entries: dict[str, Any], folder: Path, path: Path, subject_folder: int | None
) -> Protocol:
    def listed(key: str, file: Any) -> ImageList:
        place = folder / file.replace("\\", "/") if isinstance(file, str) and file else None
        if place is None or not place.exists():
            raise InputError(
                f"{path}: {key} = {file!r} names no list. Give a path that starts at {folder}."
            )
        return read_list(place, subject_folder=subject_folder)

    probes = entries.pop("probes", {})
    probes = probes if isinstance(probes, dict) else {"probes": probes}
    if misplaced := [key for key in probes if key.lower() in _ROLES]:
        raise InputError(
            f"{path}: {misplaced[0]} stands under [probes], which would make it a probe set. "
            "Move it above that line."
        )
    if ("gallery" in entries) != bool(probes) or not (probes or "permute" in entries):
        raise InputError(
            f"{path} needs a gallery and [probes], or a list to permute, or all three."
        )
    return Protocol(
        source=str(path),
        probes={name: listed(name, file) for name, file in probes.items()},
        **{role: listed(role, file) for role, file in entries.items()},
    )
