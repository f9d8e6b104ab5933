"""NumPy archives that hold a matrix and its names."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.limits import require_memory
from csueval.core.matrix import Matrix

_OPTIONAL_NAMES = ("probe_subjects", "gallery_subjects", "training_images")


@contextmanager
def reading_numpy(path: Path) -> Iterator[None]:
    path.open("rb").close()
    try:
        yield
    except (
        ValueError,
        OSError,
        EOFError,
        RuntimeError,
        TokenError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        if "Object arrays" in str(error):
            raise InputError(
                f"{path} holds Python objects, which are not safe to load. Save numbers as floats "
                "and names with numpy.array(names, dtype=str)."
            ) from None
        raise InputError(f"{path} is truncated, damaged or not NumPy's. Save it again.") from None


def read_arrays(path: Path, keys: tuple[str, ...]) -> dict[str, Array]:
    """Those of `keys` that the archive has."""
    with reading_numpy(path), zipfile.ZipFile(path) as archive:
        members = [
            item for item in archive.infolist() if item.filename.removesuffix(".npy") in keys
        ]
        require_memory(sum(item.file_size for item in members), str(path), "Store it as .h5.")
        return {
            item.filename.removesuffix(".npy"): np.lib.format.read_array(archive.open(item))
            for item in members
        }


def strings(values: Array, path: Path) -> list[str]:
    with reading_numpy(path):
        return [v.decode() if isinstance(v, bytes) else str(v) for v in np.ravel(values).tolist()]


def read_npz(path: Path) -> Matrix:
    keys = ("distances", "similarities", "names", "subjects", "probes", "gallery", *_OPTIONAL_NAMES)
    return matrix_from_arrays(read_arrays(path, keys), path)


def matrix_from_arrays(arrays: dict[str, Array], path: Path) -> Matrix:
    scores = [key for key in ("distances", "similarities") if key in arrays]
    named = {key: strings(values, path) for key, values in arrays.items() if key not in scores}
    probes, gallery = (named.get(side, named.get("names")) for side in ("probes", "gallery"))
    if len(scores) != 1 or probes is None or gallery is None:
        raise InputError(
            f"{path} needs either 'distances' or 'similarities', with either 'names' or both "
            "'probes' and 'gallery'. Save its arrays under those keys."
        )
    return Matrix.from_array(
        arrays[scores[0]],
        probes,
        gallery,
        similarity=scores == ["similarities"],
        source=str(path),
        probe_subjects=named.get("probe_subjects", named.get("subjects")),
        gallery_subjects=named.get("gallery_subjects", named.get("subjects")),
        training_images=named.get("training_images", ()),
    )
