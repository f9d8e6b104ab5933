"""Each value stands under its own heading, and every output names the better algorithm."""

import csv
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from tests import reading
from tests.reading import MEASURES, html_tables, matched, meaning, numbers, shows, winners

# For the tables whose title starts so: each heading's measure in the TSV, and the columns that its
# numbers come from, if not the value. A count is of the rate before it. In patterns, # is a rank or
# a target.
COLUMNS = {
    "Error rates at the threshold set for (FMR #|the EER)": {
        "threshold": "hter threshold",
        "FMR": "fmr_at_dev",
        "FNMR": "fnmr_at_dev",
        "HTER": "hter",
    },
    "Error rates at the given": {
        "threshold": "fmr_at_threshold threshold",
        "FMR": "fmr_at_threshold",
        "FNMR": "fnmr_at_threshold",
    },
    "Verification accuracy": {
        "errors": "accuracy wrong of",
        r"folds' mean ± s\.e\.": "fold_mean value, fold_standard_error value",
    },
    "Verification (error )?rates|For reference": {"AUC": "auc"},
    "Verification at each": {
        "threshold": "fmr{point} threshold",
        "F[MA]R": "fmr{point}",
        "FNMR": "fnmr{point}",
        "TAR": "tar{point}",
    },
    "The threshold at each": {"EER": "fmr_at_eer threshold", "F[MA]R #": "fmr threshold"},
    "Open-set search at each": {
        "threshold": "fpir{point} threshold",
        "FPIR": "fpir{point}",
        "FNIR": "fnir{point}",
    },
    "Results": {
        rf"(saved )?((?P<set>\w+) )??{name}": measure for name, measure in MEASURES.items()
    },
    r"(?P<measure>.*?) \(%\) on each set": {
        "(?P<set>near|far|mean)": "{measure}",
        "std": "{measure}_std value",
    },
    "Cost of the likelihood": {},
    r"Rank-\d+ recognition rate \(%\) in smaller": {"# subjects": "rate_by_gallery_size"},
    "Recognition rates of the probes": {"probes": "rate of"},
    "Rank-# recognition rate by": {"rate": "group_rate", "subjects": "group_rate people"},
    "Rank-# recognition rate": {r"(?P<set>near|far) \d+ probes": "rate"},
    "CSU (?P<set>permutation) test": {
        "lower": "lower",
        "mean": "mean",
        "upper": "upper",
        "95% CI of the mean": "rate low high",
        r"P\(R > R\((?P<against_key>\w+)\)\)": "p_greater",
    },
    "Numbers of probes": {"correct at rank #": "rate count of", "ties": "ties count"},
    "Differences( at the (?P<fixed>.*),)?": {
        "a − b": "{measure}",
        "errors, a / b": "{errors}_ratio",
        "p": "{measure} p",
        "Holm p": "{measure} p_holm",
    },
    r"Error rates by \w+ at (.*?FMR #)?": {
        "subjects": "group_fmr people",
        "FMR": "group_fmr",
        "FNMR": "group_fnmr",
    },
    "How unequal": {
        "worst / best": "{of}_worst_to_best value, {of}_worst_to_best_if_equal value high",
        "worst / geomean": "{of}_worst_to_geomean value, {of}_worst_to_geomean_if_equal value high",
        "Gini": "{of}_gini value, {of}_gini_if_equal value high",
    },
    "Ratios of the groups": {"a / b": "{of}_ratio", "Holm p": "{of}_ratio p_holm"},
    "1-nearest-neighbour": {"mean": "mean", "std": "std"},
    "Logistic regression": {"odds ratio": "odds_ratio", "p": "odds_ratio p"},
}
# The columns that say what a row is about.
LABELS = {
    "algorithm": "(?P<algorithm>.+)",
    "set": "(?P<set>.+)",
    "group": "(?P<group>.+)",
    "a": "(?P<algorithm>good|bad)|(?P<group>.+)",
    "b|against": "(?P<against>.+)",
    "at": r"(?P<dev>dev\. )?((?P<point>EER|given)|\w+ #)",
    "of": "(?P<of>.+)",
    "measure": "(?P<measure>.+)",
    "by|covariate": ".*?#|.+",
    "significantly better": "(?P<finding>.*)",
}
POINTS = {"EER": "_at_eer", "given": "_at_threshold"}
GROUP_RATES = {"FMR": "group_fmr", "FNMR": "group_fnmr", "misses": "group_rate"}
PERCENT = " (%)"
NO_INTERVAL = ("auc", "p_greater", "lower", "mean", "upper", "std")

