"""Image files, as arrays."""

import re
import zlib
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import xxhash

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.images import sfi
from csueval.formats.stored.manifest import changed
from csueval.formats.text.streams import read_bytes

# A file's start decides its decoder, and no other is tried: some (EPS, video) start programs.
_SIGNATURES = {
    # Two letters are all the signature that Netpbm and BMP have, and text can start with them.
    "PPM": rb"P[1-6f]\s+[#\d]",
    "BMP": rb"BM.{0,29}\0",
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "JPEG2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    # A general brand may come first, and the codec's among those after it.
    "AVIF": rb"....ftyp(m[is]f1(....)+?)?avi[fs]",
    "HEIC": rb"....ftyp(hei[cxms]|hev[cxms]|m[is]f1)",
}
_ANY_SIGNATURE = re.compile(
    b"|".join(b"(?P<%s>%s)" % (name.encode(), start) for name, start in _SIGNATURES.items()),
    re.DOTALL,
)
_SIGNATURE_BYTES = 64


def read_image(path: Path, checksum: int | None = None, *, colour: bool = False) -> Array:
    """The picture as it is displayed, in grey: uint8 if it is 8-bit grey, else float32.

    In `colour` it is height × width × 3 bytes of RGB, as networks take it.
    """
    content = read_bytes(path, limits.IMAGE_BYTES)
    pixels = decode_image(content, path, colour=colour)
    if checksum is not None and checksum != zlib.crc32(content):
        raise changed(path)
    return pixels


def picture_checksum(content: bytes) -> str:
    """What tells a copy of a picture. CRC-32 would confuse two among 100,000."""
    return xxhash.xxh3_64_hexdigest(content)


def decode_image(content: bytes, path: Path, *, colour: bool = False) -> Array:
    if content.startswith(sfi.MAGIC):
        channels = sfi.decode_sfi(content, path)
        if channels.shape[2] != 1:
            raise InputError(f"{path} has {channels.shape[2]} channels. Save it as one, in grey.")
        pixels = channels[:, :, 0]
    else:
        pixels = _decode(content, path, colour)
    if pixels.dtype != np.uint8 and not np.isfinite(pixels).all():
        raise InputError(f"{path} has pixels that are not numbers. Make it again.")
    return _as_rgb(pixels) if colour else pixels


def _as_rgb(pixels: Array) -> Array:
    if pixels.dtype != np.uint8:  # A camera may fill few of its bits, so white is not known.
        pixels = stretched(pixels)
    return pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)


def _format_of(content: bytes) -> str | None:
    found = _ANY_SIGNATURE.match(content, 0, _SIGNATURE_BYTES)
    return found and found.lastgroup


def _decode(content: bytes, path: Path, colour: bool) -> Array:
    if not content:
        raise InputError(f"{path} is empty. Copy it again.")
    if not (file_format := _format_of(content)):
        raise InputError(f"{path} is not a readable image. Save it as PNG or JPEG.")
    return _plugin().decode(content, file_format, path, colour)


@cache
def _plugin() -> ModuleType:
    """Faces are read without it, and an import statement would cost a little for each picture."""
    return import_module("csueval.formats.images.plugin")


def is_image(path: Path) -> bool:
    """Whether a file whose extension says nothing starts as an image does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_SIGNATURE_BYTES)
    return head.startswith(sfi.MAGIC) or _format_of(head) is not None


def stretched(face: Array) -> Array:
    """Bytes that span 0 to 255, or all 0 for a flat image."""
    low, high = float(face.min()), float(face.max())
    return (255 * (face.astype(np.float64) - low) / (high - low or 1) + 0.5).astype(np.uint8)


def encode_image(pixels: Array, file_format: str = "PNG") -> bytes:
    return _plugin().encode(pixels, file_format)
