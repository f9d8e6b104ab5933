import random
import re

import pytest

from csueval.core.errors import InputError
from csueval.core.names import NameIndex, distinct_names, image_name


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("00001aa.sfi", "00001aa"),
        ("00001aa.PGM", "00001aa"),
        ("subject01.happy", "subject01.happy"),
        ("disc/00001fa.tif.bz2", "disc/00001fa"),
        (".\\s1\\3.jpg", "s1/3"),
        ("Zoe\u0308.png", "Zoë"),
        ("007", "007"),
    ],
)
def test_image_name(spelling, name):
    assert image_name(spelling) == image_name(name) == name


def test_a_bare_name_finds_the_one_file_in_a_subfolder():
    index = NameIndex(["d1/a", "d2/b", "d1/c", "d2/c", "b2"], "the disc")
    assert index.find_all(["b", "d2/c", "a"], "list") == [1, 3, 0]
    with pytest.raises(InputError, match="any of d1/c, d2/c"):
        index.find_all(["c"], "list")
    with pytest.raises(InputError, match="nearest there is 'd1/a'"):
        index.find_all(["A"], "list")
    with pytest.raises(InputError, match="are one image"):
        index.find_all(["a", "d1/a"], "list")


def test_one_image_under_two_extensions_is_a_repeat():
    with pytest.raises(InputError, match="more than once: a"):
        distinct_names(["a.pgm", "b", "a.sfi"], "list")


def test_the_quick_ways_to_a_name_agree_with_the_pattern():
    rng = random.Random(0)
    parts = ["a", "é", ".", "/", "./", "\\", ".jpg", ".JPG", "jpg", ".bz2", ".wav", ".pgm", " "]
    for spelling in ("".join(rng.choices(parts, k=rng.randint(1, 5))) for _ in range(5000)):
        plain = re.sub(r"\A(\./)+", "", spelling.replace("\\", "/"))
        expected = re.sub(r"(?i)(?<=[^/])(\.(jpg|pgm)(\.bz2)?)+\Z", "", plain)
        assert image_name(spelling) == expected, spelling
