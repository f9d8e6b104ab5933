"""A folder of photographs or preprocessed faces, found by name."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from csueval.core.arrays import spans
from csueval.core.errors import InputError, counted, some
from csueval.core.limits import IMAGE_BYTES
from csueval.core.names import NameIndex, has_image_extension, image_name
from csueval.core.samples import OF_A_FACE, UNKNOWN_CONTENT
from csueval.core.workers import Workers
from csueval.formats.images.files import is_image, picture_checksum
from csueval.formats.stored.folder import visible_files
from csueval.formats.stored.manifest import changed, read_manifest
from csueval.formats.text.roles import Roles
from csueval.formats.text.streams import read_bytes
from csueval.formats.text.tables import TextTable

log = logging.getLogger(__name__)
FACES = "preprocessed faces"
FAILURES = "failures.csv"  # beside faces: the pictures that gave none, and why
_NO_PICTURE = re.compile(
    r"^(readme|licen[cs]e)|\.(txt|csv|tsv|md|json|xml|toml|srt|db|ini|log|h5|py)$", re.IGNORECASE
)
_FAILED = Roles({"image": ""}, [["image"]])


@dataclass(frozen=True)
class ImageFolder:
    """`files` are relative to `root`; the rest is what manifests say of the faces that we wrote.

    The pictures that `failed` to enrol have names, but no files.
    """

    root: Path
    files: Mapping[str, list[str]]
    made_with: Mapping[str, Mapping[str, Any]]
    checksums: Mapping[str, int]
    pictures: Mapping[str, str]
    failed: Sequence[str] = ()

    @cached_property
    def names(self) -> list[str]:
        return sorted(self.files)

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(sorted({*self.files, *self.failed}), str(self.root))

    def full_names(self, names: Sequence[str], source: str) -> list[str]:
        return [self.index.names[position] for position in self.index.find_all(names, source)]

    def path(self, name: str) -> Path:
        if name not in self.files:
            raise InputError(
                f"{name} failed to enrol, as {self.root}/{FAILURES} says. Leave it out."
            )
        if len(self.files[name]) > 1:
            raise InputError(
                f"{self.root} has several files for the image {name}: {some(self.files[name])}. "
                "Keep one."
            )
        return self.root / self.files[name][0]

    def picture_checksum(self, name: str) -> str:
        """That of the photograph behind a face if it is recorded, else that of the file itself."""
        if name in self.pictures or len(self.files.get(name, ())) != 1:
            return self.pictures.get(name, UNKNOWN_CONTENT)
        content = read_bytes(self.path(name), IMAGE_BYTES)
        mark = OF_A_FACE if content.startswith(b"CSU_SFI") else ""
        return mark + picture_checksum(content) if content else UNKNOWN_CONTENT

    def picture_checksums(self, names: Sequence[str], workers: Workers) -> list[str]:
        batches = [names[span] for span in spans(len(names), 256)]
        done = workers.map(lambda batch: list(map(self.picture_checksum, batch)), batches)
        return [checksum for batch in done for checksum in batch]

    def paths(self) -> list[str]:
        return [f"{self.root}/{file}" for files in self.files.values() for file in files]

    def preprocessing(self, names: Sequence[str]) -> Mapping[str, Any]:
        """How these images were preprocessed, as far as that is recorded."""
        first = self.made_with.get(names[0], {})
        for name in names:
            if self.made_with.get(name, {}) != first:
                raise InputError(
                    f"{names[0]} and {name} in {self.root} were preprocessed differently. "
                    "Preprocess them all with the same options."
                )
        return first


def scan_images(root: Path, *, sources_only: bool = False) -> ImageFolder:
    """Find every image under `root`. `sources_only` passes over our own output below it."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Name the folder that holds the images.")
    files: dict[str, list[str]] = {}
    made_with: dict[str, Mapping[str, Any]] = {}
    checksums: dict[str, int] = {}
    pictures: dict[str, str] = {}
    failed, others = list[str](), list[str]()
    for prefix, names, ours in visible_files(root):
        if ours:
            manifest = None if sources_only and prefix else read_manifest(root / prefix)
            if not manifest or manifest.kind != FACES:
                continue
            if FAILURES in manifest.files:
                failed += (prefix + name for name in _read_failures(root / prefix / FAILURES))
            names = (
                [name for name in manifest.files if name.endswith(".sfi")]
                # Colour faces are PNGs, as contact sheets are. Format 1 does not know its pictures.
                or [name for name in manifest.files if image_name(name) in manifest.pictures]
                or manifest.files
            )
            made_with |= {image_name(prefix + name): manifest.settings for name in names}
            checksums |= {image_name(prefix + name): manifest.checksums[name] for name in names}
            pictures |= {prefix + name: checksum for name, checksum in manifest.pictures.items()}
        for name in names:
            if has_image_extension(name) or is_image(root / prefix / name):
                files.setdefault(image_name(prefix + name), []).append(prefix + name)
            elif not _NO_PICTURE.search(name):
                others.append(prefix + name)
    if not files:
        found = f", only files such as {some(others)}" if others else ""
        raise InputError(
            f"{root} holds no images that can be read{found}. Name a folder of PNG or JPEG files."
        )
    if others:
        log.info(
            "Passing over %s in %s, as no picture that can be read: %s.",
            counted(len(others), "file"),
            root,
            some(others),
        )
    return ImageFolder(root, files, made_with, checksums, pictures, failed)


def _read_failures(path: Path) -> list[str]:
    table = TextTable(path)
    if not (found := _FAILED.find(table)):
        raise changed(path)
    return found.filled(found.rows(table), "image", path)
