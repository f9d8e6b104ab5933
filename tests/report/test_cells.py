"""Each figure stands under its own heading, and every output names the better system."""

import csv
import html
import re
from contextlib import chdir
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from markdown_it import MarkdownIt

# All that these tests know of the wording. Keys are patterns, in which # is a rank or a target.
NAMES = {
    "accuracy": "accuracy",
    "mAP": "map",
    "rank #": "rate",
    "EER": "eer",
    "FNMR( at FMR | ?@)#": "fnmr",
    "TAR( at FAR | ?@)#": "tar",
    "FNIR( at FPIR | ?@)#": "fnir",
    "minDCF(( at p = |@)#)?": "min_dcf",
    "HTER(( at FMR |@)#)?": "hter",
    **{
        rf"{rate.upper()}( at the {word}\w* threshold|, {word})(( for FMR |@)#)?": f"{rate}_at_{to}"
        for rate in ("fmr", "fnmr", "fpir", "fnir")
        for word, to in (("dev", "dev"), ("given", "threshold"))
    },
}
# For the tables whose title starts so: each heading's measure in the TSV, and the columns that its
# numbers come from, if not value, count and of. An interval is headed by its neighbour too.
COLUMNS = {
    "At the development|Errors at the development": {
        "threshold": "hter threshold",
        "FMR": "fmr_at_dev",
        "FNMR": "fnmr_at_dev",
    },
    "At the given|Errors at the given": {
        "threshold": "fmr_at_threshold threshold",
        "FMR": "fmr_at_threshold",
        "FNMR": "fnmr_at_threshold",
    },
    "Accuracy": {
        "errors": "accuracy wrong of",
        r"folds' mean ± s\.e\.": "fold_mean value, fold_standard_error value",
    },
    "Error rates": {
        "AUC": "auc",
    },
    "Verification": {
        "threshold": "fmr{point} threshold",
        "F[MA]R": "fmr{point}",
        "FNMR": "fnmr{point}",
        "TAR": "tar{point}",
    },
    "Open-set": {
        "threshold": "fpir{point} threshold",
        "FPIR": "fpir{point}",
        "FNIR": "fnir{point}",
        "FPIR at [0-9.]+": "fpir_at_threshold",
        "FNIR at [0-9.]+": "fnir_at_threshold",
    },
    "Results": {rf"(saved ((?P<set>\w+) )??)?{name}": measure for name, measure in NAMES.items()},
    "Ranks of the probes": {"probes": "rate of"},
    "Recognition rates at rank #, by": {"rate": "group_rate", "people": "group_rate people"},
    "Recognition rates": {
        "(?P<set>near|far|probes)": "rate",
        "lower": "lower",
        "mean": "mean",
        "upper": "upper",
        "upper: 95% interval": "rate low high",
        "95% interval of mAP": "map low high",
    },
    r"P\(R\(row\) > R\(column\)\)": {r"\((?P<against_key>.)\)": "p_greater"},
    "Counts": {
        "hits": "{measure} count of",
        "hits: 95% interval": "{measure} low high",
        "ties": "ties count",
    },
    "Differences": {
        "a - b": "{measure}",
        "a / b": "{measure}_ratio",
        "p": "{measure} p",
        "Holm p": "{measure} p_holm",
    },
    r"(?P<algorithm>\w+) by \w+, at .*?(FMR # )?for all": {
        "people": "group_fmr people",
        "FMR": "group_fmr",
        "FNMR": "group_fnmr",
    },
    "How unequal": {
        "worst / best": "{of}_worst_to_best value, {of}_worst_to_best_if_equal value high",
        "worst / geomean": "{of}_worst_to_geomean value, {of}_worst_to_geomean_if_equal value high",
        "Gini": "{of}_gini value, {of}_gini_if_equal value high",
    },
    "Ratios between": {"a / b": "{of}_ratio", "Holm p": "{of}_ratio p_holm"},
    r"1-nearest-neighbour rates": {
        "mean": "mean",
        "std": "std",
        "std: 95% interval": "rate low high",
    },
    "Logistic regression": {"odds ratio": "odds_ratio", "p": "odds_ratio p"},
    "People whom": {"genuine pairs that they beat": "suspect_people"},
    "Pictures that": {"impostors that beat its mates": "suspect_pictures"},
}
# The columns that say what a row is about.
LABELS = {
    "algorithm|system": "(?P<algorithm>.+)",
    "set": "(?P<set>.+)",
    "group|level|one|picture": "(?P<group>.+)",
    "a": "(?P<algorithm>good|bad)|(?P<group>.+)",
    "b|against|the other": "(?P<against>.+)",
    "at|set at|prior": ".*?(?P<point>EER|given).*|.*?#",
    "of": "(?P<of>.+)",
    "measure": "(?P<measure>.+)",
    "by|covariate": ".*?#|.+",
    "better": "(?P<finding>.*)",
}
POINTS = {"EER": "_at_eer", "given": "_at_threshold"}
GROUP_RATES = {"FMR": "group_fmr", "FNMR": "group_fnmr", "misses": "group_rate"}
INTERVAL, PERCENT = "(95% |its )?interval", "in percent"
SENTENCE = r"^(.*): (\w+) is better than (\w+)"

