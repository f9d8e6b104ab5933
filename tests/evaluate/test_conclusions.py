"""One correction for an output, few subjects, fixed thresholds, and groups in several lists."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from statsmodels.stats.multitest import multipletests

import csueval
from benchmarks import conclusions, real_people, worlds
from benchmarks.simulation import listed_scores, recurring, simulate
from csueval.core.metric_table import METRICS
from csueval.metrics.det import midway
from csueval.tools import reporting
from tests import madeup
from tests.reading import claims, group_claims, numbers, shows, terminal_tables, winners


def lists(gaps, seed, people=200):
    rng = np.random.default_rng(seed)
    first, second = recurring(people, rng, 1500)
    found = worlds.distances(first, second, gaps, 0, rng)
    return {name: listed_scores(first, second, values) for name, values in zip("abc", found)}


def squares(*gaps):
    made = (madeup.scores(40, 4, seed, gap=gap) for seed, gap in enumerate(gaps))
    return {
        k: csueval.from_distances(d, names, subjects=who) for k, (names, who, d) in zip("abc", made)
    }


def test_all_the_sets_and_the_permutation_test_are_one_family():
    names, who, _ = madeup.scores(40, 4)
    images = csueval.ImageList(names, who)
    parts = [images.take(range(start, 160, 4)) for start in range(3)]
    protocol = csueval.Protocol(parts[0], {"x": parts[1], "y": parts[2]}, permute=images)
    pairs = csueval.compare(squares(3, 2.6, 2), protocol, trials=20).comparisons("rate")
    theirs = multipletests([pair.p for pair in pairs], method="holm")[1]
    assert len(pairs) == 9 and [pair.p_holm for pair in pairs] == pytest.approx(theirs)


@pytest.mark.parametrize("asked", [{}, {"fmrs": [0.01]}, {"threshold": -2}, {"dcfs": [0.1]}])
@pytest.mark.parametrize("seed", range(3))
def test_the_main_measures_have_four_fifths_and_intervals_agree_with_findings(seed, asked):
    results = csueval.verify(lists([3.8, 3.5, 3.6], seed), **asked)
    pairs = results.comparisons(*METRICS)
    for pair in pairs:
        assert (pair.low > 0 or pair.high < 0) == bool(pair.finding) == (pair.p_holm < 0.05)
    main = {"fmrs": "fnmr$", "threshold": "threshold", "dcfs": "dcf"}.get(
        next(iter(asked), 0), "eer"
    )
    mains = [bool(re.search(f"{main}|accuracy", pair.measure)) for pair in pairs]
    weights = np.where(mains, 0.8 / sum(mains), 0.2 / (len(pairs) - sum(mains)))
    first = min(pair.p / weight for pair, weight in zip(pairs, weights))
    assert min(pair.p_holm for pair in pairs) == pytest.approx(min(first, 1))


def test_the_table_corrects_for_the_cells_that_it_shows(run, here):
    """Alone, the first gap is just significant."""
    near = (csueval.verify(lists([3.8, 3.55], seed), fmrs=[0.01]) for seed in range(50))
    first = next(r for r in near if 0.02 < r.comparisons("fnmr")[0].p < 0.04)
    first.save("0.tsv")
    for seed in (1, 2):
        csueval.verify(lists([3.8, 3.8], seed), fmrs=[0.01]).save(f"{seed}.tsv")
    assert "<sup>" in run("table", "0.tsv", "--format", "markdown").stdout
    assert "<sup>" not in run("table", "0.tsv", "1.tsv", "2.tsv", "--format", "markdown").stdout


def test_a_page_concludes_as_its_tool_does_and_is_stricter_below(here, monkeypatch):
    drawn, systems = [], squares(3, 2.6)
    monkeypatch.setattr(reporting, "all_plots", lambda *both: drawn.extend(both) or {})
    monkeypatch.setattr(reporting, "report_page", lambda *_: "")
    csueval.write_report(systems, "r.html")
    assert drawn[0].comparisons("rate") == csueval.rank(systems).comparisons("rate")
    below, alone = (each.comparisons("eer")[0] for each in (drawn[1], csueval.verify(systems)))
    assert below.p == alone.p and below.p_holm > alone.p_holm
    assert drawn[1].figure("systems_compared") == 1 + len(drawn[1].comparisons(*METRICS))


def test_equal_systems_seldom_differ_anywhere_in_a_default_output():
    assert (
        simulate(conclusions.cases()["whole output, verification"], 150)[""]["false findings"] < 0.1
    )


def test_few_subjects_with_many_images_are_told_apart():
    case = "few subjects, 40 of 100 to 400 images, rate 0.02, 0.1 of the variance theirs"
    found = simulate(conclusions.cases()[case], 300)[""]
    assert found["power"] > 0.9 and found["gap"] > 0.93 and found["false findings"] < 0.065
    assert found["width"] < 1.5 * found["bootstrap width"]


def test_forty_real_speakers_are_told_apart(shared):
    found = simulate(real_people.cases(shared / "scores")["VoxCeleb, 40 speakers"], 200)["misses"]
    assert found["power"] >= 0.5 and found["gap"] >= 0.92


def test_the_gap_on_voxceleb1_o_has_a_narrow_interval(shared):
    folder = shared / "scores/voxceleb1-o"
    systems = [folder / "softmax.npy", folder / "amsoftmax.npy"]
    results = csueval.verify(
        systems, pairs=folder / "voxceleb1_veri_test.txt.xz", similarity=True, fmrs=[0.1]
    )
    (pair,) = results.comparisons("fnmr")
    assert sorted(row.count for row in results.select("fnmr")) == [169, 237]
    assert pair.high - pair.low < 0.02


def test_a_carried_threshold_is_midway_and_decides_its_own_scores_alike():
    assert midway(1, 2, np.dtype("f4")) == 1.5 and midway(1, np.inf, np.dtype("f4")) == 1
    for lower in np.float32([1, 1 + 2**-23]):  # No number lies between these and the next.
        assert midway(float(lower), float(np.nextafter(lower, 2)), np.dtype("f4")) == lower


def test_a_perfect_system_has_no_errors_at_carried_thresholds():
    rng, same = np.random.default_rng(0), np.tile(np.repeat([1, 0], 10), 10)
    dev, test = ({"label": same, "score": rng.normal(0.8 * same, 0.03)} for _ in range(2))
    results = csueval.verify(scores={"a": test}, dev={"a": dev}, similarity=True)
    assert (results.figure("accuracy"), results.figure("hter")) == (1, 0)


def test_the_first_sentence_is_about_the_fixed_threshold():
    """a parts the two kinds better, but its threshold is far too strict for the test."""
    tested, dev = lists([4.2, 3.2], 0), lists([4.2, 3.2], 1)
    dev["a"] = replace(dev["a"], distances=dev["a"].distances - 2)
    results = csueval.verify(tested, dev=dev, fmrs=[0.01])
    (fixed,), (retuned,) = results.comparisons("fnmr_at_dev"), results.comparisons("fnmr")
    a, b = results.select("fnmr_at_dev")
    assert (fixed.finding, retuned.finding) == ("b", "a") and fixed.value == a.value - b.value
    first, *_ = claims(text := results.to_text())
    assert (first.a, first.verdict, first.measure) == ("b", "better", "fnmr_at_dev")
    low, high = numbers(terminal_tables(text)[0].cell("a", "FNMR").interval)
    assert shows(low, a.low, percent=True) and shows(high, a.high, percent=True)


@pytest.mark.parametrize("as_pairs", [True, False])
def test_sets_that_hold_a_group_each_share_one_threshold(as_pairs):
    """A's people look alike."""
    who, rng = np.arange(400) // 2, np.random.default_rng(0)
    images, race, same = (
        worlds.listed(who, "p"),
        np.where(who < 100, "A", "B"),
        np.equal.outer(who, who),
    )
    distances = rng.normal(size=same.shape) - 4 * same - 1.0 * (who < 100)[:, None] * ~same
    names, sets, impostors = np.array(images.names), {}, {}
    for level in "AB":
        probes = np.flatnonzero(race == level)[::2]
        gallery = probes + 1 if as_pairs else np.arange(1, 400, 2)
        first, second = (side.ravel() for side in np.meshgrid(probes, gallery))
        impostors[level] = distances[first, second][~same[first, second]]
        table = np.column_stack([names[first], names[second], 1 * same[first, second]])
        sets[level] = table if as_pairs else images.take(probes.tolist())
    given = (
        {"pairs": sets} if as_pairs else {"probes": sets, "gallery": images.take(range(1, 400, 2))}
    )
    covariates = pandas.DataFrame({"race": race}, index=names)
    scores = csueval.Matrix.from_array(distances, images, images)
    results = csueval.verify(scores, **given, covariates=covariates, by="race", fmrs=[0.01])
    a, b = results.select("group_fmr")[:2]
    everyone = np.concatenate(list(impostors.values()))
    assert a.threshold == b.threshold and np.mean(everyone <= a.threshold) == pytest.approx(0.01)
    assert (
        a.value > 0.015 > 0.005 > b.value
        and results.comparisons("group_fmr_ratio")[0].finding == "B"
    )


