"""Every kind of input and analysis still gives the answers that are saved in answers/.

After an intended change, rewrite them from the root of the clone, and read the diff:

    python -m tests.pinned.test_pinned
"""

import csv
import json
import math
import re
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest

from tests.pinned import inputs

ANSWERS = Path(__file__).parent / "answers"
LISTS = "--gallery gallery.csv --probes probes.csv"
BY_SEX = "--covariates covariates.csv --by sex"
TRAININGS = "{}={}.npz {}={}-seed1.npz a=a-seed2.npz"

# A word with {} stands for one argument for each of the systems a and b.
RUNS = {
    "rank-square": "rank {}.npz --rank 1 --rank 3",
    "rank-protocol": "rank --protocol closed.toml {}={}-oblong.npz",
    "rank-feret-names": "rank --gallery gallery.srt --probes probes.srt {}={}-feret.npz",
    "rank-subject-folder": "rank --subject-folder 2 {}={}-nested.npz",
    "rank-embeddings": f"rank {LISTS} {{}}={{}}-emb.npz",
    "rank-per-probe": "rank --gallery gallery.csv --probes near.csv a.npz --per-probe",
    "rank-templates": "rank --templates templates.csv --gallery enrolled.csv "
    "--probes searched.csv {}={}-emb.npy",
    "rank-distractors": f"rank {LISTS} {{}}={{}}-distractors.h5",
    "rank-map": "rank {}.npz --map --covariates covariates.csv --exclude-same camera",
    "rank-market1501": "rank --rules market1501 --probes query.txt --gallery test.txt "
    "{}={}-market.npz",
    "rank-by": f"rank {LISTS} {{}}.npz {BY_SEX}",
    "rank-trainings": f"rank {LISTS} {TRAININGS}",
    "rank-baseline-gap": f"rank {LISTS} {{}}.npz c=b-seed1.npz --baseline b --gap 0.05 "
    "--confidence-level 0.9",
    "rank-failures-miss": f"rank {LISTS} {{}}={{}}-nan.npz --failures miss",
    "rank-seen": f"rank {LISTS} a=a-trained.npz b.npz",
    "permute-square": "permute {}.npz --trials 200",
    "permute-protocol": "permute --protocol permute.toml {}.npz --trials 200 --seed 3 --rank 2",
    "permute-seen": "permute a=a-trained.npz b.npz --trials 200",
    "crossval": "crossval --list all.csv {}.npz --folds 4 --runs 3 -k 3",
    "verify-square": "verify {}.npz",
    "verify-protocol": "verify --protocol closed.toml {}={}-oblong.npz --far 0.1",
    "verify-embeddings": f"verify {LISTS} --names names.txt {{}}={{}}-emb.npy --fmr 0.1",
    "verify-open-set": "verify --protocol open.toml {}.npz --fmr 0.1 --fpir 0.3",
    "verify-galleries": "verify --gallery first.csv --gallery second.csv --probes probes.csv "
    "{}.npz --fmr 0.1 --fpir 0.3",
    "verify-by": f"verify {LISTS} {{}}.npz --fmr 0.1 {BY_SEX}",
    "verify-trainings": f"verify {LISTS} {TRAININGS} --fmr 0.1 --baseline b --gap 0.05",
    "verify-failures-miss": "verify --protocol open.toml {}={}-nan.npz --failures miss "
    "--fmr 0.1 --fpir 0.3",
    "verify-failures-drop": f"verify {LISTS} {{}}={{}}-nan.npz --failures drop --fmr 0.1",
    "verify-seen": f"verify {LISTS} a=a-trained.npz b.npz --fmr 0.1",
    "verify-dcf-threshold": f"verify {LISTS} {{}}.npz --fmr 0.1 --dcf 0.2 --threshold 0.6",
    "verify-suspects": "verify {}={}-wrong.npz --fmr 0.01 --suspects",
    "pairs-lfw": "verify --pairs lfw.txt {}={}-lfw.npz",
    "pairs-table": "verify --pairs pairs.csv {}.npz --far 0.1",
    "pairs-label-first": "verify --pairs trials.txt {}={}-named.txt --similarity --far 0.1",
    "pairs-labels-scores": "verify --pairs labels.npy {}={}-bare.txt --similarity --far 0.1",
    "pairs-labels-embeddings": "verify --pairs labels.npy {}={}-paired.npy --far 0.1",
    "pairs-stored": "verify {}={}-stored.h5 --fmr 0.1",
    "scores-folders": "verify --scores={}={}-folders.csv --similarity --fmr 0.1",
    "scores-linked": "verify --scores={}={}-linked.csv --similarity --fmr 0.1",
    "scores-subjects": "verify --scores={}={}-subjects.csv --similarity --fmr 0.1",
    "scores-long": "verify --scores={}={}-long.csv --subject-folder 1 --similarity --fmr 0.1",
    "scores-bob": "verify --scores={}={}-bob.txt --similarity --fmr 0.1",
    "scores-labels": "verify --scores={}={}-labels.csv --similarity --fmr 0.1",
    "scores-bfw": "verify --scores bfw.csv --similarity --by att --fmr 0.1",
    "scores-lists": "verify --scores={}={}-long.csv --gallery first.csv --probes far.csv "
    "--subject-folder 1 --similarity --fmr 0.1 --fpir 0.3",
    "genuine-impostor": "verify --genuine={}={}-genuine.txt --impostor={}-impostor.txt "
    "--similarity --fmr 0.1",
    "dev-eer": "verify --scores={}={}-folders.csv --dev={}={}-dev.csv --similarity",
    "dev-fmr": "verify --scores={}={}-folders.csv --dev={}={}-dev.csv --similarity "
    "--fmr 0.1 --fmr 0.2",
}


