"""The Cllr, the minCllr and the map, against published values and scikit-learn."""

from pathlib import Path

import numpy as np
import pandas
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

import csueval
from csueval.evaluate.verification import calibration, dense
from tests.evaluate.test_decisions import SAME, matrix, similarities
from tests.reading import html_tables, shows, winners


def cllr(ratios, same):
    return sum(np.log2(1 + np.exp(x)).mean() for x in (-ratios[same], ratios[~same])) / 2


def min_cllr(scores, same):
    weights = np.where(same, 1 / same.sum(), 1 / (~same).sum())
    chances = IsotonicRegression().fit_transform(scores, same, sample_weight=weights)
    return -(np.log2(chances[same]).mean() + np.log2(1 - chances[~same]).mean()) / 2


def line_of(scores, same):
    model = LogisticRegression(C=1e12, class_weight="balanced", tol=1e-12, solver="newton-cholesky")
    model.fit(scores.reshape(-1, 1), same.ravel())
    return {"slope": model.coef_.item(), "offset": model.intercept_.item()}


def test_the_cartridge_cases_as_they_are(run, shared):
    mates, others = (next(shared.glob(f"scores/llr-cartridge/LLR_{k}.*")) for k in ("KM", "KNM"))
    (found,) = run.json("verify", "--genuine", mates, "--impostor", others, "--llr", 10)["results"]
    assert (found["cllr"], found["min_cllr"]) == pytest.approx((0.648786514, 0.474572402), abs=1e-9)


def test_tied_scores_stay_together(run, shared):
    file = shared / "scores/bob/nonsep-2col.txt"
    (found,) = run.json("verify", "--scores", file, "--llr", "e")["results"]
    assert (found["cllr"], found["min_cllr"]) == pytest.approx((3.618334576, 0.403062011), abs=1e-9)


def test_a_real_network_is_calibrated_on_the_other_folds(run, shared):
    file = next(shared.glob("scores/lfw-mobilefacenet/angles*"))
    given = ["--scores", file, "--distance", "--columns", "score,label,-", "--cllr"]
    (found,) = run.json("verify", *given)["results"]
    assert found["min_cllr"] == pytest.approx(0.104861427, abs=1e-9)
    assert found["cllr"] == pytest.approx(0.117248, abs=1e-6)
    assert found["calibration"] == pytest.approx({"slope": -0.390773, "offset": 25.82422}, abs=1e-5)


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("step", [1e-9, 0.5])
def test_the_map_comes_from_the_development_set(monkeypatch, large, step):
    if large:
        monkeypatch.setattr(dense, "_MOST_IN_MEMORY", 0)
        monkeypatch.setattr(calibration, "_MOST_FITTED", 3000)
        monkeypatch.setattr(calibration, "FEW_MATCHES", 0)
    test, dev = (np.round(similarities(seed, 3) / step) * step for seed in (0, 1))
    results = csueval.verify(matrix(test), dev=matrix(dev), cllr=True)
    (found,), line = results.to_dict()["results"], line_of(dev, SAME)
    near = {"rel": 1e-3 if large else 1e-7}  # Of many scores, the map is fitted to a histogram.
    assert found["calibration"] == pytest.approx(line, **near)
    assert found["cllr"] == pytest.approx(cllr(line["slope"] * test + line["offset"], SAME), **near)
    assert found["min_cllr"] == pytest.approx(min_cllr(test.ravel(), SAME.ravel()), **near)
    (table,) = (t for t in html_tables(results.to_text("html")) if "slope" in t.headings)
    score = (np.log(100) - line["offset"]) / line["slope"]
    assert shows(table.cell("matrix", "score at LR 100").text, score)


def test_without_other_pairs_there_is_only_the_min_cllr():
    (found,) = csueval.verify(matrix(similarities(0)), cllr=True).to_dict()["results"]
    assert "cllr" not in found and "calibration" not in found and found["min_cllr"] > 0


def test_overconfident_ratios_lose_though_they_rank_alike(run, here):
    ratios = 3 * similarities(0, 3) - 4.5
    for label, values in (("fair", ratios), ("bold", 8 * ratios - 20)):
        csueval.save(matrix(values), f"{label}.h5")
    given = ["fair.h5", "bold.h5", "--llr", "e"]
    assert winners(run("verify", *given).stdout) == {("fair", "bold")}
    fair, bold = run.json("verify", *given)["results"]
    assert fair["min_cllr"] == pytest.approx(bold["min_cllr"])
    assert 1 < bold["cllr"] < bold["cllr_interval"][1]
    run("report", *given, "-o", "r.html", "--figures", "plots")
    points = pandas.read_csv("plots/calibration-1.csv").groupby("series")
    slopes = {name: np.polyfit(own.stated, own.found, 1)[0] for name, own in points}
    assert slopes == pytest.approx({"fair": 1, "bold": 1 / 8}, rel=0.3)


def test_a_failure_costs_one_bit_and_a_wrong_certainty_is_refused():
    ratios = 3 * similarities(0, 3) - 4.5
    ratios[:30], ratios[40, 40], ratios[41, 0] = np.nan, np.inf, -50
    found = csueval.verify(matrix(ratios), llr="e", failures="miss").summary()
    assert found["matrix/cllr"] == pytest.approx(cllr(np.nan_to_num(ratios), SAME))
    assert 0.25 < found["matrix/min_cllr"] < found["matrix/cllr"]
    ratios[41, 0] = np.inf
    with pytest.raises(csueval.InputError, match="infinite"):
        csueval.verify(matrix(ratios), llr="e", failures="miss")


def test_scores_that_never_overlap_get_a_finite_map():
    test, dev = (matrix(similarities(seed, 20)) for seed in (0, 1))
    (found,) = csueval.verify(test, dev=dev, cllr=True).to_dict()["results"]
    assert 0 < found["calibration"]["slope"] < 5
    assert found["min_cllr"] == 0 < found["cllr"] < 0.05


@pytest.mark.parametrize("output", ["llr.h5", "llr.csv"])
def test_the_logistic_rule_writes_one_algorithms_ratios(run, here, output):
    values = similarities(0, 3)
    csueval.save(matrix(values), "a.h5")
    Path("train.srt").write_text("\n".join(f"p{i} g{i}" for i in range(60)))
    run("fuse", "a.h5", "--rule", "logistic", "--train", "train.srt", "-o", output)
    line = line_of(values[:60, :60], SAME[:60, :60])
    (found,) = run.json("verify", output, "--llr", "e")["results"]
    assert found["cllr"] == pytest.approx(cllr(line["slope"] * values + line["offset"], SAME))
