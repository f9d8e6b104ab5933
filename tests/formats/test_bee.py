"""BEE files as OpenBR and FRGC have them, written here byte by byte."""

from pathlib import Path

import numpy as np
import pytest

import csueval

LARGEST = np.finfo(np.float32).max
pytestmark = pytest.mark.usefixtures("here")


def matrix(name, values, first="S"):
    values = np.array(values, "u1" if name.endswith("mask") else "<f4")
    kind = "B" if name.endswith("mask") else "F"
    header = f"{first}2\nt.xml\nq.xml\nM{kind} {len(values)} {values.shape[1]} xV4\x12\n"
    Path(name).write_bytes(header.encode() + values.tobytes())


def sigset(name, *signatures):
    space = "http://www.bee-biometrics.org/schemas/sigset/0.1"
    Path(name).write_text(
        f'<biometric-signature-set xmlns="{space}">{"".join(signatures)}</biometric-signature-set>'
    )


def signature(*images, kind=""):
    """An image's first letter is its subject."""
    shown = "".join(f'<presentation file-name="{image}.jpg"/>' for image in images)
    tag = f"{kind}biometric-signature"
    return f'<{tag} name="{images[0][0]}">{shown}</{tag}>'


def scan(image):
    parts = "".join(
        f'<presentation-component><data file-name="{file}"/></presentation-component>'
        for file in (f"{image}-shape.abs", f"{image}.ppm")
    )
    return (
        f'<complex-biometric-signature name="{image[0]}"><complex-presentation>{parts}'
        "</complex-presentation></complex-biometric-signature>"
    )


@pytest.mark.parametrize(("first", "sign", "mark"), [("S", 1, -1), ("D", -1, 1), ("D", -1, -1)])
def test_the_mark_of_a_failure_is_no_score(run, first, sign, mark):
    values = sign * np.array([[9.0, 1, 2], [0, 0, 0], [1, 2, 9]])
    values[1] = mark * LARGEST
    matrix("m.mtx", values, first)
    sigset("t.xml", *map(signature, ["a1", "b1", "c1"]))
    sigset("q.xml", *map(signature, ["a2", "b2", "c2"]))
    wanted = [[-9, -1, -2], [np.nan] * 3, [-1, -2, -9]]
    np.testing.assert_array_equal(csueval.load("m.mtx").to_array(), wanted)
    assert "--failures miss" in run.refused("rank", "m.mtx")
    assert run.json("rank", "m.mtx", "--failures", "miss")["results"][0]["hits"][0] == 2


def test_complex_signatures_keep_their_place_among_simple_ones():
    sigset("q.xml", scan("a1"), signature("b1"), signature("c1", "c2", kind="complex-"))
    listed = csueval.read_list("q.xml")
    assert (listed.names, listed.subjects) == (("a1", "b1", "c1", "c2"), tuple("abcc"))


def test_a_signature_without_pictures_is_not_dropped():
    sigset("q.xml", signature("a1"), '<biometric-signature name="b"/>')
    with pytest.raises(csueval.InputError, match="not a whole sigset"):
        csueval.read_list("q.xml")


def test_a_signature_of_several_pictures_can_be_one_row(run):
    sets = [("a1", "a2"), ("b1", "b2"), ("a3", "a4"), ("b3", "b4")]
    sigset("t.xml", *(signature(*images, kind="complex-") for images in sets[:2]))
    sigset("q.xml", *(signature(*images, kind="complex-") for images in sets[2:]))
    matrix("m.mtx", [[5, 1], [4, 2]])
    matrix("m.mask", [[255, 127], [127, 255]], "M")
    assert csueval.load("m.mtx").probes == ("a3+a4", "b3+b4")
    assert run.json("rank", "m.mtx")["results"][0]["hits"] == [1, 2]


# At a threshold of 5, 1 of the 4 genuine pairs is missed and 2 of the 3 others match.
PAIRS = [("a1", "a2", 9), ("a1", "a3", 2), ("b1", "b2", 8), ("c1", "c2", 7)]
PAIRS += [("a1", "b2", 6), ("b1", "c2", 1), ("c2", "a1", 6.5)]


def write_pairs(pairs, mask=True):
    queries, targets, scores = zip(*pairs)
    matrix("m.mtx", np.array(scores)[:, None])
    if mask:
        matrix("m.mask", [[255 if q[0] == t[0] else 127] for q, t, _ in pairs])
    sigset("q.xml", *map(signature, queries))
    sigset("t.xml", *map(signature, targets))
    return queries, targets


def errors(run, file):
    (result,) = run.json("verify", file, "--threshold", "5")["results"]
    (point,) = (point for point in result["operating_points"] if point["target"] is None)
    return [point[key] for key in ("fnmr_errors", "fnmr_cases", "fmr_errors", "fmr_cases")]


@pytest.mark.parametrize("mask", [False, True])
def test_one_column_is_a_list_of_pairs(run, mask):
    write_pairs(PAIRS, mask)
    assert errors(run, "m.mtx") == [1, 4, 2, 3]


def test_a_pair_counts_as_often_as_it_is_listed_unless_it_is_ignored(run):
    write_pairs([*PAIRS, PAIRS[1], ("d1", "a1", 9)])
    matrix("m.mask", np.array([[255] * 4 + [127] * 3 + [255, 0]]).T)
    assert errors(run, "m.mtx") == [2, 5, 2, 3]


def test_pairs_without_sigsets_need_lists(run):
    for name, images in zip("qt", write_pairs(PAIRS)):
        Path(f"{name}.xml").unlink()
        Path(f"{name}.txt").write_text("\n".join(images))
    assert "csu-convert --probes and --gallery" in run.refused("verify", "m.mtx")
    run("convert", "m.mtx", "m.h5", "--probes", "q.txt", "--gallery", "t.txt")
    assert errors(run, "m.h5") == [1, 4, 2, 3]


def test_pairs_must_agree_on_who_is_who(run):
    write_pairs(PAIRS)
    matrix("m.mask", np.array([[255] * 5 + [127] * 2]).T)
    assert "row 5, column 1: this cell contradicts" in run.refused("verify", "m.mtx")
    Path("m.mask").unlink()
    Path("q.xml").write_text(Path("q.xml").read_text().replace('name="a"', 'name="z"', 1))
    assert "give a1 the subjects z and a" in run.refused("verify", "m.mtx")


def test_one_column_may_also_be_one_gallery_image():
    write_pairs([("a2", "a1", 3), ("b2", "a1", 1)])
    sigset("t.xml", signature("a1"))
    assert csueval.load("m.mtx").to_array().tolist() == [[-3], [-1]]
