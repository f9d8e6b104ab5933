import html
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from csueval.cli.main import command
from csueval.formats.images.sfi import encode_sfi
from tests import madeup

ROOT = Path(__file__).parent.parent
# No test reaches the real hub, or the user's cache of it.
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(ROOT / "tests" / "no-such-cache")}
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests import onnxruntime themselves.


def _need(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CSUEVAL_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def need():
    """Skip unless something is present; in CI, fail."""
    return _need


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    _need(folder.is_dir(), "the reference data is not in ../shared")
    return folder


@pytest.fixture(scope="session")
def expected(shared):
    return shared / "csu" / "expected"


@pytest.fixture(scope="session")
def csu_lists(shared):
    return shared / "csu" / "imagelists"


@pytest.fixture(scope="session")
def yunet(shared):
    return shared / "models" / "face_detection_yunet_2023mar.onnx"


@pytest.fixture(scope="session")
def sface(shared):
    """OpenCV's block-quantised edition."""
    return shared / "models" / "face_recognition_sface_2021dec_int8bq.onnx"


@pytest.fixture(scope="session")
def portraits(tmp_path_factory, shared):
    """Links to real photographs: 4 each of 20 of ORL's people, in a folder for each."""
    folder = tmp_path_factory.mktemp("portraits")
    for name in (f"s{person}/{shot}.pgm" for person in range(1, 21) for shot in range(1, 5)):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).symlink_to(shared / "faces" / "orl" / name)
    return folder


class Runner:
    """Runs a tool in this process."""

    def attempt(self, *arguments, stdin=None):
        return CliRunner().invoke(command, list(map(str, arguments)), stdin, catch_exceptions=False)

    def __call__(self, *arguments, status=0, stdin=None):
        result = self.attempt(*arguments, stdin=stdin)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def refused(self, *arguments, status=1):
        result = self(*arguments, status=status)
        assert not result.stdout
        return result.stderr


@pytest.fixture(scope="session")
def run():
    return Runner()


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def chromium(here, need):
    need(
        browser := shutil.which("chromium") or shutil.which("chromium-browser"),
        "Chromium is not installed",
    )
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --allow-file-access-from-files"""
    flags = [
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={here}/profile",
    ]

    def start(option, file):
        call = [browser, *flags, option, (here / file).as_uri()]
        return html.unescape(
            subprocess.run(call, capture_output=True, text=True, timeout=120).stdout
        )

    return start


@pytest.fixture(scope="session")
def shell_environment():
    """For scripts, which then find the commands of the Python that runs the tests."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "CSUEVAL_PYTHON": sys.executable}


@pytest.fixture(scope="session")
def study(tmp_path_factory, run):
    """Made-up photographs, lists and preprocessed faces. Tests must not change them."""
    folder = tmp_path_factory.mktemp("study")
    madeup.write_study(folder)
    run("preprocess", folder / "photos", "--eyes", folder / "eyes.txt", "-o", folder / "faces")
    return folder


@pytest.fixture(scope="session")
def csu_faces(tmp_path_factory, expected):
    """The scrapshots as CSU normalised them, in the folders default, tiny and ebgm."""
    root = tmp_path_factory.mktemp("csu_faces")
    for kind in ("default", "tiny", "ebgm"):
        (root / kind).mkdir()
        stored = np.load(expected / "normalised" / f"{kind}.npz")
        for name, image in zip(stored["names"], stored["images"]):
            (root / kind / f"{Path(name).stem}.sfi").write_bytes(encode_sfi(image))
    return root


@pytest.fixture(scope="session")
def mended_eyes(tmp_path_factory, csu_lists):
    """coords.scraps without its typo."""
    path = tmp_path_factory.mktemp("eyes") / "coords.scraps"
    path.write_bytes((csu_lists / "coords.scraps").read_bytes().replace(b" 1000 ", b" 100 "))
    return path


@pytest.fixture(scope="session")
def muct(tmp_path_factory, shared, run):
    """Trains on train.srt, and returns the path of the matrix for MUCT's protocol."""
    work, source = tmp_path_factory.mktemp("muct"), shared / "faces" / "muct"
    protocol = source / "lists" / "protocol.toml"

    def matrix(algorithm, *parameters):
        stem, preset = "-".join([algorithm, *parameters]), "ebgm" if algorithm == "ebgm" else "csu"
        if not (work / preset).exists():
            run(
                "preprocess",
                source / "jpg",
                "--eyes",
                source / "eyes.csv",
                "--preset",
                preset,
                "-o",
                work / preset,
            )
        common, model = (
            ["--images", work / preset, "--protocol", protocol],
            work / f"{stem}.model.h5",
        )
        if not model.exists():
            run("train", algorithm, *common, *(f"-p{p}" for p in parameters), "-o", model)
            run("distances", model, *common, "-o", work / f"{stem}.h5")
        return work / f"{stem}.h5"

    matrix.protocol, matrix.folder = protocol, work
    return matrix
