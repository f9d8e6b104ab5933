import csv

import numpy as np
import pytest
from scipy import ndimage

from csueval.algorithms.ebgm.algorithm import EBGM, face_jets
from csueval.algorithms.ebgm.fitting import ESTIMATORS, match
from csueval.algorithms.ebgm.gabor import BOLME, Bank, polar
from csueval.algorithms.ebgm.similarity import graph_array, graph_measure
from csueval.classic.graph_files import read_face_graph
from csueval.formats.images.files import read_image
from csueval.formats.learned.ebgm import read_graph, read_marked, read_wavelets
from csueval.formats.stored.model import read_model
from tests import madeup

# CSU's masks are centred half a pixel up and to the left of where it says.
CSUS_OFFSET = 0.5


@pytest.fixture(scope="module")
def bank(expected):
    return Bank(read_wavelets(expected / "ebgm/GaborMaskBolme.wavelet")["wavelets"])


@pytest.fixture(scope="module")
def csus_graphs(expected, csu_faces, bank):
    """Jets at CSU's landmarks, with each edge's jet where CSU takes it: at its first node."""
    fitted, edges = (
        np.load(expected / "ebgm/fitted_landmarks.npz"),
        read_graph(expected / "ebgm/model/00001ac.sfi").edges,
    )
    faces = np.array([read_image(csu_faces / "ebgm" / name) for name in fitted["names"]])
    jets, points = face_jets(bank, faces, fitted["xy"] - CSUS_OFFSET, edges[:, [0, 0]])
    return list(fitted["names"]), jets, points


def test_our_bank_is_bolmes_without_its_typo(bank):
    differing = ~np.isclose(bank.wavelets, BOLME, atol=1e-6)
    assert set(bank.wavelets[differing]) == {1.170897245}


def test_jets_against_csu(csus_graphs, expected):
    np.testing.assert_allclose(
        csus_graphs[1][0], read_face_graph(expected / "ebgm/fg/00001aa.sfi").jets, atol=5e-5
    )


@pytest.mark.parametrize(
    ("measure", "usually", "always"),
    [
        ("FGMagnitude", 6e-7, 6e-7),
        # A phase difference within rounding of half a turn can wrap either way.
        ("FGPredictiveStep", 6e-7, 1e-3),
        # CSU searches only diagonally, and so stops elsewhere.
        ("FGNarrowingLocalSearch", 0.015, 0.05),
    ],
)
def test_matrices_against_csu(csus_graphs, expected, bank, measure, usually, always):
    graphs = graph_array(*csus_graphs[1:])
    gaps = abs(
        graph_measure(measure, bank.waves, 25, 40).between(graphs, graphs)
        - np.load(expected / f"npz/EBGM_{measure}.npz")["distances"]
    )
    assert np.quantile(gaps, 0.99) < usually and gaps.max() < always


@pytest.mark.parametrize(
    "measure", ["FGPhase", "FGGridSample", "GeoSimL2", "GeoSimLeastSquares", "GeoSimLeastSquaresPS"]
)
def test_other_measures_against_csu(csus_graphs, expected, bank, measure):
    theirs = np.load(expected / "ebgm/three_all_measures.npz")
    graphs = graph_array(*csus_graphs[1:])[[csus_graphs[0].index(name) for name in theirs["names"]]]
    ours = graph_measure(measure, bank.waves, 25, 40).between(graphs, graphs)
    np.testing.assert_allclose(
        ours, theirs[measure], rtol=0, atol=4e-4 if "Geo" in measure else 6e-7
    )


@pytest.mark.parametrize("estimator", ["PredictiveStep", "GridSample"])
def test_landmarks_against_csu(expected, csu_faces, bank, estimator):
    marked = read_marked(expected / "ebgm/model")
    models = np.array(
        [read_image(csu_faces / "ebgm" / f"{name.decode()}.sfi") for name in marked["marked_names"]]
    )
    points = marked["marked_points"] - CSUS_OFFSET
    state = {
        "wavelets": bank.wavelets,
        "means": points.mean(axis=0),
        "bunch": bank.jets(bank.padded(models), points),
    }
    (ours,) = (
        EBGM(estimator=estimator, emphasis=0)
        .knowing(state)
        .landmarks(read_image(csu_faces / "ebgm/00014ac.sfi")[None])
    )
    theirs = read_graph(expected / f"ebgm/fit_DE{estimator}/00014ac.sfi").points
    np.testing.assert_allclose(ours + CSUS_OFFSET, theirs, atol=1e-4)


def test_a_jet_is_taken_exactly_at_its_point():
    bank, spot = Bank(BOLME), np.zeros((1, 100, 100), np.float32)
    spot[0, 50, 40] = 1
    at_spot = bank.jets(bank.padded(spot), np.array([[[40.0, 50.0]]]))
    np.testing.assert_allclose(np.angle(at_spot), -np.pi / 4, atol=0.01)


@pytest.mark.parametrize("estimator", ESTIMATORS[1:])
def test_each_estimator_finds_a_known_shift_and_is_symmetric(estimator):
    face = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(128, 128)), 1)
    bank, faces = Bank(BOLME), np.array([face, ndimage.shift(face, (-0.5, 1))])
    jets = polar(
        bank.jets(
            bank.padded(faces), np.tile(np.mgrid[40:90:3j, 40:90:3j].reshape(2, -1).T, (2, 1, 1))
        )
    )
    found = match(jets, jets, bank.waves, estimator)
    np.testing.assert_allclose(np.median(found[0, 1, :2], axis=1), [1, -0.5], atol=0.15)
    np.testing.assert_allclose(found[1, 0], found[0, 1] * [[-1], [-1], [1]], atol=1e-6)


def test_edge_jets_lie_at_midpoints():
    face = madeup.face("a", "1", (128, 128))[None]
    jets, _ = face_jets(
        Bank(BOLME), face, np.array([[[40.0, 40], [60, 50], [50, 45]]]), np.array([[0, 1]])
    )
    np.testing.assert_array_equal(jets[0, 3], jets[0, 2])


def test_fitting_beats_the_rigid_template_on_mucts_marked_points(muct, shared):
    muct("ebgm")
    algorithm = read_model(muct.folder / "ebgm.model.h5").algorithm
    tested = (shared / "faces/muct/lists/test.srt").read_text().split()
    rows = [
        row
        for row in csv.DictReader((shared / "faces/muct/eyes.csv").read_text().splitlines())
        if row["file"] in tested
    ]
    marks = {
        part: np.array([complex(float(r[f"{part}_x"]), float(r[f"{part}_y"])) for r in rows])
        for part in ("left", "right", "nose", "mouth")
    }
    found = algorithm.landmarks(
        np.array([read_image(muct.folder / "ebgm" / f"{row['file'][:-4]}.sfi") for row in rows])
    ) @ [1, 1j]
    for part, nodes in (("nose", [9]), ("mouth", [13, 14])):
        truth = 52 + 64j + 24 * (marks[part] - marks["left"]) / (marks["right"] - marks["left"])
        elastic = found[:, nodes].mean(axis=1) - truth
        rigid = (algorithm.state["means"][nodes] @ [1, 1j]).mean() - truth
        assert abs(elastic).mean() < abs(rigid).mean()
        assert elastic.std() < 0.8 * rigid.std()  # better than any rigid template could be


def test_faces_without_the_whole_head_are_refused(run, study, here):
    arguments = ["--images", study / "faces", "--protocol", study / "lists", "-o", "m.h5"]
    assert "--preset ebgm" in run.refused("train", "ebgm", *arguments)
