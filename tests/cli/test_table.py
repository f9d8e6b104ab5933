import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pytest

import csueval
from tests import madeup
from tests.reading import markdown_tables, numbers, shows


@pytest.fixture
def saved(run, here):
    for label, gap in (("old", 2), ("new_&", 4), ("other", 2.1)):
        names, subjects, distances = madeup.scores(40, 3, len(label), gap)
        csueval.save(csueval.from_distances(distances, names, subjects=subjects), f"{label}.h5")
    run("rank", "old.h5", "new_&.h5", "--rank", 1, "--rank", 5, "-o", "search.tsv")
    run("verify", "other.h5", "new_&.h5", "old.h5", "--far", 0.01, "-o", "pairs.tsv")
    return ["search.tsv", "My 1:1=pairs.tsv"]


def table(run, *arguments):
    (only,) = markdown_tables(run("table", *arguments, "--format", "markdown").stdout)
    return only


SEARCH = ["search rank-1 rate (%)", "search rank-5 rate (%)"]
TAR = "My 1:1 TAR (%) at FAR 1e-2"


def test_values_bold_and_marks(run, saved):
    rank, pairs = (csueval.load_results(file) for file in ("search.tsv", "pairs.tsv"))
    shown = table(run, *saved)
    assert shown.headings == ["algorithm", *SEARCH, TAR]
    assert [row[0].text for row in shown.rows] == ["(a) old", "(b) new_&", "(c) other"]
    for label, marks in (("old", ["", "", ""]), ("new_&", ["a", "a", "ac"]), ("other", [""])):
        found = [*rank.select("rate", algorithm=label), *pairs.select("tar", algorithm=label)]
        cells = [cell for cell in shown.row(label).values() if cell.interval]
        for cell, row, mark in zip(cells, found, marks, strict=True):
            assert shows(cell.text, row.value, percent=True)
            assert (cell.bold, cell.marks) == (bool(mark), mark)
    assert [cell.text for cell in shown.rows[2][1:3]] == ["–", "–"]


def test_chosen_measures_and_the_least_error_is_best(run, saved):
    shown = table(run, *saved, "--measure", "EER", "--measure", "fnmr@1e-2")
    assert shown.headings[1:] == [*SEARCH, "My 1:1 EER (%)", "My 1:1 FNMR (%) at FMR 1e-2"]
    _, *new = shown.row("new_&").values()
    assert all(cell.bold for cell in new) and float(new[2].text) < 10
    assert table(run, *saved, "--measure", "rank@5").headings[1:] == [SEARCH[1], TAR]
    assert "none of the results has tar@0.5" in run.refused("table", *saved, "--measure", "tar@0.5")


def test_headings_and_notes_keep_what_a_value_depends_on(run, saved):
    run("verify", "old.h5", "other.h5", "--dcf", 0.01, "--baseline", "old", "-o", "cost.tsv")
    assert table(run, "cost.tsv").headings[1] == "cost minDCF at p = 0.01"
    note, text = (
        "Each algorithm is compared only with old.",
        run("table", *saved, "cost.tsv").stdout,
    )
    assert f"cost: {note}" in text and "only against" not in text
    text = run("table", "a=cost.tsv", "b=cost.tsv").stdout
    assert text.count("compared only") == 1 and f"\n{note}" in text
    assert f"\na, b: {note}" in run("table", *saved, "a=cost.tsv", "b=cost.tsv").stdout


def test_results_that_do_not_go_together(run, saved):
    run("rank", "old.h5", "--confidence-level", 0.9, "-o", "loose.tsv")
    rows = csueval.crossval("old.h5").rows  # Release 0.2.0 gave them no intervals.
    csueval.Results([row for row in rows if row.measure != "rate"]).save("folds.tsv")
    assert "folds has no rates" in run.refused("table", "folds.tsv")
    assert "different confidence levels" in run.refused("table", *saved, "loose.tsv")
    Path("cut.tsv").write_text(re.sub(".*confidence_level.*\n", "", Path("loose.tsv").read_text()))
    assert "cut has lost its confidence level" in run.refused("table", "cut.tsv")
    assert "not a table of results" in run.refused("table", __file__)
    assert "pairs.tsv" in run.refused(
        "table", *saved, "-o", "pairs.tsv", "--format", "latex", status=2
    )