BY_SEX = "--covariates covariates.csv --by sex"
OPEN_SET = "--gallery some.csv --probes probes.csv"
RUNS = {
    "rank": f"rank --gallery gallery.csv --probes probes.csv {BY_SEX}",
    "retrieval": "rank --rank 1 --rank 3 --map",
    "folds": "crossval --runs 3",
    "permutation": "permute --trials 100",
    "protocol": "permute --protocol closed.toml --trials 100",
    "verify": f"verify --fmr 0.1 --fmr 0.02 --threshold 8.5 --dcf 0.3 {BY_SEX}",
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
    return rows + [
        row
        | {"measure": row["measure"].replace("fnmr", "tar"), "count": row["wrong"]}
        | {a: 1 - float(row[b]) for a, b in (("value", "value"), ("low", "high"), ("high", "low"))}
        for row in rows
        if row["measure"] == "fnmr_at_eer"
    ]


class Cell(NamedTuple):
    text: str
    bold: bool = False
    marks: str = ""


def html_tables(page):
    """The title, the headings and the rows of each."""

    def cell(markup):
        marks = "".join(re.findall("<sup.*?>(.*?)</sup>", markup))
        text = html.unescape(re.sub("<sup.*?</sup>|<.*?>", "", markup))
        return Cell(text, bool(re.search("<(b|strong)>", markup)), marks)

    *parts, _ = page.split("</table>")
    for before, table in (part.split("<table>") for part in parts):
        title = cell(re.findall("<p[ >].*?</p>", before)[-1]).text
        head, *rows = (
            list(map(cell, re.findall("<t[hd](?: .*?)?>(.*?)</t[hd]>", row)))
            for row in table.split("<tr>")[1:]
        )
        yield title, [heading.text for heading in head], rows


def markdown_tables(run, *arguments):
    text = run(*arguments, "--format", "markdown").stdout
    return list(html_tables(MarkdownIt().enable("table").render(text)))


def matched(pattern, text, how=re.fullmatch):
    """What the pattern's named groups found, or None."""
    match = how(pattern.replace("#", "(?P<at>[0-9][0-9.e-]*)"), text)
    return match and {key: value for key, value in match.groupdict().items() if value}


def meaning(table, text, how=re.fullmatch):
    """The first entry whose pattern fits the text, and what that found."""
    fitting = ((entry, matched(pattern, text, how)) for pattern, entry in table.items())
    return next((each for each in fitting if each[1] is not None), (None, {}))


def figures(title, headings, rows):
    """Each cell of figures with its heading, the TSV's measures for it, and what it is about."""
    columns, of_table = meaning(COLUMNS, title, re.match)
    columns = (columns or {}) | NAMES
    of_table |= matched(r".* (FMR # )?\((?P<set>\w+)\)", title) or {}
    keys = dict(re.findall(r"\((\w)\) (\w+)", " ".join(c.text for row in rows for c in row[:2])))
    for above, row in zip([None, *rows], rows):
        about, cells = dict(of_table), []
        for i, (heading, cell) in enumerate(zip(headings, row, strict=True)):
            if not row[0].text and cell.text.startswith("["):  # the intervals of the row above
                cells.append((heading, "interval", cell))
            elif not row[0].text and not meaning(LABELS, heading)[0]:
                assert not cell.text
            elif pattern := meaning(LABELS, heading)[0]:
                text = (row if row[0].text else above)[i].text
                found = matched(pattern, re.sub(r"\(\w\)", "", text).strip())
                assert found is not None, f"{title}: '{cell.text}' under '{heading}'"
                about |= found
            elif cell.text:
                cells.append((headings[i - 1], heading, cell))
        measure, at = meaning(NAMES, about.get("measure", ""))
        words = {"measure": measure or "rate", "point": POINTS.get(about.get("point"), "")}
        words["of"] = GROUP_RATES.get(about.get("of"))
        for neighbour, heading, cell in cells:
            source, own = meaning(columns, heading)
            if re.fullmatch(INTERVAL, heading):
                source, own = meaning(columns, f"{neighbour}: {heading}")
                if not source and (beside := meaning(columns, neighbour))[0]:
                    source, own = f"{beside[0]} low high", beside[1]
            assert source, f"{title}: the heading '{heading}' is unknown"
            if "against_key" in own:
                own = {"against": keys[own["against_key"]]}
            yield heading, cell, source.format(**words), about | at | own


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


def shows(number, value, scale):
    """To the digits shown. A rate whose last zeros were dropped is still good to two places."""
    if number.startswith("<"):
        return value < float(number[1:])
    if not (shown := Decimal(number).scaleb(scale)).is_finite():
        return float(shown) == value
    digit = min(shown.as_tuple().exponent, -2 if abs(shown) <= 1 else 0)
    return abs(float(shown) - value) <= 0.5000001 * 10.0**digit


def check(tables, rows):
    """Compares every figure with the TSV, and returns each cell with its row there."""
    checked = []
    for title, headings, lines in tables:
        for heading, cell, source, about in figures(title, headings, lines):
            place, values = f"{title}: '{cell.text}' under '{heading}', of {about}", []
            for measure, *fields in map(str.split, source.split(", ")):
                found = look_up(rows, measure, about)
                fields = fields or ["value", "count", "of"][: 3 if "/" in cell.text else 1]
                stated = {tuple(float(row[field]) for field in fields) for row in found}
                assert len(stated) == 1, f"{place}, but {measure} is {stated or 'absent'}"
                values += stated.pop()
                if fields[0] == "value":
                    checked.append((cell, found[0]))
            numbers = re.findall(r"<?[-+]?(?:[0-9.]+(?:e[-+][0-9]+)?|inf)", cell.text)
            scale = -2 if "%" in cell.text or (PERCENT in title and source != "min_dcf") else 0
            assert len(numbers) == len(values) and all(
                shows(number, value, scale) for number, value in zip(numbers, values)
            ), f"{place}, but {source} is {values}"
    assert checked
    return checked


def joined(run, arguments, *options):
    run(*arguments, "-o", "saved.tsv")
    return markdown_tables(run, "table", "saved.tsv", *options)


@pytest.mark.parametrize("details", [[], ["--details"]], ids=["default", "details"])
@pytest.mark.parametrize("systems", [BOTH[::-1], BOTH[1:]], ids=["two", "one"])
@pytest.mark.parametrize("name", RUNS)
def test_each_cell_of_the_markdown_is_under_its_heading(run, name, systems, details):
    arguments = command(name, systems)
    check(markdown_tables(run, *arguments, *details), tsv_rows(run, *arguments))


@pytest.mark.parametrize("systems", [BOTH, BOTH[1:]], ids=["two", "one"])
@pytest.mark.parametrize("name", RUNS)
def test_each_cell_of_the_joined_table_is_under_its_heading(run, name, systems):
    arguments = command(name, systems)
    check(joined(run, arguments), tsv_rows(run, *arguments))


@pytest.mark.parametrize("name", ["dev", "dev at targets"])
def test_the_errors_at_the_development_threshold_in_a_terminal(run, name):
    title, head, _, *lines = run(*command(name)).stdout.split("\n\n")[0].splitlines()
    rows = [
        [Cell(re.sub(" [a-z]$", "", text)) for text in re.split("  +", line)]
        for line in lines
        if line.startswith(BOTH)
    ]
    checked = check([(title, re.split("  +", head), rows)], tsv_rows(run, *command(name)))
    assert {row["measure"] for _, row in checked} == {"fmr_at_dev", "fnmr_at_dev", "hter"}


@pytest.mark.parametrize(
    ("name", "first_screen"),
    [
        ("protocol", {"rate", "lower", "mean", "upper"}),
        ("open", {"fmr_at_threshold", "fnmr_at_threshold"}),
        ("pairs", {"fmr_at_threshold", "fnmr_at_threshold"}),
        ("open, tuned", {"fnmr", "fnir"}),
        ("pairs, tuned", {"accuracy", "tar"}),
        ("dev", {"fmr_at_dev", "fnmr_at_dev", "hter"}),
        ("dev at targets", {"fmr_at_dev", "fnmr_at_dev", "hter"}),
    ],
)
def test_each_cell_of_the_page_is_under_its_heading(run, name, first_screen):
    rows = tsv_rows(run, *command("sets" if name == "protocol" else name), "--suspects")
    rows += tsv_rows(run, *command(name)) if name == "protocol" else []
    run("report", *command(name)[1:], "-o", "page.html")
    first, *others = html_tables(Path("page.html").read_text(encoding="utf-8"))
    shown = check([first], rows)
    assert {row["measure"] for _, row in shown} == first_screen
    marked = (row for cell, row in shown if cell.bold or cell.marks)
    assert {row["algorithm"] for row in marked if not row["measure"].startswith("fmr")} == {"good"}
    if name == "protocol":  # There, differences in error rates are corrected with those in ranks.
        others = [table for table in others if "a / b" not in table[1]]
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

    conclusions = "\n".join(pair["conclusion"] for pair in compared)
    for text in (run(*arguments).stdout, conclusions):
        sentences = re.findall(SENTENCE, text, re.MULTILINE)
        assert {(s[1], s[2]) for s in sentences if meaning(NAMES, s[0])[0] == shown} == {BOTH}

    key_of_bad = "ab"[systems.index("bad")]
    for tables in (markdown_tables(run, *arguments), joined(run, arguments, "--measure", shown)):
        assert {
            (row["algorithm"], cell.bold, cell.marks)
            for cell, row in check(tables, rows)
            if row["measure"] == shown
        } == {("good", True, key_of_bad), ("bad", False, "")}
