"""Each option is offered by each interface, or is left out for a reason; and none is ignored."""

import gzip
import inspect
from pathlib import Path
from unittest import mock

import pandas
import pytest

import csueval
from csueval.cli.main import command
from csueval.core.options import ANALYSES, SETTINGS, flag, key_of
from csueval.formats import study
from tests import madeup
from tests.reading import html_tables, shows

NOT_IN_PYTHON = {
    "rank": {"details": "Results.to_text has it", "curve": "the results always have it"},
    "permute": {"details": "Results.to_text has it", "curve": "the results always have it"},
    "verify": {"details": "Results.to_text has it"},
    "crossval": {"details": "Results.to_text has it"},
}
NOT_IN_THE_REPORT = {
    "details": "the page has every table",
    "curve": "the page draws the curves",
    **dict.fromkeys(("folds", "runs", "k"), "it does not cross-validate"),
}


def used_by(kind):
    return {name for name, field in SETTINGS.items() if kind in field.metadata["used_by"]}


def offered_by(tool):
    options = command.get_command(None, tool).params
    assert all(flag(each.name) in each.opts for each in options if each.name in SETTINGS)
    return {each.name for each in options} & SETTINGS.keys()


@pytest.mark.parametrize("kind", ANALYSES)
def test_each_command_and_function_offers_what_its_analysis_uses(kind):
    assert offered_by(kind) == used_by(kind)
    keywords = inspect.signature(getattr(csueval, kind)).parameters
    keywords = {"listed" if name == "images" else name for name in keywords} - {"matrices"}
    assert keywords == used_by(kind) - NOT_IN_PYTHON[kind].keys()


def test_the_report_offers_the_options_of_the_three_analyses():
    assert offered_by("report") == SETTINGS.keys() - NOT_IN_THE_REPORT.keys()


@pytest.mark.parametrize("name", SETTINGS)
def test_a_study_takes_each_option_or_has_something_in_its_place(here, name):
    value = {int: "2", float: "0.6", bool: "true", str: '"miss"', Path: '"."'}
    entry = f"{key_of(name)} = {value[SETTINGS[name].metadata['kind']]}"
    Path("study.toml").write_text(f'[matrices]\na = "."\n[report]\n{entry}')
    if name in study.LEFT_OUT:
        with pytest.raises(csueval.InputError):
            study.read_study(Path("study.toml"))
    else:
        assert list(study.read_study(Path("study.toml")).report) == [name]


@pytest.fixture
def files(here):
    for label, gap in (("a", 3), ("b", 1.5)):
        names, subjects, distances = madeup.scores(20, 3, gap=gap)
        csueval.save(csueval.from_distances(distances, names, subjects=subjects), f"{label}.h5")
    table = {"image": names, "subject": subjects, "side": ["left", "right"] * 30}
    pandas.DataFrame(table).to_csv("sides.csv", index=False)


@pytest.mark.parametrize(
    ("view", "asked"),
    [
        (view, asked)
        for view in ("rank --curve", "rank --per-probe", "verify --curve")
        for asked in (
            "--gap 0.01",
            "--baseline b",
            "--confidence-level 0.9",
            "--covariates sides.csv --by side",
            *(["--map", "--rank 3"] if "rank" in view else ["--dcf 0.05", "--threshold -1"]),
        )
    ],
)
def test_a_curve_does_not_hide_what_else_was_asked(run, files, view, asked):
    tool, instead = view.split()
    both, answer, curve = (
        set(run(tool, "a.h5", "b.h5", *words.split()).stdout.splitlines())
        for words in (f"{instead} {asked}", asked, instead)
    )
    assert both >= answer and len(both - answer) >= 40 and not curve >= answer


@pytest.mark.parametrize("name", ["r.csv", "r.CSV", "r.tsv.gz", "r.csv.gz"])
def test_the_extension_names_the_format_and_csu_table_reads_it(run, files, name):
    run("verify", "a.h5", "b.h5", "-o", name)
    run("verify", "a.h5", "b.h5", "-o", "plain.tsv")
    found = pandas.read_csv(name, sep="\t" if "tsv" in name else ",")
    assert found.equals(pandas.read_csv("plain.tsv", sep="\t"))
    assert run("table", f"x={name}").stdout == run("table", "x=plain.tsv").stdout
    assert not name.endswith("gz") or gzip.decompress(Path(name).read_bytes())


@pytest.mark.parametrize(
    "line",
    [
        *(f"{tool} a.h5 -o {name}" for tool in ANALYSES for name in ("r.xlsx", "r.html", "a.h5/r")),
        "verify a.h5 --format tsv -o r.parquet",
        "report a.h5 -o r.pdf",
        "report a.h5 -o r.json",
        "report a.h5 -o a.h5/r.html",
    ],
)
def test_a_name_that_cannot_be_written_is_refused_before_the_work(run, files, line):
    with mock.patch("h5py.File", side_effect=AssertionError("the scores were opened")):
        result = run.attempt(*line.split())
    assert result.exit_code and line.split()[-1] in result.stderr
    assert not Path(line.split()[-1]).exists()


@pytest.mark.parametrize("asked", ["--trials 5", "--seed 1", "--map --failures drop"])
def test_the_report_refuses_what_none_of_its_analyses_uses(run, files, asked):
    assert asked.split()[0] in run.refused("report", "a.h5", *asked.split(), "-or.html", status=2)


def test_the_report_has_the_measures_of_retrieval(run, files):
    asked = ["a.h5", "b.h5", "--map", "--rank=1", "--rank=5"]
    asked += ["--covariates=sides.csv", "--exclude-same=side"]
    run("report", *asked, "--per-probe", "-o", "r.html")
    table = html_tables(page := Path("r.html").read_text())[0]
    for result in run.json("rank", *asked)["results"]:
        for heading, value in (("mAP", result["map"]), ("rank-5", result["rates"][1]["rate"])):
            assert shows(table.cell(result["algorithm"], heading).text, value, percent=True)
    assert "00000x0" in page
