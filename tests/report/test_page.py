"""What a report says of itself, and what saved results say of their inputs."""

import hashlib
import json
import platform
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import csueval
from csueval.core.workers import Workers
from csueval.formats.checksums import input_notes
from tests import madeup
from tests.reading import claims, first_screen, flowing, page_text

TITLE = '<script>Q3 & "Q4"</script> {{ 1 }} $x$'
INPUTS = ["a.npz", "b.npz", "gallery.csv", "probes.csv"]
GIVEN = ["a.npz", "b.npz", "--gallery", "gallery.csv", "--probes", "probes.csv"]


@pytest.fixture(autouse=True)
def voices(here, monkeypatch):
    monkeypatch.setattr(Figure, "savefig", lambda *_, **__: None)  # It is slow.
    for seed, label in enumerate("ab"):
        _, subjects, distances = madeup.scores(30, 3, seed, 2 + 2 * seed)
        names = [f"id{who}/{i}.wav" for i, who in enumerate(subjects)]
        np.savez(label, distances=distances, names=names, subjects=subjects)
    lines = list(map("{},{}\n".format, names, subjects))
    Path("gallery.csv").write_text("".join(["image,subject\n", *lines[::3]]))
    Path("probes.csv").write_text("".join(["image,subject\n", *lines[1::3], *lines[2::3]]))


def sha256(file):
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@pytest.mark.parametrize("route", ["command", "python", "study"])
def test_the_title_stays_text(run, route):
    if route == "command":
        run("report", *GIVEN, "--title", TITLE, "-o", "report.html")
    elif route == "python":
        csueval.write_report(["a.npz", "b.npz"], "report.html", title=TITLE)
    else:
        Path("p.toml").write_text('gallery = "gallery.csv"\n[probes]\np = "probes.csv"')
        data = '[data]\nprotocol = "p.toml"\n[matrices]\na = "a.npz"\n'
        Path("s.toml").write_text(f"{data}[report]\ntitle = '{TITLE}'")
        run("run", "s.toml", "-o", "out")
    page = next(Path().rglob("report.html")).read_text()
    for tag in ("title", "h1"):
        assert page_text(re.search(f"<{tag}>(.*)</{tag}>", page)[1]) == TITLE
    assert "<script" not in page


def test_the_first_screen_says_what_was_tested_and_who_won_before_the_table(run):
    run("report", *GIVEN, "-o", "report.html")
    first = first_screen(Path("report.html").read_text())
    before, _, after = first.partition("<table>")
    title, tested, *_ = map(flowing, page_text(before).strip().split("\n\n"))
    assert "a and b" in title and "60 probes" in tested and "30 subjects" in tested
    assert "gallery.csv" in tested and "probes.csv" in tested
    (claim,) = claims(page_text(before))
    assert (claim.a, claim.verdict, claim.b, len(claim.amount)) == ("b", "better", "a", 3)
    assert re.findall('alt="(.*?)-1"', after) == ["match-curves", "differences"]


@pytest.mark.parametrize("given", [GIVEN, GIVEN[:2], ["a.npz"], [*GIVEN[:2], "--pairs", "t.txt"]])
def test_voices_are_not_called_faces_or_images(run, given):
    names = np.load("a.npz")["names"]
    pairs = ((i, j) for i in range(90) for j in range(i + 1, min(i + 5, 90)))
    Path("t.txt").write_text(
        "".join(f"{i // 3 == j // 3:d} {names[i]} {names[j]}\n" for i, j in pairs)
    )
    run("report", *given, "-o", "report.html")
    text = page_text(first_screen(Path("report.html").read_text()))
    assert not re.findall(r"(?i).{0,40}(?:face|image|picture|photo).{0,20}", text)


def assert_auditable(text):
    squeezed = "".join(text.split())  # On paper, a long line is broken anywhere.
    assert all(f"{sha256(file)}{file}" in squeezed for file in INPUTS)
    assert f"report{''.join(GIVEN)}" in squeezed
    versions = {"csueval": csueval, "numpy": np}
    assert all(f"{name}{each.__version__}" in squeezed for name, each in versions.items())
    assert f"Python{platform.python_version()}" in squeezed


def test_the_page_ends_with_what_an_auditor_needs(here, shell_environment):
    subprocess.run(["csu-report", *GIVEN, "-o", "report.html"], env=shell_environment, check=True)
    assert_auditable(page_text(Path("report.html").read_text().rpartition("</details>")[2]))


def test_so_does_its_print(here, shell_environment, chromium, need):
    need(shutil.which("pdftotext"), "pdftotext is not installed")
    subprocess.run(["csu-report", *GIVEN, "-o", "report.html"], env=shell_environment, check=True)
    chromium("--print-to-pdf=report.pdf", "report.html")
    assert_auditable(subprocess.check_output(["pdftotext", "-raw", "report.pdf", "-"], text=True))


@pytest.mark.parametrize("route", ["command", "python"])
@pytest.mark.parametrize("tool", ["rank", "verify"])
def test_saved_results_name_their_inputs_and_are_read_back(run, tool, route):
    results = getattr(csueval, tool)(["a.npz", "b.npz"], gallery="gallery.csv", probes="probes.csv")
    for file in ("r.json", "r.tsv", "r.csv"):
        run(tool, *GIVEN, "-o", file) if route == "command" else results.save(file)
    record = json.loads(Path("r.json").read_text())
    assert {each["name"]: each["sha256"] for each in record.pop("inputs")} == {
        file: sha256(file) for file in INPUTS
    }
    assert record == run.json(tool, *GIVEN)
    for file in ("r.tsv", "r.csv"):
        loaded = csueval.load_results(file)
        lines = {note.text for note in loaded.notes if note.kind == "input"}
        assert lines == {f"{sha256(name)}  {name}" for name in INPUTS}
        assert loaded.select("rate", "eer") == results.select("rate", "eer")
        assert run("table", f"x={file}").stdout == csueval.table({"x": results})


def test_very_many_files_of_a_folder_share_a_checksum():
    Path("many").mkdir()
    for file in (files := [Path(f"many/{i:02}.sfi") for i in range(31)]):
        file.write_text(file.name)
    listing = "".join(f"{sha256(file)}  {file.name}\n" for file in files)
    notes = input_notes([*files[::-1], "a.npz", Path("a.npz"), "absent"], Workers(1))
    assert [note.text for note in notes] == [
        f"{hashlib.sha256(listing.encode()).hexdigest()}  many/ (31 files)",
        f"{sha256('a.npz')}  a.npz",
    ]
