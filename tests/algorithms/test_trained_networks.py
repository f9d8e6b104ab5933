"""SFace's trained weights against OpenCV, and the guard on scaling against real embeddings."""

import numpy as np
import onnx
import pytest
from onnx.helper import make_node
from PIL import Image

import csueval
from csueval.algorithms import likeness
from csueval.algorithms.measures import unit_rows
from csueval.formats.lists.eyes import read_eyes


@pytest.fixture(scope="module")
def work(tmp_path_factory, run, shared, yunet):
    """Two pictures each of 8 of MUCT's people, tinted so that the order of the channels counts."""
    folder, files = tmp_path_factory.mktemp("sface"), sorted((shared / "faces/muct/jpg").iterdir())
    for file in files[::140] + files[1::140]:
        (path := folder / "photos" / file.name[1:4] / f"{file.stem}.png").parent.mkdir(
            parents=True, exist_ok=True
        )
        pixels = np.asarray(Image.open(file).convert("RGB")) * [1, 0.8, 0.65]
        Image.fromarray(pixels.astype(np.uint8)).save(path)
    run("eyes", folder / "photos", "--model", yunet, "-o", eyes := folder / "eyes.csv")
    run("preprocess", folder / "photos", "--eyes", eyes, "--preset=arcface", "-o", folder / "crops")
    return folder


def embed(work, model, **parameters):
    parameters = {"model": model, **parameters}
    csueval.distances("onnx", work / "crops", parameters=parameters, save_features=work / "f.npz")
    with np.load(work / "f.npz") as saved:
        return dict(zip(saved["names"], unit_rows(saved["features"])))


def test_sface_gives_opencvs_features(work, sface):
    import cv2

    # We run the file as it is. OpenCV 5 needs a copy without the inputs that no node reads.
    model = onnx.load(sface)
    weights = {tensor.name for tensor in model.graph.initializer}
    for unread in [each for each in model.graph.input if each.name not in {"data", *weights}]:
        model.graph.input.remove(unread)
    onnx.save(model, copy := work / "opencv.onnx")
    ours, theirs = embed(work, sface, convention="sface"), cv2.FaceRecognizerSF.create(copy, "")
    same_crop, own_crop = [], []
    for line in read_eyes(work / "eyes.csv", five_points=True)[0]:
        face = np.float32([0, 0, 0, 0, *line.eyes, *line.nose_and_mouth.view(float), 1])
        aligned = theirs.alignCrop(cv2.imread(work / f"photos/{line.name}.png"), face[None])
        crop = cv2.imread(work / f"crops/{line.name}.png")
        for cosines, picture in ((same_crop, crop), (own_crop, aligned)):
            cosines.append(unit_rows(theirs.feature(picture))[0] @ ours[line.name])
    assert len(ours) == len(same_crop) == 16 and min(same_crop) > 0.9999
    assert np.median(own_crop) > 0.98 and min(own_crop) > 0.95  # Ours are anti-aliased.
    rows = np.array(list(ours.values()))
    nearest = np.argsort(rows @ rows.T)[:, -2]
    assert nearest.tolist() == [i ^ 1 for i in range(16)]


def test_sface_is_never_scaled_twice(work, sface):
    wanted = embed(work, sface, convention="sface")
    np.testing.assert_equal(embed(work, sface, convention="arcface"), wanted)
    with pytest.raises(csueval.InputError, match="'std': '1'"):
        embed(work, sface, channels="rgb", mean=127.5, std=127.5)


@pytest.fixture
def scaled(run, work, sface, here):
    """Runs SFace behind a step that changes nothing, but hides the graph's own scaling."""
    model = onnx.load(sface)
    next(node for node in model.graph.node if "data" in node.input).input[0] = "hidden"
    model.graph.node.insert(0, make_node("Max", ["data", "data"], ["hidden"]))
    onnx.save(model, "n.onnx")

    def status_and_advice(mean, std):
        given = "-pmodel=n.onnx", "-pchannels=rgb", f"-pmean={mean}", f"-pstd={std}"
        result = run.attempt("distances", "onnx", *given, "--images", work / "crops", "-om.h5")
        return result.exit_code, {"mean=0", "std=1"} <= set(result.stderr.split())

    return status_and_advice


def test_wrong_scaling_shows_in_sfaces_features_alone(scaled):
    assert scaled(0, 1) == (0, False)
    for wrong in ((127.5, 127.5), (0, 255), (116, 57), (127.5, 1)):
        assert scaled(*wrong) == (1, True)


def test_below_the_bound_for_a_refusal_there_is_a_warning(scaled, monkeypatch):
    monkeypatch.setattr(likeness, "NEARLY_ALIKE", 0.92)
    assert scaled(127.5, 1) == (0, True)


@pytest.mark.parametrize("network", ["facenet", "dlibnet"])
def test_sound_networks_are_not_too_alike(shared, network):
    features = np.load(shared / f"faces/muct/embeddings/{network}.npz")["features"].astype(float)
    rng = np.random.default_rng(0)
    for count in (likeness.FEWEST_TO_JUDGE, 16):
        samples = (rng.choice(features, count, replace=False) for _ in range(500))
        assert max(map(likeness.median_cosine, samples)) < likeness.ALIKE
