"""A study of several protocols."""

import re
import subprocess
from pathlib import Path

import numpy as np

import csueval
from tests import madeup
from tests.reading import shows, terminal_tables

STUDY = """
[data]
images = "photos"
eyes = "eyes.txt"

[protocols]
search = "made"
folds = "folds.toml"

[algorithms.pca]
[algorithms.lbp]

[matrices]
net = { features = "net/{protocol}.npz" }

[report]
trials = 100
"""


def test_it_ends_in_the_table_that_its_printed_commands_give(run, here, shell_environment):
    madeup.write_study(here, subjects=30, each=3)
    run("lists", "photos", "--pairs", "--train-share", 0.3, "-o", "made")
    Path("folds.toml").write_text(
        'pairs = "made/pairs.csv"\ntrain = "made/train.csv"\nsubjects = "made/subjects.csv"'
    )
    rng, names = np.random.default_rng(0), csueval.read_list("photos").names
    features = np.repeat(rng.normal(size=(30, 9)), 3, 0) + rng.normal(size=(90, 9))
    Path("net").mkdir()
    for protocol in ("search", "folds"):
        np.savez(f"net/{protocol}.npz", features=features, names=names)
    Path("study.toml").write_text(STUDY)
    table = run("run", "study.toml", "-o", "out").stdout
    (table,) = terminal_tables(table)
    starts = [" ".join(heading.split()[:2]) for heading in table.headings[1:]]
    assert starts == ["search probes", "search permutation", "folds accuracy"]
    accuracy = csueval.verify("net/folds.npz", pairs="made/pairs.csv").figure("accuracy")
    assert shows(table.cell("net", "folds").text, accuracy, percent=True)
    # The faces and the model serve both protocols.
    assert {path.name for path in Path("out/folds").iterdir() if path.is_dir()} == {"matrices"}
    assert run("run", "study.toml", "-o", "out").stderr.count("up to date") == 19

    written = {
        path: path.read_bytes()
        for kind in ("tex", "tsv", "json")
        for path in Path("out").rglob(f"[tr]*.{kind}")
    }
    commands = run("run", "study.toml", "-o", "out", "--print").stdout.splitlines()
    for path in written:
        path.unlink()
    analyses = "\n".join(c for c in commands if c.endswith((".tex", ".tsv", ".json")))
    subprocess.run(
        ["bash", "-ec", analyses], env=shell_environment, check=True, capture_output=True
    )
    assert len(written) == 5 and written == {path: path.read_bytes() for path in written}


def test_bare_scores_on_a_list_that_is_the_protocol(run, here):
    genuine = np.arange(200) < 100
    Path("p.txt").write_text(
        "".join(f"{i}/a {i + (not g)}/b {int(g)}\n" for i, g in enumerate(genuine))
    )
    np.save("s.npy", scores := np.random.default_rng(0).normal(2 * genuine))
    entry = 'net = { path = "s.npy", scores = "similarity" }'
    Path("study.toml").write_text(f'[data]\nprotocol = "p.txt"\n[matrices]\n{entry}')
    accuracy = csueval.metrics.fold_accuracies(genuine, scores, similarity=True).mean()
    table = terminal_tables(run("run", "study.toml", "-o", "out").stdout)[0]
    assert shows(table.cell("net", "accuracy").text, accuracy, percent=True)
    assert Path("out/report.html").exists()


def test_a_sweep_selects_and_the_table_has_the_mean_published_rows_and_verdicts(run, here):
    madeup.write_study(here, subjects=30, each=3)
    for seed, name in enumerate(("one", "two")):
        run("lists", "photos", "--pairs", "--train-share", 0, "--seed", seed, "-o", name)
    Path("others.csv").write_text("algorithm,one,two\ntheirs,80%,90%\n")
    Path("study.toml").write_text(
        """
        data = { images = "photos", eyes = "eyes.txt" }
        protocols = { one = "one/pairs.csv", two = "two/pairs.csv" }
        algorithms.lbp.grid = ["3x3", "5x5"]
        report = { mean = true, published = "others.csv", require = ["accuracy>=99.9%"] }
        """
    )
    printed = run("run", "study.toml", "-o", "out", status=3).stdout
    table = terminal_tables(printed)[0]
    saved = [csueval.load_results(f"out/{name}/results.tsv") for name in ("one", "two")]
    mean = np.mean([each.figure("accuracy", algorithm="lbp grid=3x3") for each in saved])
    assert shows(table.cell("lbp grid=3x3", "mean").text, mean, percent=True)
    assert re.search("theirs ‡ +80 +90 +85\n", printed) and "accuracy ≥ 99.9%" in printed
    assert all(each.to_dict()["selection"][0]["best"].startswith("lbp grid") for each in saved)
