"""Protocol files, and folders of FERET lists."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.pairs import PairList
from csueval.core.protocol import Protocol
from csueval.core.same_person import by_folder
from csueval.core.samples import ImageList, Samples
from csueval.core.splitting import Pair
from csueval.formats.labels import label_of
from csueval.formats.lists import samples
from csueval.formats.lists.feret import feret_lists
from csueval.formats.lists.samples import Listed, encode_list
from csueval.formats.lists.templates import read_templates
from csueval.formats.stored.folder import new_folder
from csueval.formats.text.streams import content_suffix
from csueval.formats.text.tables import join_line
from csueval.formats.text.toml import known_keys, read_toml

ProbeSets: TypeAlias = Listed | Mapping[str, Listed] | Sequence[Path | str]
_ROLES = ("gallery", "permute", "train", "subjects")


def read_protocol(path: Path | str, *, subject_folder: int | None = None) -> Protocol:
    """Read a protocol and its lists.

    Parameters
    ----------
    path : path
        A TOML file, whose paths start at its own folder; a folder with a ``protocol.toml``; a
        folder of FERET lists; or a list of pairs.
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
    if _holds_pairs(path):
        return Protocol(pairs=_pair_lists({label_of(path): path}), source=str(path))
    if path.is_dir():
        return _protocol(_feret_entries(path), path, path, subject_folder)
    entries = known_keys(read_toml(path), (*_ROLES, "probes", "pairs", "templates"), str(path))
    return _protocol(entries, path.parent, path, subject_folder)


def _holds_pairs(path: Path) -> bool:
    if path.is_dir():
        cfp = ("Pair_list_F.txt", "Protocol/Pair_list_F.txt", "01/same.txt")
        return any((path / file).exists() for file in cfp)
    if not path.is_file() or content_suffix(path) not in (".txt", ".csv", ".tsv", ".npy", ".lst"):
        return False
    with path.open("rb") as file:  # A protocol file may have any extension.
        return not re.search(rb"(?im)^\W*(gallery|permute|pairs)\W*(=|\])", file.read(1 << 16))


def _pair_lists(files: Mapping[str, Path], columns: str | None = None) -> dict[str, PairList]:
    if not files:  # The reader loads polars, which is slow to start.
        return {}
    from csueval.formats.pairs.lists import read_pair_lists

    found = (read_pair_lists(name, path, columns) for name, path in files.items())
    return {name: pairs for lists in found for name, pairs in lists.items()}


def _named_sets(given: ProbeSets | None, only: str) -> Mapping[str, Listed]:
    """Several files name their sets."""
    if isinstance(given, ImageList | Path | str):
        return {only: given}
    if isinstance(given, Mapping):
        return given
    sets = {Path(file).stem: file for file in given or ()}
    if len(sets) < len(given or ()):
        raise UsageError("sets are named after their files, and two are alike. Rename one.")
    return sets


def _joined(each: Sequence[ImageList]) -> ImageList:
    """A picture may be in several, as one person's."""
    first, *others = each
    if not others:
        return first
    entries = dict.fromkeys(pair for images in each for pair in zip(images.names, images.subjects))
    # The labels of an .srt file's lines hold only there, so two of them are no contradiction.
    names, subjects = zip(
        *(entries if all(one.stated for one in each) else dict(list(entries)).items())
    )
    source = " with ".join(images.source for images in each)
    return ImageList(names, subjects, source, all(images.stated for images in each))


def open_protocol(
    protocol: Protocol | Path | str | None = None,
    gallery: ProbeSets | None = None,
    probes: ProbeSets | None = None,
    listed: Listed | None = None,
    subjects: Listed | Sequence[Listed] | None = None,
    subject_folder: int | None = None,
    *,
    pairs: Mapping[str, Path] | None = None,
    templates: Sequence[Path] = (),
    columns: str | None = None,
) -> Protocol:
    """The protocol that these add up to. `columns` are those of the lists of `pairs`."""
    if protocol and (gallery or probes or listed or pairs):
        raise UsageError(f"{Option('protocol')} names the lists itself. Give it or them, not both.")
    if bool(gallery) != bool(probes):
        raise UsageError(f"{Option('gallery')} and {Option('probes')} go together. Give both.")
    if pairs and (gallery or listed):
        raise UsageError(f"{Option('pairs')} says what is compared. Leave out the other lists.")
    open_list = partial(samples.open_list, subject_folder=subject_folder, templates=bool(templates))
    if not protocol:
        sets, galleries = (
            {name: open_list(images) for name, images in _named_sets(given, only).items()}
            for given, only in ((probes, "probes"), (gallery, "gallery"))
        )
        protocol = Protocol(
            _joined([*galleries.values()]) if galleries else None,
            sets,
            open_list(listed) if listed else None,
            pairs=_pair_lists(pairs or {}, columns),
            galleries=galleries if len(galleries) > 1 else {},
        )
    elif not isinstance(protocol, Protocol):
        protocol = read_protocol(protocol, subject_folder=subject_folder)
    if templates and protocol.templates:
        raise UsageError(f"{protocol.source} has templates. Leave out {Option('templates')}.")
    protocol = replace(protocol, templates=read_templates(templates)) if templates else protocol
    if not subjects:
        return protocol
    pooled = bool(protocol.templates) or _number_templates(protocol.pairs)
    given = [subjects] if isinstance(subjects, ImageList | Path | str) else subjects
    known = [open_list(one, templates=pooled) for one in given]
    if known[1:] and (unlabelled := [one.source for one in known if not one.stated]):
        raise InputError(
            f"the lines of {unlabelled[0]} group only its own images, so it cannot be joined with "
            "other lists. Give one list, or tables with the columns image and subject."
        )
    return replace(protocol, subjects=_joined(known))


