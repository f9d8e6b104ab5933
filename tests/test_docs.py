"""The manual's ``sh`` and ``python`` blocks run, page by page.

``console`` blocks hold what other tests or CI run: make, the demo, the pipelines, the benchmarks.
"""

import doctest
import inspect
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

import csueval
from csueval.formats.learned.hub import MODELS
from tests import graphs, hub, madeup, manual

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))
PUBLIC = " ".join(GENERATOR["SECTIONS"].values()).split()
# What each of the four jobs must end in.
JOBS = {
    "feret.md": {
        "-": [
            r"algorithm +fb +fc +dupI +dupII +lower +mean +upper",
            r"P\(R\(row\) > R\(column\)\)",
            r"dupII +theirs +12/12 +\[0\.\d+, 1\.000\]",
        ],
        "table.tex": [r"\(c\) theirs & \\textbf\{1\.000\}"],
        "report.html": ["theirs is better than"],
    },
    "paper-table.md": {
        "table.tex": [
            r"LFW\\\\accuracy.*CFP-FP\\\\accuracy.*IJB-C\\\\TAR@1e-4",
            r"\(b\) ours( & \\textbf\{[\d.]+\}\\rlap\{\\textsuperscript\{a\}\}){3}",
            r"\A(?!.*3 of ours.*3 of ours).*tests\)\. Figures are means over trainings \(3 of",
        ]
    },
    "vendor.md": {
        "-": ["HTER at FMR 0.001: vendor is better than incumbent", "vendor by nationality"],
        "report.html": [
            r"<li>FNMR at the development threshold for FMR 0.001: vendor is better than incumbent",
            r"<li>incumbent by sex[^<]*The FNMR of f is [^<]* that of m.*class=.answer",
            r"Errors at the development set.*The FMR is the share of pairs of two people",
        ],
    },
    "tutorial.md": {"results/report.html": ["lbp-wpca"], "report.html": ["weighted LBP"]},
}


def script(page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.M | re.S)
    return "\n".join(
        code if kind == "sh" else f"python - <<'END'\n{code}END" for kind, code in blocks
    )


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_commands_run(page, here, shell_environment, request):
    detector = b""
    if page.name in manual.INPUTS:
        manual.INPUTS[page.name]()
    elif "csu-eyes" in script(page):  # It takes real photographs, and nothing else.
        shutil.copytree(request.getfixturevalue("portraits"), here / "photos")
        detector = request.getfixturevalue("yunet").read_bytes()
        graphs.Small().save(here / "network.onnx")
    else:
        madeup.write_study(here)
    with hub.serving(MODELS["yunet"], detector, here / "cache") as server:
        run = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script(page)],
            env=server.environment | {"PATH": shell_environment["PATH"]},
            text=True,
            capture_output=True,
        )
    assert run.returncode == 0, run.stderr
    for file, patterns in JOBS.get(page.name, {}).items():
        text = run.stdout if file == "-" else (here / file).read_text()
        for pattern in patterns:
            assert re.search(pattern, text, re.S), (file, pattern)


@pytest.mark.parametrize("page", JOBS)
def test_a_job_takes_at_most_eight_commands(page):
    """A line that is indented goes on with the one above."""
    commands = re.findall(r"(?m)^[\w-]+", script(ROOT / "docs" / page))
    assert len(commands) <= 8 and {c for c in commands if not c.startswith("csu-")} <= {"given"}


@pytest.mark.parametrize("file", GENERATOR["PAGES"])
def test_the_references_are_current(file):
    assert (ROOT / "docs" / file).read_text() == GENERATOR["PAGES"][file](), (
        "run python docs/generate.py"
    )


def test_the_reference_has_every_public_name():
    assert set(csueval.__all__) - {name.split(".")[0] for name in PUBLIC} == {
        "State"
    }  # a plain dict


@pytest.mark.parametrize(
    "name",
    [n for n in PUBLIC if inspect.isfunction(GENERATOR["public"](n))] + ["ImageList", "Protocol"],
)
def test_each_function_documents_its_keywords_and_its_example_runs(name, study, here, request):
    function = GENERATOR["public"](name)
    text = inspect.getdoc(function)
    for keyword in inspect.signature(function).parameters.values():
        # The report takes the keywords of three functions, which list them.
        assert keyword.kind != keyword.VAR_KEYWORD or name == "write_report"
        assert keyword.kind != keyword.VAR_POSITIONAL
        assert keyword.name == "self" or re.search(rf"(?m)^(\w+, )*{keyword.name}\b", text), keyword
    files = {file.name: file for file in study.iterdir()}
    if name == "find_eyes":
        files = {"photos": request.getfixturevalue("portraits")}
        files["yunet.onnx"] = request.getfixturevalue("yunet")
    for called, file in files.items():
        (here / called).symlink_to(file)
    known = {"csueval": csueval}
    for label, gap in (("old", 2), ("new", 4)):
        names, subjects, distances = madeup.scores(40, 3, gap, gap)
        known[label] = csueval.from_distances(distances, names, subjects=subjects)
    failed, tried = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(text, known, name, None, 0)
    )
    assert tried and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
