"""Bringing a face to a standard place and size."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from csueval.core.arrays import Array
from csueval.preprocess.settings import Four, Settings

if TYPE_CHECKING:
    from PIL import Image

_LEAST_EYE_DISTANCE = 2
_STEEPEST_DEGREES = 60


class Eyes(NamedTuple):
    """The eye on the picture's left, then the other."""

    x1: float
    y1: float
    x2: float
    y2: float

    def swapped(self) -> "Eyes":
        return Eyes(self.x2, self.y2, self.x1, self.y1)

    def fault(self) -> str | None:
        """Why these cannot be the eyes of an upright face, in either order."""
        across, down = abs(self.x2 - self.x1), abs(self.y2 - self.y1)
        if math.hypot(across, down) < _LEAST_EYE_DISTANCE:
            return "both eyes are at the same point"
        if math.degrees(math.atan2(down, across)) > _STEEPEST_DEGREES:
            return "one eye is above the other; give x before y, for the picture as it is displayed"
        return None

    def off_picture(self, size: tuple[int, ...]) -> str | None:
        width, height = size
        for x, y in (self[:2], self[2:]):
            if not (-0.5 <= x <= width - 0.5 and -0.5 <= y <= height - 0.5):
                return f"the eye at ({x:g}, {y:g}) is off the {width}×{height} image"
        return None


class MainFace(NamedTuple):
    """The eyes, the nose and the mouth's corners, as x + iy. The picture has `faces` in all."""

    points: Array
    confidence: float
    faces: int


class NoFace(NamedTuple):
    """Why none of a picture's `faces` can be used."""

    cause: str
    faces: int


def align(image: Array, eyes: Eyes, settings: Settings) -> Array:
    """Rotate, scale and shift `image` so that its eyes land on the targets."""
    from csueval.kernels.pixels import warp

    # With points as complex numbers, such a map is z -> turn * z + shift.
    left, right = complex(*settings.eye_targets[:2]), complex(*settings.eye_targets[2:])
    turn = (complex(*eyes[2:]) - complex(*eyes[:2])) / (right - left)
    shift = complex(*eyes[:2]) + complex(*settings.shift) - turn * left
    to_source = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
    if settings.reflect:
        to_source = to_source @ [[-1, 0, left.real + right.real], [0, 1, 0], [0, 0, 1]]
    # Bilinear sampling already draws on every pixel when it shrinks by up to 2.
    if settings.smooth and abs(turn) > 2:
        sigma = math.sqrt(abs(turn) ** 2 - 4) / 2
        image, to_source = _smoothed_part(image, to_source, settings.size, sigma)
    return warp(image, to_source, settings.size[1], settings.size[0])


def _smoothed_part(
    image: Array, to_source: Array, size: tuple[int, int], sigma: float
) -> tuple[Array, Array]:
    """Blur only the part of a photograph that the face comes from."""
    from scipy.ndimage import gaussian_filter

    corners = to_source @ [[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]]
    margin = 4 * sigma + 2
    left, top = np.maximum(corners.min(axis=1) - margin, 0).astype(int)
    right, bottom = np.maximum(corners.max(axis=1) + margin, 0).astype(int)
    part = image[top : bottom + 1, left : right + 1].astype(np.float32)
    return gaussian_filter(part, sigma, mode="nearest"), to_source - [[0, 0, left], [0, 0, top]]


def view(picture: "Image.Image", turn: complex, shift: complex, size: tuple[int, int]) -> Array:
    """The picture at ``turn * (x + iy) + shift``, for each pixel of that size; black beyond it."""
    from PIL import Image

    shift += complex(0.5, 0.5) * (1 - turn)  # Pillow counts from a pixel's corner.
    if (step := int(abs(turn))) > 1:  # Bilinear sampling would skip pixels, so average them first.
        picture, turn, shift = picture.reduce(step), turn / step, shift / step
    to_source = turn.real, -turn.imag, shift.real, turn.imag, turn.real, shift.imag
    return np.asarray(
        picture.transform(size, Image.Transform.AFFINE, to_source, Image.Resampling.BILINEAR)
    )


def resize(image: Array, size: tuple[int, int]) -> Array:
    """Stretch the whole image to `size`, averaging where it shrinks, in whole grey levels.

    Averaging leaves ripples of a fraction of a level on a flat backdrop, and they would decide the
    codes of a descriptor that only asks which pixel is the brighter.
    """
    from PIL import Image

    resized = Image.fromarray(image.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
    anchor, step = (0.0, 1.0) if image.dtype == np.uint8 else _grey_levels(image)
    return anchor + step * np.floor((np.asarray(resized, np.float64) - anchor) / step + 0.5)


def _grey_levels(image: Array) -> tuple[float, float]:
    """One grey level of a picture that is not 8-bit grey, and the step to the next.

    That level is its commonest value, so that a backdrop never lies half way between two.
    """
    sample = image[:: 1 + image.shape[0] // 256, :: 1 + image.shape[1] // 256].astype(np.float64)
    values, counts = np.unique(sample, return_counts=True)
    commonest = values[counts.argmax()]
    # A picture that was once 8-bit still has those levels, on whatever scale.
    closest = np.diff(values).min() if len(values) > 16 else 0
    own_step = closest if 256 * closest > np.ptp(values) else 0
    # The luma of 8-bit colour comes in thousandths.
    is_luma = np.array_equal(values.round(3).astype(np.float32), values)
    if is_luma and values[0] >= 0 and 1 < values[-1] <= 255:
        return commonest, min(own_step or 1, 1)
    # Any other gets 256 levels over the range that it uses, stray pixels aside.
    span = np.ptp(np.percentile(sample, [0.1, 99.9])) or np.ptp(image)
    return commonest, own_step or span / 255 or 1


def crop(image: Array, settings: Settings) -> Array:
    """The top left of the image, with zeros where it is too small."""
    width, height = settings.size
    face = np.zeros((height, width))
    face[: image.shape[0], : image.shape[1]] = image[:height, :width]
    return face[:, ::-1] if settings.reflect else face


def faded(image: Array, width: int) -> Array:
    """Falling linearly to 0 over `width` pixels at each edge."""
    if not width:
        return image
    ramps = (np.minimum(np.arange(side, dtype=np.float32) / width, 1) for side in image.shape)
    down, across = (ramp * ramp[::-1] for ramp in ramps)
    return image * down[:, None] * across


def ellipse(size: tuple[int, int], mask: Four | None) -> Array:
    """Which pixels are inside the mask."""
    y, x = np.ogrid[: size[1], : size[0]]
    if mask is None:
        return np.ones((size[1], size[0]), bool)
    centre_x, centre_y, across, down = mask
    return 1 - ((centre_x - x) ** 2 / across**2 + (centre_y - y) ** 2 / down**2) > 0
