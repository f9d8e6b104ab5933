"""The algorithm onnx, on graphs with random weights, against numpy and OpenCV."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto
from onnx.helper import make_node
from PIL import Image
from scipy.spatial.distance import cdist

import csueval
from csueval.core import limits
from csueval.tools.training import untrained
from tests import graphs, madeup

SMALL = graphs.Small()
NAMES = [f"p{i // 3}/{i % 3}" for i in range(21)]
SCALED = {
    "arcface": lambda rgb: (rgb - 127.5) / 127.5,
    "sface": lambda rgb: rgb,
    "adaface": lambda rgb: (rgb[..., ::-1] - 127.5) / 127.5,
    "facenet": lambda rgb: (rgb - 127.5) / 128,
}


def crops(size=(112, 112), folder="crops"):
    """Writes colour faces, and gives their pixels."""
    faces = [np.dstack([madeup.face(n[:2] + c, n + c, size) for c in "rgb"]) for n in NAMES]
    for name, face in zip(NAMES, faces):
        (path := Path(folder, f"{name}.png")).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(path)
    return np.array(faces, float)


def words(*parameters, images="crops"):
    return [
        "distances",
        "onnx",
        "-pmodel=n.onnx",
        *(f"-p{p}" for p in parameters),
        "--images",
        images,
    ]


@pytest.fixture
def features(run, here):
    def found(*parameters, options=()):
        run(*words(*parameters), *options, "--save-features", "f.npz")
        with np.load("f.npz") as saved:
            assert saved["names"].tolist() == NAMES
            return saved["features"]

    return found


@pytest.fixture
def refusal(run, here):
    def message(*parameters, images="crops"):
        result = run.attempt(*words(*parameters, images=images), "-o", "m.h5")
        assert result.exit_code in (1, 2) and not (here / "m.h5").exists()
        return " ".join(result.stderr.split())

    return message


def assert_close(found, wanted):
    np.testing.assert_allclose(found, wanted, atol=2e-4 * np.abs(wanted).max())


@pytest.mark.parametrize("batch", ["n", 0, 1, 5])
@pytest.mark.parametrize("convention", SCALED)
def test_each_convention_with_free_and_fixed_batches(features, convention, batch):
    network = graphs.Small((160, 160) if convention == "facenet" else (112, 112))
    network.kernels /= 100 if convention == "sface" else 1
    ending = [make_node("ReduceL2", ["embedding"], ["norm"], axes=[1])] * (convention == "adaface")
    network.save("n.onnx", batch, ending=ending)
    wanted = network(SCALED[convention](crops(network.size)))
    assert_close(features(f"convention={convention}", "allow_alike=1"), wanted)


def test_the_matrix_is_cosine_and_the_saved_features_give_it_again(run, here):
    SMALL.save("n.onnx")
    wanted = SMALL(SCALED["arcface"](crops()))
    options = "--folders-are-subjects", "--save-features", "f.npz", "-o", "m.h5"
    said = run(*words("convention=arcface"), *options).stderr
    assert "Running n.onnx on the CPU, with RGB as (x - 127.5) / 127.5." in said
    run("distances", "--features", "f.npz", "-o", "again.h5")
    matrix, again = csueval.load("m.h5"), csueval.load("again.h5")
    assert_close(matrix.to_array(), cdist(wanted, wanted, "cosine"))
    np.testing.assert_array_equal(matrix.to_array(), again.to_array())
    assert list(again.rows.subjects) == [name[:2] for name in NAMES]


def test_opencv_gets_the_same_features_and_cosines_from_the_same_graph(features):
    import cv2

    SMALL.save("n.onnx", batch=1, own_mean=127.5)
    theirs = cv2.FaceRecognizerSF.create("n.onnx", "")
    crops()
    wanted = [theirs.feature(cv2.imread(f"crops/{name}.png")).copy() for name in NAMES]
    assert_close(features("convention=sface"), np.vstack(wanted))
    ours = csueval.distances("onnx", "crops", parameters={"model": "n.onnx", "convention": "sface"})
    cosines = [theirs.match(wanted[0], each, cv2.FaceRecognizerSF_FR_COSINE) for each in wanted]
    assert_close(1 - ours.to_array()[0], np.array(cosines))


@pytest.mark.parametrize("channels_last", [False, True])
def test_a_graph_that_scales_its_own_input_is_not_scaled_twice(features, refusal, channels_last):
    SMALL.save("n.onnx", own_mean=127.5, channels_last=channels_last)
    faces = crops()
    assert_close(features("convention=arcface"), SMALL(SCALED["arcface"](faces)))
    SMALL.save("n.onnx", own_mean=0.5, channels_last=channels_last)
    assert "-p mean=0 and -p std=255" in refusal("convention=arcface")
    assert_close(features("convention=arcface", "mean=0", "std=255"), SMALL(faces / 127.5 - 1))


def save_with_start(steps):
    """SMALL, after arithmetic with constants: each step is an operator and a number."""
    model, value, nodes = onnx.load(SMALL.save("n.onnx")), "data", []
    for i, (operator, number) in enumerate(steps):
        nodes.append(make_node("Constant", [], [f"c{i}"], value_float=float(number)))
        nodes.append(make_node(operator, [value, f"c{i}"], [value := f"v{i}"]))
    model.graph.node[0].input[0] = value
    for node in reversed(nodes):
        model.graph.node.insert(0, node)
    onnx.save(model, "n.onnx")


@pytest.mark.parametrize(
    "steps",
    [
        [("Sub", 127.5), ("Div", 127.5)],
        [("Add", -127.5), ("Mul", 1 / 127.5)],
        [("Mul", 1 / 127.5), ("Add", -1)],
        [("Div", 255), ("Sub", 0.5), ("Div", 0.5)],
    ],
)
def test_own_scaling_in_any_spelling_is_never_repeated(features, refusal, steps):
    save_with_start(steps)
    wanted = SMALL(SCALED["arcface"](crops()))
    assert_close(features("convention=arcface"), wanted)
    assert_close(features("channels=rgb", "mean=0", "std=1"), wanted)
    for twice in (["mean=127.5", "std=127.5"], ["mean=127.5"], ["std=255"]):
        assert "-p std=1" in refusal("convention=arcface", "allow_alike=1", *twice)


def test_a_graph_that_does_half_of_the_scaling(features, refusal):
    wanted = SMALL(SCALED["arcface"](crops()))
    save_with_start([("Div", 127.5)])
    assert "-p std=1" in refusal("convention=arcface", "allow_alike=1")
    assert_close(features("channels=rgb", "mean=127.5", "std=1"), wanted)
    save_with_start([("Sub", 0.5), ("Div", 0.5)])
    assert "-p std=255" in refusal("channels=rgb", "mean=127.5", "std=127.5", "allow_alike=1")


def test_inputs_that_no_node_reads_are_dropped_and_no_others(features, refusal):
    model, wanted = onnx.load(SMALL.save("n.onnx", 0)), SMALL(SCALED["arcface"](crops()))
    spare = onnx.helper.make_tensor_value_info("spare", TensorProto.FLOAT, [32])
    model.graph.input.insert(0, spare)
    onnx.save(model, "n.onnx")
    assert_close(features("convention=arcface"), wanted)
    model.graph.node[-1].output[0] = "bare"
    model.graph.node.append(make_node("Add", ["bare", "spare"], ["embedding"]))
    onnx.save(model, "n.onnx")
    assert "2 inputs" in refusal("convention=arcface")


def test_adafaces_rows_have_its_norm_as_their_length(features, refusal):
    length = make_node("ReduceL1", ["embedding"], ["norm"], axes=[1])
    SMALL.save("n.onnx", ending=[length])
    faces = SCALED["adaface"](crops())
    straight, mirrored = (
        rows * abs(rows).sum(1, keepdims=True) / np.linalg.norm(rows, axis=1, keepdims=True)
        for rows in (SMALL(faces), SMALL(faces[:, :, ::-1]))
    )
    assert_close(features("convention=adaface"), straight)
    assert_close(features("convention=adaface", "mirror=1"), (straight + mirrored) / 2)
    SMALL.save("n.onnx", ending=[make_node("Relu", ["embedding"], ["logits"])])
    assert "norm" in refusal("convention=adaface")


def test_adaface_with_one_output_needs_its_channels(features, refusal):
    SMALL.save("n.onnx")
    faces = crops()
    assert "channels=rgb" in refusal("convention=adaface")
    assert_close(features("convention=adaface", "channels=rgb"), SMALL(SCALED["arcface"](faces)))
    assert_close(features("convention=adaface", "channels=bgr"), SMALL(SCALED["adaface"](faces)))


def test_weights_behind_links_as_in_the_hubs_cache(features, refusal, here):
    (here / "blobs").mkdir()
    SMALL.save("blobs/1", save_as_external_data=True, location="n.data")
    wanted = SMALL(SCALED["arcface"](crops()))
    (here / "n.onnx").symlink_to("blobs/1")
    assert_close(features("convention=arcface"), wanted)
    (here / "blobs/n.data").rename("blobs/2")
    (here / "n.data").symlink_to("blobs/2")
    assert_close(features("convention=arcface"), wanted)
    (here / "blobs/2").write_bytes((here / "blobs/2").read_bytes()[:-4])
    assert "truncated" in refusal("convention=arcface")


def test_weights_outside_the_graphs_folder_are_not_read(run, here):
    (here / "net").mkdir()
    SMALL.save("net/n.onnx", save_as_external_data=True, location="n.data")
    (here / "net/n.data").rename("private")
    (here / "net/n.data").symlink_to("../private")
    with pytest.raises(csueval.InputError, match=r"n\.data, a link"):
        untrained("onnx", {"model": "net/n.onnx", "convention": "arcface"})


def test_settings_for_any_other_network(features):
    (network := graphs.Small((96, 112))).save("n.onnx")
    faces = crops((96, 112))
    wanted = network((faces[..., ::-1] - [104, 117, 123]) / [57, 58, 59])
    assert_close(features("channels=BGR", "mean=104,117,123", "std=57, 58, 59"), wanted)
    (network := graphs.Small((96, 112), channels=1)).save("n.onnx")
    wanted = network((faces @ [[0.299], [0.587], [0.114]] - 128) / 64)
    assert_close(features("channels=grey", "mean=128", "std=64"), wanted)


def test_the_mirror_image(features):
    SMALL.save("n.onnx")
    faces = SCALED["arcface"](crops())
    wanted = (SMALL(faces) + SMALL(faces[:, :, ::-1])) / 2
    assert_close(features("convention=arcface", "mirror=yes"), wanted)


def test_faces_are_resized_only_if_the_user_says_so(features, refusal):
    SMALL.save("n.onnx")
    halved = crops((224, 224)).reshape(-1, 112, 2, 112, 2, 3).mean(axis=(2, 4))
    assert "takes faces of 112×112, and these are 224×224" in refusal("convention=arcface")
    found, wanted = features("convention=arcface", "size=112"), SMALL(SCALED["arcface"](halved))
    assert np.diag(cdist(found, wanted, "cosine")).max() < 0.01


def test_neither_threads_nor_company_change_a_bit(features, here):
    graphs.save_resnet("n.onnx")
    crops()
    given = "convention=arcface", "allow_alike=1", "batch=4"
    (here / "few.txt").write_text(f"{NAMES[7]}\n{NAMES[2]}")
    whole = features(*given, options=["-j", 2])
    parameters = dict(each.split("=") for each in (*given, "model=n.onnx"))
    csueval.distances(
        "onnx", "crops", listed="few.txt", parameters=parameters, jobs=1, save_features="few.npz"
    )
    np.testing.assert_array_equal(np.load("few.npz")["features"], whole[[2, 7]])


def test_each_face_is_run_once(run, here, monkeypatch):
    from csueval.algorithms.network import Network

    SMALL.save("n.onnx")
    crops()
    counts, extract = [], Network.extract
    monkeypatch.setattr(Network, "check_faces", lambda *_: None)
    monkeypatch.setattr(Network, "extract", lambda s, f: counts.append(len(f)) or extract(s, f))
    run("lists", "crops", "--train-share", 0, "-o", "lists")
    lists = "--gallery", "lists/gallery.csv", "--probes", "lists/permute.csv"
    run(*words("convention=arcface", "batch=8"), *lists, "-o", "m.h5")
    assert sorted(counts) == [5, 8, 8]


def test_a_wrong_convention_that_makes_all_faces_alike_stops_the_run(refusal, features):
    (network := graphs.Small()).kernels += 0.01  # It now responds to brightness.
    network.save("n.onnx")
    crops()
    assert features("convention=arcface").shape == (21, 32)
    message = refusal("convention=sface")
    assert "finds nearly all faces alike" in message and "RGB as (x - 0) / 1" in message
    assert features("convention=sface", "allow_alike=true").shape == (21, 32)


def test_csus_faces_are_refused_in_any_file(run, refusal, study, here):
    SMALL.save("n.onnx")
    making = "preprocess", study / "photos", "--eyes", study / "eyes.csv", "--size", "112x112"
    run(*making, "--png", "-o", "ours")
    shutil.copytree("ours", "sfi", ignore=shutil.ignore_patterns(".*", "*.png"))
    shutil.copytree("ours", "png", ignore=shutil.ignore_patterns(".*", "*.sfi"))
    for folder in ("ours", "sfi", "png", study / "faces"):
        assert "csu-preprocess --preset arcface" in refusal("convention=arcface", images=folder)


def test_what_cannot_run_is_not_stored_as_a_model(run, study, here):
    SMALL.save("n.onnx")
    crops()
    assert "say how" in run.refused("train", *words()[1:], "-o", "m.h5", status=2)
    on_grey = words("convention=arcface", images=study / "faces")[1:]
    assert "--preset arcface" in run.refused("train", *on_grey, "-o", "m.h5")


def test_python_is_advised_in_python(study, here):
    SMALL.save("n.onnx")
    given = {"model": "n.onnx", "channels": "rgb", "mean": (1, 2, 3), "std": 9, "size": (112, 112)}
    with pytest.raises(csueval.InputError, match=r"csueval.preprocess_images\(preset='arcface'\)"):
        csueval.distances("onnx", study / "faces", parameters=given)
    with pytest.raises(csueval.InputError, match=r"parameters=\{'convention': 'arcface'\}"):
        csueval.distances("onnx", study / "faces", parameters={"model": "n.onnx"})
    with pytest.raises(csueval.InputError, match=r"csueval.find_eyes\(model='FILE'\)"):
        csueval.find_eyes(study / "photos", "eyes.csv")


def test_a_graph_whose_faces_affect_one_another_is_refused(refusal):
    mean = make_node("ReduceMean", ["embedding"], ["usual"], axes=[0])
    noisy = make_node("Add", ["embedding", "usual"], ["mixed"])
    SMALL.save("n.onnx", ending=[mean, noisy])
    crops()
    assert "has the outputs embedding, mixed" in refusal("convention=arcface")
    assert "Export it for inference" in refusal("convention=arcface", "output=mixed")


def test_tokens_and_feature_maps_are_not_taken_for_an_embedding(refusal, features):
    crops()
    for sides, is_a_row in (([4, 8], False), ([2, 4, 4], False), ([32, 1, 1], True)):
        shape = make_node("Constant", [], ["shape"], value_ints=[0, *sides])
        SMALL.save("n.onnx", ending=[shape, make_node("Reshape", ["embedding", "shape"], ["map"])])
        given = "convention=arcface", "output=map"
        if is_a_row:
            assert np.array_equal(features(*given), features(given[0], "output=embedding"))
        else:
            assert f"gave the shape {(8, *sides)}" in refusal(*given)
    pooled = make_node("AveragePool", ["data"], ["only"], kernel_shape=[16, 16], strides=[16, 16])
    graphs.save_graph("n.onnx", [pooled], ["n", 3, 112, 112], {"only": None}, {})
    assert "export it with the layer that makes its embedding" in refusal("convention=arcface")


@pytest.mark.parametrize(
    ("parameters", "said"),
    [
        ([], "say how n.onnx takes its faces"),
        (["mean=1", "std=2"], "or set channels, mean and std"),
        (["convention=facenet"], "takes faces of 112×112, not 160×160"),
        (["convention=arcface", "mean=.485", "std=.229"], "Multiply both by 255"),
        (["convention=arcface", "mean=1,2"], "one number, or three"),
        (["convention=arcface", "size=big"], "such as 96x112"),
        (["convention=arcface", "output=fc1"], "unknown output 'fc1'"),
        (["convention=arcface", "channels=grey"], "Check its channels and size"),
    ],
)
def test_settings_that_cannot_be_right(refusal, parameters, said):
    SMALL.save("n.onnx")
    crops()
    assert said in refusal(*parameters)


def test_files_that_are_no_face_network(refusal, features, here, monkeypatch):
    crops()
    whole = SMALL.save(here / "n.onnx").read_bytes()
    for content in (b"", whole[:999], b"version https://git-lfs.github.com/spec/v1\n"):
        (here / "n.onnx").write_bytes(content)
        assert "n.onnx is truncated, damaged or not ONNX" in refusal("convention=arcface")
    for node, shape, said in (
        (make_node("Relu", ["data"], ["out"]), ["n", 128], "does not declare a batch of pictures"),
        (make_node("Nonsense", ["data"], ["out"]), ["n", 3, 112, 112], "upgrade onnxruntime"),
        (make_node("Flatten", ["data"], ["out"], axis=0), ["n", 3, 112, 112], "-p batch=1"),
    ):
        graphs.save_graph("n.onnx", [node], shape, {"out": None}, {})
        assert said in refusal("convention=arcface")
    assert features("convention=arcface", "batch=1").shape == (21, 3 * 112 * 112)
    SMALL.save("n.onnx", ending=[make_node("Sub", ["embedding", "embedding"], ["zeros"])])
    assert "only zeros or NaN" in refusal("convention=arcface", "output=zeros")
    monkeypatch.setattr(limits, "NETWORK_BYTES", 10)
    assert "more than the limit" in refusal("convention=arcface")


def test_a_graph_that_takes_bytes(features, refusal):
    cast = make_node("Cast", ["data"], ["floats"], to=TensorProto.FLOAT)
    nodes = [cast, make_node("Flatten", ["floats"], ["out"])]
    graphs.save_graph("n.onnx", nodes, ["n", 112, 112, 3], {"out": None}, {}, TensorProto.UINT8)
    faces = crops()
    assert "takes bytes" in refusal("convention=arcface")
    assert np.array_equal(features("convention=sface", "allow_alike=1"), faces.reshape(21, -1))


def test_a_model_file_holds_the_network_and_weights_that_lay_beside_it(run, features, here):
    SMALL.save("n.onnx", save_as_external_data=True, location="n.onnx.data")
    crops()
    wanted = features("convention=arcface")
    assert "is also an input" in run.refused(
        *words("convention=arcface"), "-o", "n.onnx.data", "--to", "npz", status=2
    )
    run("train", *words("convention=arcface")[1:], "-o", "model.h5")
    (here / "n.onnx.data").unlink()
    assert "n.onnx.data" in run.refused(*words("convention=arcface"), "-o", "m.h5")
    run("distances", "model.h5", "--images", "crops", "--save-features", "again.npz")
    np.testing.assert_array_equal(np.load("again.npz")["features"], wanted)


def test_a_network_that_has_run_can_be_sent_to_a_worker(here):
    SMALL.save("n.onnx")
    network, faces = (
        untrained("onnx", {"model": "n.onnx", "convention": "arcface"}).algorithm,
        crops(),
    )
    wanted = network.extract(faces)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(network)).extract(faces), wanted)


def test_a_gpu_is_asked_for_first_if_the_runtime_has_one(features, monkeypatch):
    asked, session = [], onnxruntime.InferenceSession
    have = [f"{name}ExecutionProvider" for name in ("Tensorrt", "CUDA", "Azure", "CPU")]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: have)
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda g, o, p: asked.append(p) or session(g, o, p[-1:])
    )
    SMALL.save("n.onnx")
    crops()
    features("convention=arcface")
    assert asked == [["CUDAExecutionProvider", "CPUExecutionProvider"]]


def test_a_node_without_an_output_is_damage(here):
    model = onnx.load(graphs.Small((16, 16)).save(here / "n.onnx", own_mean=127.5))
    del model.graph.node[0].output[:]
    onnx.save(model, "n.onnx")
    with pytest.raises(csueval.InputError, match=r"n\.onnx is truncated, damaged"):
        untrained("onnx", {"model": "n.onnx", "convention": "sface", "size": 16})
