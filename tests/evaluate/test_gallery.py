"""The gallery is a sample too. Each rival's weight is checked by taking that person out of it."""

import runpy
from dataclasses import replace

import h5py
import numpy as np
import pytest
from scipy.stats import binomtest

import csueval
from benchmarks import conclusions, worlds
from benchmarks.simulation import OPTIONS, simulate
from csueval.core.samples import Samples
from csueval.evaluate.rivals import Rivals
from csueval.evaluate.search import Search

WHO = np.repeat(np.arange(60), 3)


def matrix(distances, who=WHO, gallery=None):
    gallery = np.arange(distances.shape[1]) if gallery is None else gallery
    sides = worlds.listed(who, "p"), worlds.listed(gallery, "g")
    return csueval.Matrix.from_array(distances, *sides)


def with_a_hub(seed=1, people=200):
    """Two systems that agree but for the last person, who has no probes."""
    a = np.random.default_rng(seed).normal(size=(180, people)) - 4 * np.equal.outer(
        WHO, range(people)
    )
    return a, a - 3.2 * (np.arange(people) == people - 1)


def plain_hits(distances, gallery, rank, images):
    hits = []
    for row, who in zip(distances, WHO):
        ahead = gallery[(row <= row[gallery == who].min(initial=np.inf)) & (gallery != who)]
        hits.append(len(ahead if images else set(ahead)) < rank)
    return np.array(hits)


@pytest.mark.parametrize("images", [False, True])
@pytest.mark.parametrize("rank", [1, 2, 7])
def test_a_rivals_influence_is_what_the_rate_loses_to_that_person(rank, images):
    rng = np.random.default_rng(rank)
    gallery = worlds.owners(rng.integers(1, 4, 80))
    distances = conclusions.attracted(WHO, gallery, [2.5], 0.7, rng)[0].round(1)
    scores = matrix(distances, gallery=gallery)
    search = Search(
        scores, *(worlds.listed(*each) for each in ((WHO, "p"), (gallery, "g"))), OPTIONS
    )
    rivals = Rivals(search, rank, images)
    rivals.ranked()
    hits, lost = plain_hits(distances, gallery, rank, images), []
    for person in range(80):
        without = plain_hits(
            distances[:, gallery != person], gallery[gallery != person], rank, images
        )
        lost.append((hits * 1.0 - without)[np.not_equal(WHO, person)].sum() / 180)
    estimate = rivals.rate(rank, np.arange(180))
    assert estimate.value == pytest.approx(hits.mean()) and min(lost[60:]) < 0
    assert estimate.influence[60:] == pytest.approx((lost - np.mean(lost))[60:])


@pytest.mark.parametrize("rank", [1, 3])
def test_against_the_plain_statement_of_the_rule(shared, monkeypatch, rank):
    monkeypatch.syspath_prepend(shared / "prototypes")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    rule, engine = (runpy.run_path(shared / f"prototypes/{n}.py") for n in ("gallery", "engine"))
    found = conclusions.attracted(WHO, np.arange(200), [3.5, 3], 0.7, np.random.default_rng(0))
    (pair,) = csueval.rank(list(map(matrix, found)), rank=rank).comparisons("rate")
    theirs = engine["Contrast"](*(rule["rank_rate"](each, WHO, rank) for each in found))
    assert pair.interval == pytest.approx(theirs.difference(), abs=5e-4)


def test_a_gap_that_is_one_enrolled_persons_doing_is_not_significant():
    a, b = with_a_hub()
    systems = {"a": matrix(a), "b": matrix(b)}
    (pair,) = csueval.rank(systems).comparisons("rate")
    assert pair.value > 0.15 and not pair.finding
    strangers = np.random.default_rng(2).normal(size=(180, 200))
    open_set = {
        name: matrix(np.vstack([d, strangers + d[0] - a[0]]), np.append(WHO, 500 + WHO))
        for name, d in (("a", a), ("b", b))
    }
    pairs = csueval.verify(open_set, fmrs=[0.001], fpirs=[0.1]).comparisons("fnir", "fnmr", "rate")
    assert abs(pairs[0].value) > 0.3 and min(pair.p for pair in pairs) > 0.05


def test_the_same_gap_from_all_the_gallery_is_significant():
    a, _ = with_a_hub()
    (pair,) = csueval.rank(
        {"a": matrix(a), "b": matrix(a + 0.8 * np.equal.outer(WHO, range(200)))}
    ).comparisons("rate")
    assert pair.value < 0.3 and pair.finding == "a"


def test_with_one_probe_each_and_no_rival_twice_the_interval_is_wilsons():
    distances = 1 - np.eye(100)
    distances[np.arange(20), np.arange(20) + 50] = -1
    (row,) = csueval.rank(matrix(distances, np.arange(100))).select("rate")
    assert row.interval == pytest.approx(binomtest(80, 100).proportion_ci(method="wilson"))


