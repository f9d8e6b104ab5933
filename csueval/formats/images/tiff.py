"""TIFF. Pillow misreads several layouts of samples, and tifffile knows little of colour."""

import io
import math

import imageio.v3 as iio
from PIL import Image
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from csueval.core.arrays import Array
from csueval.formats.images.metadata import orientation, upright
from csueval.formats.images.pixels import (
    Unreadable,
    pixels_of_image,
    pixels_of_samples,
    require_size,
)

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
_RENDERED = (PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR, PHOTOMETRIC.CIELAB)
_CURE = "Save it as PNG, or as a grey or RGB TIFF."


def read_tiff(content: bytes, colour: bool) -> Array:
    with TiffFile(io.BytesIO(content)) as file:
        page = _main_page(file)
        require_size(page.imagewidth * page.imagelength * page.imagedepth)
        _require_readable(page, len(content))
        if _needs_rendering(page):
            image: Image.Image = TiffImageFile(io.BytesIO(content))
            image.seek(page.index)
            return pixels_of_image(image, colour)  # Pillow turns a TIFF upright by itself.
        turn, xmp = page.tags.valueof("Orientation"), page.tags.valueof("XMP")
        if turn not in range(1, 9):
            turn = orientation(b"", xmp if isinstance(xmp, bytes) else str(xmp).encode())
    # By page and not by series, whose metadata may be wrong or point to other files.
    stored = iio.imread(content, plugin="tifffile", series=None, page=page.index, maxworkers=1)
    _, _, height, width, _ = page.shaped
    samples = stored.reshape(page.shaped)[:, 0].transpose(1, 2, 0, 3).reshape(height, width, -1)
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        white = {"u": 2**page.bitspersample - 1, "i": -1, "f": 1}[samples.dtype.kind]
        samples = white - samples
    if colour and page.photometric == PHOTOMETRIC.YCBCR:
        image = Image.frombytes("YCbCr", (width, height), samples[:, :, :3].tobytes())
        return upright(pixels_of_image(image, colour), turn)
    # Any other channels are alpha and the like, or YCbCr's colour.
    samples = samples[:, :, : 3 if page.photometric == PHOTOMETRIC.RGB else 1]
    return upright(pixels_of_samples(samples, colour), turn)


def _main_page(file: TiffFile) -> TiffPage:
    if not file.pages:
        raise ValueError("it has no directory")
    for page in file.pages:
        if isinstance(page, TiffPage) and not page.is_reduced:
            return page
    raise Unreadable(f"shows only a preview of its picture, as a camera's raw file does. {_CURE}")


def _require_readable(page: TiffPage, size: int) -> None:
    if page.photometric not in (*_GREY, PHOTOMETRIC.RGB, *_RENDERED):
        name = getattr(page.photometric, "name", page.photometric)
        raise Unreadable(f"has the colour space {name}, which csueval does not read. {_CURE}")
    if page.dtype is None or page.dtype.kind == "c" or page.samplesperpixel > 8:
        raise Unreadable(f"has samples that are neither grey levels nor colours. {_CURE}")
    if page.photometric in _RENDERED and page.dtype.itemsize > 1:
        name = PHOTOMETRIC(page.photometric).name
        raise Unreadable(f"has over 8 bits in the colour space {name}. {_CURE}")
    if page.compression not in TIFF.DECOMPRESSORS and not _needs_rendering(page):
        name = getattr(page.compression, "name", page.compression)
        raise Unreadable(f"has the compression {name}, which csueval does not read. {_CURE}")
    # tifffile would fill the gaps with black.
    pieces = [start for start, length in zip(page.dataoffsets, page.databytecounts) if length]
    if len(pieces) < math.prod(page.chunked) or not 0 < min(pieces) <= max(pieces) < size:
        raise ValueError("some of its pixels are missing")


def _needs_rendering(page: TiffPage) -> bool:
    """Whether the samples are not yet the grey levels or the colours."""
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.NONE:
        return False  # Pillow would take it for RGB.
    coded = page.compression in (COMPRESSION.JPEG, COMPRESSION.OJPEG)
    premultiplied = EXTRASAMPLE.ASSOCALPHA in page.extrasamples
    return (
        page.photometric in _RENDERED
        or (page.photometric in _GREY and page.bitspersample < 8)
        or (page.bitspersample == 8 and (coded or premultiplied))
    )