@pytest.mark.parametrize("analysis", [csueval.rank, csueval.verify])
def test_a_tiny_group_has_its_rates_and_changes_no_conclusion(analysis):
    (scores,) = squares(2.5).values()
    found = []
    for tiny in ("isle", None):
        region = np.repeat(["north"] * 19 + ["south"] * 19 + [tiny] * 2, 4)
        covariates = pandas.DataFrame({"image": scores.probes, "region": region})
        found.append(analysis(scores, covariates=covariates, by="region"))
    named, unknown = (each.to_dict() for each in found)
    assert all(named[key] == unknown[key] for key in ("group_comparisons", "group_summaries"))
    assert (
        found[0].select("group_rate", "group_fnmr", group="isle")
        and "groups_against_rest" not in named
    )


def test_cross_validation_compares_the_means():
    results = csueval.crossval(squares(3.5, 2, 2), runs=5, baseline="b")
    means = {row.algorithm: row.value for row in results.select("mean")}
    better, equal = results.to_dict()["comparisons"]
    assert better["difference"] == pytest.approx(means["a"] - means["b"])
    assert (better["finding"], equal["finding"]) == ("a", None)
    assert winners(results.to_text()) == {("a", "b")}


def test_a_vote_of_neighbours_is_not_called_a_rank():
    assert "rank" not in csueval.crossval(squares(3.5, 2), runs=2, k=3, gap=0.05).to_text()


