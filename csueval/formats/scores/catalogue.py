"""The formats of matrices. Their modules are imported only when they are used."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    """`reader` and `writer` are ``module:function`` below `csueval.formats`.

    A reader takes a path and a `ReadOptions`, and gives `RawScores` or a `Matrix`. A writer takes a
    matrix and a path; for `text`, a matrix, this format's name and a separator, and it yields
    lines.
    """

    reader: str
    writer: str = ""
    suffixes: tuple[str, ...] = ()
    text: bool = False


def _text(writer: str = "", *suffixes: str) -> Format:
    return Format("scores.text:read_text_scores", writer, suffixes, text=True)


FORMATS = {
    "hdf5": Format("stored.scores:read_hdf5", "stored.scores:write_hdf5", (".h5", ".hdf5")),
    "csu": Format(
        "scores.csu_directory:read_csu_directory", "scores.csu_directory:write_csu_directory"
    ),
    "npz": Format("scores.npz:read_npz", "scores.npz:write_npz", (".npz",)),
    "npy": Format("scores.npz:read_npy", suffixes=(".npy",)),
    "bee": Format("scores.bee:read_bee", "scores.bee_writer:write_bee", (".mtx",)),
    "mat": Format("scores.matlab:read_mat", "scores.matlab:write_mat", (".mat",)),
    "mat73": Format("scores.matlab:read_mat", "scores.matlab:write_mat73"),
    "csv": _text("scores.grid_text:labelled_matrix_text", ".csv"),
    "tsv": _text("scores.grid_text:labelled_matrix_text", ".tsv"),
    "bare": _text(),
    "long": _text("pairs.writer:pairs_text"),
    "bob4": _text("pairs.writer:pairs_text"),
    "bob5": _text("pairs.writer:pairs_text"),
    "bob-csv": _text("pairs.writer:pairs_text"),
    "pyeer": _text(),
}
WRITTEN = [name for name, entry in FORMATS.items() if entry.writer]


def format_by_suffix(suffix: str) -> str | None:
    return next((name for name, entry in FORMATS.items() if suffix in entry.suffixes), None)
