"""What all decoders share: the limit on size, and the step to grey or to RGB."""

import numpy as np
from PIL import Image

from csueval.core import limits
from csueval.core.arrays import Array

TOO_LARGE = f"has more than the limit of {limits.PHOTOGRAPH_PIXELS:,} pixels. Shrink it."
_ONE_CHANNEL = ("F", "I", "I;16", "I;16L", "I;16B")


class Unreadable(Exception):
    """Why a sound picture is not read, and the cure, in words that follow the file's name."""


def require_size(pixels: int) -> None:
    if pixels > limits.PHOTOGRAPH_PIXELS:
        raise Unreadable(TOO_LARGE)


def pixels_of_image(image: Image.Image, colour: bool) -> Array:
    """Grey, unless it has `colour` and that is wanted."""
    if image.mode == "L":
        return np.asarray(image)
    if image.mode not in _ONE_CHANNEL:
        image = image.convert("RGBA") if image.mode == "P" else image
        image = image if image.mode == "RGB" else image.convert("RGB")
        if colour:
            return np.asarray(image)
        image = image.convert("F")
    return np.asarray(image).astype(np.float32)


def pixels_of_samples(samples: Array, colour: bool) -> Array:
    """`samples` is height × width × channels: grey or RGB, perhaps with alpha."""
    if samples.shape[2] < 3:
        plain = samples.dtype == np.uint8 and samples.shape[2] == 1
        return samples[:, :, 0] if plain else samples[:, :, 0].astype(np.float32)
    if colour:
        return samples[:, :, :3]
    # Pillow's luma, which it has only for 8 bits.
    weighted = sum(samples[:, :, i] * np.float64(share) for i, share in enumerate((299, 587, 114)))
    return np.asarray(weighted / 1000, np.float32)
