"""Pictures of what a model has learned."""

from pathlib import Path

import numpy as np

from csueval.algorithms.base import Algorithm, Model
from csueval.algorithms.ebgm.algorithm import EBGM
from csueval.algorithms.regional import Regional
from csueval.core.arrays import spans
from csueval.core.errors import Option, UsageError
from csueval.formats.output import new_file
from csueval.tools.faces import Faces

_GRAPHS_DRAWN = 6


def require_drawable(algorithm: Algorithm, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UsageError(f"{path} must end in .png, .pdf or .svg.")
    if not isinstance(algorithm, Regional | EBGM):
        raise UsageError(
            f"{Option('draw')} shows region weights or fitted graphs, and this one has neither."
        )


def draw_model(model: Model, faces: Faces, path: Path) -> None:
    from csueval.report.graph_picture import graph_picture
    from csueval.report.weight_map import weight_map

    algorithm = model.algorithm
    if isinstance(algorithm, EBGM):
        spread = slice(None, None, -(-len(faces.names) // _GRAPHS_DRAWN))
        shown = faces.read(spread)
        figure = graph_picture(
            shown, faces.names[spread], algorithm.landmarks(shown), algorithm.state["edges"]
        )
    else:
        assert isinstance(algorithm, Regional)
        batches = spans(len(faces.names), faces.batch)
        total = sum(faces.read(span).sum(axis=0, dtype=np.float64) for span in batches)
        figure = weight_map(
            np.divide(total, len(faces.names)),
            algorithm.region_weights(),
            algorithm.windows(faces.shape) + algorithm.border,
            f"{model.name}, weights={algorithm.weights}",
        )
    with new_file(path) as scratch:
        figure.savefig(scratch, format=path.suffix[1:].lower(), dpi=150)
