"""The landmark graphs and face graphs that CSU's three EBGM commands hand to each other."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csueval.algorithms.ebgm.gabor import wave_vectors
from csueval.algorithms.ebgm.template import Graph
from csueval.core.arrays import Array
from csueval.formats.learned.ebgm import as_numbers, checked_wavelets, file_words


def encode_graph(graph: Graph) -> bytes:
    nodes = [f"{label} {x:f} {y:f}" for label, (x, y) in zip(graph.labels, graph.points)]
    edges = [f"{first} {second}" for first, second in graph.edges]
    return "\n".join([str(len(nodes)), *nodes, str(len(edges)), *edges, ""]).encode()


@dataclass(frozen=True)
class FaceGraph:
    """`jets` is complex, jets × coefficients, and `points` has their places. The nodes come
    first."""

    nodes: int
    wavelets: Array
    points: Array
    jets: Array


def read_face_graph(path: Path) -> FaceGraph:
    with file_words(path, "a face graph, as csuEBGMFaceGraph writes one") as words:
        nodes, count, _, masks = map(int, words[:4])
        wavelets = checked_wavelets(as_numbers(words[4 : 4 + 8 * masks], masks, 8)[:, :6])
        rows = as_numbers(words[4 + 8 * masks :], count, 3 + 2 * masks)
        if not 0 < nodes <= count:
            raise ValueError
        return FaceGraph(nodes, wavelets, rows[:, 1:3], rows[:, 5::4] * np.exp(1j * rows[:, 6::4]))


def encode_face_graph(graph: FaceGraph) -> bytes:
    waves = np.repeat(2 * np.pi * wave_vectors(graph.wavelets), 2, axis=0)
    (count, length), jets = graph.jets.shape, graph.jets
    phases = (np.angle(jets) + np.pi / 2) % (2 * np.pi) - np.pi / 2
    parts = np.stack([jets.real, jets.imag, np.abs(jets), phases], axis=2).reshape(count, -1)
    layout = f"{graph.nodes}\n{count}\n1\n{len(waves)}\n"
    layout += ("%e\n" * 5 + "%d\n%e\n%e\n") * len(waves)
    layout += (f"{length}\n" + "%e\n" * (2 + 4 * length)) * count
    numbers = np.hstack([graph.wavelets, waves]), np.hstack([graph.points, parts])
    return (layout % (*numbers[0].ravel().tolist(), *numbers[1].ravel().tolist())).encode()
