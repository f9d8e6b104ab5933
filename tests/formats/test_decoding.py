"""Odd pictures are decoded rightly, or refused with their true cause."""

import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

from csueval.core import limits
from csueval.core.errors import InputError
from csueval.formats.images.files import decode_image, encode_image, is_image
from csueval.formats.images.sfi import encode_sfi
from tests import madeup

pytestmark = pytest.mark.filterwarnings("error")

GREY = madeup.face("a", "1", (64, 80))
COLOUR = np.dstack([GREY, madeup.face("b", "1", (64, 80)), 255 - GREY])
TEN_BITS = COLOUR.astype(np.uint16) * 4 + 1
LUMA = np.array([0.299, 0.587, 0.114])
# How a picture is stored for each orientation, from EXIF's table of where row 0 and column 0 are.
STORED = {1: GREY, 2: np.fliplr(GREY), 3: np.rot90(GREY, 2), 4: np.flipud(GREY)}
STORED |= {5: GREY.T, 6: np.rot90(GREY), 7: np.rot90(GREY, 2).T, 8: np.rot90(GREY, -1)}


def read(content):
    return decode_image(content, Path("a"))


def saved(pixels, kind, mode=None, **options):
    image, file = Image.fromarray(np.ascontiguousarray(pixels)).convert(mode), io.BytesIO()
    if kind == "HEIC":
        pillow_heif.from_pillow(image).save(file, quality=100, **options)
    else:
        image.save(file, kind, **({} if kind == "TIFF" else {"quality": 100}), **options)
    return file.getvalue()


def tiff(*pages, **options):
    with tifffile.TiffWriter(file := io.BytesIO(), byteorder=options.pop("order", "<")) as writer:
        for pixels, kind in pages if len(pages) > 1 else [(pages[0], 0)]:
            writer.write(pixels, subfiletype=kind, metadata=None, **options)
    return file.getvalue()


def png_with(pixels, kind, data, spoil=0):
    content, body = saved(pixels, "PNG"), kind + data
    chunk = struct.pack(">I", len(data)) + body + struct.pack(">I", zlib.crc32(body) ^ spoil)
    return content[:33] + chunk + content[33:]


def jpeg_with(pixels, marker, data):
    segment = bytes([255, marker]) + struct.pack(">H", len(data) + 2) + data
    return b"\xff\xd8" + segment + saved(pixels, "JPEG")[2:]


def exif(turn):
    entry = struct.pack(">HHIHH", 274, 3, 1, turn, 0)
    return b"Exif\0\0MM\0*\0\0\0\x08\0\1" + entry + bytes(4)


def assert_shows(content, wanted=GREY):
    np.testing.assert_allclose(read(content), wanted.astype(float), atol=4)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC"])
