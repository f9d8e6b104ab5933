import csv
import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt

from tests import madeup
from tests.reading import claims, flowing, page_text, terminal_tables, undecided, winners

LABELS = ["<i>a&b_1", "50%", "$x", "=1+1", "[*a*|`b`]\\~^#{"]


@pytest.fixture
def matrices(here):
    """Arguments for five algorithms, each better than the one before."""
    for i in range(len(LABELS)):
        names, subjects, distances = madeup.scores(40, 3, seed=i, gap=1 + i / 2)
        np.savez(f"{i}.npz", distances=distances, names=names, subjects=subjects)
    (here / "all.srt").write_text("\n".join(" ".join(names[i : i + 3]) for i in range(0, 120, 3)))
    (here / "ages.csv").write_text(
        "image;Age;side\n"
        + "\n".join(f"{n};{i % 37},5;{'<>'[i % 2]}" for i, n in enumerate(names[3:]))
    )
    return [f"{label}={i}.npz" for i, label in enumerate(LABELS)]


def test_comparisons_holm_and_the_baseline(run, matrices):
    found = run.json("rank", *matrices)
    rates = {row["algorithm"]: row["rate"] for row in found["results"]}
    pairs = sorted(found["comparisons"], key=lambda pair: pair["p_value"])
    holm = np.minimum(
        np.maximum.accumulate([pair["p_value"] * (10 - i) for i, pair in enumerate(pairs)]), 1
    )
    assert [pair["p_holm"] for pair in pairs] == pytest.approx(holm)
    for pair in pairs:
        assert pair["difference"] == pytest.approx(rates[pair["a"]] - rates[pair["b"]])
        expected = {(pair["b"], pair["a"])} if pair["p_holm"] <= 0.05 else set()
        assert winners(pair["conclusion"]) == expected
        assert bool(undecided(pair["conclusion"])) == (not expected)
    against = run.json("permute", *matrices, "--list", "all.srt", "--baseline", "50%")[
        "permutation_comparisons"
    ]
    assert [pair["b"] for pair in against] == ["50%"] * 4
    assert [pair["p_greater"] > pair["p_less"] for pair in against] == [False, True, True, True]


def test_labels_stay_text_in_tsv_and_markdown(run, matrices):
    rows = list(
        csv.reader(run("rank", *matrices, "--format", "tsv").stdout.splitlines(), delimiter="\t")
    )
    assert [row[0] for row in rows if row[3] == "rate" and not row[1]] == [
        *LABELS[:3],
        "'=1+1",
        LABELS[4],
    ]
    shown = (
        MarkdownIt().enable("table").render(run("rank", *matrices, "--format", "markdown").stdout)
    )
    assert all(
        f"({letter}) {html.escape(label)}</td>" in shown for letter, label in zip("abcde", LABELS)
    )
    assert re.search(r"<strong>[^<]*</strong><sup>(abc|a-d)", shown)


def test_the_latex_compiles_and_keeps_the_labels(run, matrices, here, need):
    need(
        shutil.which("pdflatex") and shutil.which("pdftotext"),
        "pdflatex or pdftotext is not installed",
    )
    tables = [
        ("permute", "--list", "all.srt"),
        ("verify", "--details"),
        ("rank", "--covariates", "ages.csv", "--by", "side"),
        ("verify", "--fmr", 0.1),
    ]
    body = "\\clearpage".join(
        run(*command, *matrices, "--format", "latex").stdout for command in tables
    )
    (here / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=batchmode", "t.tex"],
        check=True,
        capture_output=True,
    )
    text = subprocess.check_output(["pdftotext", "t.pdf", "-"], text=True)
    assert all(part in text for part in ("<i>a&b", "50%", "$x", "=1+1", "subjects"))
    assert "Holm" in body and r"\textbf" in body and r"\textsuperscript" in body


def test_a_long_table_of_latex_goes_on_over_pages(run, matrices, here, need):
    need(shutil.which("pdflatex"), "pdflatex is not installed")
    given = ["verify", *(f"mobilefacenet{i}={i}.npz" for i in range(5)), "--threshold=-1"]
    body = run(*given, "--details", "--format", "latex").stdout
    (here / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    )
    log = subprocess.check_output(["pdflatex", "-interaction=nonstopmode", "t.tex"], text=True)
    assert "continued" in body and not re.findall("Overfull.*|too large.*|multiply", log)
    for table in terminal_tables(run(*given, "--details").stdout):
        counts = [i for i, heading in enumerate(table.headings) if heading == "count"]
        assert all(table.headings[i - 1].startswith(("FMR", "FNMR")) for i in counts)
        for interval in {cell.interval for row in table.rows for cell in row}:
            assert interval[1:-1].replace("−", "$-$") in body


def test_breakdowns_add_up(run, matrices):
    found = run.json("rank", "0.npz", "--covariates", "ages.csv", "--by", "age", "--by", "side")
    ages = [row for row in found["breakdown"] if row["covariate"] == "Age"]
    assert [row["level"] for row in ages] == [
        "0.5 to 7.5",
        "8.5 to 17.5",
        "18.5 to 27.5",
        "28.5 to 36.5",
        "(unknown)",
    ]
    assert sum(row["hits"] for row in ages) == found["results"][0]["hits"][0]
    assert len(found["regression"]) == 4
    assert "--by: image, Age, side" in run.refused(
        "rank", "0.npz", "--covariates", "ages.csv", status=2
    )


