"""Thresholds of each algorithm's own, failures to enrol and acquire, and requirements."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from statsmodels.stats.proportion import proportion_confint

import csueval
from csueval.evaluate.verification import dense
from tests.reading import first_screen, html_tables, numbers, shows

PEOPLE = 120
SAME = np.eye(PEOPLE, dtype=bool)


def similarities(seed, gap=4.0):
    return np.random.default_rng(seed).normal(size=SAME.shape) + gap * SAME


def matrix(values, similar=True):
    who = [f"s{i}" for i in range(PEOPLE)]
    sides = (csueval.ImageList([f"{side}{i}" for i in range(PEOPLE)], who) for side in "pg")
    return csueval.Matrix.from_array(values, *sides, similarity=similar)


def at_threshold(result):
    return next(point for point in result["operating_points"] if point["target"] is None)


@pytest.fixture
def products(here):
    """The second is worse, and gives distances on a scale of its own."""
    scores = {"a": similarities(0), "b": 500 - 100 * similarities(1, 3)}
    for label, values in scores.items():
        csueval.save(matrix(values, label == "a"), f"{label}.h5")
    return scores


def test_each_algorithm_is_counted_and_compared_at_its_own_threshold(run, products):
    found = run.json("verify", "a.h5", "b.h5", "--threshold", "b=250", "--threshold", "a=2.5")
    accepted = products["a"] >= 2.5, products["b"] <= 250
    for result, own in zip(found["results"], accepted):
        point = at_threshold(result)
        assert (point["fmr_errors"], point["fnmr_errors"]) == (own[~SAME].sum(), (~own[SAME]).sum())
    findings = {each["measure"]: each["finding"] for each in found["comparisons"]}
    assert (findings["fnmr_at_threshold"], findings["fmr_at_threshold"]) == ("a", None)

    both = {"a": "a.h5", "b": "b.h5"}
    assert csueval.verify(both, threshold={"a": np.float32(2.5), "b": 250}).to_dict() == found
    Path("s.toml").write_text(
        '[matrices]\na = "a.h5"\nb = "b.h5"\n[report]\nthreshold = { a = 2.5, b = 250 }'
    )
    run("run", "s.toml", "-o", "out")
    saved = pandas.read_json("out/verification.json", typ="series")
    assert [at_threshold(each)["threshold"] for each in saved["results"]] == [2.5, 250]


@pytest.mark.parametrize("given", ["a=2", "a=2 c=3", "a=2 b=3 c=4", "a=2 3", "a=2 a=3", "a=x b=1"])
def test_thresholds_must_fit_the_labels(run, products, given):
    words = [f"--threshold={each}" for each in given.split()]
    assert "--threshold" in run.refused("verify", "a.h5", "b.h5", *words, status=2)


@pytest.mark.parametrize("shift", [100, -100])
def test_one_threshold_is_refused_outside_any_algorithms_scores(shift):
    values = similarities(1) + shift
    values[0] = np.nan  # A failure lies beyond every threshold.
    systems = {"a": matrix(similarities(0)), "b": matrix(values)}
    with pytest.raises(csueval.InputError, match="'b'"):
        csueval.verify(systems, threshold=2, failures="miss")
    assert csueval.verify(systems["b"], threshold=2, failures="miss").summary()


@pytest.mark.parametrize("route", ["in memory", "sifted", "listed"])
def test_failures_have_rates_of_their_own_and_both_identities_hold(route, monkeypatch):
    monkeypatch.setattr(dense, "_MOST_IN_MEMORY", 0 if route == "sifted" else 1 << 23)
    values = similarities(0, 3)
    values[:24] = np.nan
    given = {"matrices": matrix(values)}
    if route == "listed":
        frame = pandas.DataFrame({"label": SAME.ravel(), "score": values.ravel()})
        given = {"scores": frame, "similarity": True}
    (result,) = csueval.verify(**given, threshold=2, failures="miss").to_dict()["results"]
    point, made = at_threshold(result), values[24:]
    assert result["fta"] == 0.2 and result["fte"] == (None if route == "listed" else 0)
    assert point["completed_fnmr"] == pytest.approx((made[SAME[24:]] < 2).mean())
    assert point["completed_fmr"] == pytest.approx((made[~SAME[24:]] >= 2).mean())
    assert point["fnmr"] == pytest.approx(0.2 + 0.8 * point["completed_fnmr"])
    assert point["fmr"] == pytest.approx(0.8 * point["completed_fmr"])

    (dropped,) = csueval.verify(**given, threshold=2, failures="drop").to_dict()["results"]
    for rate in ("fmr", "fnmr"):
        expected = at_threshold(dropped)[f"{rate}_interval"]
        assert point[f"completed_{rate}_interval"] == pytest.approx(expected, rel=0.02)


def test_a_failure_to_enrol_is_no_failure_to_acquire():
    values = similarities(0, 3)
    values[:, 100:], values[:10] = np.nan, np.nan
    systems = {"a": matrix(values), "b": matrix(similarities(1))}
    results = csueval.verify(systems, threshold=2, failures="miss")
    a, b = results.to_dict()["results"]
    assert (a["fte"], a["fta"], b["fte"], b["fta"]) == (20 / 120, 0.1, 0, 0)
    (table,) = (t for t in html_tables(results.to_text("html")) if "FTA (%)" in t.headings)
    fnmr = (np.diag(values)[10:100] < 2).mean()
    rates = {"FTE": 1 / 6, "FTA": 0.1, "FNMR": fnmr, "GFRR": 1 - (1 - fnmr) * 0.9 * 5 / 6}
    assert all(shows(table.cell("a", name).text, v, percent=True) for name, v in rates.items())


def verdicts(found):
    return {(each["algorithm"], each["requirement"]): each for each in found["requirements"]}


def test_a_limit_is_judged_by_the_ends_of_the_usual_interval(products):
    given = {"matrices": "b.h5", "threshold": 250}
    point = at_threshold(csueval.verify(**given).to_dict()["results"][0])
    low, high = proportion_confint(point["fnmr_errors"], PEOPLE, method="wilson")
    limits = {high + 1e-6: "met", high - 1e-6: "undecided", low + 1e-6: "undecided"}
    limits[low - 1e-6] = "not met"
    for spelled in ("fnmr<={}", "FRR ≤ {percent} %", "tar>={rest}"):
        claims = [spelled.format(x, percent=100 * x, rest=1 - x) for x in limits]
        found = csueval.verify(**given, require=claims).to_dict()["requirements"]
        assert [each["verdict"] for each in found] == list(limits.values())
        assert found[0]["bound"] == pytest.approx(1 - high if "tar" in spelled else high)
        assert [bool(each["subjects_needed"]) for each in found] == [False, True, True, False]


def test_the_subjects_that_an_undecided_claim_asks_for_settle_it_four_times_in_five(products):
    found = csueval.verify("b.h5", threshold=250, require="fnmr<=40%").to_dict()
    (claim,) = found["requirements"]
    needed = claim["subjects_needed"]
    errors = np.random.default_rng(0).binomial(needed, claim["value"], 4000)
    assert 0.7 < np.mean(proportion_confint(errors, needed, method="wilson")[1] <= 0.4) < 0.9


@pytest.mark.parametrize("order", [1, -1])
def test_a_factor_of_another_algorithm_is_judged_by_the_ratios_interval(products, order):
    both, claims = ["a.h5", "b.h5"][::order], ["eer<=1.1*b", "eer<=1.1*a", "tar@0.01>=0.99*b"]
    found = verdicts(csueval.verify(both, require=claims).to_dict())
    assert {key: each["verdict"] for key, each in found.items()} == {
        ("a", "eer<=1.1*b"): "met",
        ("b", "eer<=1.1*a"): "not met",
        ("a", "tar@0.01>=0.99*b"): "met",
    }
    rates = csueval.verify(both, fars=[0.01]).summary()
    assert found["a", claims[2]]["value"] == pytest.approx(
        rates["a/tar@0.01"] / rates["b/tar@0.01"]
    )
    low, high = found["a", claims[0]]["interval"]
    assert low < rates["a/eer"] / rates["b/eer"] < high
    assert found["b", claims[1]]["interval"] == pytest.approx([1 / high, 1 / low])


@pytest.mark.parametrize(
    ("tool", "claim", "status"),
    [
        ("verify", "fnmr@2e-3<=60%", 0),
        ("verify", "mindcf@0.05<=0.01", 3),
        ("rank", "rank@5>=0.9", 0),
        ("rank", "map>=0.92", 3),
    ],
)
def test_every_route_gives_the_verdict_and_the_status(run, products, tool, claim, status):
    asked = ["a.h5", "--require", claim]
    (found,) = json.loads(run(tool, *asked, "--format=json", status=status).stdout)["requirements"]
    assert (found["verdict"] == "met") == (not status)
    run(tool, *asked, "-o", "saved.tsv", status=status)
    assert csueval.load_results("saved.tsv").to_dict()["requirements"] == [found]
    run("report", *asked, "-o", "r.html", status=status)
    Path("s.toml").write_text(f'matrices.a = "a.h5"\nreport.require = ["{claim}"]')
    for _ in ("run", "up to date"):
        run("run", "s.toml", "-o", "out", status=status)
    for page in (Path("r.html"), Path("out/report.html")):
        table = html_tables(first_screen(page.read_text()))[0]
        assert table.cell("a", "verdict").text == found["verdict"]
        ends = zip(numbers(table.cell("a", "measured").interval), found["interval"])
        assert all(shows(*end, percent="dcf" not in claim) for end in ends)
    for style in ("table", "markdown", "latex"):
        assert found["verdict"] in run(tool, *asked, "--format", style, status=status).stdout


def test_nothing_is_met_on_unknown_subjects_or_on_those_in_training():
    frame = pandas.DataFrame({"label": SAME.ravel(), "score": similarities(0).ravel()})
    scores = matrix(similarities(0))
    trained = replace(scores, training=scores.rows.take([0, 1]))
    for given in ({"scores": frame, "similarity": True}, {"matrices": trained}):
        (claim,) = csueval.verify(**given, require="eer<=40%").to_dict()["requirements"]
        assert claim["bound"] < 0.4 and claim["verdict"] == "undecided"


@pytest.mark.parametrize(
    "claim",
    [
        "fnmr",
        "eer<15%",
        "eer<=15",
        "eer<=0",
        "eer<=nan",
        "auc>=0.9",
        "eer<=1.1*c",
        "eer<=1.1*a",
        "fmr<=0.1",
        "accuracy>=0.9",
        "rank@0.5>=0.9",
        "fta<=1%",
        "eer@0.1<=0.5",
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused(run, products, claim):
    run.refused("verify", "a.h5", "--require", claim, status=2)


def test_failing_helps_to_meet_no_limit():
    values = similarities(0)
    values[:80] = np.nan  # Of the others, 2.3% of the impostors and of the mates are wrong.
    claims = ["fmr<=1.5%", "far<=1.5%", "fnmr<=30%", "fta<=30%", "fmr_at_threshold<=1.5%"]
    results = csueval.verify(matrix(values), threshold=2, failures="miss", require=claims)
    found = [each["verdict"] for each in results.to_dict()["requirements"]]
    assert found == ["not met", "met", "not met", "not met", "not met"]
    assert "FAR at the given threshold ≤" in results.to_text()
    both = {"old": matrix(similarities(0)), "new": matrix(values)}
    with pytest.raises(csueval.InputError, match="far"):
        csueval.verify(both, threshold=2, failures="miss", require="fmr<=0.7*old")


def test_a_development_set_must_have_other_subjects_and_each_threshold_a_name():
    test, dev = matrix(similarities(0)), matrix(similarities(1))
    with pytest.raises(csueval.InputError, match="tar_at_dev") as refusal:
        csueval.verify(test, dev=dev, threshold=2, require="tar>=80%")
    assert "tar_at_threshold" in str(refusal.value)
    claims = ["tar_at_threshold>=80%", "tar_at_dev>=80%", "hter<=20%", "cllr<=0.5"]
    found = csueval.verify(test, dev=dev, threshold=2, require=claims).to_dict()["requirements"]
    assert [each["verdict"] for each in found] == ["met", *["undecided"] * 3]


def test_no_number_of_subjects_is_promised_where_runs_differ():
    runs = {"a": [matrix(similarities(0, 4)), matrix(similarities(1, 2))]}
    (found,) = csueval.verify(runs, require="eer<=15%").to_dict()["requirements"]
    assert (found["verdict"], found["subjects_needed"]) == ("undecided", None)


def test_a_threshold_for_embeddings_is_a_cosine_by_every_route_or_is_refused(run, here):
    rng, who = np.random.default_rng(0), np.arange(120) // 3
    rows = rng.normal(size=(40, 8))[who] + rng.normal(size=(120, 8)) / 2
    np.savez("net.npz", features=rows, names=[f"i{i}" for i in range(120)], subjects=who)
    run("distances", "--features", "net.npz", "-o", "net.h5")
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    right = (rows @ rows.T < 0.7)[np.equal.outer(who, who)].sum()
    for given in ("net.npz", "net.h5", csueval.load("net.h5")):
        with pytest.raises(csueval.InputError, match="cosine"):
            csueval.verify(given, threshold=0.7)
        (found,) = csueval.verify(given, threshold=0.7, similarity=True).to_dict()["results"]
        assert at_threshold(found)["fnmr_errors"] == right
    study = 'matrices.net.features = "net.npz"\n[report]\nthreshold = 0.7\n'
    Path("s.toml").write_text(study)
    assert "similarity = true" in run.refused("run", "s.toml", "-o", "out")
    Path("s.toml").write_text(study + "similarity = true")
    run("run", "s.toml", "-o", "out")
    (found,) = json.loads(Path("out/verification.json").read_text())["results"]
    assert at_threshold(found)["fnmr_errors"] == right
