"""Protocol files, and folders of FERET lists."""

from pathlib import Path
from typing import Any

from csueval.core.errors import InputError
from csueval.core.protocol import Protocol
from csueval.core.samples import ImageList
from csueval.formats.lists.feret import feret_lists
from csueval.formats.lists.samples import encode_list, read_list
from csueval.formats.stored.folder import new_folder
from csueval.formats.toml import known_keys, read_toml

_ROLES = ("gallery", "permute", "train", "subjects")


def read_protocol(path: Path | str) -> Protocol:
    """Read a TOML protocol, whose paths start at its own folder, or a folder of FERET lists."""
    path = Path(path)
    if path.is_dir() and (path / "protocol.toml").exists():
        path /= "protocol.toml"
    if path.is_dir():
        return _protocol(_feret_entries(path), path, path)
    entries = known_keys(read_toml(path), (*_ROLES, "probes"), str(path))
    return _protocol(entries, path.parent, path)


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


def _protocol(entries: dict[str, Any], folder: Path, path: Path) -> Protocol:
    def listed(key: str, file: Any) -> ImageList:
        place = folder / file.replace("\\", "/") if isinstance(file, str) and file else None
        if place is None or not place.exists():
            raise InputError(
                f"{path}: {key} = {file!r} names no list. Give a path that starts at {folder}."
            )
        return read_list(place)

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
