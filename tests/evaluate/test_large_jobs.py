"""Jobs that are too large to hold give the numbers of a plain count.

The limits are lowered here, so that small jobs are screened, sifted and cut into many tiles.
"""

import numpy as np
import pytest

import csueval
from csueval.core.covariates import MIXED
from csueval.evaluate import screening
from csueval.evaluate.verification import dense, impostors, sieve, sifted
from tests.evaluate import twins

APPROXIMATE = {"auc", "suspect_pictures"}


@pytest.fixture
def as_large(monkeypatch):
    """A function that lowers the limits, and returns a list that gets each pass's source."""

    def lower(kept=10**9):
        for module, name, value in (
            (dense, "_MOST_IN_MEMORY", 0),
            (screening, "_FEW_PAIRS", 0),
            (screening, "_TILE", 37),
            (sieve, "LARGE_TIE", 300),
            (sifted, "LARGE_TIE", 300),
            (sifted, "_MOST_KEPT", kept),
        ):
            monkeypatch.setattr(module, name, value)
        passes, sift = [], sifted.SiftedImpostors._sift
        monkeypatch.setattr(
            sifted.SiftedImpostors,
            "_sift",
            lambda self, *given: (passes.append(type(self._source)), sift(self, *given)),
        )
        return passes

    return lower


def few_dyads(monkeypatch, people):
    for module in (impostors, sifted):
        monkeypatch.setattr(module, "FEW_MATCHES", 2000)
        monkeypatch.setattr(module, "FEW_PEOPLE", people)


def embeddings(rng, failing):
    """With exact ties, rows that differ only beyond float32's precision, and a copy."""
    who = np.repeat(np.arange(90), rng.integers(2, 7, 90))
    values = rng.normal(size=(90, 24))[who] + rng.uniform(0.6, 2.5) * rng.normal(
        size=(len(who), 24)
    )
    twice = rng.choice(len(who) - 2, (2, 60), replace=False)
    values[twice[0, :30]] = 2 * values[twice[1, :30]]
    values[twice[0, 30:]] = values[twice[1, 30:]] * (1 + 3e-7 * rng.normal(size=(30, 24)))
    values[rng.choice(len(who) - 2, 4 * failing, replace=False)] = np.nan
    names = np.array([f"p{p}/{i}" for i, p in enumerate(who)])
    return values.astype(rng.choice(["f4", "f8"])), names, who


def plain_distances(values):
    unit = values.astype(float) / np.linalg.norm(values.astype(float), axis=1, keepdims=True)
    return np.square(unit[:, None] - unit).sum(axis=2) / 2


def sides(rng, names, who, shape):
    """Which images are probes, which are enrolled, and the keywords that say so."""
    everyone, first = np.ones(len(who), bool), np.diff(who, prepend=-1) > 0
    probes, gallery = {
        "square": (everyone, everyone),
        "closed": (~first, first | (rng.random(len(who)) < 0.3)),
        "open": (~first, first & (who % 4 > 0)),
    }[shape]
    lists = {
        key: csueval.ImageList(names[own].tolist(), list(map(str, who[own])))
        for key, own in (("probes", probes), ("gallery", gallery))
    }
    return probes, gallery, {} if shape == "square" else lists


def assert_same(found, expected):
    """Counts are exact. An interval takes the slope of the curve from the histogram."""
    for one, other in zip(found.rows, expected.rows, strict=True):
        keys = ("algorithm", "against", "set", "measure", "group", "count", "of", "people")
        assert [getattr(one, k) for k in keys] == [getattr(other, k) for k in keys], (one, other)
        assert one.threshold == pytest.approx(other.threshold, abs=1e-12), one
        if not one.measure.endswith(("_people", "_if_equal")):
            close = 1e-4 if one.measure in APPROXIMATE else 1e-12
            assert one.value == pytest.approx(other.value, abs=close), one
        slope = one.measure.startswith(("eer", "fnmr", "min_dcf")) and "_at_" not in one.measure
        bounds = pytest.approx(
            other.interval or (), rel=0.02 if slope else 1e-9, abs=1e-3 * slope + 1e-12
        )
        assert (one.interval or ()) == bounds, one


