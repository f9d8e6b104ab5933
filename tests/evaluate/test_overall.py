"""The mean over sets, a file for each list, and the choice of the best."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest

import csueval
from tests import madeup
from tests.reading import first_screen, html_tables, shows, terminal_tables, winners

PEOPLE, SETS = 150, {"near": 0.8, "far": 1.3}


def embeddings(seed, noise):
    rng = np.random.default_rng(seed)
    return np.repeat(rng.normal(size=(PEOPLE, 16)), 4, 0) + noise * rng.normal(
        size=(4 * PEOPLE, 16)
    )


def write_benchmark(name, who="s"):
    """Its images are named as those of any other, but have other embeddings."""
    names = np.array([f"{who}{i // 4}/{i % 4}.jpg" for i in range(4 * PEOPLE)])
    first = np.tile(np.arange(0, 4 * PEOPLE, 2), 2)
    second = (first + np.repeat([1, 9], 2 * PEOPLE)) % (4 * PEOPLE)
    pairs = {"probe": names[first], "gallery": names[second], "label": first // 4 == second // 4}
    pandas.DataFrame(pairs | {"fold": first // 60}).to_csv(f"{name}.csv", index=False)
    return names


@pytest.fixture
def benchmarks(here):
    for seed, run in enumerate(("old", "new1", "new2")):
        Path(run).mkdir()
        for name, noise in SETS.items():
            rows = embeddings([seed, len(name)], noise * (0.75 if seed else 1))
            np.savez(f"{run}/{name}.npz", features=rows, names=write_benchmark(name))
    return ["--pairs", "near.csv", "--pairs", "far.csv"]


SYSTEMS = ["old/{protocol}.npz", "new=new1/{protocol}.npz", "new=new2/{protocol}.npz"]


def by_set(found, algorithm):
    return {each["probe_set"]: each for each in found["results"] if each["algorithm"] == algorithm}


def test_one_command_gives_each_benchmarks_own_values_and_their_mean(run, benchmarks):
    found = run.json("verify", *benchmarks, *SYSTEMS, "--mean")
    for name in SETS:
        files = [each.replace("{protocol}", name) for each in SYSTEMS]
        alone = run.json("verify", "--pairs", f"{name}.csv", f"old={files[0]}", *files[1:])
        assert [by_set(found, each)[name] for each in ("old", "new")] == alone["results"]
    *sets, mean = by_set(found, "new").values()
    for key in ("accuracy", "eer"):
        assert mean[key] == pytest.approx(np.mean([each[key] for each in sets]))
    assert mean["std"] == pytest.approx(np.std([each["accuracy"] for each in sets], ddof=1))
    widths = [np.ptp(each["accuracy_interval"]) for each in (*sets, mean)]
    assert widths[2] < np.mean(widths[:2])
    assert {c["finding"] for c in found["comparisons"] if c["probe_set"] == "mean"} == {"new"}

    text = run("verify", *benchmarks, *SYSTEMS, "--mean").stdout
    run("report", *benchmarks, *SYSTEMS, "--mean", "-o", "r.html")
    page = Path("r.html").read_text()
    assert winners(text) == {("new", "old")} and "new2/far.npz" in page
    for table in (terminal_tables(text)[0], html_tables(first_screen(page))[0]):
        assert table.headings == ["algorithm", "near", "far", "mean", "std"]
        assert shows(table.cell("new", "mean").text, mean["accuracy"], percent=True)
        assert shows(table.cell("new", "std").text, mean["std"], percent=True)


def test_a_copy_of_a_benchmark_adds_nothing_but_other_subjects_do(here):
    widths = {}
    for who in "sSt":
        for name, own in (("a", "s"), ("b", who)):
            np.savez(f"{name}.npz", features=embeddings(0, 1.2), names=write_benchmark(name, own))
        found = csueval.verify({"x": "{protocol}.npz"}, pairs=["a.csv", "b.csv"], mean=True)
        one, _, mean = (np.ptp(each["eer_interval"]) for each in found.to_dict()["results"])
        widths[who] = mean / one
    assert widths == pytest.approx({"s": 1, "S": 1, "t": 0.5**0.5}, abs=0.03)


def search(seed, gap, people=60):
    names, subjects, distances = madeup.scores(people, 3, seed, gap=gap)
    images = csueval.ImageList(names, subjects)
    gallery, one, other = (images.take(range(k, len(names), 3)) for k in range(3))
    protocol = csueval.Protocol(gallery, {"one": one, "other": other})
    return csueval.from_distances(distances, names, subjects=subjects), protocol


def test_the_mean_of_equally_large_probe_sets_is_the_rate_of_their_union(here):
    (a, protocol), (b, _) = search(0, 2.5), search(1, 1.5)
    found = csueval.rank({"a": a, "b": b}, protocol, mean=True, map=True).to_dict()
    both = [each for each in a.probes if each not in protocol.gallery.names]
    union = replace(protocol, probes={"all": csueval.ImageList(both, [n[:5] for n in both])})
    pooled = csueval.rank({"a": a, "b": b}, union, map=True).to_dict()["results"][0]
    mean = by_set(found, "a")["mean"]
    assert (mean["rate"], mean["map"]) == pytest.approx((pooled["rate"], pooled["map"]))
    assert mean["interval"] == pytest.approx(pooled["interval"], abs=0.005)

    for name, matrix in (("one", a), ("other", b)):
        csueval.save(matrix, f"{name}.h5")
    mixed = csueval.rank({"x": "{protocol}.h5"}, protocol).to_dict()["results"]
    assert [r["hits"] for r in mixed] == [
        by_set(found, label)[name]["hits"] for label, name in (("a", "one"), ("b", "other"))
    ]


def test_the_mean_compares_only_what_was_not_in_training():
    (a, protocol), (b, _) = search(0, 2.5), search(1, 2.5)
    trained = replace(a, training=a.rows.take(range(90)))
    found = csueval.rank({"a": trained, "b": b}, protocol, mean=True).to_dict()
    *sets, mean = found["comparisons"]
    assert mean["difference"] == pytest.approx(np.mean([each["difference"] for each in sets]))
    assert mean["unseen"] == 60 == by_set(found, "a")["mean"]["seen"]


def checkpoints(gaps):
    return {f"c{seed}": search(seed, gap, 150)[0] for seed, gap in enumerate(gaps)}


@pytest.mark.parametrize("analysis", [csueval.rank, csueval.verify])
def test_the_contenders_are_those_near_the_best_and_a_real_lead_is_found(analysis):
    results = analysis(checkpoints([2, 3.4, 3.4, 3.4, 2.2]), baseline="c0", select=True)
    (found,), values = results.to_dict()["selection"], results.summary()
    key, sign = ("rank@1", 1) if analysis is csueval.rank else ("eer", -1)
    best = max(("c1", "c2", "c3"), key=lambda name: sign * values[f"{name}/{key}"])
    assert found["best"] == found["finding"] == found["contenders"][0] == best
    assert len(found["contenders"]) >= 2 and set(found["contenders"]) <= {"c1", "c2", "c3"}
    seen = values[f"{best}/{key}"] - values[f"c0/{key}"]
    assert 0 < sign * found["difference"] < sign * seen
    assert found["interval"][0] < found["difference"] < found["interval"][1]
    (table,) = (t for t in terminal_tables(results.to_text()) if "contenders" in t.headings)
    assert shows(table.rows[0][-1].text, found["difference"], percent=True)


def test_the_best_of_equals_is_no_winner_in_any_order():
    systems = checkpoints([2.5] * 13)
    found = [
        csueval.rank(dict(given), baseline="c0", select=True).to_dict()["selection"][0]
        for given in (systems.items(), reversed(systems.items()))
    ]
    assert found[0] == found[1] and not found[0]["finding"]
    assert len(found[0]["contenders"]) > 6


def test_nothing_is_chosen_among_unknown_subjects():
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    scores = {
        name: pandas.DataFrame({"label": labels, "score": rng.normal(gap * labels)})
        for name, gap in (("a", 1), ("b", 3))
    }
    results = csueval.verify(scores=scores, similarity=True, select=True)
    assert results.to_dict()["selection"][0]["best"] is None and not winners(results.to_text())


def test_rfws_table_is_one_command_and_a_sorted_list_has_no_folds(run, shared):
    files = shared / "scores/rfw-phenotypes/race_{protocol}_6000.csv.xz"
    right = {"African": 0.10733, "Asian": 0.149, "Caucasian": 0.06367, "Indian": 0.10033}
    lists = [f"--pairs={name}={str(files).replace('{protocol}', name)}" for name in right]
    found = run.json("verify", *lists, files, "--distance", "--mean")
    *sets, mean = by_set(found, "vgg_cos_dist").values()
    assert [each["eer"] for each in sets] == pytest.approx([*right.values()], abs=1e-5)
    assert mean["eer"] == pytest.approx(np.mean([*right.values()]), abs=1e-5)
    assert not any(each["accuracy"] for each in sets) and "accuracy" not in mean
