import bz2

import numpy as np
import pytest
from PIL import Image

from csueval.core.errors import InputError
from csueval.formats.images.files import read_image
from csueval.formats.images.folders import scan_images
from csueval.formats.images.sfi import encode_sfi
from tests import madeup

GREY = madeup.face("a", "1", (30, 40))


@pytest.mark.parametrize("suffix", ["pgm", "png", "tif", "gif", "bmp"])
@pytest.mark.parametrize("mode", ["L", "RGB", "P"])
def test_lossless_formats(tmp_path, suffix, mode):
    image = Image.fromarray(GREY).convert("L" if (suffix, mode) == ("pgm", "P") else mode)
    image.save(path := tmp_path / f"a.{suffix}")
    np.testing.assert_allclose(read_image(path), GREY, atol=1e-3)
    (packed := tmp_path / f"b.{suffix}.bz2").write_bytes(bz2.compress(path.read_bytes()))
    np.testing.assert_array_equal(read_image(packed), read_image(path))


@pytest.mark.parametrize("suffix", ["pgm", "png", "tif"])
def test_16_bits_are_kept(tmp_path, suffix):
    deep = GREY.astype(np.uint16) * 200 + 7
    Image.fromarray(deep.astype(np.int32) if suffix == "pgm" else deep).save(
        tmp_path / f"a.{suffix}"
    )
    np.testing.assert_array_equal(read_image(tmp_path / f"a.{suffix}"), deep)


def test_colour_becomes_luma(tmp_path):
    Image.new("RGBA", (2, 2), (100, 50, 200, 255)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png")[0, 0] == pytest.approx(29.9 + 29.35 + 22.8)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(GREY, turns)).save(tmp_path / f"a.{suffix}", exif=exif, quality=100)
    np.testing.assert_allclose(read_image(tmp_path / f"a.{suffix}"), GREY.astype(float), atol=3)


@pytest.mark.parametrize("suffix", ["pgm", "png", "jpg", "tif", "gif", "sfi"])
def test_truncated_images_are_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(encode_sfi(GREY)) if suffix == "sfi" else Image.fromarray(GREY).save(path)
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(InputError, match=f"a.{suffix} is truncated"):
        read_image(path)


def test_images_are_found_by_content_and_other_files_passed_over(tmp_path):
    (tmp_path / "deep").mkdir()
    Image.fromarray(GREY).save(tmp_path / "deep/subject01.happy", "GIF")
    Image.fromarray(GREY).save(tmp_path / "bare", "PPM")
    for name, text in {
        "README": "P5 files",
        "notes": "BMI",
        "Plan": "P1 is",
        "._a.jpg": "x",
    }.items():
        (tmp_path / name).write_text(text)
    assert scan_images(tmp_path).names == ["bare", "deep/subject01.happy"]
