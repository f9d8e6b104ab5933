"""Pictures of what a model has learned."""

from pathlib import Path

import numpy as np

from csueval.algorithms.base import Algorithm, Model
from csueval.algorithms.regional import Regional
from csueval.core.arrays import spans
from csueval.core.errors import UsageError
from csueval.formats.output import new_file
from csueval.study.faces import Faces


def require_drawable(algorithm: Algorithm, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UsageError(f"{path} must end in .png, .pdf or .svg.")
    if not isinstance(algorithm, Regional):
        raise UsageError("--draw shows region weights, which this algorithm does not have.")


def draw_model(model: Model, faces: Faces, path: Path) -> None:
    from csueval.report.weight_map import weight_map

    algorithm = model.algorithm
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
