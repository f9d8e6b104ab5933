"""The main face of a photograph, and its five points. docs/photographs.md has the method."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from csueval.core.arrays import Array
from csueval.preprocess.geometry import Eyes, MainFace, NoFace, view
from csueval.preprocess.yunet import Detection, YuNet, one_for_each_face

# The longer sides at which a picture is searched. A group is tried only if the last found nothing.
_SEARCHES = ((400, 800), (160, 1600), (3200,))
# The pixels between the eyes, and the width and height, of each look at a levelled face.
_LOOKS = ((56, 160, 192), (70, 192, 256), (88, 224, 288))
# How little each round must turn a face for that to be level. Most pass the first, which is quick.
_LEVEL_DEGREES = (2, *[0.7] * 7)
_POSSIBLE, _PLAIN, _TRUSTED, _UNMISTAKABLE = 0.3, 0.7, 0.86, 0.915  # confidences
_SETTLED, _NARROW_SPREAD, _WIDEST_SPREAD = 0.1, 0.08, 0.12  # in distances between the eyes
_MOST_TRIED = 8  # of the faces that are only possible
_TURNED = "the face is upside down or on its side"


def find_main_face(pixels: Array, detector: YuNet) -> MainFace | NoFace:
    """The largest face of an RGB picture. If that cannot be trusted, no other takes its place."""
    finder, searched = _Finder(Image.fromarray(pixels), detector), set[int]()
    for group in _SEARCHES:
        sides = {min(side, max(pixels.shape[:2])) for side in group} - searched
        searched |= sides
        candidates = sorted(finder.search(sides), key=lambda each: -each.side)
        faces = sum(each.confidence >= _PLAIN for each in candidates)
        # A face that is dark or leans far is only possible at first, but so are knots in wood.
        for tried, first in enumerate(candidates):
            if first.confidence < _PLAIN and tried >= _MOST_TRIED:
                continue
            face = finder.examine(first.points)
            doubt = finder.doubt(face)
            if doubt == _TURNED or max(first.confidence, face.confidence) >= _PLAIN:
                faces += first.confidence < _PLAIN
                return (
                    NoFace(doubt, faces) if doubt else MainFace(face.points, face.confidence, faces)
                )
    return NoFace("no face was found", 0)


@dataclass(frozen=True)
class _Examined:
    """The mean of the looks at a face.

    How far their eyes `spread`, and `moved` in the last round of levelling, is in distances between
    the eyes.
    """

    points: Array
    confidence: float = 0
    spread: float = np.inf
    moved: float = 0


@dataclass(frozen=True)
class _Finder:
    picture: Image.Image
    detector: YuNet

    def search(self, sides: set[int]) -> list[Detection]:
        found = [face for side in sorted(sides) for face in self._detect(side, _POSSIBLE)]
        largest = max((face.side for face in found if face.confidence >= _TRUSTED), default=0)
        if sides and largest < max(self.picture.size) / 2:  # A larger one may lie on its side.
            found += [
                face for turn in (1j, -1j) for face in self._detect(min(sides), _TRUSTED, turn)
            ]
        found.sort(key=lambda each: -each.confidence)
        boxes = np.array([f.centre for f in found]), np.array([f.side for f in found])
        return [found[i] for i in one_for_each_face(*boxes)]

    def _detect(self, side: int, least: float, turn: complex = 1) -> list[Detection]:
        """In the whole picture, shrunk to this longer side and turned by a quarter or not."""
        step = max(self.picture.size) / side
        width, height = (max(1, round(length / step)) for length in self.picture.size)
        small = self.picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
        corner = {1: 0, 1j: width - 1, -1j: 1j * (height - 1)}[turn]
        found = self.detector.detect(np.rot90(np.asarray(small), int(turn.imag)), least)
        return [face.moved(step * turn, step * corner) for face in found]

    def examine(self, points: Array) -> _Examined:
        """The detector sees only two thirds of a lean, so the smallest look is repeated until the
        face is level. The larger ones follow."""
        for degrees in _LEVEL_DEGREES:
            if not (seen := self._look(points, _LOOKS[0])):
                return _Examined(points)
            before, points = points, np.mean([each.points for each in seen], axis=0)
            if _degrees(points, before) < degrees and _gap(points, before) < _SETTLED:
                break
        seen += [each for look in _LOOKS[1:] for each in self._look(points, look)]
        mean = np.mean([each.points for each in seen], axis=0)
        return _Examined(
            mean,
            confidence=sum(each.confidence for each in seen) / (2 * len(_LOOKS)),
            spread=np.sqrt(np.mean([_gap(each.points, mean) ** 2 for each in seen])),
            moved=_gap(points, before),
        )

    def doubt(self, face: _Examined) -> str | None:
        eyes = Eyes(*face.points[:2].view(np.float64))
        upright = eyes.x1 < eyes.x2 and not eyes.fault()
        if (face.confidence >= _TRUSTED and not upright) or self._is_surer_if_turned(face):
            return _TURNED
        if face.confidence < _TRUSTED or face.spread > _WIDEST_SPREAD or face.moved > _SETTLED:
            return "the face is too unclear to place its eyes"
        return eyes.off_picture(self.picture.size)

    def _is_surer_if_turned(self, face: _Examined) -> bool:
        """The detector is nearly as sure of a face that is upside down, with eyes on its mouth."""
        if face.confidence > _UNMISTAKABLE and face.spread < _NARROW_SPREAD:
            return False
        middle = _middle(face.points)
        rivals = (self.examine(middle + turn * (face.points - middle)) for turn in (-1, 1j, -1j))
        return any(
            rival.confidence > max(face.confidence, _TRUSTED)
            and _degrees(rival.points, face.points) > 45
            for rival in rivals
        )

    def _look(self, points: Array, look: tuple[int, int, int]) -> list[Detection]:
        """What is seen in the face as these points level it, and in its mirror image."""
        apart, width, height = look
        turn, centre = (points[1] - points[0]) / apart, complex(width - 1, height - 1) / 2
        shift = _middle(points) - turn * centre
        levelled = view(self.picture, turn, shift, (width, height))
        straight, mirrored = (
            [f for f in self.detector.detect(each, _POSSIBLE) if abs(f.centre - centre) < width / 4]
            for each in (levelled, levelled[:, ::-1])
        )
        seen = [*straight[:1], *(each.mirrored(width) for each in mirrored[:1])]
        return [each.moved(turn, shift) for each in seen]


def _middle(points: Array) -> complex:
    """Of the head, by its eyes."""
    return points[0] + (points[1] - points[0]) * complex(0.5, 0.35)


def _degrees(points: Array, others: Array) -> float:
    """Between the lines through their eyes."""
    return float(abs(np.angle((points[1] - points[0]) / (others[1] - others[0]), deg=True)))


def _gap(points: Array, others: Array) -> float:
    """Between their eyes, in distances between the eyes."""
    return float(np.sqrt(np.mean(abs(points - others)[:2] ** 2)) / abs(others[1] - others[0]))
