import os
import shutil
import signal
import subprocess
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import csueval
from csueval.evaluate.identification import whole_protocol
from csueval.report.text import as_text
from csueval.study import runner, steps
from csueval.tools import reporting
from tests import madeup
from tests.reading import without_outputs

DATA = '[data]\nimages = "photos"\neyes = "eyes.csv"\nprotocol = "lists"\n'
STUDY = f"""{DATA}
[algorithms.pca]
[algorithms.lbp]
grid = "2x2"
weights = ["none", "w.txt"]
[matrices]
"../Deep <1>" = {{ path = "deep.csv", scores = "similarity" }}
[report]
trials = 200
"""


@pytest.fixture
def project(study, here):
    shutil.copytree(study, here, dirs_exist_ok=True, ignore=shutil.ignore_patterns("faces"))
    (here / "study.toml").write_text(STUDY)
    (here / "w.txt").write_text("1 2\n3 4\n")
    names = (here / "lists/test.srt").read_text().split()
    csueval.save(
        csueval.from_distances(np.random.default_rng(0).random((32, 32)), names), "deep.csv"
    )
    return here


def saved(folder):
    return without_outputs(folder / "results.json")


def edit(path, old, new):
    """Changes a file but not its time, which a cache must not rely on."""
    before, text = Path(path).stat(), Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_only_what_a_change_affects_is_redone_and_nothing_is_stale(run, project, monkeypatch):
    monkeypatch.setattr(
        reporting, "all_plots", lambda *_: {}
    )  # Drawing is slow, and tested elsewhere.
    monkeypatch.setattr(reporting, "report_page", lambda rates, *_: as_text(rates))

    def redone():
        lines = run("run", "study.toml", "-o", "out").stderr.splitlines()
        shutil.rmtree("fresh", ignore_errors=True)
        run("run", "study.toml", "-o", "fresh")
        assert saved(project / "out") == saved(project / "fresh")
        return [
            line.split()[1][4:]
            for line in lines
            if line.startswith("$") and "up to date" not in line
        ]

    analyses = ["permute", "permute", "report"]
    everything = [
        "preprocess",
        "train",
        "distances",
        "distances",
        "distances",
        "convert",
        *analyses,
    ]
    assert redone() == everything
    assert redone() == []
    edit("study.toml", "trials = 200", "trials = 300")
    assert redone() == analyses
    edit("w.txt", "4", "9")
    assert redone() == ["distances", *analyses]
    edit("study.toml", "[algorithms.pca]", "[algorithms.pca]\ndrop = 1")
    assert redone() == ["train", "distances", *analyses]
    edit("lists/train.srt", "s00/1.png", "")
    assert redone() == ["train", "distances", *analyses]
    edit("lists/probes.srt", "s08/2.png", "")
    assert redone() == ["distances"] * 3 + analyses
    edit("deep.csv", ",0.", ",9.")
    assert redone() == ["convert", *analyses]
    Image.open("photos/s09/1.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(
        "photos/s09/1.png"
    )
    assert redone() == [step for step in everything if step != "convert"]
    shutil.copyfile("out/matrices/pca.h5", "out/matrices/lbp,weights=none.h5")
    assert "lbp,weights=none.h5 would be lost" in run.refused("run", "study.toml", "-o", "out")
    (project / "out/matrices/lbp,weights=none.h5").unlink()
    assert redone()[0] == "distances"
    monkeypatch.setattr(runner, "code_version", lambda: "another")
    assert redone() == everything
    edit("study.toml", "[algorithms.pca]\ndrop = 1", "")
    (project / "out/matrices/mine.h5").touch()
    assert redone() == analyses
    assert not list(project.glob("out/*/pca.h5")) and (project / "out/matrices/mine.h5").exists()


