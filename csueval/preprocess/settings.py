"""Everything that decides what a preprocessed face looks like."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from csueval.core import limits
from csueval.core.errors import Option, UsageError, choose

Four = tuple[float, float, float, float]
LIGHTS = ("equalise", "tan-triggs", "none")


@dataclass(frozen=True)
class Settings:
    """The defaults are CSU's. Coordinates are in pixels of the output, x then y."""

    size: tuple[int, int] = (130, 150)
    geometry: str = "eyes"  # or "resize", or "crop" for the top left as it is
    eye_targets: Four = (30.0, 45.0, 100.0, 45.0)
    mask: Four | None = (65.0, 50.0, 64.0, 118.0)  # an ellipse's centre and semi-axes
    light: str = "equalise"
    standardise: bool = True
    smooth: bool = True
    # Before the geometry, on the whole photograph; a fade is a width in pixels.
    equalise_source: bool = False
    standardise_source: bool = False
    fade_source: int = 0
    fade: int = 0
    # For experiments on robustness: a mirror image, an error in the eyes, and noise.
    reflect: bool = False
    shift: tuple[float, float] = (0.0, 0.0)
    noise: float = 0.0
    # For networks: RGB bytes, aligned on this many points and otherwise as they were.
    colour: bool = False
    points: int = 2

    def __post_init__(self) -> None:
        width, height = self.size
        if min(self.size) < 2 or width * height > limits.FACE_PIXELS:
            raise UsageError(
                f"a face takes from 2×2 to {limits.FACE_PIXELS:,} pixels, not {width}×{height}."
            )
        x1, y1, x2, y2 = self.eye_targets
        inside = 0 <= x1 < x2 < width and 0 <= y1 < height and 0 <= y2 < height
        if self.geometry == "eyes" and not inside:
            raise UsageError(
                f"the eye targets must lie inside {width}×{height}, the left one first."
            )
        if self.mask and not (all(map(math.isfinite, self.mask)) and min(self.mask[2:]) > 0):
            raise UsageError("the mask needs a centre and two semi-axes above 0.")

    def resized(self, size: tuple[int, int]) -> "Settings":
        """The same framing at another size."""
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        if self.colour:  # A narrower crop for a network loses its sides, and is not squeezed.
            x1, y1, x2, y2 = (down * each for each in self.eye_targets)
            margin = (size[0] - down * self.size[0]) / 2
            return replace(self, size=size, eye_targets=(x1 + margin, y1, x2 + margin, y2))

        def scaled(points: Four) -> Four:
            return points[0] * across, points[1] * down, points[2] * across, points[3] * down

        mask = self.mask and scaled(self.mask)
        return replace(
            self,
            size=size,
            eye_targets=scaled(self.eye_targets),
            mask=mask,
            fade=round(self.fade * across),
        )

    def record(self) -> dict[str, Any]:
        """As JSON holds them."""
        record = {k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()}
        if not self.colour:  # So grey faces match the models and folders that lack these keys.
            del record["colour"], record["points"]
        # Faces that say only "resize" kept fractions of a grey level, and must not mix with these.
        return record | {"geometry": "rounded resize"} if self.geometry == "resize" else record


PRESETS = {
    "csu": Settings(),
    "ebgm": Settings(
        size=(128, 128),
        eye_targets=(52.0, 64.0, 76.0, 64.0),
        mask=None,
        light="none",
        standardise_source=True,
        fade_source=30,
        fade=30,
    ),
    "resize": Settings(geometry="resize", mask=None),
    "arcface": Settings(
        size=(112, 112),
        eye_targets=(38.2946, 51.6963, 73.5318, 51.5014),
        mask=None,
        light="none",
        standardise=False,
        colour=True,
    ),
}


def parse_size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d{1,9})[x×, ]+(\d{1,9})", text.strip().lower())):
        raise UsageError(f"a size is width by height in pixels, such as 130x150, not '{text}'.")
    return int(found[1]), int(found[2])


def _four(given: str | Sequence[float], option: str) -> Four:
    """From a sequence, or from text with commas or spaces between the numbers."""
    try:
        a, b, c, d = map(
            float, re.split(r"[, ]+", given.strip()) if isinstance(given, str) else given
        )
    except ValueError:
        raise UsageError(
            f"{Option(option)} takes 4 numbers with commas between, not '{given}'."
        ) from None
    return a, b, c, d


def make_settings(
    preset: str = "csu",
    *,
    size: tuple[int, int] | str | None = None,
    eye_targets: Sequence[float] | str | None = None,
    mask: Sequence[float] | str | None = None,
    light: str | None = None,
) -> Settings:
    """A preset with changes. A new size moves the eyes and the mask along, unless they are given.

    `mask` is an ellipse, ``ellipse`` for the usual one, or ``none``.
    """
    settings = PRESETS[choose(preset, PRESETS, "preset")]
    if settings.colour and (mask or light):
        raise UsageError(
            f"the preset {preset} keeps the pixels as they are. Leave out "
            f"{Option('mask' if mask else 'light')}."
        )
    if size:
        settings = settings.resized(
            parse_size(size) if isinstance(size, str) else (size[0], size[1])
        )
    if eye_targets:
        if settings.geometry != "eyes":
            raise UsageError(
                f"the preset {preset} does not align the eyes; leave out their targets."
            )
        settings = replace(settings, eye_targets=_four(eye_targets, "eye_targets"))
    if mask:
        named = {"ellipse": Settings().resized(settings.size).mask, "none": None}
        word = str(mask).lower()
        settings = replace(settings, mask=named[word] if word in named else _four(mask, "mask"))
    return replace(settings, light=choose(light, LIGHTS, "light")) if light else settings
