"""One set of data gives the same rows by every route."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest
from scipy.stats import binomtest

import csueval
from csueval.evaluate.judging import judged
from csueval.tools import reporting
from tests.reading import without_outputs

KEY = ["algorithm", "against", "measure", "at", "covariate", "group"]
FIGURES = ["value", "low", "high", "p_holm", "count", "of"]
MEASURES = ("eer", "auc", "fnmr", "fmr", "min_dcf", "eer_ratio", "group_fmr", "group_fnmr")
ASKED = "--fmr 0.01 --dcf 0.05 --covariates people.csv --by sex"
KEYWORDS = {"fmrs": [0.01], "dcfs": [0.05], "by": ["sex"]}
WHO = np.repeat([f"Person_{a}{b}" for a in "ABCD" for b in "abcdef"], 4)
NAMES = np.array([f"{who}_{i % 4 + 1:04}" for i, who in enumerate(WHO)])
PEOPLE = pandas.DataFrame({"image": NAMES, "sex": np.tile(np.repeat(["f", "m"], 4), 12)})
_RNG = np.random.default_rng(0)
_CENTRES = np.repeat(_RNG.normal(size=(24, 16)), 4, axis=0)
FEATURES = {s: _CENTRES + n * _RNG.normal(size=_CENTRES.shape) for s, n in (("a", 0.7), ("b", 1.2))}


def table(system, first, second):
    unit = FEATURES[system] / np.linalg.norm(FEATURES[system], axis=1, keepdims=True)
    columns = {"probe": NAMES[first], "gallery": NAMES[second], "label": WHO[first] == WHO[second]}
    return pandas.DataFrame(columns | {"distance": 1 - (unit[first] * unit[second]).sum(axis=1)})


def rows_of(results):
    frame = results.to_frame() if isinstance(results, csueval.Results) else results
    frame = frame[frame.measure.isin(MEASURES)].fillna({"at": 0}).sort_values(KEY)
    return frame[[*KEY, "finding"]].values.tolist(), frame[FIGURES].to_numpy(float)


def assert_agree(found):
    (_, (labels, figures)), *others = ((route, rows_of(each)) for route, each in found.items())
    assert len(labels) > 20 and "a" in [label[-1] for label in labels]
    for route, (their_labels, theirs) in others:
        assert their_labels == labels, route
        np.testing.assert_allclose(theirs, figures, rtol=1e-9, atol=1e-12, err_msg=route)


@pytest.fixture
def analysed(run, here, monkeypatch):
    """Runs a command, and gives the error rates that it wrote or drew."""
    drawn = []
    monkeypatch.setattr(reporting, "all_plots", lambda rates, errors: drawn.append(errors) or {})
    monkeypatch.setattr(reporting, "report_page", lambda *_: "")
    # Below ranks, a page corrects its error rates together with those. tests/report has that.
    monkeypatch.setattr(reporting, "judged", lambda draft, how, following=None: judged(draft, how))
    PEOPLE.to_csv("people.csv", index=False)
    for system, features in FEATURES.items():
        np.savez(system, features=features, names=NAMES, subjects=WHO)

    def analysed(line):
        if line.startswith("verify"):
            run(*line.split(), "-o", "found.tsv")
            return csueval.load_results("found.tsv")
        run(*line.split()) if line else None
        return csueval.Results(drawn[-1].rows)

    return analysed


def printed_commands_agree(run, study):
    """Returns the files that both wrote."""
    run("run", study, "-o", "ran")
    for line in run("run", study, "-o", "typed", "--print").stdout.splitlines():
        tool, *words = shlex.split(line)
        run(tool.removeprefix("csu-"), *words)
    files = [file.name for file in Path("ran").iterdir() if file.suffix in (".json", ".txt")]
    files = [name for name in files if not name.startswith(".")]
    for name in files:
        ran, typed = (without_outputs(Path(folder, name)) for folder in ("ran", "typed"))
        assert ran == typed, name
    return sorted(files)


@pytest.mark.parametrize("whole", [True, False])
def test_the_rows_agree(run, analysed, whole):
    first, second = np.nonzero(~np.eye(len(NAMES), dtype=bool))
    kept = whole | (WHO[first] == WHO[second]) | (np.random.default_rng(1).random(len(first)) < 0.2)
    tables = {system: table(system, first[kept], second[kept]) for system in FEATURES}
    tables["b"] = tables["b"].sample(frac=1, random_state=0)
    pairs = tables["a"].drop(columns="distance")
    pairs.to_csv("pairs.csv", index=False)
    for system, frame in tables.items():
        frame.to_csv(f"{system}.csv", index=False)
        run("distances", "--features", f"{system}.npz", "-o", f"{system}.h5")
        run("convert", f"{system}.csv", f"listed/{system}.h5", "--distance")
    Path("study.toml").write_text(
        '[data]\nprotocol = "pairs.csv"\n[matrices]\na = {features = "a.npz"}\n'
        'b = {path = "b.csv", scores = "distance"}\n'
        '[report]\nfmr = 0.01\ndcf = [0.05]\ncovariates = "people.csv"\nby = "sex"'
    )
    lines = [
        "verify --scores a.csv --scores b.csv --distance",
        "verify --pairs a.csv a.csv b.csv --distance",
        "verify --pairs pairs.csv a.npz b.h5",
        "verify listed/a.h5 listed/b.h5",
        "report --scores a.csv --scores b.csv --distance -o r.html",
        "report --pairs pairs.csv a.h5 b.npz -o r.html",
        *(["verify a.h5 b.h5", "verify a.npz b.npz", "report a.npz b.h5 -o r.html"] * whole),
    ]
    found = {line: analysed(f"{line} {ASKED}") for line in lines}
    found["a study"] = analysed("run study.toml -o first")
    asked = KEYWORDS | {"covariates": PEOPLE}
    found["frames"] = csueval.verify(scores=tables, similarity=False, **asked)
    theirs = {s: polars.DataFrame(frame.to_dict("list")) for s, frame in tables.items()}
    found["polars"] = csueval.verify(theirs, pairs=pairs, similarity=False, **asked)
    found["arrays"] = csueval.verify(FEATURES, pairs=pairs, names=NAMES, **asked)
    csueval.write_report(FEATURES, "r.html", pairs=pairs, names=NAMES, **asked)
    found["write_report"] = analysed("")
    csueval.run_study("study.toml", "second")
    found["run_study"] = analysed("")
    if whole:
        found["no pairs"] = csueval.verify(FEATURES, names=NAMES, subjects=WHO, **asked)
    assert_agree(found)
    assert printed_commands_agree(run, "study.toml") == ["results.json", "results.txt"]
    eers = [
        result["eer"] for result in json.loads(Path("typed/results.json").read_text())["results"]
    ]
    assert eers == [found["frames"].summary()[f"{system}/eer"] for system in "ab"]


def test_labels_alone_get_wilsons_interval_by_every_route(run, analysed):
    frame = table("a", *np.triu_indices(len(NAMES), 1))[["label", "distance"]]
    frame.to_csv("a.csv", index=False)
    run("convert", "a.csv", "a.h5", "--pairs", "a.csv", "--distance")
    np.savetxt("g.txt", frame.distance[frame.label])
    np.savetxt("i.txt", frame.distance[~frame.label])
    routes = "--scores a.csv", "--pairs a.csv a.csv", "--genuine a=g.txt --impostor i.txt"
    for route in (*(f"{each} --distance" for each in routes), "a.h5", "--pairs a.csv a.h5"):
        (row,) = analysed(f"verify {route} --fmr 0.1").select("fmr")
        wilson = binomtest(row.count, row.of).proportion_ci(method="wilson")
        assert row.interval == pytest.approx(tuple(wilson)), route


@pytest.mark.parametrize(
    ("lists", "report", "files"),
    [
        ({"gallery": NAMES[:80:4], "probes": NAMES[1::4]}, "rank = 2\nfpir = 0.5", ["results"]),
        ({"gallery": NAMES[::4], "probes": NAMES[1::4]}, "rank = [1, 3]\nmap = true", ["results"]),
        (
            {"gallery": NAMES[::4], "probes": NAMES[1::4]},
            "threshold = 0.5\nsimilarity = false",
            ["results", "verification"],
        ),
        ({"permute": NAMES}, "trials = 50\ndetails = true", ["results"]),
        ({}, "per_probe = true\ngap = 0.01", ["results"]),
        ({}, 'failures = "drop"\nsuspects = true\nfar = 0.01', ["results"]),
        (
            {},
            'dev = {a = "dev.csv", b = "dev.csv"}\nsimilarity = false',
            ["results", "verification"],
        ),
    ],
)
def test_a_studys_printed_commands_write_what_it_does(run, analysed, lists, report, files):
    table("a", *np.triu_indices(40, 1)).to_csv("dev.csv", index=False)
    for role, names in lists.items():
        pandas.DataFrame({"image": names, "subject": [n[:9] for n in names]}).to_csv(f"{role}.csv")
    Path("lists.toml").write_text("\n".join(f'{role} = "{role}.csv"' for role in lists))
    data = '[data]\nprotocol = "lists.toml"\n' if lists else ""
    matrices = '[matrices]\na = {features = "a.npz"}\nb = {features = "b.npz"}\n'
    Path("study.toml").write_text(f"{data}{matrices}[report]\n{report}")
    written = printed_commands_agree(run, "study.toml")
    assert written == [f"{name}.{kind}" for name in files for kind in ("json", "txt")]


def test_a_study_drops_the_pairs_of_a_missing_embedding(run, analysed):
    pairs = table("a", *np.triu_indices(len(NAMES), 1))
    pairs.drop(columns="distance").to_csv("pairs.csv", index=False)
    np.savez("a", features=FEATURES["a"][1:], names=NAMES[1:])
    Path("study.toml").write_text(
        'data.protocol = "pairs.csv"\nmatrices.a.features = "a.npz"\nreport.failures = "drop"'
    )
    kept = pairs[pairs.probe != NAMES[0]]
    right = csueval.metrics.equal_error_rate(kept.label, kept.distance, similarity=False)
    assert analysed("run study.toml -o out").summary()["a/eer"] == pytest.approx(right)


@pytest.mark.parametrize("tool", ["rank", "permute", "crossval", "verify"])
def test_the_width_of_an_id_says_who_is_who_as_stored_subjects_do(run, analysed, tool):
    np.savez("bare", features=FEATURES["a"], names=NAMES)
    stored, by_width = run.json(tool, "x=a.npz"), run.json(tool, "x=bare.npz", "--id-width", 9)
    assert "first 9 characters" in by_width.pop("identity", "first 9 characters")
    assert by_width == {key: value for key, value in stored.items() if key != "identity"}


@pytest.mark.parametrize("step", [1, 7])
def test_subjects_that_are_taken_from_the_names_are_not_called_stored(run, analysed, step):
    table("a", *(side[::step] for side in np.indices((96, 96)).reshape(2, -1))).to_csv("a.csv")
    for route in ("--scores a.csv", "--pairs a.csv a.csv"):
        assert run.json("verify", *route.split(), "--distance")["identity"].startswith(
            "by the name"
        )


def test_fusion_has_the_options_that_it_advises(run, analysed):
    table("a", *np.triu_indices(len(NAMES), 1)).drop(columns="distance").to_csv("pairs.csv")
    np.savetxt("names.txt", NAMES, "%s")
    for system, features in FEATURES.items():
        np.save(system, features)
    assert "--to" in run.refused("fuse", "a.npz", "b.npz", "-o", "fused", status=2)
    run("fuse", "a.npz", "b.npz", "--pairs", "pairs.csv", "-o", "fused", "--to", "hdf5")
    bare = "fuse", "a.npy", "b.npy", "--pairs", "pairs.csv", "-o", "named.h5"
    assert "--names" in run.refused(*bare)
    run(*bare, "--names", "names.txt")
    np.testing.assert_array_equal(
        csueval.load("fused").distances, csueval.load("named.h5").distances
    )


@pytest.fixture
def listed(here):
    first, second = np.triu_indices(96, 1)
    table("a", first, second).to_csv("plain.csv", index=False)
    return table("a", first, second)


def test_folds_count_whichever_table_has_them_and_must_agree(run, listed):
    folds = np.arange(len(listed)) % 5
    listed.assign(fold=folds).to_csv("folds.csv", index=False)
    listed.assign(fold=folds + 1).iloc[::-1].to_csv("alike.csv", index=False)
    listed.assign(fold=np.roll(folds, 1) % 4).to_csv("other.csv", index=False)
    found = {
        run.json("verify", "--distance", "--scores", a, "--scores", b)["results"][0]["accuracy"]
        for a, b in (
            ("plain.csv", "folds.csv"),
            ("folds.csv", "plain.csv"),
            ("alike.csv", "folds.csv"),
        )
    }
    assert len(found) == 1 and None not in found
    assert "different folds" in run.refused(
        "verify", "--distance", "--scores", "folds.csv", "--scores", "other.csv"
    )


def test_one_side_may_have_longer_paths_than_the_table_of_subjects(run, listed):
    listed.assign(probe="/data/" + listed.probe).to_csv("long.csv", index=False)
    pandas.DataFrame({"image": NAMES, "subject": WHO}).to_csv("who.csv", index=False)
    found = run.json(
        "verify",
        "--distance",
        "--scores",
        "long.csv",
        "--scores",
        "long again=long.csv",
        "--subjects",
        "who.csv",
    )
    assert (
        found["results"][0]["eer"]
        == run.json("verify", "--distance", "--scores", "plain.csv")["results"][0]["eer"]
    )


def test_what_would_be_scored_in_the_wrong_place_is_refused(run, listed):
    assert "no header with distanc " in run.refused(
        "verify", "--distance", "--scores", "plain.csv", "--columns", "score=distanc"
    )
    pandas.concat([listed, listed[:9]]).to_csv("twice.csv", index=False)
    assert "repeats pairs" in run.refused(
        "fuse", "--distance", "twice.csv", "twice.csv", "-o", "fused.h5"
    )
    templates = {"image": NAMES, "subject": WHO, "template": [f"t{i // 2}" for i in range(96)]}
    pandas.DataFrame(templates).to_csv("templates.csv", index=False)
    given = ["verify", "--distance", "--scores", "plain.csv", "--templates", "templates.csv"]
    assert "--templates" in run.refused(*given, status=2)