def _number_templates(lists: Mapping[str, PairList]) -> bool:
    return any(all(map(str.isdigit, pairs.samples.names)) for pairs in lists.values())


def with_folders_as_subjects(
    protocol: Protocol,
    level: int | None,
    names: Sequence[str],
    source: str,
    also: Sequence[str] = (),
) -> Protocol:
    """That folder of each name is its subject. The names are the lists' or, with none, `names`; and
    `also` those."""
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
    if not (names := list(dict.fromkeys([*(listed or names), *also]))):
        raise UsageError(f"{source} names no images. Leave out {Option('subject_folder')}.")
    people = by_folder(names, source, level)
    return replace(protocol, subjects=ImageList(names, people, "the folders of the names"))


def write_protocol(
    protocol: Protocol,
    path: Path,
    inputs: list[Path],
    folds: Sequence[tuple[list[Pair], list[Pair]]] = (),
) -> None:
    """A folder with protocol.toml and its lists. The probe sets' names must suit files.

    The genuine and impostor pairs of `folds` go into a list beside them.
    """
    roles = {role: images for role in _ROLES if (images := getattr(protocol, role))}
    lines = [f'{role} = "{role}.csv"' for role in roles]
    lines += ["", "[probes]", *(f'{name} = "{name}.csv"' for name in protocol.probes)]
    with new_folder(path, "lists", {}, inputs) as folder:
        for name, images in {**roles, **protocol.probes}.items():
            folder.write(f"{name}.csv", encode_list(images))
        if folds and protocol.permute:
            folder.write("pairs.csv", _encode_pairs(folds, protocol.permute))
        folder.write("protocol.toml", "\n".join([*lines, ""]).encode())


def _encode_pairs(folds: Sequence[tuple[list[Pair], list[Pair]]], images: ImageList) -> bytes:
    subject = dict(zip(images.names, images.subjects))
    rows = [
        (one, other, label, str(number), subject[one], subject[other])
        for number, kinds in enumerate(folds, 1)
        for label, pairs in zip("10", kinds)
        for one, other in pairs
    ]
    header = "probe", "gallery", "label", "fold", "probe_subject", "gallery_subject"
    return "".join(join_line(row, ",") + "\n" for row in (header, *rows)).encode()


def _feret_entries(folder: Path) -> dict[str, Any]:
    files = feret_lists(folder)
    roles = {role: files.pop(role) for role in _ROLES if role in files}
    return {**roles, "probes": files}


def _protocol(
    entries: dict[str, Any], folder: Path, path: Path, subject_folder: int | None
) -> Protocol:
    def place(key: str, file: Any) -> Path:
        found = folder / file.replace("\\", "/") if isinstance(file, str) and file else None
        if found is None or not found.exists():
            raise InputError(
                f"{path}: {key} = {file!r} names no list. Give a path that starts at {folder}."
            )
        return found

    def listed(key: str, file: Any) -> ImageList:
        pooled = key != "train" and (bool(templates) or _number_templates(lists))
        return samples.open_list(place(key, file), subject_folder, pooled)

    pairs, templates = entries.pop("pairs", {}), entries.pop("templates", [])
    pairs = pairs if isinstance(pairs, dict) else {"pairs": pairs}
    templates = [
        place("templates", t) for t in (templates if isinstance(templates, list) else [templates])
    ]
    probes = entries.pop("probes", {})
    probes = probes if isinstance(probes, dict) else {"probes": probes}
    for table, sets, kind in (("probes", probes, "probe set"), ("pairs", pairs, "list of pairs")):
        reserved = {*_ROLES, "pairs", "templates"} - {table}
        if misplaced := [key for key in sets if key.lower() in reserved]:
            raise InputError(
                f"{path}: {misplaced[0]} stands under [{table}], which would make it a {kind}. "
                "Move it above that line."
            )
    if ("gallery" in entries) != bool(probes) or not (probes or pairs or "permute" in entries):
        raise InputError(f"{path} needs a gallery and [probes], a list to permute, or pairs.")
    lists = _pair_lists({name: place(name, file) for name, file in pairs.items()})
    others: dict[str, Any] = {role: listed(role, file) for role, file in entries.items()}
    return Protocol(
        source=str(path),
        probes={name: listed(name, file) for name, file in probes.items()},
        pairs=lists,
        templates=read_templates(templates) if templates else None,
        **others,
    )
