"""A portrait as harder photographs would show it.

Each scene gives the picture, and the map z -> turn * z + shift of the portrait's points into it.
"""

import numpy as np
from PIL import Image


def backdrop(size, rng):
    """Blotches of several sizes, in colour."""
    layers = [
        Image.fromarray(rng.integers(0, 256, (n, n, 3), np.uint8)).resize(size) for n in (6, 90)
    ]
    return Image.blend(*layers, 0.35)


def _middle(picture):
    return complex(picture.width - 1, picture.height - 1) / 2


def turned(portrait, degrees):
    picture = portrait.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    turn = np.exp(-1j * np.radians(degrees))
    return picture, turn, _middle(picture) - turn * _middle(portrait)


def large(portrait, other, rng):
    return portrait.resize((5 * portrait.width, 5 * portrait.height)), 5, 2 + 2j


def leaning(portrait, other, rng):
    return turned(portrait, rng.choice([-30, 30]))


def wide(portrait, other, rng):
    picture, place = backdrop((2400, 1600), rng), tuple(rng.integers(0, [2000, 1200]).tolist())
    picture.paste(portrait, place)
    return picture, 1, complex(*place)


def accompanied(portrait, other, rng):
    """The `other` is 0.6 times its own size, on either side."""
    other = other.resize((round(0.6 * other.width), round(0.6 * other.height)))
    picture = backdrop((portrait.width + other.width, max(portrait.height, other.height)), rng)
    on_the_left = rng.integers(2)
    picture.paste(other, (0 if on_the_left else portrait.width, 0))
    picture.paste(portrait, (left := other.width * on_the_left, 0))
    return picture, 1, complex(left)


SCENES = {
    "five times the size": large,
    "leaning by 30°": leaning,
    "on a wide background": wide,
    "beside a smaller face": accompanied,
}
