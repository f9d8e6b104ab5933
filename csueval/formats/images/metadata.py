"""A picture's orientation, and its file without the metadata, at which decoders can stumble."""

import re
import struct
import zlib
from contextlib import suppress

import numpy as np

from csueval.core.arrays import Array

_ORIENTATION_TAG = 274
_EXIF_NUMBERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i"}
_XMP_ORIENTATION = re.compile(rb"""tiff:Orientation\s*(?:=\s*["']|>)\s*([1-8])\s*["'<]""")
_TEXT_BYTES = 64 << 20


def orientation(exif: bytes, xmp: bytes) -> int:
    """EXIF's number for it, from 1 to 8."""
    in_xmp = _XMP_ORIENTATION.search(xmp)
    return _exif_orientation(exif) or (int(in_xmp[1]) if in_xmp else 1)


def _exif_orientation(exif: bytes) -> int | None:
    """Only this tag is read, so a fault in another does not hide it."""
    while exif.startswith(b"Exif\0"):
        exif = exif[6:]
    order = "<" if exif.startswith(b"II") else ">"
    with suppress(struct.error):
        (start,) = struct.unpack_from(order + "I", exif, 4)
        (count,) = struct.unpack_from(order + "H", exif, start)
        for place in range(start + 2, start + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(order + "HH", exif, place)
            if tag == _ORIENTATION_TAG and kind in _EXIF_NUMBERS:
                (value,) = struct.unpack_from(order + _EXIF_NUMBERS[kind], exif, place + 8)
                return value if 1 <= value <= 8 else None
    return None


def upright(pixels: Array, orientation: int) -> Array:
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def split_jpeg(content: bytes) -> tuple[bytes, bytes, bytes]:
    """The file without its metadata; its EXIF; and its XMP."""
    kept, exif, xmp, place = [content[:2]], b"", b"", 2
    # Up to the start of the scan, each segment has a marker and a length.
    while re.match(rb"\xff[\xc0-\xcf\xdb-\xfe]", marker := content[place : place + 2]):
        end = place + 2 + max(2, int.from_bytes(content[place + 2 : place + 4]))
        data = content[place + 4 : end]
        says_colour_space = data.startswith((b"JFIF", b"Adobe")) and len(data) >= 12
        if marker[1] < 0xE0 or says_colour_space:
            kept.append(content[place:end])
        elif data.startswith(b"Exif\0"):
            exif = exif or data
        elif data.startswith(b"http://ns.adobe.com/xap/"):
            xmp = xmp or data
        place = end
    return b"".join([*kept, content[place:]]), exif, xmp


def split_png(content: bytes) -> tuple[bytes, bytes, bytes]:
    """The file without its metadata; its EXIF; and its XMP."""
    kept, exif, xmp, place = [content[:8]], b"", b"", 8
    while (kind := content[place + 4 : place + 8]) not in (b"IEND", b""):
        end = place + 12 + int.from_bytes(content[place : place + 4])
        chunk = content[place:end]
        if kind in (b"IHDR", b"PLTE", b"IDAT"):
            # Pillow checks none of those of the pixels.
            if zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
                raise ValueError("its pixels do not match their checksum")
            kept.append(chunk)
        elif kind == b"eXIf":
            exif = chunk[8:-4]
        elif kind in (b"tEXt", b"zTXt", b"iTXt"):
            key, _, rest = chunk[8:-4].partition(b"\0")
            with suppress(ValueError, zlib.error):
                if key == b"XML:com.adobe.xmp":
                    xmp = _png_text(kind, rest)
                elif key in (b"Raw profile type exif", b"Raw profile type APP1") and not exif:
                    # ImageMagick's form: a name, a length, and hexadecimal digits.
                    exif = bytes.fromhex(b"".join(_png_text(kind, rest).split()[2:]).decode())
        place = end
    return b"".join([*kept, b"\0\0\0\0IEND\xaeB`\x82"]), exif, xmp


def _png_text(kind: bytes, data: bytes) -> bytes:
    if kind == b"iTXt":  # Two flags, a language and a translated key come first.
        packed, text = data.startswith(b"\1"), data[2:].split(b"\0", 2)[-1]
    else:
        packed, text = (True, data[1:]) if kind == b"zTXt" else (False, data)
    return zlib.decompressobj().decompress(text, _TEXT_BYTES) if packed else text