def prepare(run):
    """Write the inputs into the current folder."""
    inputs.write(Path())
    for system in "ab":
        for line in (
            f"distances --features {system}-emb.npz --distractors strangers.npy {LISTS} "
            f"-o {system}-distractors.h5",
            f"convert {system}-subjects.csv {system}-stored.h5 --similarity",
        ):
            run(*line.split())


def answer(run, name, form):
    arguments = [
        word.replace("{}", system)
        for word in RUNS[name].split()
        for system in ("ab" if "{}" in word else "a")
    ]
    return run(*arguments, "--format", form).stdout


def parse_cell(text):
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def cells_of_tsv(text):
    """Each cell that is filled, under its row's description and its column's heading."""
    rows = csv.DictReader(text.splitlines(), delimiter="\t")
    describing = ["algorithm", "against", "set", "measure", "at", "covariate", "group"]
    described = {}
    for row in sorted(rows, key=lambda row: list(row.values())):
        key = " ".join(f"{column}={cell}" for column in describing if (cell := row.pop(column, "")))
        described.setdefault(key, []).append(row)
    cells = {"header": " ".join(rows.fieldnames)}
    for key, alike in described.items():
        cells[f"[{key}] rows"] = len(alike)
        for number, row in enumerate(alike, 1):
            place = f"[{key}]" if number == 1 else f"[{key}] no. {number}"
            cells |= {f"{place} {column}": parse_cell(cell) for column, cell in row.items() if cell}
    return cells


def leaves_of_json(node, path=""):
    if node and isinstance(node, dict):
        children = {f"{path}.{key}": child for key, child in node.items()}
    elif node and isinstance(node, list):
        children = {f"{path}[{i}]": child for i, child in enumerate(node)}
    else:
        return {path: node}
    return {
        place: leaf
        for where, child in children.items()
        for place, leaf in leaves_of_json(child, where).items()
    }


def agree(saved, found):
    if type(saved) is float and type(found) is float:
        both_nan = math.isnan(saved) and math.isnan(found)
        return both_nan or math.isclose(saved, found, rel_tol=1e-9, abs_tol=1e-15)
    return type(saved) is type(found) and saved == found


def differences(form, saved_text, found_text):
    saved, found = (
        cells_of_tsv(text) if form == "tsv" else leaves_of_json(json.loads(text))
        for text in (saved_text, found_text)
    )
    return [
        f"{place}: was {saved.get(place, 'absent')}, is {found.get(place, 'absent')}"
        for place in saved | found
        if not (place in saved and place in found and agree(saved[place], found[place]))
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("pinned")
    with chdir(folder):
        prepare(run)
    return folder


@pytest.mark.parametrize("form", ["tsv", "json"])
@pytest.mark.parametrize("name", RUNS)
def test_the_answer_is_the_saved_one(run, folder, monkeypatch, name, form):
    monkeypatch.chdir(folder)
    saved = (ANSWERS / f"{name}.{form}").read_text(encoding="utf-8")
    if changes := differences(form, saved, answer(run, name, form)):
        title = f"{len(changes)} differences from {name}.{form}, of: csueval {RUNS[name]}"
        pytest.fail("\n".join([title, *changes[:60]]), pytrace=False)


def test_every_saved_answer_has_its_run():
    assert {path.stem for path in ANSWERS.iterdir()} == set(RUNS)


def indented(text):
    """JSON with a line for each key, and each list of numbers on one line."""
    spread = json.dumps(json.loads(text), indent=1, ensure_ascii=False)
    return re.sub(r'\[\n([^\[\]{}"]*)\]', lambda m: f"[{' '.join(m[1].split())}]", spread) + "\n"


def rewrite(run):
    """Replace the answers that differ, so that last digits make no noise in the diff."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        prepare(run)
        for name in RUNS:
            for form in ("tsv", "json"):
                path, text = ANSWERS / f"{name}.{form}", answer(run, name, form)
                if not path.exists() or differences(form, path.read_text(encoding="utf-8"), text):
                    path.write_text(indented(text) if form == "json" else text, encoding="utf-8")
                    print(f"Wrote {path.name}")


if __name__ == "__main__":
    from tests.conftest import Runner

    rewrite(Runner())
