import io
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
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


@pytest.mark.parametrize("analysis", ["rank", "permute", "verify", "crossval"])
def test_results_are_data(run, here, analysis):
    systems = {
        name: csueval.from_distances(madeup.scores(12, 3, seed)[2], NAMES, subjects=SUBJECTS)
        for seed, name in enumerate(["=a", "007", 'b "c"'])
    }
    results = getattr(csueval, analysis)(systems)
    results.save("r.tsv")
    for back in (csueval.load_results("r.tsv"), pickle.loads(pickle.dumps(results))):
        assert back.to_dict() == results.to_dict()
        assert back.to_text(details=True) == results.to_text(details=True)
    text, frame = results.to_text("tsv"), results.to_frame()
    assert len({line.count("\t") for line in text.splitlines()}) == 1
    read = pandas.read_csv(io.StringIO(text), sep="\t", engine="python")
    fixed = "algorithm against set measure at group value low high count of p p_holm"
    assert list(frame.columns) == list(read.columns) and list(read.columns[:13]) == fixed.split()
    np.testing.assert_array_equal(frame["value"], read["value"])


def test_a_higher_confidence_level_widens_the_intervals():
    matrix = csueval.from_distances(DISTANCES, NAMES, subjects=SUBJECTS)
    usual, surer = (csueval.verify(matrix, confidence_level=level) for level in (0.95, 0.99))
    (low, high), (lower, higher) = (r.select("eer")[0].interval for r in (usual, surer))
    assert lower < low < high < higher and "99% confidence interval" in surer.to_text()


def test_from_photographs_to_rates_as_the_commands_do(run, study, here):
    csueval.preprocess_images(study / "photos", "faces", eyes=study / "eyes.csv")
    model = csueval.train("pca", "faces", protocol=study / "lists", parameters={"drop": 1})
    csueval.save(model, "ours.h5")
    common = ["--images", study / "faces", "--protocol", study / "lists"]
    run("train", "pca", "-pdrop=1", *common, "-o", "model.h5")
    run("distances", "model.h5", *common, "-o", "m.h5")
    for given in (model, "ours.h5"):
        matrix = csueval.distances(given, "faces", protocol=study / "lists")
        np.testing.assert_array_equal(matrix.to_array(), csueval.load("m.h5").to_array())


def test_a_cure_is_a_keyword_in_python_and_a_flag_in_the_shell(run, here):
    csueval.save(csueval.from_distances(-9 * DISTANCES, NAMES, subjects=SUBJECTS), "m.h5")
    with pytest.raises(csueval.InputError, match=r"give allow_worse_than_chance=True\.$") as raised:
        csueval.verify("m.h5")
    assert [option.name for option in raised.value.options] == ["allow_worse_than_chance"]
    assert "give --allow-worse-than-chance." in run.refused("verify", "m.h5")


def test_only_the_commands_know_flags():
    root = Path(csueval.__file__).parent
    exempt = ("cli", "classic", "demo.py")  # The last one has pip's.
    for file in (f for f in root.rglob("*.py") if not set(f.relative_to(root).parts) & set(exempt)):
        messages = re.sub(r'(?s)""".*?"""', "", file.read_text())
        assert not re.search(r"(?<![\w-])--[a-z]{2}", messages), file


def test_the_library_leaves_the_process_as_it_was(study, here):
    script = f"""
import gc, os, signal, sys, warnings
import h5py, numba, polars, scipy.stats, statsmodels.api  # Some of these set filters of their own.
def state():
    return (gc.get_threshold(), dict(os.environ), list(warnings.filters), sys.unraisablehook,
            signal.getsignal(signal.SIGTERM))
before = state()
import csueval
csueval.preprocess_images("{study}/photos", "faces", preset="resize")
matrix = csueval.distances("lbp", "faces", protocol="{study}/lists")
csueval.compare(matrix, "{study}/lists"), csueval.verify(matrix)
assert state() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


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
    assert csueval.rank({"m": "m.h5"}, study / "lists").to_dict()["results"][0]["rate"] > 0.5