def test_real_covariate_tables(run, muct, shared, csu_lists):
    from csueval.formats.lists.covariates import read_covariates

    table = ["--covariates", shared / "faces/muct/eyes.csv", "--by", "glasses"]
    light = run.json("rank", "--protocol", muct.protocol, muct("lbp"), *table)["breakdown"][:2]
    probes = (shared / "faces/muct/lists/light.srt").read_text()
    assert [row["probes"] for row in light] == [probes.count("n.jpg"), probes.count("g.jpg")]
    csu = read_covariates(csu_lists / "facecovariates.cov", ["age", "gender"])
    assert len(csu.keys[0].cells) == 2974 and set(csu.columns["GENDER"]) == {"MALE", "FEMALE"}


# What shows before anything is unfolded, and then whether all of it fits.
LOOK = """const d = this.contentDocument, page = d.documentElement;
    const shown = tag => [...d.querySelectorAll(tag)].filter(e => !e.closest('details')).length;
    const first = {text: d.body.innerText, tables: shown('table'), figures: shown('img'),
      conclusion: d.querySelector('.conclusion').getBoundingClientRect().bottom};
    d.querySelectorAll('details').forEach(e => e.open = true);
    document.body.textContent = JSON.stringify({...first, all: d.body.innerText,
      overflow: page.scrollWidth - page.clientWidth, drawn: [...d.images].map(i => i.alt),
      broken: [...d.images].filter(i => !i.naturalWidth).length,
      markup: d.querySelectorAll('i, script').length})"""


def looked_at(chromium, width):
    Path("frame.html").write_text(
        f'<iframe src="report.html" width="{width}" onload="{LOOK}"></iframe>'
    )
    return json.loads(re.search("<body>(.*)</body>", chromium("--dump-dom", "frame.html"), re.S)[1])


@pytest.mark.parametrize("width", [380, 1280])
def test_the_report_in_a_browser(run, matrices, here, chromium, width):
    by = ["--covariates", "ages.csv", "--by", "side"]
    run("report", *matrices, "--list", "all.srt", *by, "-o", "report.html", "--figures", "figures")
    assert {path.suffix for path in (here / "figures").glob("det-1.*")} == {".pdf", ".svg", ".csv"}
    seen = looked_at(chromium, width)
    counted = [seen[key] for key in ("tables", "figures", "overflow", "broken", "markup")]
    assert counted == [1, 2, 0, 0, 0]
    assert all(label in seen["text"] for label in LABELS) and seen["conclusion"] < 600
    for text in (seen["text"], seen["all"]):
        (best,) = (c for c in claims(text) if c.verdict == "best" and c.measure == "rate")
        assert (best.a, best.set) == (LABELS[-1], "permutation")
    assert {a for a, _ in winners(seen["text"])} == {LABELS[-1]}
    assert "95% confidence interval" in seen["text"] and "Wilson" not in seen["text"]
    assert "variation between runs is not included" in seen["all"]
    assert set(seen["drawn"]) >= {"differences-1", "det-1", "groups-1", "fmr-between-1"}
    assert not re.search(r'(src|href)="(?!data:image/svg)', (here / "report.html").read_text())


def test_thirty_systems_print_whole_on_a_few_pages(run, here, chromium, need):
    need(shutil.which("pdftotext"), "pdftotext is not installed")
    for i in range(30):
        names, subjects, distances = madeup.scores(30, 3, seed=i, gap=1 + i / 10)
        np.savez(f"system{i:02}.npz", distances=distances, names=names, subjects=subjects)
    run("report", *sorted(here.glob("*.npz")), "-o", "report.html")
    chromium("--print-to-pdf=report.pdf", "report.html")
    pages = subprocess.check_output(["pdftotext", "report.pdf", "-"], text=True).split("\f")
    assert "significantly better than" in flowing(pages[0]) and all(
        f"system{i:02}" in pages[0] for i in range(30)
    )
    assert "Results were computed with csueval" in "".join(pages) and len(pages) <= 13


def test_the_report_takes_open_sets_and_lists_of_scores(run, here):
    for name, gap in (("a", 1.5), ("b", 4)):
        names, subjects, distances = madeup.scores(80, 2, len(name) + int(gap), gap)
        who = {"probe_subjects": subjects[1::2], "gallery_subjects": subjects[:100:2]}
        np.savez(
            name,
            distances=distances[1::2, :100:2],
            probes=names[1::2],
            gallery=names[:100:2],
            **who,
        )
        run("convert", f"{name}.npz", f"{name}.csv", "--to", "long")
    lists = ["--scores", "a.csv", "--scores", "b.csv", "--distance", "--dcf", 0.1]
    for given, measure in ((["a.npz", "b.npz"], "fnir"), (lists, "min_dcf")):
        run("report", *given, "-o", "report.html")
        assert winners(page_text((here / "report.html").read_text()), measure) == {("b", "a")}


def test_faces_appear_only_with_images(run, study, here):
    run("distances", "orientation", "-pgrid=1", "--images", study / "faces", "-o", "m.h5")
    for options in ([], ["--images", study / "photos"]):
        run("report", "--protocol", study / "lists", "m.h5", "-o", "report.html", *options)
        assert (here / "report.html").read_text().count("data:image/png") == (18 if options else 0)
