"""The main face of a photograph, and its five points. docs/photographs.md has the method."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from csueval.core.arrays import Array, spans
from csueval.preprocess.geometry import Eyes, MainFace, NoFace, view
from csueval.preprocess.yunet import Detection, YuNet, overlapping

# The longer sides at which a picture is searched. A group is tried only if the last found nothing.
_SEARCHES = ((400, 800), (160, 1600), (3200,))
# The side of a levelled face's box, and the width and height of each look at it, in pixels.
_LOOKS = ((140, 160, 192), (175, 192, 256), (220, 224, 288))
_POSSIBLE, _PLAIN, _TRUSTED, _UNMISTAKABLE = 0.3, 0.7, 0.86, 0.915  # confidences
_NARROW_SPREAD, _WIDEST_SPREAD = 0.1, 0.12
# A search past this side is for small faces alone, and takes far less memory in tiles.
_WHOLE, _TILE, _MARGIN = 1600, 800, 96
_LEVEL_DEGREES, _MOST_ROUNDS = 5, 6
_MOST_TRIED = 8  # of the faces that are only possible
# A gamma of 0.4, which shows a face at 5 % of its brightness.
_BRIGHTER = [round(255 * (level / 255) ** 0.4) for level in range(256)]
_TURNED = "the face is upside down or on its side"


def find_main_face(pixels: Array, detector: YuNet) -> MainFace | NoFace:
    """The largest face of an RGB picture. If that cannot be trusted, no other takes its place."""
    finder, searched = _Finder(Image.fromarray(pixels), detector), set[int]()
    for group in _SEARCHES:
        sides = {min(side, max(pixels.shape[:2])) for side in group} - searched
        searched |= sides
        candidates = finder.search(sides)
        if found := finder.largest(candidates):
            face, doubt, faces = _larger_in_the_dark(finder, searched, found) or found
            return NoFace(doubt, faces) if doubt else MainFace(face.points, face.confidence, faces)
    return NoFace("no face was found", 0)


class _Found(NamedTuple):
    face: Detection
    doubt: str | None
    faces: int  # in the whole picture


def _larger_in_the_dark(finder: "_Finder", sides: set[int], found: _Found) -> _Found | None:
    """A face that shows only in the brightened picture, beside which `found` is a bystander."""
    face = found.face
    if face.side >= max(finder.picture.size) / 2:  # There is no room for one.
        return None
    brighter = _Finder(finder.picture.point(_BRIGHTER * 3), finder.detector)
    larger = [
        [first, *others]
        for first, *others in brighter.search(sides, sideways=False)
        if first.side > face.side and abs(first.centre - face.centre) > first.side / 2
    ]
    dark = brighter.largest(larger)
    if not dark or dark.face.side <= face.side:
        return None
    return dark._replace(faces=found.faces + dark.faces)


class _Examined(NamedTuple):
    """The mean of the looks at a face, and how far their eyes `spread`, in distances between
    them."""

    face: Detection
    spread: float


@dataclass(frozen=True)
class _Finder:
    picture: Image.Image
    detector: YuNet

    def largest(self, candidates: list[list[Detection]]) -> _Found | None:
        """The largest of them that proves to be a face."""
        faces = sum(first.confidence >= _PLAIN for first, *_ in candidates)
        # A face that is dark or leans far is only possible at first, but so are knots in wood.
        for tried, (first, *others) in enumerate(sorted(candidates, key=lambda c: -c[0].side)):
            if first.confidence < _PLAIN and tried >= _MOST_TRIED:
                continue
            ways_up = [first, *(other for other in others if other.degrees_from(first) > 45)]
            face, spread = max(map(self.examine, ways_up), key=lambda e: e.face.confidence)
            doubt = self.doubt(face, spread)
            if doubt == _TURNED or max(first.confidence, face.confidence) >= _PLAIN:
                return _Found(face, doubt, faces + (first.confidence < _PLAIN))
        return None

    def search(self, sides: set[int], sideways: bool = True) -> list[list[Detection]]:
        """The detections of each face, the surest first."""
        found = [face for side in sorted(sides) for face in self._detect(side, _POSSIBLE)]
        largest = max((face.side for face in found if face.confidence >= _TRUSTED), default=0)
        # A larger one may lie on its side.
        if sideways and sides and largest < max(self.picture.size) / 2:
            found += [f for turn in (1j, -1j) for f in self._detect(min(sides), _TRUSTED, turn)]
        found.sort(key=lambda each: -each.confidence)
        boxes = np.array([f.centre for f in found]), np.array([f.side for f in found])
        return [[found[i] for i in group] for group in overlapping(*boxes)]

    def _detect(self, side: int, least: float, turn: complex = 1) -> list[Detection]:
        """In the whole picture, shrunk to this longer side and turned by a quarter or not."""
        step = max(self.picture.size) / side
        width, height = (max(1, round(length / step)) for length in self.picture.size)
        small = self.picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
        corner = {1: 0, 1j: width - 1, -1j: 1j * (height - 1)}[turn]
        pixels = np.rot90(np.asarray(small), int(turn.imag))
        found = (
            self.detector.detect(pixels, least) if side <= _WHOLE else self._in_tiles(pixels, least)
        )
        return [face.moved(step * turn, step * corner) for face in found]

    def _in_tiles(self, pixels: Array, least: float) -> Iterator[Detection]:
        """Each tile answers for the faces whose centres it holds, and sees a margin beyond."""
        for rows, columns in product(*(spans(length, _TILE) for length in pixels.shape[:2])):
            top, left = (max(span.start - _MARGIN, 0) for span in (rows, columns))
            seen = pixels[top : rows.stop + _MARGIN, left : columns.stop + _MARGIN]
            for face in (
                each.moved(1, complex(left, top)) for each in self.detector.detect(seen, least)
            ):
                x, y = face.centre.real, face.centre.imag
                # One on the border is found twice, and `search` joins those.
                if (
                    columns.start - 8 <= x < columns.stop + 8
                    and rows.start - 8 <= y < rows.stop + 8
                ):
                    yield face

    def examine(self, face: Detection) -> _Examined:
        """Level the face by the smallest look, and then take them all."""
        for _ in range(_MOST_ROUNDS):
            if not (seen := self._look(face, _LOOKS[0])):
                break
            before, face = face, Detection.mean(seen, of=2)
            if face.degrees_from(before) > _LEVEL_DEGREES:
                continue
            if seen := [each for look in _LOOKS for each in self._look(face, look)]:
                face = Detection.mean(seen, of=2 * len(_LOOKS))
                gaps = abs(np.array([each.points for each in seen]) - face.points)[:, :2]
                return _Examined(face, np.sqrt(np.mean(gaps**2)) / abs(face.across))
        return _Examined(face._replace(confidence=0), np.inf)

    def doubt(self, face: Detection, spread: float) -> str | None:
        eyes = Eyes(*face.points[:2].view(np.float64))
        if face.confidence >= _TRUSTED and (eyes.x1 > eyes.x2 or eyes.fault()):
            return _TURNED
        # The detector is nearly as sure of a face that is upside down, with eyes on its mouth.
        if face.confidence < _UNMISTAKABLE or spread > _NARROW_SPREAD:
            for rival in (self.examine(face.turned(turn)).face for turn in (-1, 1j, -1j)):
                surer = rival.confidence > max(face.confidence, _TRUSTED)
                if surer and rival.degrees_from(face) > 45:
                    return _TURNED
        if face.confidence < _TRUSTED or spread > _WIDEST_SPREAD:
            return "the face is too unclear to place its eyes"
        return eyes.off_picture(self.picture.size)

    def _look(self, face: Detection, look: tuple[int, int, int]) -> list[Detection]:
        """What is seen in the levelled face, and in its mirror image.

        The box frames it, and not the eyes, whose errors would come back in the next answer.
        """
        side, width, height = look
        turn = face.side / side * face.across / abs(face.across)
        centre = complex(width - 1, height - 1) / 2
        shift = face.centre - turn * centre
        levelled = view(self.picture, turn, shift, (width, height))
        straight, mirrored = (
            [f for f in self.detector.detect(each, _POSSIBLE) if abs(f.centre - centre) < width / 4]
            for each in (levelled, levelled[:, ::-1])
        )
        seen = [*straight[:1], *(each.mirrored(width) for each in mirrored[:1])]
        return [_with_whole_lean(each).moved(turn, shift) for each in seen]


def _with_whole_lean(face: Detection) -> Detection:
    """The detector sees only two thirds of a small lean."""
    return face.turned(np.exp(0.5j * np.clip(np.angle(face.across), -0.3, 0.3)))
