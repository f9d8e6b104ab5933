"""Every format that is written reads back the same, or refuses."""

import numpy as np
import pytest

from csueval.core.errors import InputError
from csueval.core.scores import Matrix
from csueval.formats.scores.catalogue import FORMATS, WRITTEN
from csueval.formats.scores.files import load_matrix, save_matrix
from csueval.formats.scores.raw import Reading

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
    subjects = {
        "probe_subjects": [subject_of[n] for n in probes],
        "gallery_subjects": [subject_of[n] for n in gallery],
    }
    return Matrix.from_array(values, probes, gallery, **(subjects if seed % 5 else {}))


@pytest.mark.parametrize("name", WRITTEN)
def test_round_trip(name, tmp_path):
    held = 0
    for seed in range(60):
        matrix, path = (
            random_matrix(seed),
            tmp_path / str(seed) / ("out" + [".gz", ""][not FORMATS[name].text or seed % 2]),
        )
        try:
            save_matrix(matrix, path, name)
        except InputError as error:
            assert "cannot hold" in str(error)
            assert not list(path.parent.glob("*"))
            continue
        back = load_matrix(path, Reading(name, similarity=name.startswith("bob")))
        assert (back.probes, back.gallery) == (matrix.probes, matrix.gallery), seed
        np.testing.assert_array_equal(back.to_array(), matrix.to_array())
        if name not in ("csv", "tsv"):
            assert (back.probe_subjects, back.gallery_subjects) == (
                matrix.probe_subjects,
                matrix.gallery_subjects,
            )
        if FORMATS[name].text and min(matrix.shape) > 1:
            told_apart = load_matrix(path, Reading(similarity=name.startswith("bob")))
            np.testing.assert_array_equal(told_apart.to_array(), matrix.to_array(), f"seed {seed}")
        held += 1
    assert held >= (60 if name in ("hdf5", "npz", "mat", "mat73") else 8)


@pytest.mark.parametrize("name", ["hdf5", "npz", "mat", "mat73", "bee", "csv", "long", "bob5"])
def test_a_truncated_file_is_refused(name, tmp_path):
    names = [f"image{i}" for i in range(12)]
    values = np.random.default_rng(0).random((12, 12), np.float32) + 1
    matrix = Matrix.from_array(values, names, names, probe_subjects=names, gallery_subjects=names)
    save_matrix(matrix, path := tmp_path / "m", name)
    whole = path.read_bytes()
    for length in (len(whole) - 12, len(whole) * 5 // 8):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"truncated|does not name"):
            load_matrix(path, Reading(name, similarity=False)).to_array()