def test_unknown_people_get_bold_but_no_marks(run, here):
    for label, shift in (("a", 1), ("b", 3)):
        lines = (f"{i % 2} {i * 7 % 11 / 3 + shift * (i % 2):.2f}\n" for i in range(400))
        Path(f"{label}.txt").write_text("".join(lines))
    run("verify", "--scores", "a.txt", "--scores", "b.txt", "--similarity", "-o", "x.tsv")
    best = table(run, "x.tsv").rows[1][1]
    assert best.bold and not best.marks
    assert "cannot be tested in x, whose subjects are not known." in run("table", "x.tsv").stdout


def test_latex_compiles(run, saved, need):
    need(shutil.which("pdflatex"), "LaTeX is not installed")
    run("table", *saved, "-o", "table.tex")
    assert r"\textbf{" in Path("table.tex").read_text()
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(start + r"\input{table}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)


@pytest.fixture
def three(run, here):
    """Benchmarks that list the algorithms in different orders."""
    for seed, name in enumerate(("LFW", "CFP-FP", "third")):
        for label, gap in (("old", 2), ("new", 3.5)):
            names, subjects, distances = madeup.scores(60, 3, seed + int(10 * gap), gap)
            csueval.save(csueval.from_distances(distances, names, subjects=subjects), f"{label}.h5")
        tool = "verify" if name == "third" else "rank"
        run(tool, *["old.h5", "new.h5"][:: 1 - 2 * (seed % 2)], "-o", f"{name}.tsv")
    return ["LFW.tsv", "CFP-FP.tsv", "third.tsv"]


def test_the_mean_of_saved_results_averages_their_values_and_limits(run, three):
    shown = table(run, *three, "--mean")
    assert [h.split()[0] for h in shown.headings] == ["algorithm", "LFW", "CFP-FP", "mean", "third"]
    rows = [csueval.load_results(file).select("rate", algorithm="new")[0] for file in three[:2]]
    cell = shown.cell("new", "mean")
    means = np.mean([(row.value, row.low, row.high) for row in rows], axis=0)
    assert all(map(partial(shows, percent=True), [cell.text, *numbers(cell.interval)], means))
    assert cell.marks == "a" and "LFW and CFP-FP" in run("table", *three, "--mean").stdout
    assert "no mean" in run.refused("table", *three[1:], "--mean", status=2)


PUBLISHED = "algorithm,lfw,CFP_FP,third EER\nA & B,99.5%,0.9875,–\nold,91%,,1.25 %\n"


@pytest.mark.parametrize(
    "text",
    [
        PUBLISHED,
        "\ufeffTable 2\r\n" + PUBLISHED.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
    ],
)
def test_published_rows_stand_apart_and_change_no_mark(run, three, text):
    Path("others.csv").write_text(text, newline="")
    plain, shown = (
        table(run, *three, "--mean", *more) for more in ([], ["--published=others.csv"])
    )
    assert shown.rows[:2] == plain.rows
    assert [[cell.text for cell in row] for row in shown.rows[2:]] == [
        ["A & B ‡", "99.5", "98.75", "99.13", "–"],
        ["old ‡", "91", "–", "–", "1.25"],
    ]
    assert not any(c.bold or c.marks or c.interval for row in shown.rows[2:] for c in row)
    latex = run("table", *three, "--published", "others.csv", "--format", "latex").stdout
    assert re.search(r"\\midrule\nA \\& B", latex)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("algorithm,LFW\nx,99.5", "line 2"),
        ("algorithm,third\nx,0.87", "line 2"),
        ("algorithm,LFW\nx,0.9\n```", "line 3"),
        ("algorithm,LFW\nx,good", "line 2"),
        ("algorithm,LFW\nx,0.9\nx,0.8", "line 3"),
        ("algorithm,CFP\nx,0.9", "CFP-FP"),
        ("algorithm,third TAR\nx,0.9", "third EER"),
        ("name,LFW\nx,0.9", "algorithm"),
    ],
)
def test_a_published_value_that_could_be_misread_is_refused(run, three, text, named):
    Path("others.csv").write_text(text)
    assert named in run.refused("table", *three, "--published", "others.csv")


def test_a_heading_may_say_percent_and_a_frame_has_no_false_digits(three):
    frame = pandas.DataFrame({"algorithm": ["x"], "LFW": [99.77 / 100], "third EER (%)": [0.87]})
    text = csueval.table({name[:-4]: name for name in three}, published=frame, style="markdown")
    assert [cell.text for cell in markdown_tables(text)[0].rows[2][1:]] == ["99.77", "–", "0.87"]
