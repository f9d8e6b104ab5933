import numpy as np
import pytest

import csueval
from csueval import metrics
from csueval.stats.rates import rate_of_cases
from csueval.stats.thresholds import at_least_cost
from tests import madeup
from tests.reading import terminal_tables, winners


def systems(seed):
    made = {
        label: madeup.scores(60, 3, seed + i, gap)
        for i, (label, gap) in enumerate((("a", 3), ("b", 1.8)))
    }
    return {
        k: csueval.from_distances(d.round(1), n, subjects=[f"{seed}-{s}" for s in who])
        for k, (n, who, d) in made.items()
    }


def kinds(matrix):
    values, same = matrix.to_array(), np.equal.outer(matrix.rows.subjects, matrix.rows.subjects)
    return values[same & ~np.eye(len(same), dtype=bool)], values[~same]


@pytest.mark.parametrize("prior", [0.001, 0.05, 0.5, 0.9])
def test_the_least_cost_of_tied_scores(prior):
    results = csueval.verify(both := systems(0), dcfs=[prior])
    for found, matrix in zip(results.to_dict()["results"], both.values()):
        genuine, impostor = kinds(matrix)
        thresholds = [-np.inf, *np.unique([*genuine, *impostor])]
        costs = [
            prior * np.mean(genuine > t) + (1 - prior) * np.mean(impostor <= t) for t in thresholds
        ]
        (cost,) = found["costs"]
        assert cost["min_dcf"] == pytest.approx(min(costs) / min(prior, 1 - prior))
        assert (
            cost["interval"][0] < cost["min_dcf"] <= cost["interval"][1] and cost["target"] == prior
        )
        labels = np.arange(len(genuine) + len(impostor)) < len(genuine)
        assert metrics.min_dcf(
            labels, [*genuine, *impostor], prior, similarity=False
        ) == pytest.approx(cost["min_dcf"])
    if prior in (0.05, 0.5):
        assert winners(results.to_text(), "min_dcf") == {("a", "b")}


@pytest.mark.parametrize("fmrs", [[], [0.01]])
def test_each_system_gets_the_threshold_of_its_own_development_set(here, fmrs):
    tested, dev = systems(0), systems(7)
    for label, matrix in dev.items():
        csueval.save(matrix, f"{label}.h5")
    results = csueval.verify(tested, dev={"b": "b.h5", "a": "a.h5"}, fmrs=fmrs)
    in_order = csueval.verify(tested, dev=["a.h5", "b.h5"], fmrs=fmrs)
    assert results.rows == in_order.rows and set(results.notes) == set(in_order.notes)
    for found, label in zip(results.to_dict()["results"], tested):
        there = csueval.verify(dev[label], fmrs=fmrs).to_dict()["results"][0]
        threshold = (there["operating_points"][0] if fmrs else there["eer_point"])["threshold"]
        scores = np.concatenate(kinds(dev[label]))
        threshold = (threshold + scores[scores > threshold].min()) / 2
        genuine, impostor = kinds(tested[label])
        assert found["dev_point"]["threshold"] == pytest.approx(threshold, abs=1e-6)
        assert found["hter"] == pytest.approx(
            (np.mean(genuine > threshold) + np.mean(impostor <= threshold)) / 2
        )
    text = results.to_text()
    # At a target FMR, the FNMR says it all.
    assert winners(text, "fnmr_at_dev" if fmrs else "hter") == {("a", "b")}
    assert terminal_tables(text)[0].cell("a", "HTER").marks == "b" and "flatters" not in text


def test_the_table_says_what_each_threshold_was_set_for(here):
    csueval.save(systems(7)["a"], "dev.h5")

    def tables(*fmrs):
        text = csueval.verify({"a": systems(0)["a"]}, dev="dev.h5", fmrs=fmrs).to_text()
        return [table for table in terminal_tables(text) if "development" in table.title]

    (at_eer,), (only,), (loose, strict) = tables(), tables(0.01), tables(0.1, 0.01)
    assert "EER" in at_eer.title and "FMR 1e-2" in only.title and "FMR 1e-1" in loose.title
    assert strict == only and loose.rows != only.rows


def test_a_development_set_that_leaks_or_runs_the_other_way(here):
    tested, (names, _, distances) = systems(0)["a"], madeup.scores(60, 3, 5, 3)
    who = tested.rows.subjects
    csueval.save(tested, "test.h5")
    csueval.save(csueval.from_distances(distances, names, subjects=who), "same-people.h5")
    csueval.save(csueval.from_similarities(-distances, names, subjects=who), "reversed.h5")
    assert (
        "60 subjects of probes also took part"
        in csueval.verify("test.h5", dev="same-people.h5").to_text()
    )
    for dev, words in (
        ("test.h5", "the very scores"),
        ("reversed.h5", "no threshold carries over"),
    ):
        with pytest.raises(csueval.InputError, match=words):
            csueval.verify("test.h5", dev=dev)


def test_stated_subjects_reach_the_development_set(here):
    names, who, distances = madeup.scores(60, 3, 9, 3)
    dev_names, tested = [f"dev-{name}" for name in names], systems(0)["a"]
    csueval.save(csueval.from_distances(distances, dev_names, subjects=who), "right.h5")
    csueval.save(
        csueval.from_distances(distances, dev_names, subjects=np.arange(180) // 6), "stale.h5"
    )
    everyone = csueval.ImageList([*tested.probes, *dev_names], [*tested.rows.subjects, *who])
    right = csueval.verify(tested, dev="right.h5").figure("hter")
    assert csueval.verify(tested, dev="stale.h5", subjects=everyone).figure("hter") == right
    assert csueval.verify(tested, dev="stale.h5").figure("hter") != right


@pytest.mark.parametrize(("prior", "genuine", "cost"), [(0.9, np.nan, 1), (0.05, 0, 0)])
def test_a_cost_at_either_end_lies_in_a_sensible_interval(prior, genuine, cost):
    names, who, distances = madeup.scores(20, 2, 0, 3)
    values = np.where(np.equal.outer(who, who), genuine, 5 + abs(distances))
    matrix = csueval.from_distances(values, names, subjects=who)
    (row,) = csueval.verify(matrix, dcfs=[prior], failures="miss").select("min_dcf")
    assert row.low <= row.value == cost <= row.high and (cost or row.high < 0.3)


def test_a_cost_with_no_false_match_allows_for_one():
    """Among 3,000 impostors at a prior of 0.01, each false match costs 99 / 3000."""
    miss, match = (rate_of_cases(np.arange(3000) < n, np.arange(3000)) for n in (800, 0))
    cost = at_least_cost(miss, match, (1, 99), elasticity=0)
    # The optimism of the least cost is then as large as one false match too.
    assert cost.variance == pytest.approx(miss.variance + 2 * (99 / 3000) ** 2)