BY_SEX = "--covariates covariates.csv --by sex"
OPEN_SET = "--gallery some.csv --probes probes.csv"
RUNS = {
    "rank": f"rank --gallery gallery.csv --probes probes.csv {BY_SEX}",
    "retrieval": "rank --rank 1 --rank 3 --map",
    "folds": "crossval --runs 3",
    "permutation": "permute --trials 100",
    "protocol": "permute --protocol closed.toml --trials 100",
    "verify": f"verify --fmr 0.1 --fmr 0.02 --threshold 8.5 --dcf 0.3 {BY_SEX}",
    "mean": "verify --protocol closed.toml --mean",
    "bits": "verify --cllr",
    "smaller": "rank --gallery gallery.csv --probes probes.csv --gallery-size 5 --gallery-size 20",
    "sets": "verify --protocol closed.toml",
    "open": f"verify {OPEN_SET} --fmr 0.05 --fpir 0.2 --threshold 8",
    "pairs": "verify --pairs pairs.txt --far 0.05 --threshold 8.5",
    "dev": f"verify {OPEN_SET} --dev={{}}={{}}-dev.npz {BY_SEX}",
    "dev at targets": f"verify {OPEN_SET} --dev={{}}={{}}-dev.npz --fmr 0.1 --fmr 0.02",
}
RUNS |= {f"{name}, tuned": RUNS[name].partition(" --threshold")[0] for name in ("open", "pairs")}
BOTH = ("good", "bad")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Two systems far apart, on 60 people. The development scores are shifted, so that the FMR
    and the FNMR at their threshold differ."""
    rng, (who, shot) = np.random.RandomState(0), np.divmod(np.arange(240), 4)
    same, subjects = np.equal.outer(who, who), np.array([f"p{person}" for person in who])
    names = np.array([f"{subject}/{i}" for subject, i in zip(subjects, shot)])
    sexes = np.array(["female", "male"])[who % 2]

    def write(path, header, *columns):
        Path(path).write_text("\n".join([header, *map(",".join, zip(*columns))]) + "\n")

    with chdir(folder := tmp_path_factory.mktemp("cells")):
        for system, gap in {"good": 3.2, "bad": 1.6}.items():
            for ending, shift, prefix in (("", 0, ""), ("-dev", -0.5, "dev")):
                matrix = 10 + shift + rng.normal(size=same.shape) - same * (gap - 0.5 * (who % 2))
                labels = {"names": prefix + names, "subjects": prefix + subjects}
                np.savez(f"{system}{ending}.npz", distances=matrix.round(2), **labels)
        lists = {"gallery": shot == 0, "probes": shot > 0, "near": shot == 1, "far": shot > 1}
        for stem, chosen in (lists | {"all": shot >= 0, "some": (shot == 0) & (who < 40)}).items():
            write(f"{stem}.csv", "image,subject", names[chosen], subjects[chosen])
        write("covariates.csv", "image,sex", names, sexes)
        Path("closed.toml").write_text(
            'gallery = "gallery.csv"\npermute = "all.csv"\n'
            '[probes]\nnear = "near.csv"\nfar = "far.csv"\n'
        )
        kinds = (rng.permutation(np.argwhere(np.triu(kind, 1)))[:300] for kind in (same, ~same))
        pairs = np.concatenate(list(kinds)).T
        write("pairs.txt", "probe,gallery,label", *names[pairs], same[*pairs].astype(str))
    return folder


@pytest.fixture(autouse=True)
def among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)


def command(name, systems=BOTH):
    """A word with {} is repeated for each system."""
    words = f"{RUNS[name]} {{}}.npz".split()
    return [w.replace("{}", s) for w in words for s in (systems if "{}" in w else systems[:1])]


def tsv_rows(run, *arguments):
    """With what tables derive from them: the errors, and the TAR wherever there is an FNMR."""
    text = run(*arguments, "--format", "tsv").stdout
    rows = list(csv.DictReader(text.splitlines(), delimiter="\t"))
    for row in rows:
        row["wrong"] = row["of"] and row["count"] and int(row["of"]) - int(row["count"])
    errors = (row for row in rows if re.fullmatch("fnmr(_at_[a-z]+)?", row["measure"]))
    return rows + [as_tar(row) for row in errors if row["against"] or row["measure"] != "fnmr"]


def as_tar(row):
    """A difference changes its sign."""
    ends = (("value", "value"), ("low", "high"), ("high", "low"))
    turned = {a: row[b] and (not row["against"]) - float(row[b]) for a, b in ends}
    return row | turned | {"measure": row["measure"].replace("fnmr", "tar"), "count": row["wrong"]}


def markdown_tables(run, *arguments):
    return reading.markdown_tables(run(*arguments, "--format", "markdown").stdout)


def values_of(title, headings, rows):
    """Each cell of numbers with its heading, the TSV's measures for it, what it is about, and
    whether it is said to be in percent."""
    columns, of_table = meaning(COLUMNS, title, re.match)
    columns = (columns or {}) | {k: v for k, v in MEASURES.items() if k not in (columns or ())}
    of_table |= matched(r".* \((?P<set>\w+)\)", title) or {}
    keys = dict(re.findall(r"\((\w)\) (\w+)", " ".join(c.text for row in rows for c in row[:2])))
    for row in rows:
        about, cells = dict(of_table), []
        for i, (heading, cell) in enumerate(zip(headings, row, strict=True)):
            if pattern := meaning(LABELS, heading)[0]:
                found = matched(pattern, reading.unkeyed(cell.text))
                assert found is not None, f"{title}: '{cell.text}' under '{heading}'"
                about |= found
            elif cell.text.strip("–") or cell.interval:
                cells.append((headings[i - 1], heading, cell))
        name = " at the ".join(about[key] for key in ("measure", "fixed") if key in about)
        measure, at = meaning(MEASURES, name) if name else ("rate", {})
        point = "_at_dev" if "dev" in about else POINTS.get(about.get("point"), "")
        words = {"measure": measure, "errors": measure.replace("tar", "fnmr"), "point": point}
        words["of"] = GROUP_RATES.get(about.get("of"))
        for neighbour, heading, cell in cells:
            is_count = heading in ("count", "correct")
            source, own = meaning(
                columns, (neighbour if is_count else heading).replace(PERCENT, "")
            )
            assert source, f"{title}: the heading '{heading}' is unknown"
            percent = PERCENT in heading or (PERCENT in title and source != "p_greater")
            if heading == "a − b":  # The note below says so.
                percent = not re.match("fmr|fpir|min_dcf|min_cllr", measure)
            if "against_key" in own:
                own = {"against": keys[own["against_key"]]}
            source = source.format(**words) + " count of" * is_count
            yield heading, cell, source, about | at | own, percent and not is_count


def look_up(rows, measure, about):
    """The rows of the TSV. Where only one side states a rank or a target, any will do."""
    own = [
        row
        for row in rows
        if row["measure"] == measure
        and all(row[key] == about.get(key, row[key]) for key in ("set", "finding"))
        and all(row[key] == about.get(key, "") for key in ("algorithm", "against", "group"))
    ]
    exact = [row for row in own if float(row["at"] or 0) == float(about.get("at", 0))]
    return exact or [row for row in own if not (row["at"] and "at" in about)]


def check(tables, rows):
    """Compares every number with the TSV, and returns each cell of a value with its row there."""

    def stated(measure, about, fields):
        found = {tuple(float(r[field]) for field in fields) for r in look_up(rows, measure, about)}
        assert len(found) == 1, f"{place}, but {measure} is {found or 'absent'}"
        return found.pop()

    checked = []
    for table in tables:
        for heading, cell, source, about, percent in values_of(*table):
            place, values = f"{table.title}: {cell} under '{heading}', of {about}", []
            for measure, *fields in map(str.split, source.split(", ")):
                values += stated(measure, about, fields or ["value"])
                if not fields:
                    checked.append((cell, look_up(rows, measure, about)[0]))
            if not fields and (cell.interval or measure not in NO_INTERVAL):
                values += stated("rate" if measure == "mean" else measure, about, ["low", "high"])
            shown = numbers(f"{cell.text} {cell.interval}")
            assert len(shown) == len(values) and all(
                shows(number, value, percent) for number, value in zip(shown, values)
            ), f"{place}, but {source} is {values}"
            if not fields and re.fullmatch(r"(group_)?(fmr|fpir)(_at_[a-z]+)?", measure):
                assert all(re.fullmatch(r"[−+]?(\d\.\d(e-\d+)?|0)", each) for each in shown), place
    assert checked
    return checked


def joined(run, arguments, *options):
    run(*arguments, "-o", "saved.tsv")
    return markdown_tables(run, "table", "saved.tsv", *options)


@pytest.mark.parametrize("details", [[], ["--details"]], ids=["default", "details"])
@pytest.mark.parametrize("systems", [BOTH[::-1], BOTH[1:]], ids=["two", "one"])
@pytest.mark.parametrize("name", RUNS)
def test_each_cell_of_the_markdown_and_the_terminal_is_under_its_heading(
    run, name, systems, details
):
    arguments = command(name, systems)
    rows, text = tsv_rows(run, *arguments), run(*arguments, *details).stdout
    markdown, terminal = (
        sorted(
            (cell.text, cell.interval, cell.marks, str(row)) for cell, row in check(tables, rows)
        )
        for tables in (markdown_tables(run, *arguments, *details), reading.terminal_tables(text))
    )
    assert markdown == terminal and max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("systems", [BOTH, BOTH[1:]], ids=["two", "one"])
@pytest.mark.parametrize("name", RUNS)
def test_each_cell_of_the_joined_table_is_under_its_heading(run, name, systems):
    arguments = command(name, systems)
    check(joined(run, arguments), tsv_rows(run, *arguments))


@pytest.mark.parametrize("name", ["dev", "dev at targets"])
def test_the_errors_at_the_development_threshold_in_a_terminal(run, name):
    first = reading.terminal_tables(run(*command(name)).stdout)[0]
    checked = check([first], tsv_rows(run, *command(name)))
    assert {row["measure"] for _, row in checked} == {"fmr_at_dev", "fnmr_at_dev", "hter"}


@pytest.mark.parametrize(
    ("name", "first_screen"),
    [
        ("protocol", {"rate"}),
        ("open", {"fmr_at_threshold", "fnmr_at_threshold"}),
        ("pairs", {"fmr_at_threshold", "fnmr_at_threshold"}),
        ("open, tuned", {"fnmr", "fnir"}),
        ("pairs, tuned", {"accuracy", "tar"}),
        ("dev", {"fmr_at_dev", "fnmr_at_dev", "hter"}),
        ("dev at targets", {"fmr_at_dev", "fnmr_at_dev", "hter"}),
    ],
)
def test_each_cell_of_the_page_is_under_its_heading(run, name, first_screen):
    rows = tsv_rows(run, *command("sets" if name == "protocol" else name))
    rows += tsv_rows(run, *command(name)) if name == "protocol" else []
    run("report", *command(name)[1:], "-o", "page.html")
    first, *others = html_tables(Path("page.html").read_text(encoding="utf-8"))
    shown = check([first], rows)
    assert {row["measure"] for _, row in shown} == first_screen
    marked = (row for cell, row in shown if cell.bold or cell.marks)
    assert {row["algorithm"] for row in marked if not row["measure"].startswith("fmr")} == {"good"}
    if name == "protocol":  # There, differences in error rates are corrected with those in ranks.
        others = [table for table in others if "errors, a / b" not in table.headings]
    check(others, rows)


@pytest.mark.parametrize("systems", [BOTH, BOTH[::-1]], ids=["good first", "bad first"])
@pytest.mark.parametrize(
    ("shown", "name"),
    [
        ("accuracy", "pairs"),
        ("map", "retrieval"),
        ("rate", "retrieval"),
        ("eer", "pairs, tuned"),
        ("fnmr", "verify"),
        ("tar", "pairs"),
        ("fnir", "open"),
        ("min_dcf", "verify"),
        ("fnmr_at_threshold", "verify"),
        ("fnir_at_threshold", "open"),
        ("fnmr_at_dev", "dev at targets"),
        ("hter", "dev"),
        ("hter", "dev at targets"),
    ],
)
def test_every_output_names_the_better_system(run, shown, name, systems):
    arguments, measure = command(name, systems), shown.replace("tar", "fnmr")
    rows, compared = tsv_rows(run, *arguments), run.json(*arguments)["comparisons"]
    assert {r["finding"] for r in rows if r["measure"] == measure and r["against"]} == {"good"}
    assert {pair["finding"] for pair in compared if pair["measure"] == measure} == {"good"}

    conclusions = "\n\n".join(pair["conclusion"] for pair in compared)
    assert winners(conclusions, shown) == {BOTH}
    text = run(*arguments).stdout  # Its conclusion keeps to the main measures.
    assert winners(text) == {BOTH}
    in_text = check(reading.terminal_tables(text), rows)
    assert {
        row["algorithm"] for cell, row in in_text if cell.marks and row["measure"] == shown
    } == {"good"}

    key_of_bad = "ab"[systems.index("bad")]
    for tables in (markdown_tables(run, *arguments), joined(run, arguments, "--measure", shown)):
        assert {
            (row["algorithm"], cell.bold, cell.marks)
            for cell, row in check(tables, rows)
            if row["measure"] == shown
        } == {("good", True, key_of_bad), ("bad", False, "")}
