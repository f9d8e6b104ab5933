"""From what the user names as a system to its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from csueval.core.errors import InputError, Option, UsageError
from csueval.core.pairs import ScoresInOrder
from csueval.core.protocol import Protocol
from csueval.core.scores import IN_MEMORY, Scores
from csueval.core.selection import absent_images
from csueval.core.workers import Workers
from csueval.formats.scores.array_files import key_among, open_arrays
from csueval.formats.scores.features import FEATURE_ARRAYS, FeatureRows, read_feature_rows
from csueval.formats.scores.files import input_format, load_scores
from csueval.formats.scores.raw import ReadOptions

Systems: TypeAlias = Mapping[str, Scores | Path | str]
# Scores without names are in the order of a list of pairs, by whose name they go.
OpenedSystem: TypeAlias = Scores | Mapping[str, ScoresInOrder]


def open_systems(
    systems: Systems,
    protocol: Protocol,
    reading: ReadOptions,
    names: Path | None,
    failures: str,
    workers: Workers,
    for_embeddings: Sequence[str] = (),
) -> tuple[dict[str, OpenedSystem], bool]:
    """And whether any needed the direction of `reading`.

    `names` are those of the rows of embeddings. The options `for_embeddings` have no other use.
    """
    found: dict[str, OpenedSystem | FeatureRows] = {}
    reader, each = None, {label: (given, reading.columns) for label, given in systems.items()}
    if protocol.pairs:
        from csueval.formats.scores.for_pairs import PairReader
        from csueval.formats.scores.several_systems import each_system

        reader = PairReader(protocol.pairs, reading, names)
        each = each_system(systems, reading.columns)
    for label, (given, columns) in each.items():
        if not isinstance(given, Path | str):
            found[label] = _in_memory(label, given)
        elif reader:
            found[label] = reader.read(Path(given), columns)
        elif _holds_embeddings(Path(given), bool(names or protocol.templates)):
            found[label] = read_feature_rows(Path(given), names)
        else:
            found[label] = load_scores(given, needed=protocol.row_names())
    if for_embeddings and not any(isinstance(one, FeatureRows) for one in found.values()):
        raise UsageError(
            f"{Option(for_embeddings[0])} is for embeddings, and there are none. Leave it out."
        )
    opened = {
        label: _by_cosine(one, protocol, failures, workers) if isinstance(one, FeatureRows) else one
        for label, one in found.items()
    }
    return opened, bool(reader and reader.direction_used)


def require_direction_if_needed(similarity: bool | None, needed: bool) -> None:
    if needed and similarity is None:
        raise UsageError(
            f"say which way the scores run: {Option('similarity', False)} if smaller is more "
            f"alike, or {Option('similarity', True)} if larger is."
        )
    if similarity is not None and not needed:
        raise UsageError(
            f"these files say which way they run. Leave out {Option('similarity', similarity)}."
        )


def _in_memory(label: str, given: object) -> Scores:
    if not isinstance(given, Scores):
        raise UsageError(
            f"'{label}' is a {type(given).__name__}. Give a path, or a Matrix from "
            "csueval.from_distances, from_similarities or from_features."
        )
    return replace(given, source=f"the matrix '{label}'") if given.source == IN_MEMORY else given


def _holds_embeddings(path: Path, expected: bool) -> bool:
    """A bare table could be scores too, so it counts only where embeddings are `expected`."""
    if input_format(path) not in (None, "npy", "npz", "mat"):
        return False
    if not (arrays := open_arrays(path)):
        return expected
    scores = key_among(arrays, ("distances", "similarities"))
    return not scores and (expected or bool(key_among(arrays, FEATURE_ARRAYS)))


def _by_cosine(
    rows: FeatureRows, protocol: Protocol, failures: str, workers: Workers
) -> OpenedSystem:
    from csueval.algorithms.measures import GENERAL_MEASURES
    from csueval.study.embeddings import features_for, in_pair_order
    from csueval.study.systems import feature_system

    square = rows.values.shape[0] == rows.values.shape[1]
    if square and not _holds_embeddings(rows.path, expected=False):
        raise InputError(
            f"{rows.path} is square, so it could hold scores or embeddings. Convert it first, with "
            f"{Option('listed', tool='convert')} or {Option('features', tool='distances')}."
        )
    measure = rows.default_measure()
    if ordered := in_pair_order(rows, protocol, GENERAL_MEASURES[measure], workers):
        return ordered
    system = feature_system(features_for(rows, protocol, failures), measure)
    if failures != "refuse":
        system = system.with_failures(absent_images(system.available, protocol))
    # The analysis will say who is who, and check it against what the file says.
    matrix = system.matrix(replace(protocol, subjects=None), workers)
    return replace(matrix, source=str(rows.path))
