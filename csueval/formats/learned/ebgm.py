"""CSU's text files for EBGM: wavelet banks and landmark graphs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from csueval.algorithms.ebgm.template import Graph
from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.core.names import distinct_names
from csueval.formats.stored.folder import visible_files
from csueval.formats.text.streams import read_text


@contextmanager
def file_words(path: Path, layout: str) -> Iterator[list[str]]:
    words = read_text(path).split()
    try:
        yield words
    except (ValueError, IndexError, OverflowError):
        raise InputError(f"{path} is truncated, or is not {layout}. Check the file.") from None


def as_numbers(words: list[str], *shape: int) -> Array:
    values = np.array(words, dtype=np.float64).reshape(shape)
    if min(shape) < 0 or not (np.abs(values) < 1e30).all():
        raise ValueError
    return values


def checked_wavelets(wavelets: Array) -> Array:
    sides, scales = wavelets[:, 5], wavelets[:, [0, 4]]
    paired = len(sides) and len(sides) % 2 == 0 and (sides[::2] == sides[1::2]).all()
    if (
        not paired
        or (scales < 0.1).any()
        or not np.isin(sides, range(2, limits.MASK_SIDE + 1)).all()
    ):
        raise ValueError
    return wavelets


def read_wavelets(path: Path) -> dict[str, Array]:
    layout = f"a count and 'λ θ φ γ σ side' lines, in pairs, with sides up to {limits.MASK_SIDE}"
    with file_words(path, layout) as words:
        return {"wavelets": checked_wavelets(as_numbers(words[1:], int(words[0]), 6))}


def read_graph(path: Path) -> Graph:
    with file_words(
        path, "a landmark graph: a count and 'label x y' lines, then a count and pairs of nodes"
    ) as words:
        nodes = int(words[0])
        lines, rest = words[1 : 1 + 3 * nodes], words[1 + 3 * nodes :]
        points = as_numbers([word for i, word in enumerate(lines) if i % 3], nodes, 2)
        edges = as_numbers(rest[1:], int(rest[0]), 2)
        if not nodes or np.abs(points).max() > 1e6 or not np.isin(edges, range(nodes)).all():
            raise ValueError
        return Graph(lines[::3], points, edges.astype(np.intp))


def read_alike_graphs(files: list[Path]) -> tuple[Graph, Array]:
    """The first graph, and the points of them all."""
    graphs = [read_graph(file) for file in files]
    for file, graph in zip(files, graphs):
        if graph.labels != graphs[0].labels or not np.array_equal(graph.edges, graphs[0].edges):
            raise InputError(
                f"{file} and {files[0]} have different nodes or edges. Give them all the same, in "
                f"one order."
            )
    return graphs[0], np.array([graph.points for graph in graphs])


def read_marked(folder: Path, files: list[str] | None = None) -> dict[str, Array]:
    """A folder of landmark graphs, each named like its image."""
    files = files or [prefix + name for prefix, names, _ in visible_files(folder) for name in names]
    if not files:
        raise InputError(f"{folder} holds no landmark graphs.")
    first, points = read_alike_graphs([folder / file for file in files])
    return {
        "marked_names": np.array([name.encode() for name in distinct_names(files, str(folder))]),
        "marked_points": points,
        "labels": np.array([label.encode() for label in first.labels]),
        "edges": first.edges,
    }
