"""A plug-in that has changed in any part makes a study's step stale."""

import sys
from pathlib import Path

import pytest

from csueval.algorithms.registry import algorithm_class
from csueval.report.text import as_text
from csueval.study.steps import code_of
from csueval.tools import reporting

NET = """
from dataclasses import dataclass
from pathlib import Path
import csueval

@dataclass(frozen=True)
class Net(csueval.Algorithm):
    def extract(self, faces):
        from helper import STEP
        return faces.reshape(len(faces), -1)[:, ::STEP * int(({weights}).read_text())]
"""
HERE = "Path(__file__).parent"
# The module, its data, and how it finds that; only the last has the data's name in its source.
LAYOUTS = {
    "package": ("p/net/__init__.py", "p/net/sub/w.txt", f"next({HERE}.rglob('w.*'))"),
    "loose module": ("p/net.py", "p/net.txt", "Path(__file__).with_suffix('.txt')"),
    "installed module": ("site-packages/net.py", "site-packages/net.txt", "None"),
    "editable": ("p/src/net/__init__.py", "p/data/w.txt", f"{HERE}.parents[1] / 'data' / 'w.txt'"),
}


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def install(layout):
    """Returns where Python must look, and the files that count."""
    module, data, weights = LAYOUTS[layout]
    root = Path(module.rpartition("/net")[0])
    info = Path("site-packages/my_net-1.0.dist-info")
    write(module, NET.format(weights=weights))
    write(data, "1")
    write("lib/helper.py", "STEP = 1\n")
    write(info / "METADATA", "Metadata-Version: 2.1\nName: my-net\nVersion: 1.0\n")
    write(info / "entry_points.txt", "[csueval.algorithms]\nnet = net:Net\n")
    if layout == "installed module":
        write(info / "RECORD", "net.py,,\nnet.txt,,\n__pycache__/net.pyc,,\n")
    for other in (Path(module).with_name("__pycache__") / "net.pyc", "site-packages/other.txt"):
        write(other, "")
    write(root / "run.log", "")
    counted = [module, data, "lib/helper.py", info / "METADATA"]
    return [str(Path(p).absolute()) for p in (root, "site-packages", "lib")], counted


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_files_that_count(here, monkeypatch, layout):
    folders, counted = install(layout)
    for folder in folders:
        monkeypatch.syspath_prepend(folder)
    try:
        found = {file for file in code_of(algorithm_class("net")) if file.exists()}
    finally:
        sys.modules.pop("net", None)
    assert found == {here / file for file in counted}


def test_new_weights_give_the_number_of_a_fresh_folder(run, study, here, monkeypatch):
    monkeypatch.setattr(reporting, "all_plots", lambda *_: {})
    monkeypatch.setattr(reporting, "report_page", lambda rates, *_: as_text(rates))
    for folder in install("loose module")[0]:
        monkeypatch.syspath_prepend(folder)
    text = (
        f'[data]\nimages = "{study}/photos"\neyes = "{study}/eyes.csv"\n'
        f'protocol = "{study}/lists"\n[algorithms.net]\n[report]\ntrials = 10'
    )

    def result(folder):
        ran = run("run", "p/study.toml", "-o", folder)
        (line,) = (line for line in ran.stderr.splitlines() if "csu-distances" in line)
        return ran.stdout, "up to date" in line

    try:
        write("p/study.toml", text + "0")
        result("p/out")
        write("p/study.toml", text)
        old, kept = result("p/out")
        write("p/net.txt", "4000")
        assert kept and result("p/out") == result("fresh") != (old, False)
    finally:
        for name in ("net", "helper"):
            sys.modules.pop(name, None)
