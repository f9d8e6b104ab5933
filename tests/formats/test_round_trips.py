"""Every format that is written reads back the same, or refuses."""

import numpy as np
import pytest

from csueval.core.errors import InputError
from csueval.core.samples import Samples
from csueval.core.scores import Matrix, PairScores
from csueval.formats.scores.catalogue import FORMATS, WRITTEN
from csueval.formats.scores.files import load_scores, save_scores
from csueval.formats.scores.raw import ReadOptions

PLAIN = [
    "007",
    "7",
    "NA",
    "nan",
    "1e5",
    "Zoë",
    "日本",
    "s1/3",
    "x.happy",
    "50%",
    "=1+1",
    "'=a",
    "-5",
    "#1",
    "a,b",
    'q"r',
    "t;u",
    "<i>&",
    "{0}",
]
AWKWARD = ["two words", " padded", "../up", "tab\there", "new\nline", "/root", "# note"]


def random_matrix(seed):
    rng = np.random.default_rng(seed)
    pool = PLAIN + AWKWARD[seed % 7 :][:1] * (seed % 3 == 0)
    probes, gallery = (
        rng.choice(pool, rng.integers(1, 9), replace=False).tolist() for _ in range(2)
    )
    values = (rng.normal(size=(len(probes), len(gallery))) * 10.0 ** rng.integers(-20, 20)).astype(
        rng.choice(["f4", "f8"])
    )
    for special in (np.inf, -np.inf, 0, *[np.nan] * (seed % 4 == 0)):
        values[rng.random(values.shape) < 0.08] = special
    subject_of = dict(zip(pool, rng.choice(PLAIN, len(pool)).tolist()))
    if seed % 5 == 1:  # as Bob's 4 columns need it
        probes, subject_of = (
            [f"p{name}" for name in probes],
            {n: n for n in pool} | {f"p{n}": n for n in pool},
        )
    sides = [
        Samples(s, [subject_of[n] for n in s] if seed % 5 else None) for s in (probes, gallery)
    ]
    return Matrix.from_array(values, *sides)


# How many of the 60 each format can hold. The others have a name, a missing entry or a number
# that it refuses.
HELD = dict.fromkeys(WRITTEN, 60) | dict.fromkeys(["csv", "tsv", "long"], 58)
HELD |= {"csu": 44, "bee": 21, "bob4": 12, "bob5": 46, "bob-csv": 46}


def assert_same_pairs_but_self_matches(matrix, path, name):
    def pairs(scores):
        probes, gallery = (list(zip(s.names, s.subjects)) for s in (scores.rows, scores.columns))
        return {
            (probes[row], gallery[column]): repr(float(distance) + 0)
            for row, columns, distances in scores.comparisons()
            for column, distance in zip(columns, distances)
            if probes[row] != gallery[column]
        }

    for given in [name, *[None] * (min(matrix.shape) > 1)] if pairs(matrix) else ():
        assert pairs(load_scores(path, ReadOptions(given, similarity=True))) == pairs(matrix)


@pytest.mark.parametrize("name", WRITTEN)
def test_round_trip(name, tmp_path):
    held = 0
    for seed in range(60):
        matrix, path = (
            random_matrix(seed),
            tmp_path / str(seed) / ("out" + [".gz", ""][not FORMATS[name].text or seed % 2]),
        )
        try:
            save_scores(matrix, path, name)
        except InputError as error:
            assert "cannot hold" in str(error)
            assert not list(path.parent.glob("*"))
            continue
        held += 1
        if name.startswith("bob"):
            assert_same_pairs_but_self_matches(matrix, path, name)
            continue
        back = load_scores(path, ReadOptions(name, similarity=False))
        assert (back.probes, back.gallery) == (matrix.probes, matrix.gallery), seed
        np.testing.assert_array_equal(back.to_array(), matrix.to_array())
        if name not in ("csv", "tsv"):
            assert back.rows.subjects == matrix.rows.subjects
            assert back.columns.subjects == matrix.columns.subjects
        if FORMATS[name].text and min(matrix.shape) > 1:
            told_apart = load_scores(path, ReadOptions(similarity=False))
            np.testing.assert_array_equal(told_apart.to_array(), matrix.to_array(), f"seed {seed}")
    assert held == HELD[name]


@pytest.mark.parametrize("name", ["hdf5", "npz", "mat", "mat73", "bee", "csv", "long", "bob5"])
def test_a_truncated_file_is_refused(name, tmp_path):
    names = [f"image{i}" for i in range(12)]
    values = np.random.default_rng(0).random((12, 12), np.float32) + 1
    matrix = Matrix.from_array(values, Samples(names, names), Samples(names, names))
    save_scores(matrix, path := tmp_path / "m", name)
    whole = path.read_bytes()
    for length in (len(whole) - 12, len(whole) * 5 // 8):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"truncated|does not name"):
            load_scores(path, ReadOptions(name, similarity=False)).to_array()


@pytest.mark.parametrize("name", ["hdf5", "long", "bob5", "bob-csv", "bee"])
def test_a_list_of_pairs_keeps_what_failed_apart_from_what_was_not_made(name, tmp_path):
    rows, columns = Samples(["a1", "b1"], "ab"), Samples(["a0", "b0", "c0"], "abc")
    distances = np.array([0.5, np.nan, 2, 3], "f4")
    pairs = PairScores(rows, columns, distances.dtype, np.array([0, 1, 4, 5]), distances)
    save_scores(pairs, tmp_path / "out", name)
    back = load_scores(tmp_path / "out", ReadOptions(name, similarity=name.startswith("bob")))
    assert isinstance(back, PairScores) and back.cells.tolist() == [0, 1, 4, 5]
    np.testing.assert_array_equal(back.distances, distances)
