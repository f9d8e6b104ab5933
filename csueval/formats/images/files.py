"""Image files, as grey arrays."""

import io
import re
import zlib
from pathlib import Path

import numpy as np
import xxhash

from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.images import sfi
from csueval.formats.stored.folder import changed
from csueval.formats.streams import read_bytes

# Pillow knows more, but some of the rest (EPS) start other programs. The common ones come first
# because asking for a rare one loads every plugin.
_FORMATS = ("PPM", "JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "JPEG2000")
# FERET's usual form. Pillow holds the GIL while it parses one, which stalls the other threads.
_PLAIN_PGM = re.compile(rb"P5\n([1-9]\d{0,3}) ([1-9]\d{0,3})\n255\n")
_ONE_CHANNEL = ("F", "I", "I;16", "I;16L", "I;16B")


def read_image(path: Path, checksum: int | None = None) -> Array:
    """The picture as it is displayed, in grey: uint8 if it is 8-bit grey, else float32."""
    content = read_bytes(path, limits.IMAGE_BYTES)
    pixels = decode_image(content, path)
    if checksum is not None and checksum != zlib.crc32(content):
        raise changed(path)
    return pixels


def picture_checksum(content: bytes) -> str:
    """What tells a copy of a picture. CRC-32 would confuse two among 100,000."""
    return xxhash.xxh3_64_hexdigest(content)


def decode_image(content: bytes, path: Path) -> Array:
    if content.startswith(sfi.MAGIC):
        channels = sfi.decode_sfi(content, path)
        if channels.shape[2] != 1:
            raise InputError(f"{path} has {channels.shape[2]} channels. Save it as one, in grey.")
        pixels = channels[:, :, 0]
    elif (pgm := _PLAIN_PGM.match(content)) and len(content) - pgm.end() == int(pgm[1]) * int(
        pgm[2]
    ):
        pixels = np.frombuffer(content, np.uint8, offset=pgm.end()).reshape(
            int(pgm[2]), int(pgm[1])
        )
    else:
        pixels = _decode(content, path)
    if pixels.dtype != np.uint8 and not np.isfinite(pixels).all():
        raise InputError(f"{path} has pixels that are not numbers. Make it again.")
    return pixels


def _decode(content: bytes, path: Path) -> Array:
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = f"{path} has more than the limit of {limits.PHOTOGRAPH_PIXELS:,} pixels. Shrink it."
    try:
        image: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if image.width * image.height > limits.PHOTOGRAPH_PIXELS:
            raise InputError(too_large)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "L":
            return np.asarray(image)
        if image.mode not in _ONE_CHANNEL:
            image = (
                image.convert("RGBA" if image.mode == "P" else "RGB").convert("RGB").convert("F")
            )
        return np.asarray(image).astype(np.float32)
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is not a readable image. Save it as PNG or JPEG.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise InputError(f"{path} is truncated or damaged ({error}). Copy it again.") from None


def is_image(path: Path) -> bool:
    """Whether a file whose extension says nothing starts as an image does."""
    from PIL import Image

    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(32)
    if head.startswith(sfi.MAGIC):
        return True
    # Two letters are all the signature that BMP and Netpbm have, and text can start with them.
    if head.startswith(b"P"):
        return re.match(rb"P[1-6]\s+[#\d]", head) is not None
    if head.startswith(b"BM"):
        return b"\0" in head
    Image.init()
    accepts = (Image.OPEN[name][1] for name in _FORMATS if name in Image.OPEN)
    return any(accept(head) for accept in accepts if accept)


def stretched(face: Array) -> Array:
    """Bytes that span 0 to 255, or all 0 for a flat image."""
    low, high = float(face.min()), float(face.max())
    return (255 * (face.astype(np.float64) - low) / (high - low or 1) + 0.5).astype(np.uint8)


def encode_image(pixels: Array, file_format: str = "PNG") -> bytes:
    from PIL import Image

    content = io.BytesIO()
    Image.fromarray(pixels).save(content, file_format)
    return content.getvalue()
