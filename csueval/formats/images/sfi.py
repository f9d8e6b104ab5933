"""CSU's single float image: a line of text, then big-endian float32 rows."""

import re

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError

MAGIC = b"CSU_"
_HEADER = re.compile(rb"CSU_(?:SFI|RASTER) +(\d{1,9}) +(\d{1,9}) +(\d{1,9}) *\r?\n")


def encode_sfi(face: Array) -> bytes:
    height, width = face.shape
    return b"CSU_SFI %d %d 1\n" % (width, height) + face.astype(">f4").tobytes()


def decode_sfi(content: bytes, where: object) -> Array:
    """The pixels, as height × width × channels."""
    header = _HEADER.match(content)
    if not header:
        raise InputError(f"{where} has a damaged .sfi header. Preprocess it again.")
    width, height, channels = map(int, header.groups())
    size, needed = len(content) - header.end(), 4 * width * height * channels
    if size != needed or not needed:
        raise InputError(
            f"{where} is truncated or damaged: {width}×{height} pixels take {needed:,} bytes, "
            f"and it has {size:,}. Preprocess it again."
        )
    pixels = np.frombuffer(content, ">f4", offset=header.end()).astype(np.float32)
    return pixels.reshape(height, width, channels)
