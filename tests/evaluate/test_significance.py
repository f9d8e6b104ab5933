import itertools

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import binomtest
from statsmodels.stats.contingency_tables import mcnemar

from benchmarks import coverage
from csueval.core.samples import ImageList
from csueval.core.scores import Matrix
from csueval.evaluate.breakdown import regression
from csueval.evaluate.permute import permutation
from csueval.stats.contrast import exact_sign_flip, sampled_sign_flips
from csueval.stats.estimate import clustered_difference, clustered_rate
from tests import madeup
from tests.evaluate.twins import closed_form_scores


@pytest.mark.parametrize(("hits", "probes"), [(0, 10), (6, 30), (1190, 1195), (40, 40)])
def test_one_probe_a_subject_gives_wilsons_interval(hits, probes):
    ours = clustered_rate(np.arange(probes) < hits, np.ones(probes)).interval
    assert ours == pytest.approx(binomtest(hits, probes).proportion_ci(method="wilson"), abs=1e-12)


@pytest.mark.parametrize(
    ("wins", "losses"), [(0, 0), (1, 0), (9, 2), (5, 5), (3, 40), (2600, 2400)]
)
def test_one_probe_a_subject_gives_exact_mcnemar(wins, losses):
    differences = np.repeat([1, -1, 0], [wins, losses, 7])
    assert exact_sign_flip(differences) == pytest.approx(
        mcnemar([[7, wins], [losses, 0]], exact=True).pvalue, rel=1e-9
    )


@pytest.mark.parametrize("seed", range(6))
def test_sign_flips_against_enumeration(seed):
    differences = np.random.default_rng(seed).integers(-3, 6, 11)
    sums = np.array(list(itertools.product((1, -1), repeat=11))) @ differences
    exact = np.mean(abs(sums) >= abs(differences.sum()))
    assert exact_sign_flip(differences) == pytest.approx(exact)
    assert sampled_sign_flips(differences[:, None] / 7, seed)[0] == pytest.approx(exact, abs=0.012)


@pytest.mark.parametrize("sizes", [np.full(38, 12), coverage.sizes_of("dup I"), np.full(10, 2)])
def test_a_perfect_score_is_never_much_worse_off_than_one_miss(sizes):
    perfect = clustered_rate(sizes, sizes).interval[0]
    for subject in (0, len(sizes) - 1):
        one_miss = clustered_rate(sizes - (np.arange(len(sizes)) == subject), sizes).interval[0]
        assert perfect > one_miss - 0.025


def test_repeating_every_probe_adds_no_certainty():
    hits = np.random.default_rng(0).random(100) < 0.7
    once, repeated = clustered_rate(hits, np.ones(100)), clustered_rate(10 * hits, np.full(100, 10))
    assert repeated.interval == pytest.approx(once.interval, abs=0.003)


def test_no_disagreement_still_leaves_doubt():
    assert clustered_difference(np.zeros(30), np.ones(30))[1] == pytest.approx(
        (-0.095, 0.095), abs=0.001
    )


@pytest.mark.parametrize("rank", [1, 2, 5])
def test_the_closed_form_and_its_jackknife_against_a_plain_loop(rank):
    names, subjects, distances = madeup.scores(9, [2, 3, 20] * 3, gap=1)
    distances, subjects = distances.round(1), np.array(subjects)
    matrix = Matrix.from_array(distances, names, names)
    scores = (
        permutation({"a": matrix}, ImageList(names, subjects), trials=1, rank=rank)
        .results[0]
        .scores
    )
    np.testing.assert_allclose(
        scores.chances, closed_form_scores(distances, subjects, rank), atol=1e-12
    )
    for person in (0, 4, 8):
        kept = subjects != f"{person:05}"
        slow = closed_form_scores(distances[np.ix_(kept, kept)], subjects[kept], rank).mean()
        assert scores.left_out[person] == pytest.approx(slow)


def test_regression_against_a_plain_logit_and_where_it_cannot_be_done():
    rng = np.random.default_rng(0)
    subjects, light = np.arange(900) // 3, rng.choice(["day", "day", "dusk", "lamp"], 900)
    hits = (rng.random(900) < np.where(light == "day", 0.8, 0.5)) | (light == "lamp")
    fitted, kept = regression(hits, subjects, {"light": light}), light != "lamp"
    plain = sm.Logit(hits[kept], sm.add_constant(1.0 * (light[kept] == "dusk")))
    theirs = plain.fit(disp=0, cov_type="cluster", cov_kwds={"groups": subjects[kept]})
    odds, interval, p = fitted["light", "dusk", "day"]
    assert odds == pytest.approx(np.exp(theirs.params[1])) and p < 1e-6
    assert interval == pytest.approx(np.exp(theirs.conf_int()[1]), rel=0.02)
    assert fitted["light", "lamp", "day"] == ()
    assert not any(regression(hits, subjects, {"light": light, "again": light}).values())


@pytest.mark.parametrize(
    ("case", "repeats"),
    [
        ("dup I, rate 0.85", 1000),
        ("permutation, 40 people, rate 0.6", 300),
        ("verification, dup II, EER 0.1", 300),
    ],
)
def test_a_small_simulation(case, repeats):
    # The targets, 93-97 % and at most 6.5 %, widened by two standard errors of so few repeats.
    slack = 2 * (0.05 * 0.95 / repeats) ** 0.5
    shares = coverage.simulate(case, repeats)
    if "McNemar" in shares:  # The clusters are strong enough to break the usual methods.
        assert shares.pop("McNemar") > 0.075 and shares.pop("plain Wilson") < 0.9
    assert shares.pop("test", 0) <= 0.065 + slack
    for name, share in shares.items():
        assert "CSU" in name or 0.93 - slack <= share <= 0.97 + slack, name
