"""What the output says, and what its pictures show."""

import csv
import io
import re

import numpy as np
import pytest
from scipy.special import ndtr

import csueval
from benchmarks import worlds
from csueval.core.results import Results
from csueval.report.figure_set import draw_all
from tests import madeup


def system(gap, seed, people=60):
    names, subjects, distances = madeup.scores(people, 3, seed, gap)
    return csueval.from_distances(distances, names, subjects=subjects)


SYSTEMS = {"weak": system(1.5, 0), "strong": system(4, 1), "twin": system(1.5, 2)}
ANALYSES = {"rank": csueval.rank, "permute": csueval.permute, "verify": csueval.verify}


def flowing(results, **options):
    return " ".join(results.to_text(**options).split())


def table(text, first_heading):
    """The rows under the headings of a Markdown table."""
    lines = [line.strip("| ").split(" | ") for line in text.splitlines() if line.startswith("|")]
    start = next(i for i, cells in enumerate(lines) if cells[: len(first_heading)] == first_heading)
    return [dict(zip(lines[start], cells)) for cells in lines[start + 2 :]]


@pytest.mark.parametrize("tool", ANALYSES)
@pytest.mark.parametrize("order", [("weak", "strong"), ("strong", "weak")])
def test_the_winner_is_named_and_marked_in_either_order(tool, order):
    results = ANALYSES[tool]({name: SYSTEMS[name] for name in order})
    pair = results.comparisons("rate", "eer")[0]
    least, most = sorted(abs(100 * end) for end in pair.interval)
    assert pair.finding == "strong" and "weak is better" not in flowing(results)
    assert f"strong is better than weak, by {least:.1f} to {most:.1f} points" in flowing(results)
    rows = {
        row["algorithm"][4:]: " ".join(row.values())
        for row in table(results.to_text("markdown"), ["algorithm"])[:2]
    }
    assert f"**<sup>{'ab'[order.index('weak')]}</sup>" in rows["strong"]
    assert "sup" not in rows["weak"] and "**" not in rows["weak"]
    if tool == "verify":
        errors = {row.algorithm: row.value for row in results.select("eer")}
        low, high = map(
            float, re.search(r"\((\S+) to (\S+) times the errors", flowing(results)).groups()
        )
        assert low < errors["strong"] / errors["weak"] < high < 1


@pytest.mark.parametrize("tool", ANALYSES)
def test_sentences_about_the_leader_and_the_baseline(tool):
    assert "strong is better than weak and twin, by at least" in flowing(ANALYSES[tool](SYSTEMS))
    text = flowing(ANALYSES[tool](SYSTEMS, baseline="weak"))
    assert (
        "weak is worse than strong, by at least" in text
        and "No finding for weak against twin" in text
    )


@pytest.mark.parametrize("tool", ["rank", "verify"])
def test_no_finding_says_whose_lead_could_hide(tool):
    results = ANALYSES[tool]({name: SYSTEMS[name] for name in ("weak", "twin")})
    low, high = results.comparisons("rate", "eer")[0].interval
    for_weak, for_twin = (high, -low) if tool == "rank" else (-low, high)
    said = re.search(
        r"lead of up to (\S+) points for weak, or (\S+) points for twin", flowing(results)
    )
    assert tuple(map(float, said.groups())) == pytest.approx(
        (100 * for_weak, 100 * for_twin), abs=0.05
    )


def test_marks_name_each_row_that_is_beaten():
    gaps = [4, 1, 1, 1, 1, 4, 1]
    results = csueval.rank({f"s{i}": system(gap, i) for i, gap in enumerate(gaps)})
    assert re.search(r"(?m)^s0 \(a\) +\S+ \S+ b-e,g +\[", results.to_text())


def test_the_probability_is_that_the_row_beats_the_column():
    text = csueval.permute(SYSTEMS, trials=200).to_text("markdown")
    weak, strong, _ = table(text, ["algorithm", "(a)"])
    assert (strong["(a)"], weak["(b)"]) == ("1.0000", "0.0000")


