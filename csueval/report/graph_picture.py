"""Fitted graphs, drawn on their faces."""

from collections.abc import Sequence

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from csueval.core.arrays import Array


def graph_picture(faces: Array, names: Sequence[str], landmarks: Array, edges: Array) -> Figure:
    across, down = min(3, len(faces)), -(-len(faces) // 3)
    figure = Figure(figsize=(3.2 * across, 3.4 * down), layout="constrained")
    for i, (face, name, points) in enumerate(zip(faces, names, landmarks)):
        axes = figure.add_subplot(down, across, i + 1)
        axes.imshow(face, cmap="gray")
        axes.add_collection(LineCollection(list(points[edges]), colors="#56B4E9", linewidths=0.6))
        axes.scatter(points[:, 0], points[:, 1], s=12, color="#E69F00", zorder=3)
        axes.set_title(name, parse_math=False, size=9)
        axes.set_axis_off()
    return figure
