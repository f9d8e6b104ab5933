"""Studies that find the eyes, run a network, or start from nothing but a folder."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import csueval
from tests import graphs


def matrices(folder):
    return {p.stem: csueval.load(p).to_array() for p in Path(folder, "matrices").iterdir()}


def test_a_folder_to_a_report_and_its_printed_commands(
    run, portraits, yunet, here, shell_environment
):
    graphs.Small((160, 160)).save("net work.onnx")
    given = "--eye-model", yunet, "-pmodel=net work.onnx", "-pconvention=facenet"
    first = run("run", portraits, "-o", "out", *given)
    assert (
        "Found 80 pictures of 20 people." in first.stderr and "10 people to train" in first.stderr
    )
    results = json.loads(Path("out/results.json").read_text())["results"]
    assert [row["algorithm"] for row in results] == ["pca", "lbp", "lbp-wpca", "network"]
    assert all(row["in_training"] in (0, None) and row["rate"] > 0.4 for row in results)
    assert "lbp-wpca" in Path("out/report.html").read_text()
    for again in (
        run("run", portraits, "-o", "out", *given),
        run("run", "out/study.toml", "-oout"),
    ):
        commands = [line for line in again.stderr.splitlines() if line.startswith("$")]
        assert all(line.endswith("# up to date") for line in commands) and len(commands) == 13
    script = run("run", "out/study.toml", "-o", "by-hand", "--print").stdout
    assert "--preset arcface --size 160x160" in script
    subprocess.run(["bash", "-ec", script], env=shell_environment, check=True)
    np.testing.assert_equal(matrices("by-hand"), matrices("out"))


def test_a_few_people_with_a_picture_that_fails(run, portraits, yunet, here):
    shutil.copytree(portraits, "photos", ignore=shutil.ignore_patterns("s1?", "s2?", "s[6-9]"))
    Image.open("photos/s3/4.pgm").rotate(180).save("photos/s3/4.pgm")
    result = run("run", "photos", "-o", "out", "--eye-model", yunet)
    assert "0 people to train on" in result.stderr and "lbp-weighted" in result.stdout
    assert "Failures to enrol: 1, with no eyes in the file: s3/4.pgm" in result.stderr
    assert np.isnan(matrices("out")["lbp"]).all(axis=1).sum() == 1
    assert "Missing comparisons, counted as the worst: 5 for lbp, lbp-weighted;" in result.stdout
    for text in (result.stdout, Path("out/report.html").read_text()):
        assert "Images with no score at all, as after a failure to enrol: 1." in text
    # The study follows the folder: a picture that is gone is no failure, and a newcomer is tested.
    Path("photos/s3/4.pgm").unlink()
    shutil.copytree(portraits / "s9", "photos/s9")
    assert "failure" not in run("run", "out/study.toml", "-o", "out").stdout
    assert matrices("out")["lbp"].shape == (23, 23)
    Path("out/study.toml").write_text("# mine")
    assert "study.toml would be lost" in run.refused("run", "photos", "-oout", "--eye-model", yunet)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("photos -o photos/out", "would mix with photos"),
        ("photos -o out --print", "--print is for a study file"),
        ("photos/s00 -o out", "has images in no subfolder"),
        ("photos -o out --eye-model none.onnx", "none.onnx: No such file"),
        ("photos/s00/1.png -o out -p model=sface", "-p is for a folder"),
    ],
)
def test_a_refusal_leaves_nothing(run, study, here, arguments, said):
    (here / "photos").symlink_to(study / "photos")
    result = run.attempt("run", *arguments.split())
    assert result.exit_code and said in " ".join(result.stderr.split())
    assert not list(here.glob("out")) + list(here.glob("photos/out"))


def test_a_network_on_aligned_crops_is_run_again_when_its_weights_change(run, study, here):
    run("preprocess", study / "photos", "--eyes", study / "eyes.csv", "--preset=arcface", "-ocrops")
    text = f'[data]\nimages = "crops"\nprotocol = "{study}/lists"\n'
    text += '[algorithms.onnx]\nmodel = "n.onnx"\n'
    found = []
    for seed in (0, 1):
        Path("weights").unlink(missing_ok=True)
        graphs.Small(seed=seed).save("n.onnx", save_as_external_data=True, location="weights")
        Path("s.toml").write_text(text + 'convention = "arcface"')
        assert "csu-preprocess" not in run("run", "s.toml", "-o", "out").stderr
        found.append(matrices("out")["onnx"])
    assert not np.allclose(*found)
    Path("s.toml").write_text(text)
    assert 'takes its faces: convention = "arcface"' in run.refused("run", "s.toml", "-o", "out")


def test_three_numbers_in_a_study_are_the_channels_and_no_sweep(run, study, here):
    run("preprocess", study / "photos", "--eyes", study / "eyes.csv", "--preset=arcface", "-ocrops")
    graphs.Small().save("n.onnx")
    text = f'[data]\nimages = "crops"\nprotocol = "{study}/lists"\n'
    text += '[algorithms.net]\nalgorithm = "onnx"\nmodel = "n.onnx"\nchannels = "rgb"\n'
    Path("s.toml").write_text(text + "mean = [130, 120.5, 110]\nstd = [90, 100, 110]\n")
    run("run", "s.toml", "-o", "out")
    given = {"model": "n.onnx", "channels": "rgb", "mean": "130,120.5,110", "std": "90,100,110"}
    wanted = csueval.distances("onnx", "crops", parameters=given, protocol=study / "lists")
    np.testing.assert_equal(matrices("out"), {"net": wanted.to_array()})
    Path("s.toml").write_text(text + "mean = [[1, 2, 3], [4, 5, 6]]\nstd = 100\n")
    assert run("run", "s.toml", "-o", "out", "--print").stdout.count("csu-distances") == 2
    Path("s.toml").write_text(text + "mean = 128\nstd = 128\nsize = [96, 112]\n")
    assert "96x112" in run.refused("run", "s.toml", "-o", "out")


@pytest.mark.parametrize("start", ["flat/", "", "{here}/flat/"])
def test_a_table_of_image_and_subject(run, portraits, yunet, here, start):
    (here / "flat").mkdir()
    who = {str(i): f"s{1 + i % 3}" for i in range(9)}
    for name, subject in who.items():
        shutil.copy(portraits / subject / f"{1 + int(name) // 3}.pgm", f"flat/{name}.pgm")
    shutil.copy(portraits / "s9/1.pgm", "flat/unlisted.pgm")
    shutil.copy("flat/0.pgm", "flat/copy.pgm")
    lines = [f"{subject},{start.format(here=here)}{name}.pgm" for name, subject in who.items()]
    lines.append(f"s1,{start.format(here=here)}copy.pgm")
    Path("who.csv").write_text("\n".join(["subject,image", *lines]))
    command = "run", "who.csv", "-o", "out", "--eye-model", yunet
    run(*command)
    rows = csueval.load("out/matrices/lbp.h5").rows
    assert dict(zip(rows.names, rows.subjects)) == who
    before = Path("out/results.txt").read_text()
    assert run("run", "out/study.toml", "-o", "out").stdout == run(*command).stdout == before
    Path("flat/4.pgm").unlink()
    assert "who.csv names 1 image" in run.refused(*command)
