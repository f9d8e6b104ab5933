from glob import glob

import numpy as np
import pytest

import csueval
from csueval.core.errors import InputError
from csueval.formats.scores.files import load_scores, save_scores


def directory(path, **files):
    for name, text in files.items():
        (path / f"{name}.sfi").write_bytes(text.encode())
    return path


def test_csus_own_directory_is_read_exactly_and_written_byte_for_byte(expected, tmp_path):
    theirs = expected / "dist/PCA_MahCosine"
    matrix = load_scores(theirs)
    np.testing.assert_array_equal(
        matrix.to_array(), np.load(expected / "npz/PCA_MahCosine.npz")["distances"]
    )
    save_scores(matrix, f"{tmp_path}/out/")
    assert all(
        file.read_bytes() == (tmp_path / "out" / file.name).read_bytes()
        for file in theirs.iterdir()
    )


def test_lines_are_matched_by_name_and_absent_ones_are_missing(tmp_path):
    directory(
        tmp_path,
        a="a.sfi\t0.0000\nb.sfi\t1.0000\nc.sfi\tinf\n",
        b="c.sfi   4\r\n\r\na.sfi 3\r\nb.sfi 0\r\n",
        c="b.sfi\t5\n",
    )
    (tmp_path / "README").write_text("not a probe")
    wanted = [[0, 1, np.inf], [3, 0, 4], [np.nan, 5, np.nan]]
    np.testing.assert_array_equal(load_scores(tmp_path).to_array(), wanted)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.sfi\t1\nb.sfi\t2.", "truncated"),
        ("", "truncated"),
        ("a.sfi\t1\na.sfi\t2\n", "line 2: a is listed twice"),
        ("a.sfi\t1\nb.sfi\t\n", "line 2: expected a name and a distance"),
        ("a.sfi\t1\nb.sfi\t1,5\n", "line 2: expected"),
        ("a.sfi\t1\nz.sfi\t1\n", "has a line for z"),
    ],
)
def test_a_bad_file_is_named_but_only_opened_if_needed(tmp_path, text, cause):
    directory(tmp_path, a="a.sfi\t0.000\nb.sfi\t1.000\n", b=text)
    with pytest.raises(InputError, match=rf"b\.sfi.*{cause}"):
        load_scores(tmp_path).to_array()
    assert next(load_scores(tmp_path, needed=["a"]).blocks(np.array([0])))[1].tolist() == [[0, 1]]


@pytest.mark.parametrize(("name", "value"), [("a b", 1), ("../a", 1), ("a", np.nan)])
def test_what_the_format_cannot_hold_is_refused(tmp_path, name, value):
    with pytest.raises(InputError, match="cannot hold"):
        save_scores(csueval.from_distances([[value]], [name], ["g"]), tmp_path / "out", "csu")
    assert list(tmp_path.iterdir()) == []


def write_directory(path, probes, gallery, values):
    for probe, row in zip(probes, values):
        (file := path / f"{probe}.sfi").parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{name}.sfi {value}\n" for name, value in zip(gallery, row)))


@pytest.mark.parametrize("writer", ["csu", "ours"])
@pytest.mark.parametrize("below", ["", "feret/"])
@pytest.mark.parametrize("spelling", ["0000{}f{}", "s{}/{}"])
def test_a_parent_folder_is_refused_with_a_cure(run, here, writer, below, spelling):
    gallery, probes = ([spelling.format(person, kind) for person in "12"] for kind in "ab")
    for name, values in {"good": [[1, 2], [2, 1]], "half": [[1, 2], [1, 2]]}.items():
        (folder := here / "all" / below / name).mkdir(parents=True)
        if writer == "csu":
            write_directory(folder, probes, gallery, values)
        else:
            save_scores(csueval.from_distances(values, probes, gallery), folder)
    (here / "all/README").write_text("Two algorithms.\n")
    message = run.refused("rank", "all")
    assert "has others in it" in message
    (here / "who.srt").write_text("".join(f"{a} {b}\n" for a, b in zip(gallery, probes)))
    named = sorted(glob(message.split()[-1]))  # noqa: PTH207
    results = run.json("rank", *named, "--subjects", "who.srt")["results"]
    assert [(row["algorithm"], row["rate"]) for row in results] == [("good", 1), ("half", 0.5)]


def test_a_parent_of_one_directory_does_not_match_pictures_with_themselves(tmp_path):
    write_directory(tmp_path / "PCA", "ab", "ab", [[0, 1], [1, 0]])
    with pytest.raises(InputError, match="has others in it"):
        load_scores(tmp_path)


@pytest.mark.parametrize("gallery", [["s1/1", "s2/1"], ["s1", "s2"], ["s1_a", "s2_a"]])
def test_subfolders_of_subjects_are_one_directory(tmp_path, gallery):
    write_directory(tmp_path, ["s1/2", "s2/2"], gallery, [[1, 2], [3, 4]])
    assert load_scores(tmp_path).to_array().tolist() == [[1, 2], [3, 4]]