@pytest.mark.parametrize("seed", range(18))
def test_screened_counts_equal_a_plain_count_in_float64(seed, as_large, monkeypatch, here):
    rng, failures = np.random.default_rng(seed), ("refuse", "miss", "drop")[seed // 3 % 3]
    values, names, who = embeddings(rng, failures != "refuse")
    probes, gallery, lists = sides(rng, names, who, ("square", "closed", "open")[seed % 3])
    few_dyads(monkeypatch, 200 * (seed % 2))
    distances = plain_distances(values)
    # The last image is there twice, and its copy does not count.
    np.savez("a", features=[*values, values[-1]], names=[*names, "z"], subjects=[*who, who[-1]])
    np.savez("plain", distances=distances, names=names, subjects=who)
    levels = rng.choice(list("xyz"), len(who))
    lines = map(",".join, zip([*names, "z"], [*levels, levels[-1]]))
    (here / "sides.csv").write_text("\n".join(["image,side", *lines]))
    options = {"fmrs": [0.3, 0.01, 1e-3], "dcfs": [0.2], "failures": failures, "suspects": True}
    options |= {"covariates": "sides.csv", "by": ["side"], **lists}
    expected = csueval.verify({"a": "plain.npz"}, **options)
    passes = as_large(kept=(10**9, 500)[seed // 9])
    found = csueval.verify({"a": "a.npz"}, **options)
    assert set(passes) == {sifted.FromEmbeddings}
    apart = ("copies", "by_cosine", "images_left_out")
    assert_same(
        *(
            csueval.Results([r for r in each.rows if r.measure not in apart])
            for each in (found, expected)
        )
    )
    assert found.select("group_fmr", group=MIXED)

    counted = np.outer(probes, gallery) & ~np.eye(len(who), dtype=bool)
    counted &= ~np.isnan(distances) | (failures != "drop")
    same, distances = np.equal.outer(who, who), np.nan_to_num(distances, nan=np.inf)
    genuine, impostor = distances[counted & same], distances[counted & ~same]
    for fmr, fnmr in zip(found.select("fmr"), found.select("fnmr")):
        refused = np.sort(impostor)[int(fmr.at * len(impostor) + 1e-6)]
        assert (fmr.count, fmr.of) == (np.sum(impostor < refused), len(impostor))
        assert (fnmr.count, fnmr.of) == (np.sum(genuine >= refused), len(genuine))


@pytest.mark.parametrize("seed", range(12))
def test_screened_ranks_equal_a_plain_count_in_float64(seed, as_large, here):
    rng = np.random.default_rng(seed)
    values, names, who = embeddings(rng, seed % 4 > 1)
    probes, gallery, lists = sides(rng, names, who, ("square", "closed")[seed % 2])
    distances = plain_distances(values)
    np.savez("a", features=values, names=names, subjects=who)
    np.savez("plain", distances=distances, names=names, subjects=who)
    options = {"rank": [1, 5], "failures": "miss", "per_probe": True, "map": seed > 5, **lists}
    if seed % 3 == 0:
        lines = (f"{name},{i % 2}\n" for i, name in enumerate(names))
        (here / "cameras.csv").write_text("image,camera\n" + "".join(lines))
        options |= {"covariates": "cameras.csv", "exclude_same": "camera"}
    expected = csueval.rank({"a": "plain.npz"}, **options)
    as_large()
    found = csueval.rank({"a": "a.npz"}, **options)
    assert_same(csueval.Results([r for r in found.rows if r.measure != "by_cosine"]), expected)
    ranks = {row.group: row.value for row in found.select("probe_rank")}
    for i in np.flatnonzero(probes) if seed % 3 else ():
        row = np.nan_to_num(distances[i, gallery], nan=np.inf)
        assert (
            ranks[names[i]]
            == twins.plain_rank(row, names[i], who[i], names[gallery], who[gallery])[0]
        )


SCORES = {
    "smooth": lambda x: x,
    "single": lambda x: x.astype(np.float32),
    "whole numbers": lambda x: np.round(3 * x),
    "two decimals": lambda x: x.round(2).astype(np.float32),
    "crowded": lambda x: 1 / (1 + np.exp(-12 * x - 20)),
    "at a ceiling": lambda x: np.minimum(x, -1),
    "wild": lambda x: np.where(x > 1.5, np.inf, np.where(x < -4, -1e30, x)),
    "constant": np.zeros_like,
}


@pytest.mark.parametrize("kept", [10**9, 300])
@pytest.mark.parametrize("kind", SCORES)
def test_stored_scores_of_any_shape_are_counted_exactly(kind, kept, as_large, monkeypatch):
    rng = np.random.default_rng(len(kind))
    who = np.repeat(np.arange(100), 3)
    names, same = [f"i{i}" for i in range(300)], np.equal.outer(who, who)
    systems = {}
    for name, gap in (("a", 2), ("b", 9)):
        scores = SCORES[kind](rng.normal(size=same.shape) - gap * same)
        scores[rng.random(same.shape) < 0.01 * (kept == 300)] = np.nan
        systems[name] = csueval.from_distances(scores, names, subjects=who)
    few_dyads(monkeypatch, 200 * (len(kind) % 2))
    options = {"dcfs": [0.05], "threshold": dict.fromkeys(systems, -1.3)}
    options["failures"] = ("miss", "drop")[len(kind) % 2]
    expected = csueval.verify(systems, **options)
    curves = csueval.verify(systems, **options, curve=True).select("det_curve")
    passes = as_large(kept)
    assert_same(csueval.verify(systems, **options), expected)
    assert set(passes) == {sifted.FromBlocks}
    found = csueval.verify(systems, **options, curve=True).select("det_curve")
    np.testing.assert_allclose(
        *([(r.at, r.value) for r in rows] for rows in (found, curves)), atol=1e-12
    )


@pytest.mark.parametrize("kind", ["embeddings", "smooth", "two decimals", "crowded", "wild"])
def test_the_auc_of_the_smallest_large_job_is_within_a_millionth(kind):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(1000), 3)
    names, same = [f"i{i}" for i in range(3000)], np.equal.outer(who, who)
    if kind == "embeddings":
        values = rng.normal(size=(1000, 32))[who] + 3 * rng.normal(size=(3000, 32))
        unit = values / np.linalg.norm(values, axis=1, keepdims=True)
        scores, system = 1 - unit @ unit.T, csueval.from_features(values, names, subjects=who)
    else:
        scores = SCORES[kind](rng.normal(size=same.shape) - 0.5 * same)
        system = csueval.from_distances(scores, names, subjects=who)
    impostor, genuine = np.sort(scores[~same]), scores[same & ~np.eye(3000, dtype=bool)]
    nearer = impostor.searchsorted(genuine) + impostor.searchsorted(genuine, "right")
    area = 1 - nearer.mean() / 2 / len(impostor)
    assert csueval.verify(system).figure("auc") == pytest.approx(area, abs=1e-6)


def test_binary_embeddings_are_too_often_tied_to_screen(as_large):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(100), 3)
    signs = np.sign(rng.normal(size=(100, 64))[who] + rng.normal(size=(300, 64)))
    system = csueval.from_features(signs, [f"i{i}" for i in range(300)], subjects=who)
    expected, passes = csueval.verify(system), as_large()
    assert_same(csueval.verify(system), expected)
    assert set(passes) == {sifted.FromBlocks}


def test_a_misleading_sample_costs_only_another_pass(as_large, monkeypatch):
    values, names, who = embeddings(np.random.default_rng(0), False)
    system = csueval.from_features(values, names.tolist(), subjects=who)
    expected, passes = csueval.verify(system), as_large()
    assert_same(csueval.verify(system), expected)
    assert len(passes) == 1
    sample = screening.ScreenedPairs.sample
    monkeypatch.setattr(screening.ScreenedPairs, "sample", lambda *given: sample(*given) - 0.2)
    assert_same(csueval.verify(system), expected)
    assert len(passes) > 2


def test_neither_threads_nor_order_change_a_bit(as_large):
    rng = np.random.default_rng(1)
    values, names, who = embeddings(rng, False)
    as_large()
    found = []
    for jobs, order in ((1, np.arange(len(who))), (3, rng.permutation(len(who)))):
        system = csueval.from_features(values[order], names[order].tolist(), subjects=who[order])
        found.append([tool(system, jobs=jobs).rows for tool in (csueval.verify, csueval.rank)])
    assert found[0] == found[1]


@pytest.mark.parametrize("rule", ["sum", "logistic"])
@pytest.mark.parametrize("measure", ["Cosine", "L2"])
def test_embeddings_in_another_order_fuse_as_their_matrices_do(measure, rule):
    rng, who = np.random.default_rng(0), np.repeat(np.arange(1000), 2)
    names, direct, stored = np.array([f"i{i}" for i in range(2000)]), [], []
    for order in (np.arange(2000), rng.permutation(2000)):
        values = rng.normal(size=(1000, 8))[who] + rng.normal(size=(2000, 8))
        values[rng.integers(2000)] = np.nan
        given = values[order], names[order].tolist()
        direct.append(csueval.from_features(*given, subjects=who[order], measure=measure))
        stored.append(
            csueval.from_distances(
                direct[-1].to_array(), direct[-1].probes, subjects=direct[-1].rows.subjects
            )
        )
    train = csueval.ImageList(names[:200].tolist(), who[:200]) if rule == "logistic" else None
    found, expected = (
        csueval.fuse(each, rule=rule, train=train).to_array() for each in (direct, stored)
    )
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_default_fmrs_go_no_lower_than_the_different_pairs_allow():
    """There are 1,104 different impostor pairs of 48 images, and 924 of 44."""
    for images, lowest in ((48, 1e-3), (44, 1e-2)):
        rng, who = np.random.default_rng(0), np.arange(images) // 2
        values = rng.normal(size=(24, 8))[who] + 0.3 * rng.normal(size=(images, 8))
        system = csueval.from_features(values, [f"i{i}" for i in range(images)], subjects=who)
        assert min(row.at for row in csueval.verify(system).select("fmr")) == lowest
