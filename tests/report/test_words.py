"""What the output says."""

import csv
import io
import re

import numpy as np
import pytest

import csueval
from benchmarks import worlds
from tests import madeup
from tests.reading import claims, markdown_tables, shows, terminal_tables, undecided, winners


def system(gap, seed, people=60):
    names, subjects, distances = madeup.scores(people, 3, seed, gap)
    return csueval.from_distances(distances, names, subjects=subjects)


SYSTEMS = {"weak": system(1.5, 0), "strong": system(4, 1), "twin": system(1.5, 2)}
ANALYSES = {"rank": csueval.rank, "permute": csueval.permute, "verify": csueval.verify}


@pytest.mark.parametrize("tool", ANALYSES)
@pytest.mark.parametrize("order", [("weak", "strong"), ("strong", "weak")])
def test_the_winner_is_named_and_marked_in_either_order(tool, order):
    results = ANALYSES[tool]({name: SYSTEMS[name] for name in order})
    pair, (claim,) = results.comparisons("rate", "eer")[0], claims(results.to_text())
    assert (pair.finding, claim.a, claim.verdict, claim.b) == ("strong", "strong", "better", "weak")
    sign = 1 if order[0] == "strong" else -1
    right = [sign * pair.value, *sorted(sign * end for end in pair.interval)]
    assert all(shows(*each, percent=True) for each in zip(claim.amount, right, strict=True))
    table = markdown_tables(results.to_text("markdown"))[0]
    marked = {name: {(c.bold, c.marks) for c in table.row(name).values()} for name in order}
    assert (True, "ab"[order.index("weak")]) in marked["strong"]
    assert marked["weak"] == {(False, "")}


@pytest.mark.parametrize("tool", ANALYSES)
def test_sentences_about_the_leader_and_the_baseline(tool):
    assert winners(ANALYSES[tool](SYSTEMS).to_text()) == {("strong", "weak"), ("strong", "twin")}
    text = ANALYSES[tool](SYSTEMS, baseline="weak").to_text()
    assert winners(text) == {("strong", "weak")} and undecided(text) == {("twin", "weak")}


@pytest.mark.parametrize("tool", ["rank", "verify"])
def test_with_no_significant_difference_the_interval_says_what_could_hide(tool):
    results = ANALYSES[tool]({name: SYSTEMS[name] for name in ("weak", "twin")})
    pair, (claim,) = results.comparisons("rate", "eer")[0], claims(results.to_text())
    ends = pair.interval if claim.a == "weak" else (-pair.high, -pair.low)
    assert claim.verdict == "level"
    assert all(shows(*each, percent=True) for each in zip(claim.amount[1:], ends, strict=True))


def test_marks_name_each_row_that_is_beaten():
    gaps = [4, 1, 1, 1, 1, 4, 1]
    results = csueval.rank({f"s{i}": system(gap, i) for i, gap in enumerate(gaps)})
    assert terminal_tables(results.to_text())[0].cell("s0", "rank-1").marks == "b-e,g"


@pytest.mark.parametrize("others", [0, 1], ids=["beside the rates", "in a table of its own"])
def test_the_probability_is_that_the_row_beats_the_column(others):
    systems = SYSTEMS | {f"s{i}": system(2, 3) for i in range(others)}
    table = terminal_tables(csueval.permute(systems, trials=200).to_text())[-1]
    heading = "({})" if others else "P(R > R({}))"
    assert table.cell("strong", heading.format("a")).text == "1.0000"
    assert table.cell("weak", heading.format("b")).text == "0.0000"


def test_each_error_rate_stands_under_its_own_heading():
    values, same = SYSTEMS["weak"].to_array(), np.equal.outer(*[np.arange(180) // 3] * 2)
    text = csueval.verify(SYSTEMS, fmrs=[0.01], threshold=-3).to_text("markdown", details=True)
    fixed, tuned, points, *_ = markdown_tables(text)
    false, missed = (
        np.sum(values[~same] <= -3),
        np.sum(values[same & ~np.eye(180, dtype=bool)] > -3),
    )
    assert shows(fixed.cell("weak", "FMR").text, false / 31860)
    assert shows(fixed.cell("weak", "FNMR").text, missed / 360, percent=True)
    given, _, at_target = ([cell.text for cell in row[1:]] for row in points.rows[:3])
    assert given[::3] == ["given", f"{false}/31860"] and given[5] == f"{missed}/360"
    assert [at_target[i] for i in (0, 2, 3)] == ["FMR 1e-2", "1.0e-2", "318/31860"]
    assert at_target[4] == tuned.cell("weak", "FNMR").text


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
            == bool(winners(pair["conclusion"]))
        )
        assert not of_errors or bool(pair["finding"]) == (least > 1 or (most or np.inf) < 1)
    rows = csv.DictReader(io.StringIO(run(*arguments, "--format", "tsv").stdout), delimiter="\t")
    judged = [row for row in rows if row["p"] and "ratio" not in row["measure"]]
    assert {
        (r["algorithm"], r["against"], r["measure"], float(r["at"] or 0)): r["finding"] or None
        for r in judged
    } == {(p["a"], p["b"], p["measure"], p["target"] or 0): p["finding"] for p in pairs}


def test_latex_is_labelled_tables_with_no_path(run, here):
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
        assert (
            len(set(labels))
            == len(labels)
            == whole.count(r"\begin{table}") - whole.count("continued")
            > 2
        )
        assert "people.csv" not in whole
