"""Where the 25 landmarks lie on a typical face, and which are joined.

The points are model-labelled: a language model placed them on the mean of eye-aligned faces.
They have CSU's names and order; L is the picture's left.
"""

from dataclasses import dataclass

import numpy as np

from csueval.core.arrays import Array

# In distances between the eyes, from the point midway between them. R mirrors L.
_PLACES = {
    "Eye": (0.5, 0),
    "NoseBridge": (0, -0.05),
    "EyeBrowPeak": (0.56, -0.28),
    "EyeBrowInside": (0.2, -0.24),
    "EyeBrowOutside": (0.86, -0.18),
    "NoseTip": (0, 0.52),
    "NoseBottom": (0.27, 0.62),
    "MouthTop": (0, 0.94),
    "MouthBottom": (0, 1.21),
    "MouthCorner": (0.41, 1.04),
    "TopHead": (0.85, -1.35),
    "FaceEdge": (1.08, 0.1),
    "Chin": (0, 1.72),
    "Jaw": (0.76, 1.28),
}
_ON_THE_MIDLINE = {"CNoseBottom": (0, 0.71), "CTopHead": (0, -1.7)}
_LABELS = """LEye REye CNoseBridge LEyeBrowPeak REyeBrowPeak LEyeBrowInside REyeBrowInside
    LEyeBrowOutside REyeBrowOutside CNoseTip CNoseBottom LNoseBottom RNoseBottom CMouthTop
    CMouthBottom LMouthCorner RMouthCorner CTopHead LTopHead RTopHead LFaceEdge RFaceEdge CChin
    LJaw RJaw"""
# An edge with an L stands for its mirror image too.
_EDGES = """CNoseBridge-CNoseTip CNoseTip-CNoseBottom CNoseBottom-CMouthTop CMouthTop-CMouthBottom
    CMouthBottom-CChin CNoseBridge-CTopHead LEyeBrowInside-REyeBrowInside LEye-CNoseBridge
    LEye-LEyeBrowPeak LEye-LEyeBrowInside LEye-LEyeBrowOutside LEye-LNoseBottom LEye-LFaceEdge
    LEye-LJaw LEyeBrowInside-LEyeBrowPeak LEyeBrowPeak-LEyeBrowOutside LEyeBrowPeak-LTopHead
    LEyeBrowInside-LTopHead CNoseBridge-LNoseBottom CNoseTip-LNoseBottom LNoseBottom-LMouthCorner
    LNoseBottom-LFaceEdge CMouthTop-LMouthCorner CMouthBottom-LMouthCorner LMouthCorner-LJaw
    LMouthCorner-CChin LJaw-CChin LJaw-LFaceEdge LFaceEdge-LTopHead LTopHead-CTopHead
    LEye-LMouthCorner"""


@dataclass(frozen=True)
class Graph:
    """`points` is nodes × 2 (x, y), and `edges` has pairs of node numbers."""

    labels: list[str]
    points: Array
    edges: Array


def template(eyes: tuple[float, ...]) -> Graph:
    """The typical graph on a face whose eyes are at x1, y1, x2, y2."""
    labels, left, right = _LABELS.split(), complex(*eyes[:2]), complex(*eyes[2:])
    places = [complex(*(_ON_THE_MIDLINE.get(label) or _PLACES[label[1:]])) for label in labels]
    mirrored = np.array(
        [-z.conjugate() if label[0] == "L" else z for label, z in zip(labels, places)]
    )
    points = (left + right) / 2 + (right - left) * mirrored
    other_side = str.maketrans("LR", "RL")
    edges = {
        tuple(sorted(labels.index(end[0].translate(sides) + end[1:]) for end in edge.split("-")))
        for edge in _EDGES.split()
        for sides in ({}, other_side)
    }
    return Graph(labels, np.column_stack([points.real, points.imag]), np.array(sorted(edges)))
