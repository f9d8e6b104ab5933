"""Thresholds of each algorithm's own, failures to enrol and acquire, and requirements."""

from pathlib import Path

import numpy as np
import pandas
import pytest

import csueval
from csueval.evaluate.verification import dense
from tests.reading import html_tables, shows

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
