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
