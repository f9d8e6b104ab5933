"""The manual's ``sh`` and ``python`` blocks run, page by page, and print what it shows.

A ``text`` block shows the standard output of the last such block above it: all of it or, under
``text paragraphs=2-3``, a part. To write those blocks anew:  python -m tests.test_docs

``console`` blocks hold what other tests or CI run: make, the demo, the pipelines, the benchmarks.
"""

import doctest
import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import csueval
from csueval.formats.learned.hub import MODELS
from tests import graphs, hub, madeup, manual

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GENERATOR = runpy.run_path(str(ROOT / "docs/generate.py"))
PUBLIC = " ".join(GENERATOR["SECTIONS"].values()).split()
# What the files of each of the four jobs must hold.
JOBS = {
    "feret.md": {
        "table.tex": [r"fb.*fc.*dupI.*dupII", r"\(c\) theirs & \\textbf", "lower.*mean.*upper"],
        "report.html": ["theirs has the best"],
    },
    "paper-table.md": {
        "table.tex": [
            r"LFW.*CFP-FP.*mean.*IJB-C",
            r"ours & \\textbf.*\\midrule\nEarlier",
            "3 of ours",
        ],
        "figures/roc-1.csv": ["ours,curve"],
    },
    "vendor.md": {
        "report.html": [
            "<h1>Vendor against incumbent",
            "vendor is significantly better than incumbent",
            "vendor meets both requirements. [^<]*incumbent",
        ],
    },
    "tutorial.md": {"results/report.html": ["lbp-wpca"], "report.html": ["weighted LBP"]},
}
GUIDES = [*JOBS, "questions.md", "your-algorithm.md"]
BLOCK = re.compile(r"^```(sh|python|text)(?: paragraphs=(\d+)-(\d+))?\n(.*?)^```", re.M | re.S)
END_OF_BLOCK, REFRESH = "<end of block>", "REFRESH_MANUAL"
# The incumbent of the guide does not meet its specification, and those commands must say so.
UNMET = """
gated() {
    local status=0 wanted=0
    [[ $* == *incumbent=128* ]] && wanted=3
    command "$@" || status=$?
    [ $status = $wanted ]
}
csu-verify() { gated csu-verify "$@"; }
csu-report() { gated csu-report "$@"; }
"""
WIDTH = {"COLUMNS": "100"}


def scripts(page):
    return [
        code if kind == "sh" else f"python - <<'END'\n{code}END\n"
        for kind, _, _, code in BLOCK.findall(page.read_text())
        if kind != "text"
    ]


def script(page):
    return "".join(scripts(page))


def with_outputs(text, outputs):
    """The page as it should be, given what each of its blocks of commands printed."""
    outputs, paragraphs = iter(outputs), None

    def current(block):
        nonlocal paragraphs
        kind, first, last, _ = block.groups()
        if kind != "text":
            paragraphs = re.sub(r"(?m) +$", "", next(outputs)).strip("\n").split("\n\n")
        if kind != "text" or paragraphs is None:
            return block[0]
        shown = "\n\n".join(paragraphs[int(first) - 1 : int(last)] if first else paragraphs)
        assert shown and int(last or 0) <= len(paragraphs), f"too little is printed for {block[0]}"
        return f"{block[0].splitlines()[0]}\n{shown}\n```"

    return BLOCK.sub(current, text)


def require_current(page, current):
    if os.environ.get(REFRESH):
        page.write_text(current)
    assert page.read_text() == current, "run python -m tests.test_docs, and read the diff"


@pytest.mark.parametrize("page", list(filter(script, PAGES)), ids=lambda page: page.name)
def test_commands_run_and_print_what_is_shown(page, here, shell_environment, request):
    detector = request.getfixturevalue("yunet").read_bytes() if "csu-eyes" in script(page) else b""
    if page.name in manual.INPUTS:
        manual.INPUTS[page.name]()
    elif page.name == "tutorial.md":
        manual.link_photographs(request.getfixturevalue("shared") / "faces/muct/jpg")
    elif detector:  # It takes real photographs, and nothing else.
        shutil.copytree(request.getfixturevalue("portraits"), here / "photos")
        graphs.Small().save(here / "network.onnx")
    else:
        madeup.write_study(here)
    before = UNMET if "--require" in script(page) else ""
    with hub.serving(MODELS["yunet"], detector, here / "cache") as server:
        run = subprocess.run(
            [
                "bash",
                "-euo",
                "pipefail",
                "-c",
                before + f"echo '{END_OF_BLOCK}'\n".join(scripts(page)),
            ],
            env=server.environment | {"PATH": shell_environment["PATH"]} | WIDTH,
            text=True,
            capture_output=True,
        )
    assert run.returncode == 0, run.stderr
    if page.name not in GENERATOR["PAGES"]:
        require_current(page, with_outputs(page.read_text(), run.stdout.split(END_OF_BLOCK)))
    for file, patterns in JOBS.get(page.name, {}).items():
        for pattern in patterns:
            assert re.search(pattern, (here / file).read_text(), re.S), (file, pattern)


def test_the_readmes_table_is_what_is_printed(shared, here, shell_environment):
    command, page = [ROOT / "bin/muct.sh", shared / "faces/muct"], ROOT / "README.md"
    printed = subprocess.check_output(command, env=shell_environment | WIDTH, text=True)
    shown = re.search(r"```text\n(.*?)```", page.read_text(), re.S)[1]
    require_current(page, page.read_text().replace(shown, printed))


def test_a_stale_output_is_replaced():
    page = "```text\nx = 1\n```\n```sh\nrun\n```\n```text paragraphs=2-3\n{}\n```\n"
    assert with_outputs(page.format("old"), ["a\n\nb \n\nc\n\nd\n"]) == page.format("b\n\nc")


@pytest.mark.parametrize("page", GUIDES)
def test_a_guide_shows_an_output(page):
    kinds = [kind for kind, *_ in BLOCK.findall((ROOT / "docs" / page).read_text())]
    assert kinds[0] != "text" and "text" in kinds


@pytest.mark.parametrize("page", JOBS)
def test_a_job_takes_few_commands_and_no_glue(page):
    """A line that is indented goes on with the one above."""
    commands = re.findall(r"(?m)^[\w-]+(?= )", script(ROOT / "docs" / page))
    assert len(commands) <= (5 if "paper" in page else 8)
    assert all(command.startswith("csu-") for command in commands)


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


if __name__ == "__main__":
    os.environ[REFRESH] = "1"
    showing = (
        "test_commands_run_and_print_what_is_shown",
        "test_the_readmes_table_is_what_is_printed",
    )
    sys.exit(pytest.main([*(f"{__file__}::{name}" for name in showing), *sys.argv[1:]]))
