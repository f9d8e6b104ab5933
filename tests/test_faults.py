"""Interruptions, full disks and hostile files: the old output stays whole, or there is a clear
error."""

import gzip
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
import pytest

import csueval
from csueval.core import limits
from csueval.formats.images.folders import scan_images
from tests import madeup

WRITERS = {
    "csu-preprocess photos --eyes eyes.csv -o out": "out",
    "csu-train pca --images faces --protocol lists -o out.h5": "out.h5",
    "csu-distances --features f.npz -o out.h5": "out.h5",
    "csu-convert m.h5 out/": "out",
    "csu-convert m.h5 out.npz": "out.npz",
    "csu-convert m.h5 out.csv.gz": "out.csv.gz",
    "csu-convert m.h5 out.mat --to mat73": "out.mat",
    "csu-convert m.h5 out.mtx --float32": "out.mtx",
    "csu-rank m.h5 --per-probe -o out.txt": "out.txt",
    "csu-preprocess photos --eyes eyes.csv --preset arcface -o out": "out",
    "csu-distances lbp --images faces --save-features out.npz": "out.npz",
    "csu-lists all.csv --pairs -o out": "out",
    "csu-convert m.h5 out.h5 --pairs pairs.txt": "out.h5",
    "csu-fuse m.h5 f.npz -o out.h5": "out.h5",
    "csu-verify m.h5 --curve -o out.tsv": "out.tsv",
    "csu-table rank.tsv -o out.tex": "out.tex",
    "csu-report m.h5 -o out.html": "out.html",
}


@pytest.fixture
def start(study, here, shell_environment):
    for name in ("photos", "faces", "lists", "eyes.csv"):
        (here / name).symlink_to(study / name)
    names, subjects, distances = madeup.scores(100, 4)
    np.savez("f.npz", features=distances, names=names)
    csueval.save(csueval.from_distances(distances, names, subjects=subjects), "m.h5")
    rows = (f"{name},{subject}\n" for name, subject in zip(names, subjects))
    Path("all.csv").write_text("image,subject\n" + "".join(rows))
    Path("pairs.txt").write_text(f"{names[0]} {names[1]} 1\n{names[0]} {names[9]} 0\n")
    csueval.rank("m.h5").save("rank.tsv")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda command, **options: subprocess.Popen(
        command.split(), env=shell_environment, **pipes, **options
    )


def contents(path):
    return {file: file.read_bytes() for file in [path, *path.rglob("*")] if file.is_file()}


