"""Region weights, drawn over the mean face."""

import numpy as np
from matplotlib.figure import Figure

from csueval.core.arrays import Array


def weight_map(mean_face: Array, weights: Array, windows: Array, title: str) -> Figure:
    """`weights` is shaped like the grid, and `windows` has each region's top, bottom, left and
    right."""
    figure = Figure(figsize=(5.4, 5.2), layout="constrained")
    axes = figure.subplots()
    axes.imshow(mean_face, cmap="gray")
    boxes = windows.reshape(*weights.shape, 4) - 0.5
    down, across = _edges(boxes[:, 0, :2]), _edges(boxes[0, :, 2:])
    shading = axes.pcolormesh(across, down, weights, cmap="viridis", alpha=0.55, vmin=0)
    if max(weights.shape) <= 12:
        for row, column in np.ndindex(weights.shape):
            x, y = across[column : column + 2].mean(), down[row : row + 2].mean()
            box = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
            axes.text(
                x, y, f"{weights[row, column]:.1f}", ha="center", va="center", size=8, bbox=box
            )
    axes.set_axis_off()
    axes.set_title(title, parse_math=False)
    figure.colorbar(shading, label="weight", shrink=0.8)
    return figure


def _edges(sides: Array) -> Array:
    """Where regions overlap, they are drawn as meeting halfway."""
    return np.concatenate([sides[:1, 0], (sides[:-1, 1] + sides[1:, 0]) / 2, sides[-1:, 1]])
