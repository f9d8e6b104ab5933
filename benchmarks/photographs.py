"""The figures of docs/photographs.md:  python -m benchmarks.photographs MUCT YUNET.onnx [PART]...

MUCT holds jpg/, eyes.csv and lists/. The parts are rates, eyes and network.
"""

import contextlib
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.accuracy import matrix, table, tool
from benchmarks.timing import Cost, best, in_process, once, row
from csueval.formats.images.files import read_image
from csueval.formats.learned.networks import read_detector
from csueval.preprocess.finding import find_main_face
from tests import graphs, scenes

ALGORITHMS = ("lbp", "pca", "lbp-wpca")


def _eyes(file: Path) -> dict[str, np.ndarray]:
    with file.open() as lines:
        rows = [row for row in csv.DictReader(lines) if row["left_x"]]
    keys = "left_x", "left_y", "right_x", "right_y"
    return {
        Path(row.get("image") or row["file"]).stem: np.array([row[k] for k in keys], float).view(
            complex
        )
        for row in rows
    }


def _staged(muct: Path, scene: object) -> dict[str, np.ndarray]:
    """Fill photos/, and give the makers' marks as they lie there."""
    shutil.rmtree("photos", ignore_errors=True)
    Path("photos").mkdir()
    rng, marks = np.random.default_rng(0), _eyes(muct / "eyes.csv")
    for name in list(marks):
        portrait, other = (
            Image.open(muct / f"jpg/{each}.jpg").convert("RGB")
            for each in (name, rng.choice(list(marks)))
        )
        picture, turn, shift = scene(portrait, other, rng)
        picture.save(f"photos/{name}.jpg", quality=95)
        marks[name] = turn * marks[name] + shift
    return marks


def _found(photos: Path, model: Path, marks: dict[str, np.ndarray]) -> list[str]:
    """How many are enrolled, and the worse eye's error."""
    Path("eyes.csv").unlink(missing_ok=True)
    with contextlib.suppress(subprocess.CalledProcessError):  # It refuses if none is.
        tool("eyes", photos, "--model", model, "-o", "eyes.csv")
    found = _eyes(Path("eyes.csv")) if Path("eyes.csv").exists() else {}
    errors = [abs(found[n] - marks[n]).max() / abs(np.diff(marks[n])[0]) for n in found]
    quantiles = np.quantile(errors, [0.5, 0.95, 1]) if errors else ()
    return [f"{len(found):,}", ", ".join(f"{100 * each:.1f}" for each in quantiles)]


def _means(photos: Path, eyes: Path, lists: Path) -> list[str]:
    shutil.rmtree("faces", ignore_errors=True)
    tool("preprocess", photos, "--eyes", eyes, "--failures", "miss", "-o", "faces")
    matrices = [matrix("faces", lists / "protocol.toml", name) for name in ALGORITHMS]
    options = "--list", lists / "test.srt", "--failures", "miss", "--format", "json"
    return [
        f"{100 * r['mean']:.1f}"
        for r in json.loads(tool("permute", *options, *matrices))["permutation"]
    ]


def rates(muct: Path, model: Path) -> None:
    def measured(label: str, photos: Path, marks: dict[str, np.ndarray]) -> list[str]:
        return [label, *_found(photos, model, marks), *_means(photos, Path("eyes.csv"), lists)]

    lists, photos = muct / "lists", Path("photos")
    rows = [["the makers' marks", "", "", *_means(muct / "jpg", muct / "eyes.csv", lists)]]
    rows.append(measured("found", muct / "jpg", _eyes(muct / "eyes.csv")))
    rows += [measured(name, photos, _staged(muct, scene)) for name, scene in scenes.SCENES.items()]
    for label, scene in {
        "upside down": lambda portrait, *_: scenes.turned(portrait, 180),
        "on its side": lambda portrait, _, rng: scenes.turned(portrait, rng.choice([-90, 90])),
        "the background alone": lambda *given: (scenes.backdrop((640, 480), given[2]), 1, 0),
    }.items():
        rows.append([label, *_found(photos, model, _staged(muct, scene)), *[""] * len(ALGORITHMS)])
    table(["eyes", "enrolled", "error", *(f"`{name}`" for name in ALGORITHMS)], rows)


def eyes(muct: Path, model: Path) -> None:
    from distributed import LocalCluster

    command, detector = f"csu-eyes -q {muct}/jpg --model {model} -o eyes.csv", read_detector(model)
    files, alone = sorted((muct / "jpg").iterdir()), best(f"{command} -j 1")
    one_pass = in_process(lambda: [detector.detect(read_image(f, colour=True), 0.7) for f in files])
    row("csu-eyes -j 1", alone, "reading and one pass of the detector", one_pass)
    pictures = [read_image(file, colour=True) for file in files]
    bare = in_process(lambda: [detector.detect(picture, 0.7) for picture in pictures])
    finding = in_process(lambda: [find_main_face(picture, detector) for picture in pictures], 2)
    row("the same, without starting or reading", finding, "one pass of the detector", bare)
    row("csu-eyes -j 2", best(f"{command} -j 2"), "-j 1", alone)
    costs = []
    for workers in (1, 2):
        options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
        with LocalCluster(n_workers=workers, **options) as cluster:
            costs.append(best(f"{command} --scheduler {cluster.scheduler_address}"))
    row("csu-eyes, two Dask workers", costs[1], "one", costs[0])


def network(muct: Path, model: Path) -> None:
    tool(
        "preprocess",
        muct / "jpg",
        "--eyes",
        muct / "eyes.csv",
        "--preset",
        "arcface",
        "-o",
        "crops",
    )
    graphs.save_resnet("resnet.onnx")
    ours, theirs = list[Cost](), list[Cost]()
    for _ in range(2):
        ours.append(
            once(
                "csu-distances -q onnx -p model=resnet.onnx -p convention=arcface -p allow_alike=1 "
                "--images crops -o matrix.h5 --save-features features.npz"
            )
        )
        theirs.append(once("peer onnxruntime_loop resnet.onnx crops bare.npy"))
    features, bare = np.load("features.npz")["features"], np.load("bare.npy")
    assert np.abs(features - bare).max() < 1e-4 * np.abs(bare).max()
    quickest = (min(costs, key=lambda cost: cost.seconds) for costs in (ours, theirs))
    row("csu-distances onnx", next(quickest), "a bare onnxruntime loop", next(quickest))


if __name__ == "__main__":
    given = [Path(word).resolve() for word in sys.argv[1:3]]
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for part in sys.argv[3:] or ("rates", "eyes", "network"):
            {"rates": rates, "eyes": eyes, "network": network}[part](*given)