def test_real_feret_matrices_give_the_expected_hits(run, shared, here):
    folder = shared / "scores/feret-gabor"
    expected = pandas.read_csv(folder / "expected.tsv", sep="\t")
    Path("ids.txt").write_text("".join(f"s{i:03}\n" for i in range(1, 201)))
    files = [f"v{v}u{u}.h5" for v, u in zip(expected.v, expected.u)]
    for file, v, u in zip(files, expected.v, expected.u):
        source = folder / f"gmuv_mag_fb_csu_hi_200_v{v}_u{u}.mat"
        run(
            "convert",
            source,
            file,
            "--similarity",
            "--transpose",
            "--labels-are-subjects",
            "--list",
            "ids.txt",
        )
    found = run.json("rank", *files, "--baseline", "v1u1")
    assert [each["hits"][0] for each in found["results"]] == expected.hits.tolist()
    assert [each["hits"][4] for each in found["results"]] == expected.hits_rank5.tolist()
    assert (expected.hits == expected.published_hits).sum() == 39
    # The exact McNemar tests have 0.597, 0.0755 and 0.0201, and take the gallery as given.
    p = {pair["a"]: pair["p_value"] for pair in found["comparisons"]}
    assert p["v1u7"] > 0.5 > p["v1u0"] > 0.05 > p["v0u1"]


def test_overlapping_probe_sets_are_not_pooled_and_a_list_of_nobody_hides_no_group():
    (scores,) = squares(2.5).values()
    images, names = csueval.ImageList(scores.probes, scores.rows.subjects), np.array(scores.probes)
    covariates = pandas.DataFrame({"image": names, "kind": np.repeat([*"xxxyyy", None, None], 20)})
    given = {"covariates": covariates, "by": "kind", "fmrs": [0.01]}
    sets = {"all": images.take(range(1, 160, 4)), "part": images.take(range(1, 60, 4))}
    results = csueval.verify(scores, gallery=images.take(range(0, 160, 4)), probes=sets, **given)
    found = [(row.set, row.of) for row in results.select("group_fnmr", group="x")]
    assert found == [("all", 15), ("part", 15)]

    def pairs(start, stop):
        first, second = start + np.array(np.triu_indices(stop - start, 1))
        return np.column_stack([names[first], names[second], 1 * (first // 4 == second // 4)])

    lists = {"x": pairs(0, 60), "y": pairs(60, 120), "nobody": pairs(120, 160)}
    assert csueval.verify(scores, pairs=lists, **given).comparisons("group_fnmr_ratio")


def test_the_groups_of_a_search_have_its_rank_and_no_fmr():
    (scores,) = squares(2.5).values()
    covariates = pandas.DataFrame({"image": scores.probes, "kind": np.repeat([*"wxyz"], 40)})
    text = csueval.rank(scores, covariates=covariates, by="kind").to_text()
    assert [(c.covariate, c.errors) for c in group_claims(text)] == [("kind", "rate")]
    assert terminal_tables(text)[1].title.startswith("Rank-1") and "FMR" not in text


def test_a_cross_validation_that_was_saved_without_intervals_still_prints():
    rows = csueval.crossval(squares(3, 2), runs=2).rows
    older = [row for row in rows if not re.match("rate|confidence|systems", row.measure)]
    (table,), mean = (
        terminal_tables(csueval.Results(older).to_text()),
        csueval.Results(rows).figure("mean"),
    )
    assert shows(table.cell("a", "mean").text, mean, percent=True)
