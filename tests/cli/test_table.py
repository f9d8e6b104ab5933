import re
import shutil
import subprocess
from pathlib import Path

import pytest

import csueval
from tests import madeup


@pytest.fixture
def saved(run, here):
    for label, gap in (("old", 2), ("new_&", 4), ("other", 2.1)):
        names, subjects, distances = madeup.scores(40, 3, len(label), gap)
        csueval.save(csueval.from_distances(distances, names, subjects=subjects), f"{label}.h5")
    run("rank", "old.h5", "new_&.h5", "--rank", 1, "--rank", 5, "-o", "search.tsv")
    run("verify", "other.h5", "new_&.h5", "old.h5", "--far", 0.01, "-o", "pairs.tsv")
    return ["search.tsv", "My 1:1=pairs.tsv"]


def cells(run, *arguments):
    lines = run("table", *arguments, "--format", "markdown").stdout.splitlines()
    return [
        line[2:-2].split(" | ") for line in lines if line.startswith("| ") and ":--" not in line
    ]


def test_figures_bold_and_marks(run, saved):
    rank, pairs = (csueval.load_results(file) for file in ("search.tsv", "pairs.tsv"))

    def shown(label):
        found = [*rank.select("rate", algorithm=label), *pairs.select("tar", algorithm=label)]
        return [f"{100 * row.value:.2f}" for row in found]

    new = shown("new_&")
    assert cells(run, *saved) == [
        ["system", "search rank 1", "search rank 5", "My 1:1 TAR@0.01"],
        ["(a) old", *shown("old")],
        [r"(b) new\_\&", *(f"**{x}**<sup>{m}</sup>" for x, m in zip(new, ["a", "a", "ac"]))],
        ["(c) other", "–", "–", *shown("other")],
    ]


def test_chosen_measures_and_the_least_error_is_best(run, saved):
    heading, _, new, _ = cells(run, *saved, "--measure", "EER", "--measure", "fnmr@1e-2")
    assert heading[1:] == ["search rank 1", "search rank 5", "My 1:1 EER", "My 1:1 FNMR@0.01"]
    assert all(cell.startswith("**") for cell in new[1:]) and float(new[3].split("**")[1]) < 10
    assert cells(run, *saved, "--measure", "rank@5")[0][1:] == ["search rank 5", "My 1:1 TAR@0.01"]
    assert "none of the results has tar@0.5" in run.refused("table", *saved, "--measure", "tar@0.5")


def test_headings_and_notes_keep_what_a_figure_depends_on(run, saved):
    run("verify", "old.h5", "other.h5", "--dcf", 0.01, "--baseline", "old", "-o", "cost.tsv")
    assert cells(run, "cost.tsv")[0][1] == "cost minDCF@0.01"
    text = run("table", *saved, "cost.tsv").stdout
    assert "cost: Each is compared only with old." in text and "only against" not in text
    text = run("table", "a=cost.tsv", "b=cost.tsv").stdout
    assert text.count("compared only") == 1 and "\nEach is compared only with old." in text
    assert "\na, b: Each is" in run("table", *saved, "a=cost.tsv", "b=cost.tsv").stdout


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
    assert re.fullmatch(r"\*\*[\d.]+\*\*", cells(run, "x.tsv")[2][1])
    assert "No marks are possible in x, whose people are not known." in run("table", "x.tsv").stdout


def test_latex_compiles(run, saved, need):
    need(shutil.which("pdflatex"), "LaTeX is not installed")
    run("table", *saved, "-o", "table.tex")
    assert r"\textbf{" in Path("table.tex").read_text()
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(start + r"\input{table}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
