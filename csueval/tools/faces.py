"""The faces that an algorithm is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from csueval.algorithms.base import Model
from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.formats.images.files import read_image
from csueval.formats.images.folders import ImageFolder
from csueval.preprocess.geometry import ellipse
from csueval.preprocess.settings import Settings

_SAMPLE = 16


@dataclass(frozen=True)
class Faces:
    """Images of one size, preprocessed in one way, that are read when they are needed."""

    root: Path
    names: Sequence[str]
    paths: Sequence[Path]
    checksums: Sequence[int | None]
    shape: tuple[int, int]
    preprocessing: Mapping[str, Any]
    colour: bool = False

    @classmethod
    def of(cls, folder: ImageFolder, names: Sequence[str], colour: bool = False) -> "Faces":
        paths = [folder.path(name) for name in names]
        height, width = read_image(paths[0]).shape
        if height * width > limits.FACE_PIXELS:
            raise InputError(
                f"{paths[0]} has {width}×{height} pixels, and a face may have "
                f"{limits.FACE_PIXELS:,}. Run csu-preprocess first."
            )
        # CSU's own .sfi files are preprocessed too, though we cannot know how.
        unrecorded = {"files": "sfi" if paths[0].suffix.lower() == ".sfi" else "plain images"}
        return cls(
            folder.root,
            names,
            paths,
            list(map(folder.checksums.get, names)),
            (height, width),
            folder.preprocessing(names) or unrecorded,
            colour,
        )

    def read(self, span: slice) -> Array:
        shape = (*self.shape, 3) if self.colour else self.shape
        faces = np.empty((len(self.paths[span]), *shape), np.float32)
        for face, path, checksum in zip(faces, self.paths[span], self.checksums[span]):
            image = read_image(path, checksum, colour=self.colour)
            if image.shape[:2] != self.shape:
                how = ", its preset arcface and the eyes that csu-eyes finds" if self.colour else ""
                raise InputError(
                    f"{path} is {_size(image.shape)} and {self.paths[0]} is {_size(self.shape)}. "
                    f"Bring them to one size with csu-preprocess{how}."
                )
            face[:] = image
        return faces

    def sample(self) -> Array:
        """A few faces from all over the list."""
        return self.read(slice(None, None, -(-len(self.paths) // _SAMPLE)))

    def require_colour(self) -> None:
        """Where colour is wanted, refuse CSU's faces, even if they were saved as pictures."""
        if not self.colour or self.preprocessing.get("colour"):
            return
        if self.preprocessing.get("files") != "plain images" or _are_masked(self.sample()):
            raise InputError(
                f"the faces in {self.root} were made for the classical algorithms, and a network "
                f"would do far worse on them than it can. Make others with "
                f"{Option('preset', 'arcface', 'preprocess')}."
            )

    @property
    def batch(self) -> int:
        """How many faces to work on at once."""
        return 96 if self.shape[0] * self.shape[1] <= 50_000 else 8

    @property
    def eyes(self) -> tuple[float, ...] | None:
        aligned = self.preprocessing.get("geometry") == "eyes"
        return tuple(self.preprocessing["eye_targets"]) if aligned else None

    def require_like(self, model: Model) -> None:
        """Refuse faces that were not made as the model's training faces were."""
        if model.face_shape and model.face_shape != self.shape:
            differences = [f"they are {_size(self.shape)}, not {_size(model.face_shape)}"]
        elif model.face_pixels and model.face_pixels != self.shape[0] * self.shape[1]:
            differences = [f"they are {_size(self.shape)}, not {model.face_pixels:,} pixels"]
        elif model.preprocessing is None or model.preprocessing == self.preprocessing:
            return
        elif "files" in model.preprocessing or "files" in self.preprocessing:
            differences = [
                f"they are {_origin(self.preprocessing)}, not {_origin(model.preprocessing)}"
            ]
        else:
            differences = [
                f"{key} is {self.preprocessing.get(key)}, not {value}"
                for key, value in model.preprocessing.items()
                if self.preprocessing.get(key) != value
                # Faces with fractions of a grey level can no longer be made for a stored model.
                and (value, self.preprocessing.get(key)) != ("resize", "rounded resize")
            ]
        if differences:
            raise InputError(
                f"the faces in {self.root} were not preprocessed as the model's were: "
                f"{'; '.join(differences)}. Preprocess them the same way, or train again."
            )


def _are_masked(faces: Array) -> bool:
    """Whether CSU's ellipse shows, in faces that were saved as ordinary pictures."""
    size = faces.shape[2], faces.shape[1]
    if min(size) < 16:
        return False
    inside, flat = ellipse(size, Settings().resized(size).mask), faces == faces[:, -1:, :1]
    return bool(flat[:, ~inside].mean() > 0.9 and flat[:, inside].mean() < 0.05)


def _size(shape: Sequence[int]) -> str:
    return f"{shape[1]}×{shape[0]}"


def _origin(preprocessing: Mapping[str, Any]) -> str:
    if "files" not in preprocessing:
        return "the output of csu-preprocess"
    return ".sfi files of unknown origin" if preprocessing["files"] == "sfi" else "plain images"