@pytest.mark.parametrize("turn", STORED)
def test_every_orientation(kind, turn):
    assert_shows(saved(STORED[turn], kind, exif=exif(turn)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIC"])
def test_colour_is_kept_and_turned_where_it_is_wanted(kind):
    content = saved(
        np.rot90(COLOUR), kind, exif=exif(6), **({"chroma": 444} if kind == "HEIC" else {})
    )
    assert np.abs(decode_image(content, Path("a"), colour=True) - COLOUR.astype(int)).mean() < 4


def test_any_picture_in_colour_is_rgb_bytes():
    whole = COLOUR.copy()
    whole[0, :2] = [[0], [255]]
    for content, wanted in (
        (saved(GREY, "PNG"), np.dstack([GREY] * 3)),
        (saved(COLOUR, "PNG", "RGBA"), COLOUR),
        (saved(COLOUR, "TIFF", "CMYK"), COLOUR),
        (saved(COLOUR, "TIFF", "YCbCr"), COLOUR),
        (imagecodecs.png_encode(whole.astype(np.uint16) * 4), whole),
    ):
        found = decode_image(content, Path("a"), colour=True)
        assert found.dtype == np.uint8
        np.testing.assert_allclose(found, wanted.astype(int), atol=3)


@pytest.mark.parametrize(
    "xmp", [b'<a tiff:Orientation="6"/>', b"<a tiff:Orientation='6'/>", b"<tiff:Orientation>6</"]
)
def test_orientation_that_only_xmp_gives(xmp):
    for kind in ("JPEG", "WEBP", "AVIF"):
        assert_shows(saved(STORED[6], kind, xmp=xmp))
    assert_shows(tiff(STORED[6], extratags=[(700, 1, len(xmp), xmp)]))
    for flag, text in ((b"\0", xmp), (b"\1", zlib.compress(xmp + b" " * 2_000_000))):
        assert_shows(png_with(STORED[6], b"iTXt", b"XML:com.adobe.xmp\0" + flag + b"\0\0\0" + text))
    assert_shows(saved(STORED[3], "JPEG", xmp=xmp, exif=exif(3)))


def test_imagemagicks_exif_in_png():
    text = f"\nexif\n  {len(exif(8))}\n{exif(8).hex()}\n".encode()
    assert_shows(png_with(STORED[8], b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(text)))


def test_a_bad_tag_does_not_hide_the_orientation():
    beyond_the_end = struct.pack(">HHII", 271, 2, 500, 9999)
    assert_shows(jpeg_with(STORED[6], 0xE1, exif(6)[:14] + b"\0\2" + beyond_the_end + exif(6)[16:]))


BAD_METADATA = {
    "png exif": lambda: png_with(GREY, b"eXIf", bytes(20)),
    "png profile": lambda: png_with(GREY, b"iCCP", b"p\0\0" + zlib.compress(bytes(3_000_000))),
    "png checksum": lambda: png_with(GREY, b"tEXt", b"Title\0a", spoil=1),
    "png resolution": lambda: png_with(GREY, b"pHYs", b"\0"),
    "png xmp": lambda: png_with(GREY, b"zTXt", b"XML:com.adobe.xmp\0\0junk"),
    "jpeg exif": lambda: jpeg_with(GREY, 0xE1, b"Exif\0\0II*\0\xff\xff\0\0"),
    "jpeg jfif": lambda: jpeg_with(GREY, 0xE0, b"JFIF\0"),
    "jpeg profile": lambda: jpeg_with(GREY, 0xE2, b"ICC_PROFILE\0"),
    "webp exif": lambda: saved(GREY, "WEBP", exif=b"junk" * 5),
    "avif exif": lambda: saved(GREY, "AVIF", exif=exif(1)).replace(b"MM\0*", b"junk"),
    "heic exif": lambda: saved(GREY, "HEIC", exif=exif(1)).replace(b"MM\0*\0", b"junk!"),
    "tiff text": lambda: tiff(GREY, description='{"shape": [9]}', extratags=[(274, "s", 0, "up")]),
}


@pytest.mark.parametrize("name", BAD_METADATA)
def test_bad_metadata_does_not_condemn_good_pixels(name):
    assert_shows(BAD_METADATA[name]())


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
def test_tiff_samples(order, compression):
    def check(stored, wanted, **options):
        content = tiff(stored, order=order, compression=compression, **options)
        np.testing.assert_allclose(read(content), wanted, rtol=1e-6)

    wide = GREY.astype(np.int64)
    for dtype, values in {"i1": wide - 128, "i2": 99 * wide - 9000, "u4": wide << 24}.items():
        check(values.astype(dtype), values)
    check(wide / 255, wide / 255)
    check(255 - GREY, GREY, photometric="miniswhite")
    check((65535 - 200 * wide).astype("u2"), 200 * wide, photometric="miniswhite")
    check(GREY > 99, 255 * (GREY > 99), photometric="minisblack")
    for colour in (COLOUR, TEN_BITS, np.float32(COLOUR / 255)):
        check(colour, colour @ LUMA, photometric="rgb", tile=(32, 32))
        check(colour.transpose(2, 0, 1), colour @ LUMA, photometric="rgb", planarconfig="separate")
    if not compression:
        check(COLOUR, GREY, photometric="ycbcr", subsampling=(1, 1))


def test_a_tiffs_preview_is_not_its_picture():
    assert_shows(tiff((GREY[::4, ::4], 1), (GREY, 0)))
    with pytest.raises(InputError, match="only a preview"):
        read(tiff((GREY[::4, ::4], 1), (GREY[::2, ::2], 1)))


def test_deep_colour_keeps_its_low_bits():
    text = " ".join(map(str, TEN_BITS.ravel())).encode() + b"\n"
    for content in (
        imagecodecs.png_encode(TEN_BITS),
        imagecodecs.jpeg2k_encode(TEN_BITS, reversible=True),
        b"P6 64 80 65535\n" + TEN_BITS.astype(">u2").tobytes(),
        b"P3 64 80 65535\n" + text,
    ):
        np.testing.assert_allclose(read(content), TEN_BITS @ LUMA, rtol=1e-6)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [(kind, "RGB") for kind in ("JPEG", "PNG", "TIFF", "PPM", "WEBP", "JPEG2000")]
    + [("JPEG", "CMYK"), ("TIFF", "CMYK"), ("TIFF", "P"), ("PNG", "P"), ("TIFF", "RGBA")],
)
def test_colour_has_pillows_luma_bit_for_bit(kind, mode):
    content = saved(COLOUR, kind, mode)
    wanted = Image.open(io.BytesIO(content)).convert("RGB").convert("F")
    np.testing.assert_array_equal(read(content), np.asarray(wanted), strict=True)


def test_a_heics_main_picture_need_not_come_first():
    pictures = pillow_heif.from_pillow(Image.fromarray(255 - GREY))
    pictures.add_from_pillow(Image.fromarray(GREY))
    pictures.save(file := io.BytesIO(), quality=100, primary_index=1)
    assert_shows(file.getvalue())


@pytest.mark.parametrize("kind", ["HEIC", "AVIF"])
def test_phone_photographs_are_known_by_content(tmp_path, kind):
    content = saved(GREY, kind)
    for brand, wanted in ((content[8:12], True), (b"mif1", True), (b"isom", False)):
        (tmp_path / "a").write_bytes(content[:8] + brand + content[12:])
        assert is_image(tmp_path / "a") == wanted
    assert_shows(content[:8] + b"mif1" + content[12:])
    with pytest.raises(InputError, match="truncated"):
        read(content[:-150])


@pytest.mark.parametrize(
    "kind", ["PPM", "JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "JPEG2000", "AVIF", "HEIC"]
)
def test_the_size_is_checked_first(monkeypatch, kind):
    content = saved(GREY, kind)
    monkeypatch.setattr(limits, "PHOTOGRAPH_PIXELS", GREY.size - 1)
    for decoder in ((Image.Image, "load"), (tifffile.TiffPage, "asarray")):
        monkeypatch.setattr(*decoder, lambda *_, **__: pytest.fail("decoded"))
    with pytest.raises(InputError, match="more than the limit"):
        read(content)


def test_refusals_give_the_true_cause():
    jpeg, png = saved(GREY, "JPEG"), saved(GREY, "PNG")
    with tifffile.TiffFile(
        gaps := io.BytesIO(tiff(GREY, rowsperstrip=40, compression="zlib"))
    ) as f:
        lengths = f.pages[0].tags["StripByteCounts"]
        lengths.overwrite((lengths.value[0], 0))
    for content, cause in (
        (b"", "is empty"),
        (saved(GREY, "EPS"), "not a readable image"),
        (jpeg.replace(b"\xff\xc0\0\x0b\x08", b"\xff\xc1\0\x0b\x0c"), "kind of JPEG.*12-bit"),
        (png[:-30] + b"\0" * 4 + png[-26:], "damaged.*checksum"),
        (gaps.getvalue(), "damaged.*pixels are missing"),
        (tiff(GREY.astype(np.complex64)), "neither grey levels nor colours"),
        (tiff(GREY, photometric="cfa"), "colour space CFA"),
        (tiff(TEN_BITS, photometric="cielab"), "over 8 bits in the colour space CIELAB"),
    ):
        with pytest.raises(InputError, match=cause):
            read(content)


def test_pictures_are_written_as_others_read_them():
    assert encode_image(GREY, "PPM") == b"P5\n64 80\n255\n" + GREY.tobytes()
    np.testing.assert_array_equal(imagecodecs.png_decode(encode_image(COLOUR)), COLOUR)


def test_reading_leaves_the_process_as_it_was(tmp_path):
    (tmp_path / "face").write_bytes(encode_sfi(GREY))
    for kind in ("GIF", "HEIC", "AVIF", "TIFF", "PNG"):
        (tmp_path / kind).write_bytes(saved(GREY, kind))
    script = """
import sys, warnings
from pathlib import Path
from csueval.formats.images.files import read_image
read_image(Path("face"))
assert not {"imageio", "PIL"} & set(sys.modules)
from PIL import GifImagePlugin, Image
def state():
    settings = GifImagePlugin.LOADING_STRATEGY, Image.MAX_IMAGE_PIXELS, "HEIF" in Image.OPEN
    return settings, list(warnings.filters)
before = state()
for path in Path().iterdir():
    read_image(path)
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
