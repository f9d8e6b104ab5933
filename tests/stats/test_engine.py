import re
from unittest import mock

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import binomtest
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from benchmarks import coverage, worlds
from benchmarks.simulation import each_alone
from csueval.core.metric_table import METRICS, Metric
from csueval.core.results import Row
from csueval.evaluate.inference import Inference
from csueval.stats.contrast import Contrast
from csueval.stats.multiplicity import holm
from csueval.stats.rates import pair_rate, rate
from csueval.stats.regression import regression


def one_probe_each(only_a, only_b, people, both_miss=0.2):
    kinds = [only_a, only_b, round(both_miss * people)]
    sizes = [*kinds, people - sum(kinds)]
    return Contrast(
        *(rate(np.repeat(h, sizes), np.ones(people)) for h in ([1, 0, 0, 1], [0, 1, 0, 1]))
    )


@pytest.mark.parametrize("alpha", [0.05, 0.2])
@pytest.mark.parametrize(("hits", "probes"), [(0, 10), (6, 30), (1190, 1195), (40, 40)])
def test_one_probe_a_subject_gives_wilsons_interval(hits, probes, alpha):
    ours = rate(np.arange(probes) < hits, np.ones(probes)).interval(alpha)
    assert ours == pytest.approx(
        binomtest(hits, probes).proportion_ci(1 - alpha, "wilson"), abs=1e-12
    )


@pytest.mark.parametrize(("wins", "losses"), [(30, 15), (9, 2), (5, 5), (3, 40), (120, 150)])
def test_one_probe_a_subject_gives_nearly_mcnemars_test(wins, losses):
    theirs = mcnemar([[0, wins], [losses, 0]], exact=False, correction=False).pvalue
    assert one_probe_each(wins, losses, 1195).p == pytest.approx(theirs, abs=0.003)


def test_a_difference_against_a_bootstrap_of_people():
    rng, sizes = np.random.default_rng(0), worlds.sizes_of("dup I")
    who = worlds.owners(sizes)
    a, b = (np.bincount(who, hits) for hits in worlds.hits(who, [0.7, 0.6], rng))
    drawn = rng.integers(len(sizes), size=(20_000, len(sizes)))
    gaps = (a - b)[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)
    ours = Contrast(rate(a, sizes), rate(b, sizes)).interval(0.05)
    assert ours == pytest.approx(np.quantile(gaps, [0.025, 0.975]), abs=0.007)


def test_the_variance_of_a_rate_over_pairs_against_new_people():
    rng, (first, second), rates, variances = (
        np.random.default_rng(0),
        np.triu_indices(60, 1),
        [],
        [],
    )
    for _ in range(1500):
        proneness = rng.normal(size=60)
        wrong = 0.2 * (proneness[first] + proneness[second]) + rng.normal(size=len(first)) > 1.5
        dyads = first[wrong], second[wrong], np.ones(wrong.sum())
        events = np.bincount(np.concatenate(dyads[:2]), minlength=60)
        estimate = pair_rate(events, np.full(60, 59), dyads)
        rates.append(estimate.value), variances.append(estimate.variance)
    assert np.mean(variances) == pytest.approx(np.var(rates), rel=0.1)


