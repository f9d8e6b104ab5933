import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import csueval
from tests import madeup

NAMES, SUBJECTS, DISTANCES = madeup.scores(12, 3)


def test_python_and_the_commands_agree(run, here):
    ours = csueval.from_distances(DISTANCES, NAMES, subjects=SUBJECTS)
    theirs = csueval.from_similarities(
        -DISTANCES[:9], NAMES[:9], NAMES, subjects=dict(zip(NAMES, SUBJECTS))
    )
    csueval.save(ours, "a.h5")
    np.testing.assert_array_equal(theirs.to_array(), csueval.load("a.h5").to_array()[:9])
    assert csueval.rank({"a": ours}, rank=2).to_dict() == run.json("rank", "a.h5", "--rank", 2)
    assert f"{csueval.compare({'a': 'a.h5'})}\n" == run("rank", "a.h5").stdout
    (here / "all.srt").write_text("\n".join(" ".join(NAMES[i : i + 3]) for i in range(0, 36, 3)))
    assert csueval.permute({"a": ours}, seed=4).to_dict() == run.json(
        "permute", "a.h5", "--list", "all.srt", "--seed", 4
    )
    assert csueval.crossval({"a": ours}).to_dict() == run.json(
        "crossval", "a.h5", "--list", "all.srt"
    )


def test_notebooks_get_escaped_html():
    shown = csueval.rank(
        {"<i>a&b": csueval.from_distances(DISTANCES, NAMES, subjects=SUBJECTS)}
    )._repr_html_()
    assert "&lt;i&gt;a&amp;b" in shown and "<i>" not in shown and "<table>" in shown


def test_mistakes_raise_the_one_error_type():
    with pytest.raises(csueval.InputError, match=r"shape \(36, 36\), but 35 probes"):
        csueval.from_distances(DISTANCES, NAMES[1:])
    with pytest.raises(AttributeError):
        _ = csueval.np


def test_the_manuals_algorithm_as_a_separately_installed_package(
    study, here, shell_environment, need
):
    page = (Path(__file__).parent.parent / "docs/your-algorithm.md").read_text()
    (here / "package").mkdir()
    for name, code in re.findall(r"^```\w+ file=(\S+)\n(.*?)^```", page, re.M | re.S):
        (here / "package" / name).write_text(code)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", "site", "./package"]
    installed = subprocess.run(pip, capture_output=True, text=True)
    need("No matching distribution" not in installed.stderr, "pip cannot reach a package index")
    assert installed.returncode == 0, installed.stderr
    images = f"--images '{study}/faces' --protocol '{study}/lists'"
    script = f"""csueval algorithms thumbnail
        csu-train thumbnail -p step=5 {images} -o model.h5
        csu-distances model.h5 {images} -o m.h5"""
    environment = {**shell_environment, "PYTHONPATH": str(here / "site")}
    assert "step=4" in subprocess.check_output(["bash", "-ec", script], env=environment, text=True)
    assert csueval.rank({"m": "m.h5"}, study / "lists").fixed.results[0].rate > 0.5
