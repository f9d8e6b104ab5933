"""One study, written in any layout, gives the rates of a plain count or is refused.

Set LAYOUT_SEEDS for a longer run.
"""

import json
import os
import random

import numpy as np
import polars
import pytest
import xlsxwriter
from scipy.spatial.distance import cdist

from csueval.formats.text import streams
from tests.evaluate.twins import plain_eer, plain_hits

SEEDS = range(int(os.environ.get("LAYOUT_SEEDS", 50)))
SUFFIXES = ["txt", "txt", "txt", "parquet", "xlsx"]
HEADINGS = {
    "p": ["probe", "Query", "image1", "Probe Name"],
    "g": ["gallery", "Reference", "image2", "gallery_image"],
    "P": ["probe_subject", "Probe Subject", "probe_subject_id"],
    "G": ["gallery_subject", "GALLERY-SUBJECT", "bio_ref_subject_id"],
    "s": ["score", "Distance", "dist"],
    "l": ["label", "Same", "target"],
    "n": ["note"],
    "q": ["quality"],
}


class Study:
    """Each person has one gallery picture and two probes. A square study compares all with all."""

    def __init__(self, seed, square=None):
        self.choose, rng = random.Random(seed).choice, np.random.default_rng(seed)
        count, self.square = self.choose([4, 7, 11]), seed % 2 if square is None else square
        who = np.repeat(np.arange(count), 3)
        self.features = (
            rng.normal(size=(count, 5))[who] + 0.7 * rng.normal(size=(len(who), 5))
        ).round(5)
        person = self.choose(["{}", "s{:02}", "Zoë {}", "id1{:04}"]).format
        name = self.choose(
            ["{}/{}.jpg", "{}_{}.png", "{}-{}", "set/{}/{}.pgm", '{} {}" print', "{2}"]
        ).format
        self.people = [person(w + 1) for w in who]
        self.names = [name(p, i % 3, i + 100) for i, p in enumerate(self.people)]
        everything = np.arange(len(who))
        self.rows = everything if self.square else everything[everything % 3 > 0]
        self.columns = everything if self.square else everything[::3]
        self.scores = cdist(self.features[self.rows], self.features[self.columns], "cosine").round(
            7
        )
        self.same = who[self.rows, None] == who[self.columns]
        self.others = self.rows[:, None] != self.columns
        # One program may spell the probes from a higher folder, or as Windows does.
        prefix, slash = self.choose(["", "", "/data/faces/", "./"]), self.choose("//\\")
        self.as_probes = [(prefix + name).replace("/", slash) for name in self.names]

    @property
    def right(self):
        kinds = self.same & self.others, ~self.same
        hits = plain_hits(np.where(self.others, self.scores, np.inf), self.same)
        return hits, plain_eer(*(self.scores[kind] for kind in kinds))

    def write(self, path, header, rows):
        if path.suffix == ".xlsx":
            with xlsxwriter.Workbook(path) as book:
                sheet, title = book.add_worksheet(), self.choose([[], [["Results"], []]])
                header = header and [""] * (len(rows[0]) - len(header)) + header
                for line, row in enumerate([*title, *[header] * bool(header), *rows]):
                    sheet.write_row(line, 0, row)
        elif path.suffix == ".parquet":
            header = header or [f"column_{i}" for i in range(len(rows[0]))]
            header = [""] * (len(rows[0]) - len(header)) + header
            schema = [heading or "__index_level_0__" for heading in header]
            polars.DataFrame(rows, schema, orient="row").write_parquet(path)
        else:
            self._write_text(path, header, rows)

    def _write_text(self, path, header, rows):
        choose, separator = self.choose, self.choose([",", ",", ";", "\t", "|", " ", ", "])
        always, decimal = choose([False, False, True]), choose(".,") if separator == ";" else "."

        def cell(value):
            if not isinstance(value, str):
                return str(value).replace(".", decimal)
            needs = always or separator[0] in value or (not value and separator == " ")
            return '"' + value.replace('"', '""') + '"' if needs else value

        lines = [separator.join(map(cell, row)) for row in [*[header] * bool(header), *rows]]
        for _ in range(choose([0, 0, 2])):
            lines.insert(
                choose(range(1, len(lines))), choose(["", separator.strip() * 2, "# seen"])
            )
        title = choose([[], [], ["Results"], ["# made by hand", ""]])
        end = choose(["\n", "\r\n"])
        path.write_bytes((choose(["", "\ufeff"]) + end.join([*title, *lines, ""])).encode())

    def write_subjects(self, path):
        self.write(
            path,
            ["Subject", "note", "file"],
            [[p, "ok", n] for n, p in zip(self.names, self.people)],
        )

    def write_pairs(self, path, order, headed):
        words = self.choose([(0, 1), (-1, 1), ("nontarget", "target"), ("False", "True")])
        rows = []
        for i, j in np.ndindex(self.scores.shape):
            p, g = self.rows[i], self.columns[j]
            cells = {"p": self.as_probes[p], "g": self.names[g], "P": self.people[p]}
            cells |= {"G": self.people[g], "s": float(self.scores[i, j]), "n": "as seen"}
            cells |= {"l": words[int(self.same[i, j])], "q": round(0.1 + i / 99, 3)}
            if self.others[i, j] or "p" in order:
                rows.append([cells[letter] for letter in order])
        if self.choose([0, 1]):
            rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))]
        header = [self.choose(HEADINGS[letter]) for letter in order] if headed else None
        if headed and self.choose([0, 0, 1]):  # pandas's index
            header, rows = ["", *header], [[i, *row] for i, row in enumerate(rows)]
        self.write(path, header, rows)


