"""No tool replaces or removes a file that the user did not name and csueval does not know."""

import json
import shutil
import zlib
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

import csueval
from csueval.formats.images.folders import scan_images
from csueval.formats.images.sfi import encode_sfi
from csueval.formats.scores.bee import _read
from csueval.report.text import as_text
from csueval.study import demo, steps
from csueval.tools import preprocessing, reporting
from tests import madeup

RESIZE = "--preset resize --size 16x16"
TRAIN = "classic csuBayesianTrain -imDir faces -ni 8 -ne 8 all.srt"
# Each command, and a file that it writes unasked.
UNNAMED = {
    "lists photos -o out": "out/gallery.csv",
    f"preprocess photos {RESIZE} --png -o out": "out/00003/2.png",
    "convert m.h5 out/": "out/00003/2.sfi",
    "convert m.h5 out.mtx --float32": "out.mask",
    "convert m.h5 b.mtx --float32": "b.probes.xml",
    "report m.h5 --figures out -o page.html": "out/rates-1.svg",
    "run study.toml -o out": "out/results.json",
    "run study.toml -o two": "two/matrices/pca.h5",
    "run study.toml -o three": "three/models/pca.h5",
    "run study.toml -o four": "four/faces-preset=resize-size=16x16/00003/2.sfi",
    "classic csuPreprocessNormalize eyes.txt photos -half -pgm out": "out/00003/2.pgm",
    "classic csuAnalyzeRankCurve probes.srt gallery.srt m.h5": "Rank_Curve.txt",
    "classic csuAnalyzePermute -trials 10 all.srt P m.h5": "Pm.h5_CMCurve.txt",
    "classic csuAnalyzeTwoStage all.srt gallery.srt probes.srt m.h5 m.h5 T": "T_PCA_Curve.txt",
    f"{TRAIN} bayes": "bayes.extra",
    "classic csuSubspaceProject -imDir faces pca.train all.srt a L2 b L1": "b/00003/2.png",
    "classic csuToolsSFI2PGM x.sfi y.sfi": "y.pgm",
    "classic csuToolsPGM2SFI u.pgm v.pgm": "v.sfi",
}


def photographs(folder, people=range(4), tag=""):
    groups = [[f"{person:05}/{number}.png" for number in range(3)] for person in people]
    for name in (name for group in groups for name in group):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(madeup.face(name[:5], name + tag)).save(folder / name)
    return groups


@pytest.fixture(scope="module")
def template(tmp_path_factory, run):
    root = tmp_path_factory.mktemp("template")
    groups = photographs(root / "photos")
    for name, part in {"all": slice(3), "gallery": slice(1), "probes": slice(1, 3)}.items():
        (root / f"{name}.srt").write_text("".join(" ".join(g[part]) + "\n" for g in groups))
    (root / "eyes.txt").write_text("".join(f"{n} 40 50 90 50\n" for g in groups for n in g))
    (root / "protocol.toml").write_text('train = "all.srt"\npermute = "all.srt"')
    (root / "study.toml").write_text(
        '[data]\nimages = "photos"\nprotocol = "protocol.toml"\n[algorithms.pca]\n'
        '[preprocess]\npreset = "resize"\nsize = "16x16"\n[report]\ntrials = 10\n'
    )
    pixels = madeup.face("a", "b")
    for sfi, pgm in ("xu", "yv"):
        (root / f"{sfi}.sfi").write_bytes(encode_sfi(pixels))
        Image.fromarray(pixels).save(root / f"{pgm}.pgm")
    faces, listed = root / "faces", root / "all.srt"
    run("preprocess", root / "photos", *RESIZE.split(), "-o", faces)
    run("classic", "csuSubspaceTrain", "-imDir", faces, listed, root / "pca.train")
    names, subjects = [n[:-4] for g in groups for n in g], [n[:5] for g in groups for n in g]
    distances = madeup.scores(4, 3, gap=3)[2]
    csueval.save(csueval.from_distances(distances, names, subjects=subjects), root / "m.h5")
    return root


@pytest.fixture
def tool(template, here, run, monkeypatch):
    shutil.copytree(template, here, dirs_exist_ok=True)
    # Drawing is slow, and tested elsewhere.
    figure = mock.Mock(encoded=str.encode, caption="")
    figure.name = "rates-1"
    monkeypatch.setattr(reporting, "drawn", lambda *_: {"rates": [figure]})
    monkeypatch.setattr(reporting, "report_page", lambda rates, *_: as_text(rates))
    return lambda line, status=0: run(*line.split(), status=status).stderr


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize("command", UNNAMED)
def test_the_users_file_and_the_users_edit_are_kept_until_they_are_moved(tool, command):
    file = Path(UNNAMED[command])
    file.parent.mkdir(parents=True, exist_ok=True)
    for _ in ("the user's own", "ours, edited"):
        with file.open("ab") as stream:
            stream.write(b"\n")
        if file.parts[0] == "four":  # The step itself finds this one, under the study's lock.
            Path("four/.csueval.lock").touch()
        before = everything()
        assert f"{file} would be lost" in tool(command, status=1)
        assert everything() == before
        file.replace("moved")
        tool(command)
        tool(command)
        assert file.read_bytes() != before[file]


@pytest.mark.parametrize(
    "command", [c for c in UNNAMED if not any(w in c for w in ("Project", "Train", "run "))]
)
def test_the_same_bytes_need_no_record(tool, command):
    tool(command)
    for record in [*Path().rglob(".csueval.json"), *Path().glob(".csueval-files.json")]:
        if record.parent != Path("faces"):
            record.unlink()
    tool(command)


