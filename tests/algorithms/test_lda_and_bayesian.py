import numpy as np
import pytest
from scipy.stats import multivariate_normal

from csueval.algorithms.base import Training
from csueval.algorithms.registry import make_algorithm
from csueval.core.errors import InputError
from csueval.core.workers import Workers
from csueval.formats.learned.csu_training import read_training_file
from tests import madeup


def fitted(name, faces, subjects, **parameters):
    algorithm = make_algorithm(name, parameters)
    return algorithm.knowing(algorithm.fit(Training(faces, subjects, [], 0, Workers())))


def distances(algorithm, faces):
    features = algorithm.extract(faces)
    return algorithm.comparison().between(features, features)


@pytest.mark.parametrize(
    ("faces", "parameters", "measure", "reference"),
    [
        ("default", [], "ldaSoft", "LDA_ldaSoft"),
        ("default", [], "Euclidean", "LDA_Euclidean"),
        ("default", ["cutoff_mode=classes"], "ldaSoft", "LDAclasses_ldaSoft"),
        ("tiny", [], "ldaSoft", "TinyLDA_ldaSoft"),
    ],
)
def test_lda_against_csu(csu_model, error_against_csu, faces, parameters, measure, reference):
    assert error_against_csu(csu_model("lda", faces, *parameters), faces, measure, reference) < 1e-9


@pytest.mark.parametrize(
    ("file", "measure", "reference"),
    [
        ("tiny_pca.train", "MahCosine", "TinyPCA_MahCosine"),
        ("tiny_lda.train", "ldaSoft", "TinyLDA_ldaSoft"),
        ("tiny_bayes.intra", "ML", "TinyBayesian_ML"),
        ("tiny_bayes.extra", "MAP", "TinyBayesian_MAP"),
    ],
)
def test_csus_training_files_give_its_scores(expected, error_against_csu, file, measure, reference):
    assert error_against_csu(expected / "train" / file, "tiny", measure, reference, np.tril) < 1e-9


def test_a_truncated_training_file_or_other_faces_are_refused(expected, run, csu_faces, here):
    (here / "cut").write_bytes((expected / "train/tiny_pca.train").read_bytes()[:-8])
    with pytest.raises(InputError, match="truncated"):
        read_training_file(here / "cut")
    arguments = [expected / "train/tiny_pca.train", "--images", csu_faces / "default", "-o", "m.h5"]
    assert "not 780 pixels" in run.refused("distances", *arguments)


def test_lda_is_stable_on_a_list_shaped_like_ferets():
    subjects = np.concatenate([np.arange(428), np.arange(73)])
    faces = np.array(
        [madeup.face(str(s), str(i), (30, 36), 0.5) for i, s in enumerate(subjects)], "f4"
    )
    tested = np.array([madeup.face(f"t{i // 2}", f"t{i}", (30, 36), 0.5) for i in range(80)], "f4")
    order = np.random.default_rng(0).permutation(501)
    first, second = (
        distances(fitted("lda", faces[o], subjects[o]), tested) for o in (slice(None), order)
    )
    np.testing.assert_allclose(first, second, rtol=1e-6)
    assert np.mean(first[::2, 1::2].argmin(axis=1) == np.arange(40)) > 0.9


def test_lda_says_when_it_regularises(run, study, here):
    arguments = [
        "train",
        "lda",
        "--images",
        study / "faces",
        "--list",
        study / "lists/train.srt",
        "-o",
        "m.h5",
    ]
    assert "scatter" not in run(*arguments).stderr
    assert "has rank 24 in 31 dimensions" in run(*arguments, "-pcutoff_mode=none").stderr


def test_bayesian_against_gaussian_densities():
    subjects = np.arange(40) // 4
    faces = np.array([madeup.face(str(s), str(i), (8, 9)) for i, s in enumerate(subjects)], "f4")
    found = {
        m: fitted("bayesian", faces, subjects, intra=50, extra=20, measure=m)
        for m in ("ML", "MAP", "ratio")
    }
    state, differences = found["ML"].state, (faces[:, None] - faces).reshape(1600, -1)
    assert len(state["intra_values"]) <= 30  # Dependent differences add no eigenvalue of 0.
    scores = {}
    for half in ("intra", "extra"):
        basis, values = state[f"{half}_basis"].astype(float), state[f"{half}_values"]
        rest = values[len(basis) :].mean()
        density = multivariate_normal(
            cov=basis.T * (values[: len(basis)] - rest) @ basis + rest * np.eye(72)
        )
        scores[half] = 2 * (density.logpdf(np.zeros(72)) - density.logpdf(differences)).reshape(
            40, 40
        )
    slow = {
        "ML": scores["intra"],
        "MAP": scores["intra"] + scores["extra"],
        "ratio": 50 * scores["intra"] - 20 * scores["extra"],
    }
    for measure, algorithm in found.items():
        fast = distances(algorithm, faces)
        np.testing.assert_allclose(fast, slow[measure], atol=1e-7 * abs(slow[measure]).max())
        assert (fast == fast.T).all() and not fast.diagonal().any()
    with pytest.raises(InputError, match="left over"):
        fitted("bayesian", faces, subjects, cutoff_mode="none")