@pytest.mark.parametrize(("command", "output"), WRITERS.items())
def test_a_full_disk(start, run, here, command, output):
    run(*command.removeprefix("csu-").split())
    before, room = contents(here / output), 100 if output == "out.tex" else 4000
    process = start(
        f"{command} -q", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    message = process.communicate()[1]
    assert (
        process.returncode == 1
        and message.startswith("Error: cannot write out")
        and message.count("\n") == 1
    )
    assert contents(here / output) == before and not list(here.rglob("*.partial"))


def test_a_full_disk_under_the_eye_file(start, run, here, portraits, yunet):
    test_a_full_disk(
        start, run, here, f"csu-eyes {portraits} --model {yunet} -o out.csv", "out.csv"
    )


@pytest.mark.parametrize("output", ["out.h5", "out/"])
@pytest.mark.parametrize(
    "stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name
)
def test_being_stopped_midway(start, run, here, stop, output):
    run("convert", "m.h5", output)
    before = contents(here / output)
    np.savez("f.npz", features=np.random.default_rng(0).random((4000, 500)), names=np.arange(4000))
    process = start(
        f"csu-distances --features f.npz -o {output}",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not [*here.glob(".*.partial"), *here.glob("out/.*.partial")]:
        assert process.poll() is None
        time.sleep(0.005)
    time.sleep(0.1)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1] and process.returncode in (128 + stop, -stop)
    assert {file: file.read_bytes() for file in before} == before
    if stop == signal.SIGKILL:
        run("convert", "m.h5", output)  # The next run tidies up.
    assert not list(here.rglob("*.partial"))


def test_a_stop_that_lands_in_a_finaliser_is_not_lost(here):
    script = """
from pathlib import Path
from csueval.cli.tool import tool
from csueval.formats.output import new_file

class Interrupted:
    def __del__(self):
        raise KeyboardInterrupt

@tool("write")
def command():
    with new_file(Path("out.txt")):
        Interrupted()

command()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 130
    assert not list(here.iterdir())


def test_a_pipe_closed_early(start):
    process = start("csu-convert -q m.h5 -")
    process.stdout.read(10)
    process.stdout.close()
    assert process.stderr.read() == "" and process.wait() == 1


@pytest.mark.parametrize("output", ["out.h5", "out/"])
def test_two_tools_on_one_output_leave_one_whole_result(start, output):
    commands = [
        f"csu-distances --features f.npz -pmeasure={measure}" for measure in ("cosine", "L2")
    ]
    for _ in range(2):  # on a new output, and on an old one
        assert [process.wait() for process in [start(f"{c} -o {output}") for c in commands]] == [
            0,
            0,
        ]
        matrix = csueval.load(output)
        assert (matrix.to_array().max(axis=1) > 2).tolist() == [
            "L2" in matrix.provenance["parameters"]
        ] * 400


@pytest.mark.parametrize("call", ["unlink", "replace"])
def test_a_folder_whose_last_step_broke_off_is_refused_and_then_mended(run, study, here, call):
    arguments = ["preprocess", study / "photos", "--preset", "resize", "-o", "out"]
    run(*arguments)
    original = getattr(Path, call)

    def failing(path, *given, **options):
        if path.match("s05/1.sfi"):
            raise KeyboardInterrupt
        return original(path, *given, **options)

    with mock.patch.object(Path, call, failing):
        run(*arguments, "--light", "none", status=130)
    with pytest.raises(csueval.InputError, match="did not finish"):
        scan_images(here / "out")
    run(*arguments, "--size", "20x20")
    assert len(scan_images(here / "out").names) == 64


def test_limits_are_refused_under_a_memory_cap(start, here):
    (here / "big").mkdir()
    (here / "big/a.pgm").write_bytes(b"P5\n20000 8000\n255\n")
    (here / "bomb.srt.gz").write_bytes(gzip.compress(b"a" * (1 << 24)) * 200)
    (here / "long.srt").write_text("a\n" * (limits.LIST_IMAGES + 1))
    for command, cause in {
        "csu-preprocess big --preset resize -o out -j1": "limit of 150,000,000 pixels",
        "csu-permute m.h5 --list bomb.srt.gz": "more than the limit",
        "csu-permute m.h5 --list long.srt": "a list takes from 1 to 5,000,000",
        "csu-permute m.h5 --protocol lists --trials 1000001": "1000000",
        "csu-preprocess photos --preset resize --size 9000x9000 -o out": "4,000,000 pixels",
    }.items():
        process = start(
            command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        )
        assert cause in process.communicate()[1]


def packed(header, line, megabytes):
    """A small gzip file of that much text."""
    return gzip.compress(header) + gzip.compress(line * ((1 << 20) // len(line))) * megabytes


LINES, LINE = "limit of 5,000,000 lines", "longer than the limit"
PAST_THE_LIMITS = {
    "verify m.h5 --pairs big.gz": (b"", b"a 1 2\na 1 b 1\n", 40, LINES),
    "verify m.h5 --pairs big.gz --columns probe,gallery,label": (b"", b"a", 3000, LINE),
    "verify m.h5 --pairs big.gz --columns label": (b"", b"1\n0\n", 6, "more than 2,500,000"),
    "verify --scores big.gz --distance": (b"", b"1", 3000, LINE),
    "verify m.h5 --dev big.gz --distance": (b"", b"1", 3000, LINE),
    "verify f.npz --templates big.gz": (b"", b"a.jpg 1 1\n", 50, LINES),
    "verify m.h5 --covariates big.gz --by sex": (b"subject,sex\n", b"a,f\n", 400, LINES),
    "preprocess photos --eyes big.gz -o out": (b"", b"a 1 2 9 2\n", 400, LINES),
    "table big.gz": (b"", b"a\n", 3000, "more than the limit of 536.9 MB"),
}


@pytest.mark.parametrize("command", PAST_THE_LIMITS)
def test_the_limits_of_tables_under_a_memory_cap(start, here, command):
    *content, cause = PAST_THE_LIMITS[command]
    (here / "big.gz").write_bytes(packed(*content))
    process = start(
        f"csu-{command}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2),
    )
    message = process.communicate()[1]
    assert process.returncode == 1 and "Error: big.gz" in message and cause in message


def test_too_many_systems_are_refused_before_any_is_read(run, here):
    assert "limit of 200" in run.refused("verify", *(f"{n}=absent.h5" for n in range(201)))
    headings = ",".join(f"net{n}x" for n in range(201))
    (here / "wide.csv").write_text(
        f"probe,gallery,label,{headings}\n" + f"a,b,1{',0.5' * 201}\n" * 2
    )
    assert "limit of 200" in run.refused("verify", "--scores", "wide.csv", "--distance")


def test_a_matrix_too_large_for_the_disk_is_refused_with_its_size(run, here):
    np.savez("f.npz", features=np.ones((500_000, 1), "f4"), names=np.arange(500_000))
    assert "would take 2,000.0 GB" in run.refused(
        "distances", "--features", "f.npz", "-o", "out.h5"
    )


@pytest.mark.parametrize("kind", ["link", "soft link", "external", "virtual"])
def test_hdf5_cannot_lead_into_another_file(start, here, kind):
    (here / "raw").write_bytes(bytes(32))
    with h5py.File("odd.h5", "w") as file:
        file["probes"] = file["gallery"] = ["a", "b"]
        if kind == "external":
            file.create_dataset("distances", (2, 2), "f8", external=[("raw", 0, 32)])
        elif kind == "virtual":
            layout = h5py.VirtualLayout((2, 2), "f8")
            layout[:] = h5py.VirtualSource("m.h5", "distances", (400, 400))[:2, :2]
            file.create_virtual_dataset("distances", layout)
        else:
            file["far"] = h5py.ExternalLink("m.h5", "distances")
            file["distances"] = (
                h5py.SoftLink("/far") if "soft" in kind else h5py.ExternalLink("m.h5", "distances")
            )
    with pytest.raises(csueval.InputError, match="stored in the file itself"):
        csueval.load("odd.h5")


def test_xml_entities_and_pickles_are_refused(here):
    (here / "a.xml").write_text('<!DOCTYPE a [<!ENTITY e SYSTEM "a.txt">]><a>&e;</a>')
    with pytest.raises(csueval.InputError, match="entities"):
        csueval.read_list("a.xml")
    np.save("a.npy", np.array([[{}]]))
    with pytest.raises(csueval.InputError, match="Python objects"):
        csueval.load("a.npy", similarity=True)