def test_derived_files_of_ours_take_new_contents(tool):
    tool("classic csuToolsSFI2PGM x.sfi")
    Path("x.sfi").write_bytes(encode_sfi(np.eye(3)))
    tool("classic csuToolsSFI2PGM x.sfi")
    assert Image.open("x.pgm").size == (3, 3)


def test_the_demo_keeps_an_edited_list(tool, monkeypatch):
    monkeypatch.setattr(demo, "_fetch", lambda wheel: Path("photos"))
    demo.lay_out_demo(Path("demo"), None)
    Path("demo/lists/gallery.csv").write_text("mine")
    assert "gallery.csv would be lost" in tool("demo -o demo", status=1)


def test_a_refusal_comes_before_the_other_faces_are_made(tool, monkeypatch):
    Path("out/00003").mkdir(parents=True)
    Path("out/00003/2.sfi").write_text("mine")
    monkeypatch.setattr(preprocessing, "_BATCH", 1)
    with mock.patch.object(preprocessing, "normalise", wraps=preprocessing.normalise) as work:
        tool(f"preprocess photos {RESIZE} -o out -j1", status=1)
    assert work.call_count <= 4  # of 12; the worker runs a little ahead


def test_a_changed_face_is_made_again_as_the_reader_advises(tool):
    Path("faces/00001/1.sfi").write_bytes(encode_sfi(np.eye(16)))
    command = "classic csuSubspaceTrain -imDir faces all.srt pca.train"
    assert "Delete it and make it again" in tool(command, status=1)
    Path("faces/00001/1.sfi").unlink()
    tool(f"preprocess photos {RESIZE} -o faces")
    tool(command)


def as_format_1(folder):
    path = Path(folder, ".csueval.json")
    stored = json.loads(path.read_text())
    old = {key: stored[key] for key in ("kind", "files", "settings", "finished", "checksums")}
    old["format_version"] = 1
    path.write_text(json.dumps({**old, "checksum": zlib.crc32(json.dumps(old).encode())}))


@pytest.mark.parametrize(("old", "new"), [(b"e+00", b"e+01"), (b"\n", b" # look\n")])
def test_a_csu_directory_of_format_1_is_known_by_its_numbers(tool, old, new):
    tool("convert m.h5 d/")
    as_format_1("d")
    tool("convert m.h5 d/ --float32")
    as_format_1("d")
    file = Path("d/00002/1.sfi")
    file.write_bytes(file.read_bytes().replace(old, new, 1))
    assert f"{file} would be lost" in tool("convert m.h5 d/", status=1)


@pytest.mark.parametrize(
    ("people", "format_1"), [(range(5, 7), False), (range(5, 7), True), (range(4), False)]
)
def test_other_photographs_do_not_displace_the_first_faces(tool, here, people, format_1):
    photographs(here / "second", people, tag="another day")
    if format_1:
        as_format_1("faces")
    before, command = everything(), f"preprocess second {RESIZE} -o faces"
    assert "12 faces of other photographs" in tool(command, status=1)
    assert everything() == before
    for face in Path("faces").rglob("*.sfi"):
        face.unlink()
    tool(command)
    assert len(scan_images(Path("faces")).names) == 3 * len(people)


def test_csus_command_adds_faces_but_does_not_displace_them(tool, here):
    photographs(here / "second", tag="another day")
    tool("classic csuPreprocessNormalize eyes.txt photos -half -sfi out")
    command = "classic csuPreprocessNormalize eyes.txt second -half -sfi out"
    assert "12 faces of other photographs" in tool(command, status=1)
    tool(f"{command} -configSuffix")
    assert len(scan_images(Path("out")).names) == 24


@pytest.mark.parametrize("format_1", [False, True])
def test_the_same_folder_may_change_or_move(tool, here, format_1):
    if format_1:
        as_format_1("faces")
    shutil.rmtree("photos")
    photographs(here / "photos", range(3), tag="scanned again")
    assert "Removed 3 files" in tool(f"preprocess photos {RESIZE} -o faces -q")
    Path("photos").rename("elsewhere")
    tool("preprocess elsewhere --preset resize -o faces")


def test_a_study_may_turn_to_other_photographs(tool, here):
    tool("run study.toml -o out")
    photographs(here / "second", tag="another day")
    Path("study.toml").write_text(Path("study.toml").read_text().replace("photos", "second"))
    assert "up to date" not in tool("run study.toml -o out")


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_study_that_is_stopped_as_a_result_takes_its_place_goes_on(tool, moment):
    replace = Path.replace

    def stopping(path, target):
        if moment == "after" or target.name != "report.html":
            replace(path, target)
        if target.name == "report.html":
            raise KeyboardInterrupt

    for trials in ("10", "20", "30"):
        text = Path("study.toml").read_text().rpartition("= ")[0]
        Path("study.toml").write_text(f"{text}= {trials}")
        with mock.patch.object(Path, "replace", stopping):
            tool("run study.toml -o out", status=130)
    tool("run study.toml -o out")


def test_a_result_that_is_edited_while_the_study_runs_is_kept(tool):
    analyse = steps._analyse

    def meanwhile(*given):
        Path("out/results.txt").write_text("mine")
        analyse(*given)

    with mock.patch.object(steps, "_analyse", meanwhile):
        assert "results.txt would be lost" in tool("run study.toml -o out", status=1)
    assert Path("out/results.txt").read_text() == "mine"


def test_a_bee_mask_is_not_marked_as_distances(tool):
    tool("convert m.h5 out.mtx --float32")
    assert [Path(name).read_bytes()[:2] for name in ("out.mtx", "out.mask")] == [b"D2", b"S2"]
    assert _read(Path("out.mask"), b"B").values[0, :4].tolist() == [0, 255, 255, 127]
