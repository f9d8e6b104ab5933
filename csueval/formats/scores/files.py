"""Opening and saving scores, whatever their format."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from csueval.core.errors import InputError, Option, UsageError, choose
from csueval.core.scores import IN_MEMORY, PairScores, Scores
from csueval.formats.in_memory import InMemory, as_path
from csueval.formats.lists.samples import read_labels
from csueval.formats.output import protect_inputs, write_lines
from csueval.formats.pairs.writer import writes_similarities
from csueval.formats.scores.catalogue import FORMATS, WRITTEN, format_by_suffix
from csueval.formats.scores.raw import RawScores, ReadOptions, as_scores
from csueval.formats.stored.folder import visible_files
from csueval.formats.text.streams import STANDARD_STREAM, content_suffix

log = logging.getLogger(__name__)
_WITH_ONE_CELL_A_PAIR = ("csv", "tsv", "npz", "mat", "mat73")  # and NaN in the others

AS_STORED = ReadOptions()


def states_direction(path: Path) -> bool:
    """Whether its format always says which way the scores run."""
    return input_format(path) in ("hdf5", "csu", "bee")


def input_format(path: Path, given: str | None = None) -> str | None:
    """None for text whose layout only its content shows."""
    if path != STANDARD_STREAM and not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    name = "csu" if path.is_dir() else format_by_suffix(path.suffix.lower())
    name = "npz" if isinstance(path, InMemory) and path.arrays else name
    if given:
        name = choose(given, FORMATS, "format")
    if name is None and path.is_file():
        with path.open("rb") as file:
            name = "hdf5" if file.read(4) == b"\x89HDF" else None
    if path == STANDARD_STREAM and name and not FORMATS[name].text:
        raise UsageError(
            f"only text can come from standard input, and {name} is not text. Name a file."
        )
    return None if name and FORMATS[name].text and not given else name


def load_scores(
    path: Path | str, reading: ReadOptions = AS_STORED, needed: Sequence[str] = ()
) -> Scores:
    """`needed` names the probes that will be read, which lets a CSU directory leave other files
    shut."""
    path = as_path(path, IN_MEMORY)
    name = input_format(path, reading.format)
    if name is None and reading == AS_STORED:
        raise InputError(
            f"{path} is not in a format that says which way its scores run. Convert it first, with "
            f"{Option('similarity', False, 'convert')} or {Option('similarity', True)}. For a "
            f"list of labelled pairs, use {Option('scores', tool='verify')}. If it is a list of "
            f"probes, give it a {Option('probes')} of its own."
        )
    return scores_from(read_scores(path, name, reading, needed), reading, path)


def read_scores(
    path: Path, name: str | None, reading: ReadOptions, needed: Sequence[str] = ()
) -> Scores | RawScores:
    for option, formats in (
        ("mask", ["bee"]),
        ("variable", ["npz", "mat", "mat73"]),
        ("true_pairs", [None, "long", "pyeer"]),
        ("columns", [None, *(name for name, entry in FORMATS.items() if entry.text)]),
    ):
        if getattr(reading, option) and name not in formats:
            raise UsageError(f"{Option(option)} does not apply to {path}. Leave it out.")
    reader = resolve_name("csueval.formats." + FORMATS[name or "csv"].reader)
    return reader(path, needed if name == "csu" else replace(reading, format=name))


def scores_from(found: Scores | RawScores, reading: ReadOptions, path: Path) -> Scores:
    if isinstance(found, Scores):
        same_way = reading.similarity in (None, found.similarity)
        if same_way and replace(reading, format=None, similarity=None) == AS_STORED:
            return found
        found.require_every_distance("reading it another way")
        found = RawScores.of(found)
    named_by_lists = reading.probes and input_format(path, reading.format) != "bee"
    if (
        named_by_lists
        and reading.probes
        and reading.gallery
        and (found.rows or found.values.ndim == 2)
    ):
        if found.rows is not None:
            raise UsageError(
                f"{path} names its own rows and columns. To say who they are, give "
                f"{Option('subjects')}."
            )
        height, width = found.values.shape
        if reading.probes == reading.gallery:
            rows = columns = read_labels(reading.probes, height, alone=True)
        else:
            rows, columns = read_labels(reading.probes, height), read_labels(reading.gallery, width)
        found = replace(found, rows=rows, columns=columns)
    return as_scores(found, reading, str(path))


def files_of(path: Path, given: str | None = None) -> list[Path]:
    """Every file that reading this matrix may open."""
    if path.is_dir():
        return [
            path / (prefix + name) for prefix, names, _ in visible_files(path) for name in names
        ]
    if path.exists() and input_format(path, given) == "bee":
        from csueval.formats.scores.bee import files_beside

        return [path, *files_beside(path)]
    return [path]


def output_format(path: Path | str, given: str | None = None) -> str:
    if given:
        return choose(given, WRITTEN, "format")
    if str(path).endswith("/") or Path(path).is_dir():
        return "csu"
    name = "csv" if str(path) == "-" else format_by_suffix(content_suffix(Path(path)))
    if name not in WRITTEN:
        raise UsageError(
            f"the name {path} does not say what to write. End it in .h5, .npz, .csv, .tsv, .mat or "
            f".mtx, or in / for a CSU directory; or give {Option('to')}."
        )
    return name


def save_scores(
    matrix: Scores, path: Path | str, to: str | None = None, inputs: Iterable[Path | str] = ()
) -> None:
    name, path, inputs = output_format(path, to), Path(path), [matrix.source, *inputs]
    protect_inputs(path, inputs)
    if name != "hdf5":
        matrix.require_every_distance(f"the format {name}")
    in_cells = isinstance(matrix, PairScores) and name in _WITH_ONE_CELL_A_PAIR
    if (
        isinstance(matrix, PairScores)
        and (in_cells or name in ("csu", "bee"))
        and len(matrix.repeats())
    ):
        raise InputError(f"these scores repeat pairs, and {name} has one cell for each. Write .h5.")
    if name != "hdf5" and matrix.subjects_inferred:
        log.warning("Leaving out the subjects, since only .h5 can say that they were inferred.")
        rows, columns = (replace(side, subjects=None) for side in (matrix.rows, matrix.columns))
        matrix = replace(matrix, rows=rows, columns=columns)
    writer = resolve_name("csueval.formats." + FORMATS[name].writer)
    if FORMATS[name].text:
        separator = (
            "\t" if name == "tsv" or (name != "csv" and content_suffix(path) == ".tsv") else ","
        )
        write_lines(path, writer(matrix, name, separator))
        similar = writes_similarities(matrix, name)
        kind = "similarities (the distances negated)" if similar else "distances"
        log.info("The scores are %s.", kind)
    elif path == STANDARD_STREAM or content_suffix(path) != path.suffix.lower():
        raise UsageError(
            f"only text can be compressed or go to standard output, and {name} is not text."
        )
    elif name in ("csu", "bee"):
        writer(matrix, path, inputs)
    else:
        writer(matrix, path)
    if in_cells:
        log.warning("This format has NaN for the pairs that were not compared, as for failures.")
    if name in ("csv", "tsv") and matrix.rows.subjects:
        log.warning("This format has no room for the subjects; the format 'long' keeps them.")
    if (FORMATS[name].text or name == "bee") and matrix.training:
        log.warning("This format has no room for the names of the training images; .h5 keeps them.")