@pytest.fixture
def outcome(run, monkeypatch):
    """Runs commands, and gives the last one's result, or None if one was refused."""

    def carry_out(seed, *commands):
        if seed % 3 == 0:  # Then lines and quotes straddle the pieces in which a file is read.
            monkeypatch.setattr(streams, "_STEP", 700)
        for command in commands:
            analysis = command[0] in ("rank", "verify")
            result = run.attempt(*command, *["--format", "json"] * analysis)
            if result.exit_code:
                assert result.stderr.count("Error: ") == 1 and not result.stdout
                print(result.stderr)
                return None
        return json.loads(result.stdout)["results"][0]

    return carry_out


def check(study, outcome, seed, *making, subjects=()):
    ranked = outcome(seed, *making, ["rank", "m.h5", *subjects])
    verified = ranked and outcome(seed, ["verify", "m.h5", *subjects])
    assert not ranked or (ranked["hits"][0], verified["eer"]) == pytest.approx(study.right)
    return ranked


@pytest.mark.parametrize("seed", SEEDS)
def test_tables_with_headings_are_never_refused(outcome, here, seed):
    suffix = SUFFIXES[seed % 5]
    study = Study(seed)
    order = list(study.choose(["pPgGs", "pPgGsl", "pgls"]) + study.choose(["", "n", "nq"]))
    random.Random(seed).shuffle(order)
    study.write_pairs(here / f"s.{suffix}", order, headed=True)
    assert check(study, outcome, seed, ["convert", f"s.{suffix}", "m.h5", "--distance"])
    listed = outcome(seed, ["verify", "--scores", f"s.{suffix}", "--distance"])
    assert listed["eer"] == pytest.approx(study.right[1])


@pytest.mark.parametrize("order", ["ls", "sl", "pgls", "pgsl", "lpgs", "slpg", "GgPps", "pPgGs"])
def test_tables_without_headings(outcome, here, order):
    read = 0
    for seed in SEEDS[:12]:
        (study := Study(seed)).write_pairs(here / "s.txt", order, headed=False)
        listed = outcome(seed, ["verify", "--scores", "s.txt", "--distance"])
        assert not listed or listed["eer"] == pytest.approx(study.right[1]), seed
        read += bool(listed)
    assert read == 12


@pytest.mark.parametrize("seed", SEEDS)
def test_columns_in_any_order_never_give_another_number(outcome, here, seed):
    study = Study(seed)
    order = list(study.choose(["pgs", "pgls", "pgls", "pPgGs", "lsq", "pgsq", "pglsq"]))
    random.Random(seed).shuffle(order)
    study.write_pairs(here / "s.txt", order, headed=False)
    listed = outcome(seed, ["verify", "--scores", "s.txt", "--distance"])
    assert not listed or listed["eer"] == pytest.approx(study.right[1])
    roles = dict(
        zip("pgPGsl", ["probe", "gallery", "probe_subject", "gallery_subject", "score", "label"])
    )
    columns = ["--columns", ",".join(roles.get(letter, "-") for letter in order)]
    study.write_subjects(here / "who.txt")
    who = ["--subjects", "who.txt"] * ({"l", "P"}.isdisjoint(order))
    told = outcome(seed, ["verify", "--scores", "s.txt", "--distance", *columns, *who])
    assert told["eer"] == pytest.approx(study.right[1])


@pytest.mark.parametrize("seed", SEEDS)
def test_matrices(outcome, here, seed):
    suffix = SUFFIXES[seed % 5]
    study = Study(seed)
    corner, notes = study.choose([[""], ["probe"], []]), study.choose([[], [], ["note"]])
    header = [*corner, *(study.names[g] for g in study.columns), *notes]
    rows = [
        [study.as_probes[p], *row, *["ok"] * len(notes)]
        for p, row in zip(study.rows, study.scores.tolist())
    ]
    study.write(here / f"s.{suffix}", header, rows)
    study.write_subjects(here / f"who.{suffix}")
    converted = ["convert", f"s.{suffix}", "m.h5", "--distance"]
    assert check(study, outcome, seed, converted, subjects=["--subjects", f"who.{suffix}"])


@pytest.mark.parametrize("seed", SEEDS)
def test_features(outcome, here, seed):
    suffix = SUFFIXES[seed % 5]
    study = Study(seed, square=True)
    order = list(study.choose(["iSf", "iSfn", "if", "iSv"]))
    random.Random(seed).shuffle(order)
    headings = {"i": ["File"], "S": ["label"], "n": ["note"], "v": ["embedding"]}
    headings["f"] = [study.choose(["e{}", "{}", "dim_{}"]).format] * 5
    headings["f"] = [form(i) for i, form in enumerate(headings["f"])]
    rows = [
        {"i": [name], "S": [person], "n": ["fine"], "f": row, "v": [str(row)]}
        for name, person, row in zip(study.names, study.people, study.features.tolist())
    ]
    header, *rows = ([cell for letter in order for cell in r[letter]] for r in [headings, *rows])
    headed = study.choose([1, 1, 0])
    study.write(here / f"f.{suffix}", header if headed else None, rows)
    study.write_subjects(here / f"who.{suffix}")
    computed = ["distances", "--features", f"f.{suffix}", "-o", "m.h5"]
    assert (
        check(study, outcome, seed, computed, subjects=["--subjects", f"who.{suffix}"])
        or not headed
    )
