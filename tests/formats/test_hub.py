"""Models by name, from a stand-in for the hub. Each run is a process, which reads its address."""

import hashlib
import subprocess
import sys

import numpy as np
import pytest

import csueval
from csueval.formats.learned.hub import MODELS
from csueval.formats.ownership import file_digest
from tests import graphs, hub

# The command, for which our own small graph is the published one.
_PINNED = """
import sys
from csueval.cli.main import command
from csueval.formats.learned.hub import MODELS
MODELS["sface"] = MODELS["sface"]._replace(sha256=sys.argv.pop(1))
command()
"""


@pytest.fixture
def server(run, study, here):
    run("preprocess", study / "photos", "--eyes", study / "eyes.csv", "--preset=arcface", "-ocrops")
    content = graphs.Small().save(here / "own.onnx", batch=1, own_mean=127.5).read_bytes()
    with hub.serving(MODELS["sface"], content, here / "home") as server:

        def distances():
            pin, words = (
                hashlib.sha256(content).hexdigest(),
                "distances onnx --images crops -o m.h5",
            )
            command = [sys.executable, "-c", _PINNED, pin, *words.split()]
            return subprocess.run(command, env=server.environment, capture_output=True, text=True)

        server.distances = distances
        yield server


def assert_refused(result, here, cause):
    assert result.returncode == 1 and "Traceback" not in result.stderr
    message = result.stderr.splitlines()[-1]
    assert "face_recognition_sface_2021dec.onnx could not be downloaded" in message
    assert cause in message and "https://huggingface.co/opencv/face_recognition_sface" in message
    assert "-p model=FILE and -p convention=sface" in message and not (here / "m.h5").exists()


def test_a_model_is_downloaded_once_and_again_if_the_cache_is_damaged(server, here):
    assert "Downloading face_recognition_sface" in server.distances().stderr
    own = csueval.distances(
        "onnx", "crops", parameters={"model": "own.onnx", "convention": "sface"}
    )
    np.testing.assert_array_equal(csueval.load("m.h5").to_array(), own.to_array())
    server.requests.clear()
    assert server.distances().returncode == 0 and not server.requests
    (cached,) = (here / "home").rglob("*.onnx")
    cached.resolve().chmod(0o644)
    cached.write_bytes(cached.read_bytes()[:-1] + b"x")
    assert server.distances().returncode == 0 and "GET" in server.requests


@pytest.mark.parametrize(
    ("damage", "cause"),
    [(lambda sent: sent[:-1] + b"x", "the wrong checksum"), (lambda sent: sent[:999], "(")],
    ids=["wrong checksum", "broken transfer"],
)
def test_a_bad_download_is_refused_and_the_next_mends_it(server, here, damage, cause):
    server.on_the_way = damage
    assert_refused(server.distances(), here, cause)
    server.on_the_way = bytes
    assert server.distances().returncode == 0


def test_a_hub_that_refuses(server, here):
    server.files.clear()
    assert_refused(server.distances(), here, "403")


def test_offline_the_message_says_which_file_to_get_and_how_to_name_it(run, study, here):
    (here / "study.toml").write_text(
        f'[data]\nimages = "{study}/photos"\neyes = "find"\nprotocol = "{study}/lists"\n'
        "[algorithms.lbp]"
    )
    for arguments, naming in (
        (["eyes", study / "photos"], "csu-eyes --model FILE."),
        (["run", study / "photos"], "--eye-model FILE."),
        (["run", "study.toml"], 'eye_model = "FILE" under [data].'),
    ):
        message = run.refused(*arguments, "-o", "out")
        assert "face_detection_yunet_2023mar.onnx could not be downloaded" in message
        assert (
            f"https://huggingface.co/opencv/face_detection_yunet, and name it with {naming}"
            in message
        )


def test_the_detectors_checksum_is_that_of_its_authors_file(yunet):
    assert file_digest(yunet) == MODELS["yunet"].sha256


def test_without_the_extra_one_line_says_how_to_install_it(study, here):
    def attempt(words):
        without = (
            "import sys; sys.modules.update(onnx=None, onnxruntime=None, huggingface_hub=None)"
        )
        code = f"{without}\nfrom csueval.cli.main import command\ncommand()"
        return subprocess.run([sys.executable, "-c", code, *words.split()], capture_output=True)

    for name in ("photos", "eyes.csv"):
        (here / name).symlink_to(study / name)
    for words in (
        "eyes photos -o e.csv",
        "distances onnx --images photos -o m.h5",
        "run photos -or",
    ):
        (line,) = attempt(words).stderr.splitlines()
        assert line.endswith(b"pip install '.[deep]'")
    for words in ("algorithms", "preprocess photos --eyes eyes.csv --preset arcface -o crops"):
        assert attempt(words).returncode == 0
