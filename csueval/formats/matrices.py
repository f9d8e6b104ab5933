"""Opening and saving a matrix, whatever its format."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from csueval.core.errors import InputError, UsageError
from csueval.core.matrix import Matrix
from csueval.formats.csu_directory import read_csu_directory, write_csu_directory
from csueval.formats.matrix_hdf5 import read_hdf5, write_hdf5
from csueval.formats.npz import read_npz
from csueval.formats.output import protect_inputs


def load_matrix(path: Path | str, needed: Sequence[str] = ()) -> Matrix:
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return read_csu_directory(path, needed)
    return read_npz(path) if path.suffix.lower() == ".npz" else read_hdf5(path)


def save_matrix(
    matrix: Matrix, path: Path | str, to: str | None = None, inputs: Iterable[Path | str] = ()
) -> None:
    inputs = [matrix.source, *inputs]
    protect_inputs(Path(path), inputs)
    if to == "csu" or str(path).endswith("/"):
        write_csu_directory(matrix, Path(path), inputs)
    else:
        write_hdf5(matrix, Path(path))


def label_matrices(arguments: Sequence[str]) -> dict[str, Path]:
    """Label each ``PATH`` by its stem, and each ``NAME=PATH`` by its name."""
    paths: dict[str, Path] = {}
    for argument in arguments:
        # Labels and paths may both hold "=": the split is where an existing path starts.
        splits = [i for i, letter in enumerate(argument) if letter == "=" and i]
        found = [i for i in splits if argument[i + 1 :] and Path(argument[i + 1 :]).exists()]
        if Path(argument).exists() or not splits:
            path = Path(argument)
            label = path.absolute().name if path.is_dir() else path.stem
        else:
            split = (found or splits)[0]
            label, path = argument[:split], Path(argument[split + 1 :])
        if label in paths:
            raise UsageError(
                f"{paths[label]} and {path} would both be labelled '{label}'. "
                "Label them yourself, as NAME=PATH."
            )
        paths[label] = path
    return paths
