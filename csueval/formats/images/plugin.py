"""The plug-in through which imageio reads and writes our pictures.

imageio's own for Pillow tries every format, though some start programs; gives up at bad EXIF;
takes a HEIC's first picture for its main one; and changes Pillow's settings for the whole process.
"""

import io
import re
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import imageio.v3 as iio
import numpy as np
from imageio.core.v3_plugin_api import PluginV3
from PIL import Image, ImageFile

from csueval.core.arrays import Array
from csueval.core.errors import InputError
from csueval.formats.images.metadata import orientation, split_jpeg, split_png, upright
from csueval.formats.images.pixels import (
    TOO_LARGE,
    Unreadable,
    pixels_of_image,
    pixels_of_samples,
    require_size,
)

_DECODERS = {
    "PPM": "PIL.PpmImagePlugin:PpmImageFile",
    "JPEG": "PIL.JpegImagePlugin:JpegImageFile",
    "PNG": "PIL.PngImagePlugin:PngImageFile",
    "GIF": "PIL.GifImagePlugin:GifImageFile",
    "BMP": "PIL.BmpImagePlugin:BmpImageFile",
    "WebP": "PIL.WebPImagePlugin:WebPImageFile",
    "JPEG2000": "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile",
    "AVIF": "PIL.AvifImagePlugin:AvifImageFile",
    "HEIC": "pillow_heif:HeifImageFile",
}
_imported = cache(resolve_name)
_AVIF_EXIF_ITEM = re.compile(rb"(infe\x02.{7})Exif", re.DOTALL)


def decode(content: bytes, file_format: str, path: Path, colour: bool) -> Array:
    try:
        return iio.imread(content, plugin=Plugin, extension=f".{file_format}", colour=colour)  # type: ignore[arg-type]
    except Image.DecompressionBombError:
        raise InputError(f"{path} {TOO_LARGE}") from None
    except Unreadable as error:
        raise InputError(f"{path} {error}") from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Each decoder has errors of its own.
        cause = " ".join(str(error).split())
        if re.search("(?i)unsupported|not supported|cannot handle", cause):
            raise InputError(
                f"{path} is a kind of {file_format} that csueval does not read ({cause}). Save it "
                "as PNG."
            ) from None
        raise InputError(f"{path} is truncated or damaged ({cause}). Copy it again.") from None


def encode(pixels: Array, file_format: str) -> bytes:
    return iio.imwrite("<bytes>", pixels, plugin=Plugin, extension=f".{file_format}")  # type: ignore[call-overload]


class Plugin(PluginV3):
    """Gives the picture as it is displayed. The extension is the name of the format."""

    def read(self, *, index: int = 0, colour: bool = False) -> Array:
        content, file_format = cast(bytes, self.request.raw_uri), self.request.extension[1:]
        exif = xmp = b""
        if file_format == "TIFF":
            from csueval.formats.images.tiff import read_tiff

            return read_tiff(content, colour)
        if file_format in ("JPEG", "PNG"):
            content, exif, xmp = (split_jpeg if file_format == "JPEG" else split_png)(content)
        image = _open(content, file_format)
        require_size(image.width * image.height)
        if file_format == "PPM" and image.mode == "L" and image.tile[0].codec_name == "raw":
            # FERET's form. Its pixels need no decoding, and Pillow would copy them twice.
            (width, height), start = image.size, image.tile[0].offset
            return np.frombuffer(content, np.uint8, width * height, start).reshape(height, width)
        deep = _deep_colour(image, content)
        pixels = pixels_of_image(image, colour) if deep is None else pixels_of_samples(deep, colour)
        if file_format == "HEIC":  # Its decoder has turned it, and the metadata only repeats that.
            return pixels
        exif, xmp = exif or image.info.get("exif", b""), xmp or image.info.get("xmp", b"")
        return upright(pixels, orientation(exif, xmp))

    def write(self, ndimage: Any) -> bytes:
        Image.fromarray(ndimage).save(content := io.BytesIO(), self.request.extension[1:])
        return content.getvalue()

    def close(self) -> None:
        """Pictures come and go as bytes, so no file is open."""


def _open(content: bytes, file_format: str) -> ImageFile.ImageFile:
    """Only the header is read."""
    try:
        return _imported(_DECODERS[file_format])(io.BytesIO(content))
    except (SyntaxError, ValueError, RuntimeError):
        if file_format != "AVIF" or not _AVIF_EXIF_ITEM.search(content):
            raise
        # An item of unknown type is passed over. AVIF keeps its orientation elsewhere.
        return _open(_AVIF_EXIF_ITEM.sub(rb"\1skip", content), file_format)


def _deep_colour(image: ImageFile.ImageFile, content: bytes) -> Array | None:
    """Channels of over 8 bits. Pillow keeps the top 8, where a camera may have filled only two."""
    if len(image.getbands()) == 1:
        return None
    if image.format == "PNG" and content[24] == 16:
        from imagecodecs import png_decode

        return png_decode(content)
    if image.format == "JPEG2000" and image.mode != "CMYK":
        # The first channel's depth, less one, has a fixed place in the code stream's header.
        if content[content.index(b"\xff\x4f\xff\x51") + 42] & 0x7F >= 8:
            from imagecodecs import jpeg2k_decode

            return jpeg2k_decode(content, planar=False)
    elif image.format == "PPM":
        _, _, offset, layout = image.tile[0]
        if isinstance(layout, tuple) and layout[-1] > 255:
            # The same samples make a grey picture of three times the width.
            magic = b"P2" if content.startswith(b"P3") else b"P5"
            header = b"%s %d %d %d\n" % (magic, 3 * image.width, image.height, layout[-1])
            wide = _open(header + content[offset:], "PPM")
            return np.asarray(wide).reshape(image.height, image.width, 3)
    return None