@pytest.mark.parametrize("measure", ["Cosine", "L1"])
def test_distractors_count_as_they_would_in_the_gallery(here, measure):
    """One of them lies among the probes. The two systems meet them in different orders."""
    rng, systems, enrolled = np.random.default_rng(0), {}, {}
    probes, gallery = worlds.listed(WHO, "p"), worlds.listed(np.arange(3060), "g")
    for name in "ab":
        centres = 1 + rng.normal(size=(3060, 24))
        features = np.vstack([centres[WHO] + 0.9 * rng.normal(size=(180, 24)), centres])
        features[-1], order = 1, 240 + rng.permutation(3000)
        names = np.array([*probes.names, *gallery.names])
        np.savez("all.npz", features=features, names=names)
        np.savez("others.npz", features=features[order], names=names[order])
        given = {"features": "all.npz", "parameters": {"measure": measure}, "probes": probes}
        enrolled[name] = csueval.distances(**given, gallery=gallery)
        fewer = gallery.take(range(60))
        csueval.save(
            csueval.distances(**given, gallery=fewer, distractors="others.npz"), f"{name}.h5"
        )
        systems[name] = f"{name}.h5"
    ours, theirs = (csueval.rank(each, rank=[1, 4]) for each in (systems, enrolled))
    for find in ("select", "comparisons"):
        for one, other in zip(*(getattr(r, find)("rate") for r in (ours, theirs)), strict=True):
            assert one.interval == pytest.approx(other.interval, abs=1e-4)
    whole = ours.select("rate_by_distractors", algorithm="a", at=3000)[0]
    assert whole.interval == pytest.approx(ours.select("rate")[0].interval)

    with h5py.File("a.h5", "r+") as file:  # as release 0.2.0 wrote it
        del file["distractors_rivals"]
    older = csueval.rank(systems, rank=[1, 4])
    assert older.figure("rate") == ours.figure("rate") and "distances again" in older.to_text()


@pytest.mark.parametrize("trainings", [1, 2])
def test_bounds_rise_with_the_rank_whichever_ranks_are_asked(trainings):
    who, rng = np.repeat(np.arange(20), 9), np.random.default_rng(0)
    made = [
        rng.normal(size=(180, 20)) - 2.2 * np.equal.outer(who, range(20)) for _ in range(trainings)
    ]
    system = {"a": [matrix(each, who) for each in made]}
    bounds = np.array([r.interval for r in csueval.rank(system, rank=range(1, 21)).select("rate")])
    assert (
        (np.diff(bounds, axis=0) >= 0).all() and bounds[-1].tolist() == [1, 1] and bounds[-2, 0] < 1
    )
    assert csueval.rank(system, rank=12).select("rate")[0].interval == tuple(bounds[11])


@pytest.mark.parametrize("analysis", [csueval.rank, csueval.verify])
def test_people_who_were_trained_on_leave_the_gallery_though_they_have_no_probes(analysis):
    a, _ = with_a_hub()
    a = a + 1.5 * (a < -2)
    known = Samples([f"t{i}" for i in range(60, 200)], list(map(str, range(60, 200))))
    systems = {"a": matrix(a + 3 * (np.arange(200) >= 60)), "b": matrix(a)}
    assert "a" in {pair.finding for pair in analysis(systems).comparisons("rate", "eer")}
    systems["a"] = replace(systems["a"], training=known)
    assert {pair.value for pair in analysis(systems).comparisons("rate", "eer")} == {0}


@pytest.mark.parametrize("analysis", [csueval.permute, csueval.crossval])
def test_a_comparison_is_as_if_the_people_of_the_training_were_not_listed(analysis):
    rng, images = np.random.default_rng(0), worlds.listed(WHO, "p")
    a = rng.normal(size=(180, 180)) - 2.5 * np.equal.outer(WHO, WHO)
    systems = {
        name: csueval.Matrix.from_array(values, images, images)
        for name, values in (("a", a + 3 * (WHO >= 20) * np.not_equal.outer(WHO, WHO)), ("b", a))
    }
    assert analysis(systems).comparisons("rate")[0].finding == "a"
    systems["a"] = replace(systems["a"], training=images.take(range(60, 180)))
    (pair,) = analysis(systems).comparisons("rate")
    assert pair.value == 0 and pair.count / pair.of == pytest.approx(1 / 3)


def test_equal_systems_among_hubs_seldom_differ():
    found = simulate(conclusions.cases()["hubs, lognormal 0.7, 75 enrolled"], 200)["rank 1"]
    assert found["false findings"] < 0.1 < 0.2 < found["bootstrap false findings"]
