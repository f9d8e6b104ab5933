"""Several trainings of one system, and how many people a gap takes."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import t as student
from scipy.stats import ttest_ind

import csueval
from csueval.stats.contrast import Contrast
from csueval.stats.estimate import Estimate
from csueval.stats.rates import rate_of_cases
from tests import madeup
from tests.reading import terminal_tables

GAPS = {"s1": 2.6, "s2": 3.2, "s3": 4.4, "base": 2.4}
OURS = ["ours=s1.npz", "ours=s2.npz", "ours=s3.npz", "base.npz"]


@pytest.fixture
def files(here):
    for seed, (name, gap) in enumerate(GAPS.items()):
        names, subjects, distances = madeup.scores(100, 3, seed, gap)
        np.savez(f"{name}.npz", distances=distances, names=names, subjects=subjects)
    Path("all.csv").write_text("image,subject\n" + "".join(map("{},{}\n".format, names, subjects)))
    return [f"{name}.npz" for name in GAPS]


@pytest.mark.parametrize(
    ("tool", "key", "figure", "pairs"),
    [
        (["rank"], "results", "rate", "comparisons"),
        (["rank", "--map"], "results", "map", "comparisons"),
        (["permute", "--trials", 200], "permutation", "mean", "permutation_comparisons"),
        (["verify"], "results", "eer", "comparisons"),
        (["crossval", "--list", "all.csv"], "results", "mean", None),
    ],
)
def test_a_repeated_label_is_the_mean_of_its_trainings(run, files, tool, key, figure, pairs):
    apart, joined = run.json(*tool, *files), run.json(*tool, *OURS)
    assert [row["algorithm"] for row in joined[key]] == ["ours", "base"] and joined[
        "trainings"
    ] == {"ours": 3}
    assert joined[key][0][figure] == pytest.approx(np.mean([row[figure] for row in apart[key][:3]]))
    assert joined[key][1] == apart[key][3]
    assert "means over runs (3 of ours)" in run(*tool, *OURS).stdout
    if pairs:
        # The middle training alone would win, but the trainings differ as much as the systems.
        assert (
            next(p for p in apart[pairs] if (p["a"], p["b"]) == ("s2", "base"))["finding"] == "s2"
        )
        assert (joined[pairs][0]["a"], joined[pairs][0]["finding"]) == ("ours", None)
        plans = (t for t in terminal_tables(run(*tool, *OURS, "--gap", 0.02).stdout))
        (plan,) = (table for table in plans if "subjects tested" in table.headings)
        assert plan.rows[0][-1].text == "more runs"


def test_p_greater_is_that_of_a_training_at_random(run, files):
    apart, joined = (
        run.json("permute", "--trials", 200, *g)["permutation_comparisons"] for g in (files, OURS)
    )
    each = [pair["p_greater"] for pair in apart if pair["b"] == "base"]
    assert joined[0]["p_greater"] == pytest.approx(np.mean(each))


def test_where_only_trainings_vary_it_is_welchs_test():
    def system(values):
        runs = [Estimate(value, np.zeros(5), 1e-12, 1e12, 1e12) for value in values]
        return Estimate.mean_of(runs)

    a, b = [0.81, 0.84, 0.83], [0.79, 0.80, 0.76, 0.78]
    assert Contrast(system(a), system(b)).p == pytest.approx(
        ttest_ind(a, b, equal_var=False).pvalue
    )


def test_trainings_that_are_alike_change_nothing(run, files):
    Path("copy.npz").write_bytes(Path("s1.npz").read_bytes())
    once, twice = (
        run.json("verify", "base.npz", *g) for g in (["a=s1.npz"], ["a=s1.npz", "a=copy.npz"])
    )
    assert once["comparisons"] == twice["comparisons"]
    assert once["results"][1]["eer_interval"] == twice["results"][1]["eer_interval"]


def test_what_is_no_training(run, files):
    Path("x").mkdir()
    Path("x/s1.npz").write_bytes(Path("s2.npz").read_bytes())
    for given in (["s1.npz", "x/s1.npz"], ["s1.npz", "s1=s2.npz"], ["a=s1.npz", "a=s1.npz"]):
        assert "s1.npz" in run.refused("rank", *given, status=2)


def test_every_output_takes_trainings(run, files):
    Path("side.csv").write_text(
        "subject,side\n"
        + "".join(
            f"{s},{'ab'[i % 2]}\n"
            for i, s in enumerate(dict.fromkeys(csueval.read_list("all.csv").subjects))
        )
    )
    given = [*OURS, "--covariates", "side.csv", "--by", "side", "--baseline", "ours"]
    run("report", *given, "--list", "all.csv", "--trials", 100, "-o", "r.html")
    shown = [
        run(*tool, *given).stdout
        for tool in (["rank", "--details"], ["verify", "--details", "--dcf", 0.1])
    ]
    run("verify", *given, "-o", "v.tsv")
    shown += [run("table", "v.tsv").stdout, Path("v.tsv").read_text(), Path("r.html").read_text()]
    assert not any("(training" in text or "(run" in text for text in shown)
    assert (
        "(3 of ours), whose spread is included" in shown[-1] and "Any other algorithm" in shown[-1]
    )
    assert csueval.verify({"ours": files[:3], "base": files[3]}).to_dict() == run.json(
        "verify", *OURS
    )


def test_a_study_trains_with_each_seed(run, study, here):
    data = f'[data]\nimages = "{study}/photos"\neyes = "{study}/eyes.txt"\n'
    data += f'protocol = "{study}/lists"\n'
    Path("s.toml").write_text(data + "[algorithms.lbp]\n[algorithms.texton]\nseeds = [4, 5]\n")
    assert "means over runs (2 of texton)" in run("run", "s.toml", "-o", "out").stdout
    seeds = [
        csueval.load(file).provenance["seed"]
        for file in sorted(Path("out/matrices").glob("texton*"))
    ]
    assert seeds == ["4", "5"]
    assert (
        run("run", "s.toml", "-o", "out", "--print").stdout.splitlines()[-1].count(" texton=out/")
        == 2
    )
    Path("s.toml").write_text(data + "[algorithms.lbp]\nseeds = [4, 5]\n")
    assert "lbp is not trained" in run.refused("run", "s.toml", "-o", "out")


def test_planning_for_many_people_is_the_usual_formula():
    rng, who = np.random.default_rng(0), np.repeat(np.arange(400), 2)
    a, b = (rate_of_cases(rng.random(800) < rate, who) for rate in (0.8, 0.7))
    contrast, quantiles = Contrast(a, b), student.ppf([0.975, 0.8], 399).sum()
    assert contrast.people_needed(0.02, 0.05) == pytest.approx(
        400 * contrast.variance * (quantiles / 0.02) ** 2, rel=0.01
    )


def test_planning_in_words(run, files):
    given = ["rank", "s1.npz", "base.npz", "--gap", 0.02]
    (pair,) = run.json(*given)["comparisons"]
    (row,) = terminal_tables(run(*given).stdout)[-1].rows
    assert pair["finding"] is None and 100 < pair["people"] < pair["people_for_gap"]
    needed = (f"{float(format(pair[key], '.2g')):,.0f}" for key in ("people_for_gap", "people"))
    assert [cell.text for cell in row] == ["rank-1 rate", "s1", "base", "100", *needed]
    assert "to plan from" in run("rank", "s1.npz", "--gap", 0.02).stdout


def test_interleaved_trainings_keep_their_own_impostors_and_development_sets(run, files):
    same = np.equal.outer(*[np.arange(300) // 3] * 2)
    for scale, name in enumerate(("s1", "base", "s2"), 1):
        values = scale * np.load(f"{name}.npz")["distances"]
        np.savetxt(f"g-{name}", genuine := values[np.triu(same, 1)])
        np.savetxt(f"i-{name}", impostor := values[~same][:3000])
        np.savez(f"d-{name}.npz", genuine=genuine[::2], impostor=impostor[::2])

    def verified(*names):
        label = {"s1": "ours", "s2": "ours", "base": "base"}
        each = [
            (f"--genuine={label[n]}=g-{n}", f"--impostor=i-{n}", f"--dev=d-{n}.npz") for n in names
        ]
        return run.json("verify", "--distance", *(word for words in each for word in words))

    assert verified("s1", "base", "s2") == verified("s1", "s2", "base")
