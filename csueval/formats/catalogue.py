"""The formats of matrices. Their modules are imported only when they are used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """`reader` and `writer` are ``module:function`` in this package.

    A reader takes a path and a `Reading`, and gives `Scores` or a `Matrix`. A writer takes a
    matrix and a path; for `text`, a matrix, this format's name and a separator, and it yields
    lines.
    """

    reader: str
    writer: str = ""
    suffixes: tuple[str, ...] = ()
    text: bool = False


def _text(writer: str = "", *suffixes: str) -> Format:
    return Format("text_matrices:read_text_scores", writer, suffixes, text=True)


FORMATS = {
    "hdf5": Format("matrix_hdf5:read_hdf5", "matrix_hdf5:write_hdf5", (".h5", ".hdf5")),
    "csu": Format("csu_directory:read_csu_directory", "csu_directory:write_csu_directory"),
    "npz": Format("npz:read_npz", "npz:write_npz", (".npz",)),
    "npy": Format("npz:read_npy", suffixes=(".npy",)),
    "bee": Format("bee:read_bee", "bee:write_bee", (".mtx",)),
    "mat": Format("matlab:read_mat", "matlab:write_mat", (".mat",)),
    "mat73": Format("matlab:read_mat", "matlab:write_mat73"),
    "csv": _text("grid_text:labelled_matrix_text", ".csv"),
    "tsv": _text("grid_text:labelled_matrix_text", ".tsv"),
    "bare": _text(),
    "long": _text("pairs:pairs_text"),
    "bob4": _text("pairs:pairs_text"),
    "bob5": _text("pairs:pairs_text"),
    "bob-csv": _text("pairs:pairs_text"),
    "pyeer": _text(),
}
WRITTEN = [name for name, entry in FORMATS.items() if entry.writer]


def format_by_suffix(suffix: str) -> str | None:
    return next((name for name, entry in FORMATS.items() if suffix in entry.suffixes), None)
