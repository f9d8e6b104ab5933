import numpy as np
import pytest
from sklearn.decomposition import PCA as TheirPCA

from csueval.algorithms.base import Training
from csueval.algorithms.pca import PCA
from csueval.core.workers import Workers
from csueval.formats.scores.files import load_scores
from csueval.formats.stored.model import read_model, write_model

MEASURES = "Euclidean CityBlock Covariance MahCosine MahL1 MahL2 YamborAngle YamborDistance ldaSoft"


@pytest.fixture(scope="module")
def model(csu_model):
    return csu_model("pca", "default")


@pytest.mark.parametrize("measure", MEASURES.split())
def test_against_csu(model, error_against_csu, measure):
    assert error_against_csu(model, "default", measure, f"PCA_{measure}") < 1e-9


def test_correlation_against_csu_once_signs_agree(model, error_against_csu, expected, tmp_path):
    from dataclasses import replace

    ours = read_model(model)
    faces, theirs = (
        np.load(expected / "normalised/default.npz"),
        np.load(expected / "train/pca_projections.npz"),
    )
    images = faces["images"][[list(faces["names"]).index(name) for name in theirs["names"]]]
    signs = np.sign((ours.algorithm.extract(images) * theirs["coefficients"]).sum(axis=0))
    aligned = ours.algorithm.knowing({"basis": ours.algorithm.state["basis"] * signs[:, None]})
    write_model(replace(ours, algorithm=aligned), tmp_path / "aligned.h5")
    assert (
        error_against_csu(tmp_path / "aligned.h5", "default", "Correlation", "PCA_Correlation")
        < 1e-9
    )


def test_energy_with_dropped_vectors_against_csu(csu_model, error_against_csu):
    model = csu_model("pca", "default", "cutoff_mode=ENERGY", "drop=3")
    assert error_against_csu(model, "default", "mahcosine", "PCAenergyDrop3_MahCosine") < 1e-9


@pytest.mark.parametrize(
    ("parameters", "kept"),
    [
        ({}, [50, 30, 10]),
        ({"cutoff_mode": "none", "drop": 3}, [6, 4]),
        ({"cutoff_mode": "energy"}, [50, 30, 10]),
        ({"cutoff_mode": "energy", "cutoff": 91}, [50, 30, 10, 6]),
        ({"cutoff_mode": "stretch", "cutoff": 20}, [50, 30]),
        ({"cutoff_mode": "stretch", "cutoff": 19, "drop": 1}, [30, 10, 6]),
        ({"cutoff_mode": "classes"}, [50, 30]),
    ],
)
def test_cutoffs_worked_by_hand(parameters, kept):
    values = np.array([50.0, 30, 10, 6, 4])
    assert values[PCA(**parameters).kept(values, 5, classes=2)].tolist() == kept


def fitted(faces):
    training = Training(faces, np.arange(len(faces)), [], 0, Workers())
    return PCA(cutoff_mode="none").fit(training)


@pytest.mark.parametrize("count", [10, 50])
def test_against_scikit_learn(count):
    faces = np.random.default_rng(0).random((count, 4, 5))
    ours, theirs = fitted(faces), TheirPCA(min(count - 1, 20)).fit(faces.reshape(count, -1))
    np.testing.assert_allclose(ours["values"], theirs.explained_variance_ * (count - 1))
    np.testing.assert_allclose(ours["basis"], theirs.components_, atol=1e-9)


def test_repeated_images_add_no_component_of_rounding_error():
    faces = np.random.default_rng(0).random((5, 6, 6))
    assert len(fitted(np.vstack([faces, faces]))["values"]) == 4


def test_the_order_of_the_list_and_threads_change_no_bit(run, study, here):
    lines = (study / "lists/train.srt").read_text().splitlines()
    (here / "reversed.srt").write_text("\n".join(lines[::-1]))
    for name, listed, jobs in (("a", study / "lists/train.srt", 1), ("b", "reversed.srt", 3)):
        run("train", "pca", "--images", study / "faces", "--list", listed, "-o", "m.h5", "-j", jobs)
        run("distances", "m.h5", "--images", study / "faces", "-o", f"{name}.h5", "-j", jobs)
    np.testing.assert_array_equal(load_scores("a.h5").to_array(), load_scores("b.h5").to_array())