def test_each_error_rate_stands_under_its_own_heading():
    alone = csueval.verify(SYSTEMS["weak"], fmrs=[0.01]).to_text("markdown")
    point = table(alone, ["algorithm", "at"])[1]
    assert (point["at"], point["FMR"]) == ("FMR 0.01", "0.00998 (318/31860)")
    assert point["FNMR"].endswith("/360)")
    results = csueval.verify(SYSTEMS, fmrs=[0.01], threshold=-3)
    weak, values = (
        table(results.to_text("markdown"), ["algorithm", "EER"])[0],
        SYSTEMS["weak"].to_array(),
    )
    same = np.equal.outer(*[np.arange(180) // 3] * 2)
    fixed = table(results.to_text("markdown"), ["algorithm", "threshold"])[0]
    assert f"({np.sum(values[~same] <= -3)}/31860)" in fixed["FMR"]
    assert f"({np.sum(values[same & ~np.eye(180, dtype=bool)] > -3)}/360)" in fixed["FNMR"]
    assert float(weak["FNMR @0.01"]) == pytest.approx(float(point["FNMR"].split()[0]), abs=1e-3)


def test_what_the_axes_show():
    systems = {name: SYSTEMS[name] for name in ("weak", "strong")}
    rates, errors = csueval.rank(systems), csueval.verify(systems, curve=True)
    drawn = draw_all(rates, errors)
    det = drawn["det"][0].figure.axes[0]
    assert (det.get_xlabel(), det.get_ylabel()) == (
        "false match rate (%)",
        "false non-match rate (%)",
    )
    curve = errors.to_dict()["results"][0]["curve"]
    np.testing.assert_allclose(
        ndtr(det.lines[0].get_xydata()[100]), [curve["fmr"][100], curve["fnmr"][100]]
    )
    for tick, label in zip(det.get_xticks(), det.get_xticklabels()):
        assert 100 * ndtr(tick) == pytest.approx(float(label.get_text()))
    assert [text.get_text() for text in det.figure.legends[0].texts] == ["weak", "strong"]
    gaps = drawn["differences"][0].figure.axes[0]
    assert gaps.get_yticklabels()[0].get_text() == "weak"
    assert gaps.get_xlabel() == "points worse (−) or better (+) than strong"
    assert gaps.collections[1].get_offsets()[0, 0] == 100 * rates.comparisons("rate")[0].value < 0
    # Fewer errors are better too.
    gaps = draw_all(Results([]), errors)["differences"][0].figure.axes[0]
    assert gaps.collections[1].get_offsets()[0, 0] == -100 * errors.comparisons("eer")[0].value < 0
    marked = ndtr(det.lines[1].get_xydata())
    point = errors.to_dict()["results"][0]["operating_points"][0]
    np.testing.assert_allclose(marked[1], [point["fmr"], point["fnmr"]])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("tool", ANALYSES)
def test_an_interval_excludes_0_exactly_when_there_is_a_finding(run, here, tool, seed):
    rng = np.random.default_rng(seed)
    who = worlds.owners(rng.integers(2, 5, rng.integers(8, 60)))
    gaps = 2 + rng.uniform(0, 1.6, rng.integers(2, 7))
    names, enrolled = (
        [f"i{i}" for i in range(len(who))],
        len(who) * (2 if tool == "verify" else 3) // 3,
    )
    for i, values in enumerate(worlds.distances(who[:, None], who, gaps, seed % 2 / 4, rng)):
        subjects = dict(zip(names, who))
        csueval.save(
            csueval.from_distances(
                values[:, :enrolled], names, names[:enrolled], subjects=subjects
            ),
            f"{i}.h5",
        )
    level = rng.choice([0.8, 0.95, 0.99])
    options = [
        "--confidence-level",
        level,
        "--rank",
        1 + seed % 3,
        *["--baseline", "0"] * (seed % 4 == 0),
    ]
    arguments = [tool, *here.glob("*.h5"), *options, *["--trials", 20] * (tool == "permute")]
    found = run.json(*arguments)
    pairs = found.get("comparisons") or found["permutation_comparisons"]
    for pair in pairs:
        (low, high), (least, most) = (
            pair["interval"],
            pair.get("ratio_interval") or pair["interval"],
        )
        of_errors = pair["measure"] != "rate"
        better = {True: pair["a"], False: pair["b"]}[(low > 0) != of_errors]
        assert pair["finding"] == (better if low > 0 or high < 0 else None)
        assert (
            bool(pair["finding"])
            == (pair["p_holm"] < 1 - level)
            == ("is better" in pair["conclusion"])
        )
        assert not of_errors or bool(pair["finding"]) == (least > 1 or (most or np.inf) < 1)
    rows = csv.DictReader(io.StringIO(run(*arguments, "--format", "tsv").stdout), delimiter="\t")
    judged = [row for row in rows if row["p"] and "ratio" not in row["measure"]]
    assert {
        (r["algorithm"], r["against"], r["measure"], float(r["at"] or 0)): r["finding"] or None
        for r in judged
    } == {(p["a"], p["b"], p["measure"], p["target"] or 0): p["finding"] for p in pairs}


def test_latex_is_one_labelled_table_with_no_path(run, here):
    (here / "who").mkdir()
    matrix = SYSTEMS["weak"]
    rows = map(",".join, zip(matrix.probes, matrix.rows.subjects))
    (here / "who/people.csv").write_text("\n".join(["image,subject", *rows]))
    for name, each in SYSTEMS.items():
        csueval.save(each, f"{name}.h5")
    for tool in ("permute", "verify"):
        arguments = [
            tool,
            *here.glob("*.h5"),
            "--subjects",
            here / "who/people.csv",
            "--format",
            "latex",
        ]
        text, whole = run(*arguments).stdout, run(*arguments, "--details").stdout
        assert text.count(r"\begin{table}") == text.count(r"\label{tab:") == 1
        labels = re.findall(r"\\label{(.*)}", whole)
        assert len(set(labels)) == whole.count(r"\begin{table}") > 2 and "people.csv" not in whole