@pytest.mark.parametrize("seed", range(30))
def test_the_interval_the_ratio_and_the_test_agree_at_every_level(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.geometric(0.4, rng.integers(3, 200))
    a, b = (rate(rng.binomial(sizes, p), sizes) for p in rng.choice([0, 0.02, 0.1, 0.3, 0.9, 1], 2))
    contrast, mirrored = Contrast(a, b), Contrast(b, a)
    assert mirrored.p == pytest.approx(contrast.p)
    assert mirrored.interval(0.05) == pytest.approx([-end for end in contrast.interval(0.05)[::-1]])
    for alpha in (contrast.p * 0.999, contrast.p * 1.001, 0.05):
        if 1e-100 < alpha < 1:
            (low, high), (least, most) = contrast.interval(alpha), contrast.ratio_interval(alpha)
            assert (low > 0 or high < 0) == (least > 1 or most < 1) == (contrast.p < alpha)
            assert (contrast.margin(alpha) > 1) == (contrast.p < alpha)


@pytest.mark.parametrize("seed", range(10))
def test_holm_against_statsmodels(seed):
    p = np.random.default_rng(seed).choice([1e-4, 0.004, 0.008, 0.02, 0.04, 0.6], 7)
    corrected, levels = holm(p, 0.05)
    rejected, theirs, *_ = multipletests(p, method="holm")
    assert corrected == pytest.approx(theirs) and (p < levels).tolist() == rejected.tolist()


def test_holms_levels_by_hand():
    assert holm([0.5, 0.001, 0.03, 0.04], 0.06)[1] == pytest.approx([0.02, 0.015, 0.02, 0.02])


def test_weighted_holm_by_hand():
    """The weights are 0.4, 0.4, 0.1 and 0.1, so the order is the third, first, second, fourth."""
    corrected, levels = holm([0.01, 0.03, 0.002, 0.02], 0.05, [True, True, False, False])
    assert corrected == pytest.approx([0.0225, 0.0375, 0.02, 0.0375])
    assert levels == pytest.approx([0.05 * 4 / 9, 0.04, 0.005, 0.05])


@pytest.mark.parametrize("seed", range(20))
def test_a_weighted_test_is_rejected_exactly_when_it_is_below_its_level(seed):
    rng = np.random.default_rng(seed)
    p, main = 10 ** rng.uniform(-3.5, -0.5, 9), (rng.random(9) < 0.4).tolist()
    corrected, levels = holm(p, 0.05, main)
    assert (np.array(corrected) < 0.05).tolist() == (p < levels).tolist()


@pytest.mark.parametrize("seed", range(30))
def test_a_gap_that_was_not_significant_takes_more_people_than_were_tested(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, rng.choice([3, 400]), rng.integers(5, 200))
    chance = rng.choice([0.004, 0.02, 0.3])
    contrast = Contrast(*(rate(rng.binomial(sizes, chance), sizes) for _ in "ab"))
    for alpha in (contrast.p * 0.99, contrast.p / 20):
        assert contrast.people_needed(abs(contrast.difference), alpha) > len(sizes)


@pytest.mark.parametrize("sizes", [np.full(38, 12), worlds.sizes_of("dup I"), np.full(10, 2)])
def test_a_perfect_score_is_never_much_worse_off_than_one_miss(sizes):
    perfect = rate(sizes, sizes).interval(0.05)[0]
    for subject in (0, len(sizes) - 1):
        one_miss = rate(sizes - (np.arange(len(sizes)) == subject), sizes).interval(0.05)[0]
        assert perfect > one_miss - 0.025


def test_repeating_every_probe_adds_no_certainty():
    hits = np.random.default_rng(0).random(100) < 0.7
    once, repeated = rate(hits, np.ones(100)), rate(10 * hits, np.full(100, 10))
    assert repeated.interval(0.05) == pytest.approx(once.interval(0.05), abs=0.003)


def test_no_disagreement_still_leaves_doubt_and_one_person_shows_nothing():
    # With no variance, the reach is t² times one person's weight.
    assert one_probe_each(0, 0, 30).interval(0.05) == pytest.approx((-0.1394, 0.1394), abs=1e-4)
    alone = Contrast(*(rate(np.array([hits]), np.array([50])) for hits in (50, 0)))
    assert (alone.p, alone.interval(0.05)) == (1, (-1, 1))


def test_regression_against_a_plain_logit_and_where_it_cannot_be_done():
    rng = np.random.default_rng(0)
    subjects, light = np.arange(900) // 3, rng.choice(["day", "day", "dusk", "lamp"], 900)
    hits = (rng.random(900) < np.where(light == "day", 0.8, 0.5)) | (light == "lamp")
    fitted, kept = (
        regression(hits, subjects, {"light": light}, subjects >= 0, 0.05),
        light != "lamp",
    )
    plain = sm.Logit(hits[kept], sm.add_constant(1.0 * (light[kept] == "dusk")))
    theirs = plain.fit(disp=0, cov_type="cluster", cov_kwds={"groups": subjects[kept]})
    odds, interval, p = fitted["light", "dusk", "day"]
    assert odds == pytest.approx(np.exp(theirs.params[1])) and p < 1e-6
    assert interval == pytest.approx(np.exp(theirs.conf_int()[1]), rel=0.02)
    assert fitted["light", "lamp", "day"] == ()
    assert not any(
        regression(hits, subjects, {"light": light, "again": light}, subjects >= 0, 0.05).values()
    )


@pytest.mark.parametrize(
    ("case", "repeats"),
    [
        ("dup I, rate 0.85", 1000),
        ("permutation, 40 people, gap 2, rank 5, tied", 300),
        ("pair list, 100 people, tied", 300),
        ("mAP, 20 people, all pairs, gap 2.5", 100),
        ("accuracy, 100 people, gap 3.8", 150),
    ],
)
def test_a_small_simulation(case, repeats):
    # The targets, 93 % and 6.5 %, widened by two standard errors of so few repeats.
    slack = 2 * (0.05 * 0.95 / repeats) ** 0.5
    for measure, shares in coverage.simulate(coverage.cases()[case], repeats).items():
        if (
            "error bars apart" in shares
        ):  # The clusters are strong enough to break the usual methods.
            assert min(map(shares.pop, ("McNemar", "error bars apart", "t-test of folds"))) > 0.2
        shares = {k: v for k, v in shares.items() if not re.search("power|width|bootstrap", k)}
        if "McNemar" in shares:
            assert shares.pop("McNemar") > 0.075 and shares.pop("plain Wilson") < 0.9
        assert shares.pop("false findings", 0) <= 0.065 + slack, measure
        assert min(shares.values()) >= 0.93 - slack, measure
        assert "pair list" in case or max(shares.values()) <= 0.97 + slack, measure


@pytest.mark.parametrize(
    ("case", "repeats"),
    [
        ("best of 20, dup I, lead 0", 120),
        ("claims of ranks, dup II, heavy tails", 120),
        ("Cllr, bold, 30 people, heavy tails", 80),
    ],
)
def test_a_small_simulation_of_decisions(case, repeats):
    slack = 2 * (0.05 * 0.95 / repeats) ** 0.5
    for shares in coverage.simulate(coverage.cases()[case], repeats).values():
        false = [share for key, share in shares.items() if key.startswith("false")]
        held = [shares[key] for key in ("figure", "gap", "holds the best") if key in shares]
        assert max(false) <= 0.065 + slack and min(held) >= 0.93 - slack
        assert abs(shares.get("bias", 0)) < 0.01


def test_a_cost_above_one_keeps_its_coverage_and_its_winner():
    """Skewed costs with a true mean of 2.4, of 60 subjects with 5 cases each."""
    family, covered, winners = Row(measure="cost"), [], []
    cost = Metric(key="cost", title="cost", lower_is_better=True, unit="bits", method="")
    with mock.patch.dict(METRICS, cost=cost):
        for rng in map(np.random.default_rng, range(400)):
            totals = rng.gamma(2, 1.2, 60) * rng.gamma(5, 1, 60)
            estimates = {"a": rate(totals, np.full(60, 5)), "b": rate(2 * totals, np.full(60, 5))}
            own = Inference().with_interval(family, estimates["a"])
            pair = each_alone(Inference().compare(family, estimates)).rows[0]
            covered.append([own.low < 2.4 < own.high, pair.low < -2.4 < pair.high])
            winners.append(pair.finding)
            assert own.high - own.low < 2.4
    assert min(np.mean(covered, axis=0)) > 0.93 and set(winners) == {"a"}