def test_the_printed_commands_and_a_killed_run_give_the_same_results(
    run, project, shell_environment
):
    script = run("run", "study.toml", "-o", "by hand", "--print").stdout
    assert not (project / "by hand").exists()
    subprocess.run(["bash", "-ec", script], env=shell_environment, check=True, capture_output=True)

    process = subprocess.Popen(["csu-run", "study.toml", "-o", "out", "-q"], env=shell_environment)
    while not (project / "out/matrices/pca.h5").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    process.wait()
    resumed = run("run", "study.toml", "-o", "out")
    assert resumed.stderr.count("up to date") >= 2
    assert resumed.stdout == (project / "by hand/results.txt").read_text()

    def files(folder):
        return {
            path.relative_to(folder)
            for path in Path(folder).rglob("*")
            if "csueval" not in path.name
        }

    assert saved(project / "out") == saved(project / "by hand")
    assert files("out") == files("by hand") and not list(project.rglob("*.partial"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DATA + "[algorithms.lbp]\ngird = 3", "Did you mean grid"),
        (DATA + "[algoritms.lbp]", "Did you mean algorithms"),
        (DATA + "[algorithms.lbp]\n[report]\ntrials = 'many'", "trials must be a whole number"),
        (DATA + "[algorithms.lbp]\n[report]\nbaseline = 'pca'", "not among the labels"),
        (DATA + f"[algorithms.lbp]\ngrid = {[*range(1, 99)]}\npoints = [4, 6, 8]", "from 1 to 200"),
        (DATA.replace("photos", "fotos") + "[algorithms.lbp]", "'fotos' does not exist"),
        (DATA + "[algorithms.lbp]\n[matrices]\nlbp = 'deep.csv'", "two results would be labelled"),
        (DATA + "seed = -1\n[algorithms.pca]", "seed must be 0 or more"),
        (
            DATA + "[preprocess]\nmask = '1,2'\n[algorithms.lbp]",
            "mask under [preprocess]",
        ),
        ("[matrices]\ndeep = 'deep.csv'", "which way its scores run"),
    ],
)
def test_mistakes_in_a_study(run, project, text, cause):
    (project / "study.toml").write_text(text)
    assert cause in run.refused("run", "study.toml", "-o", "out")


def test_the_example_for_feret_plans_the_papers_rows(run, here, csu_lists):
    (here / "feret").mkdir()
    (here / "imagelists").symlink_to(csu_lists)
    shutil.copy(Path(__file__).parents[2] / "data/local-regions.toml", here)
    assert (
        run("run", "local-regions.toml", "-o", "out", "--print").stdout.count("csu-distances") == 7
    )


def test_an_earlier_result_that_becomes_an_input_is_kept_and_the_mask_counts(
    run, here, monkeypatch
):
    monkeypatch.setattr(reporting, "all_plots", lambda *_: {})
    monkeypatch.setattr(reporting, "report_page", lambda rates, *_: as_text(rates))
    names, subjects, distances = madeup.scores(10, 2, gap=9)
    for name, people in (("a", subjects), ("b", subjects[1:] + subjects[:1])):
        csueval.save(
            csueval.from_distances(distances.astype("f4"), names, subjects=people), f"{name}.mtx"
        )
    shutil.copyfile("a.mtx", "b.mtx")
    for file in here.glob("*.xml"):
        file.unlink()
    printed = []
    for entry in ('x = "a.mtx"', 'x = "b.mtx"', 'old = "out/matrices/x.h5"'):
        (here / "study.toml").write_text(f"[matrices]\n{entry}")
        printed.append(run("run", "study.toml", "-o", "out").stdout)
    assert (
        " 20/20" in printed[0] and " 0/20" in printed[1] and (here / "out/matrices/x.h5").exists()
    )


def test_a_plug_ins_code_includes_its_helpers(here, monkeypatch):
    (here / "plug_helper.py").write_text("def half(x): return x / 2")
    (here / "plug.py").write_text("from plug_helper import half\nclass Mine: pass")
    (here / "plug_space").mkdir()
    (here / "plug_space/a.py").write_text("class Mine: pass")
    monkeypatch.syspath_prepend(here)
    found = (steps.code_of(import_module(name).Mine) for name in ("plug", "plug_space.a"))
    assert [[file.name for file in files] for files in found] == [
        ["plug.py", "plug_helper.py"],
        ["a.py"],
    ]


def test_a_study_is_analysed_once(run, project, monkeypatch):
    calls, run_trials = [], whole_protocol.run_trials
    monkeypatch.setattr(whole_protocol, "run_trials", lambda *a: calls.append(a) or run_trials(*a))
    monkeypatch.setattr(reporting, "all_plots", lambda *_: {})
    monkeypatch.setattr(reporting, "report_page", lambda rates, *_: as_text(rates))
    (project / "study.toml").write_text(f"{DATA}[algorithms.lbp]\n[report]\nconfidence_level = 0.9")
    run("run", "study.toml", "-o", "out")
    assert (
        len(calls) == 1 and '"confidence_level": 0.9,' in (project / "out/results.json").read_text()
    )
