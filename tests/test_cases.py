"""Situations in which a wrong number, a crash or a dropped option is easy to come by."""

import json
import pickle
import re
import resource
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

import csueval
from csueval.core.samples import Samples
from csueval.core.scores import PairScores
from tests import madeup
from tests.reading import claims, html_tables, page_text, undecided, winners

SUBJECTS = ["--subjects", "subjects.csv"]


@pytest.fixture
def case(here):
    return lambda name: shutil.copytree(
        Path(__file__).parent / "cases" / name, here, dirs_exist_ok=True
    )


@pytest.mark.parametrize("failures", ["refuse", "miss", "drop"])
def test_pairs_that_were_never_compared_do_not_count(run, case, failures):
    case("sparse-pairs")
    run("convert", "pairs.csv", "m.h5", "--similarity", *SUBJECTS)
    for file, errors, pairs in (("m.h5", 24, 150), ("masked.mtx", 5, 25)):
        (result,) = run.json("verify", file, "--failures", failures)["results"]
        assert result["eer"] == pytest.approx(errors / pairs)
        assert result["eer_point"]["fmr_cases"] == result["eer_point"]["fnmr_cases"] == pairs
        assert result["subject_aware"] == (file == "m.h5")  # A mask does not say who is who.
    assert "only 300 of the 22,500" in run.refused("rank", "m.h5")


def test_the_nans_of_format_1_are_refused_with_both_cures(run, case):
    case("sparse-pairs")
    listed = csueval.load("pairs.csv", similarity=True, subjects="subjects.csv")
    with h5py.File("old.h5", "w") as file:
        file.attrs["format_version"], file["distances"] = 1, listed.to_array()
        file["probes"], file["probe_subjects"] = listed.probes, listed.rows.subjects
        file["gallery"], file["gallery_subjects"] = listed.gallery, listed.columns.subjects
    assert re.search(
        "22,200 missing.*--failures drop.*--failures miss", run.refused("verify", "old.h5")
    )
    assert run.json("verify", "old.h5", "--failures", "drop")["results"][0]["eer"] == pytest.approx(
        0.16
    )


def test_a_sparse_list_is_stored_as_a_list(run, here):
    lines = (f"i{a},i{(a + k) % 20_000},{a / 7}\n" for a in range(20_000) for k in (1, 7))
    (here / "s.csv").write_text("probe,gallery,score\n" + "".join(lines))
    assert (
        "40,000 pairs out of 20,000 probes"
        in run("convert", "s.csv", "s.h5", "--similarity").stderr
    )
    assert (here / "s.h5").stat().st_size < 1e6
    assert run.json("convert", "--info", "s.h5")["not_made"] == 20_000**2 - 40_000


def test_each_file_of_scores_gets_its_row_but_unknown_people_give_no_winner(run, case):
    case("two-scores")
    found = run.json("verify", "--scores", "a.txt", "--scores", "b.txt", "--similarity")
    assert {row["algorithm"]: row["eer"] for row in found["results"]} == pytest.approx(
        {"a": 0.3, "b": 0.1}
    )
    pair = found["comparisons"][0]
    assert (pair["difference"], pair["ratio"]) == pytest.approx((0.2, 3))
    assert pair["finding"] is pair["interval"] is pair["p_value"] is None
    assert pair["margin"] < 1 and "Chance could explain" in pair["conclusion"]
    given = ["--scores", "a.txt", "--scores", "b.txt", "--similarity", "--confidence-level", 0.9]
    pair = run.json("verify", *given)["comparisons"][0]
    (claim,) = claims(pair["conclusion"])
    assert (claim.a, claim.verdict, claim.b, claim.amount) == ("b", "ahead", "a", ("−20.0",))
    assert "holds unless" in pair["conclusion"]


def test_a_covariate_that_is_mostly_one_value(run, case):
    case("by-skewed")
    run("convert", "scores.csv", "m.h5", "--distance", *SUBJECTS)
    first, *others = run.json("rank", "m.h5", "--covariates", "covariates.csv", "--by", "days")[
        "breakdown"
    ]
    assert (first["level"], first["hits"], first["probes"]) == ("0", 21, 28)
    assert all(level["probes"] for level in others)
    assert [sum(level[key] for level in others) for key in ("hits", "probes")] == [9, 12]


def test_a_label_hides_no_note(run, case, here):
    case("label-hides-note")
    run("convert", "scores.csv", "m.h5", "--distance", *SUBJECTS)
    notes = []
    for label in ("plain", "no-training"):
        run("report", f"{label}=m.h5", "--failures", "miss", "-o", "a.html")
        page = (here / "a.html").read_text().replace(label, "LABEL")
        notes.append(re.findall("Missing comparisons[^<]*", page))
    assert notes[0] == notes[1]
    assert "Missing comparisons, counted as the worst: 2 for LABEL." in notes[0]


def test_a_clear_winner_among_46_algorithms():
    rng, people = np.random.default_rng(0), np.arange(120) // 2
    centres, names = (
        rng.normal(size=(60, 32))[people],
        [f"{p}/{i % 2}" for i, p in enumerate(people)],
    )
    matrices = {
        f"a{k:02}": csueval.from_features(
            centres + (5 if k else 0.1) * rng.normal(size=centres.shape), names, subjects=people
        )
        for k in range(46)
    }
    results = csueval.permute(matrices, trials=200)
    assert [pair.finding for pair in results.comparisons("rate") if pair.finding] == ["a00"] * 45
    assert winners(results.to_text()) == {("a00", 45)}


def test_permuting_many_images_of_few_people_takes_little_memory(here, shell_environment):
    # A row of bits for each pair of mates would take 3 GB.
    rng, people = np.random.default_rng(0), np.arange(6000) // 600
    features = rng.normal(size=(10, 16))[people] + rng.normal(size=(6000, 16))
    csueval.save(csueval.from_features(features, np.arange(6000), subjects=people), "a.h5")
    printed = subprocess.check_output(
        ["csu-permute", "x=a.h5", "y=a.h5", "--trials", "2000"],
        env=shell_environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30)),
    )
    assert undecided(printed.decode()) == {("x", "y")}


@pytest.fixture
def matrix(here):
    gallery, probes = ([f"s{i}/{side}" for i in range(10)] for side in "ab")
    subjects = {name: name.split("/")[0] for name in gallery + probes}
    csueval.save(
        found := csueval.from_distances(1 - np.eye(10), probes, gallery, subjects=subjects), "m.h5"
    )
    return found


@pytest.mark.parametrize(
    ("function", "options", "error", "cause"),
    [
        ("verify", {"threshold": np.nan}, csueval.InputError, "finite"),
        ("verify", {"trials": 5}, TypeError, "trials"),
        ("verify", {"baseline": "nobody"}, csueval.InputError, "not among the labels"),
        ("verify", {"fpirs": [0.1, 0.5]}, csueval.InputError, "has a mate in the gallery"),
        (
            "verify",
            {"fpirs": np.array([0.1, 0.5])},
            csueval.InputError,
            "has a mate in the gallery",
        ),
        ("rank", {"trials": -5}, TypeError, "trials"),
        ("rank", {"seed": "x"}, TypeError, "seed"),
        (
            "rank",
            {"confidence_level": 95},
            csueval.InputError,
            "confidence_level=... is a fraction",
        ),
        ("verify", {"jobs": -1}, csueval.InputError, "at least 1"),
    ],
)
def test_python_refuses_what_it_cannot_use(matrix, function, options, error, cause):
    with pytest.raises(error, match=cause):
        getattr(csueval, function)(matrix, **options)


def test_python_takes_paths_and_lists_and_pickles_matrices(matrix):
    for given, labels in (("m.h5", ["m"]), ([matrix, matrix], ["matrix 1", "matrix 2"])):
        found = csueval.rank(given).to_dict()["results"]
        assert [(row["algorithm"], row["hits"][0]) for row in found] == [(n, 10) for n in labels]
    computed = csueval.from_features(np.eye(3), ["a", "b", "c"])
    for one in (matrix, csueval.load("m.h5"), computed, csueval.from_similarities([[2]], ["a"])):
        back = pickle.loads(pickle.dumps(one))
        assert (back.rows, back.columns, back.similarity) == (one.rows, one.columns, one.similarity)
        np.testing.assert_array_equal(back.to_array(), one.to_array())


@pytest.mark.parametrize(
    "arguments",
    [
        "permute m.h5 --seed 1 --seed 2",
        "rank m.h5 -o a.txt --output b.txt",
        "verify m.h5 --threshold 0.1 --threshold 0.2",
        "convert m.h5 x.h5 --subjects a --subjects b",
        "distances lbp -p grid=2 -p Grid=3 --images . -o x.h5",
    ],
)
def test_an_option_given_twice_is_refused(run, matrix, arguments):
    assert re.search("(Give|Set) it once", run.refused(*arguments.split(), status=2))


def test_a_report_on_best_candidates_has_their_ranks_and_no_error_rates(run, here):
    files = []
    for seed in range(2):
        distances = madeup.scores(20, 2, seed)[2]
        best = np.argsort(distances[1::2, ::2], axis=1)[:, :6]
        lines = (
            f"{i}b,{i},{j}a,{j},{distances[2 * i + 1, 2 * j]}\n" for i in range(20) for j in best[i]
        )
        (here / "c.csv").write_text(
            "probe,probe_subject,gallery,gallery_subject,score\n" + "".join(lines)
        )
        run("convert", "c.csv", f"{seed}.h5", "--distance")
        files.append(f"{seed}.h5")
    run("report", *files, "--failures", "miss", "-o", "r.html")
    page = (here / "r.html").read_text()
    hits = html_tables(page)[0].cell("1", "correct").text
    assert hits == f"{(best[:, 0] == np.arange(20)).sum()}/20" and "EER" not in page_text(page)
    assert "best candidates in order" in run.refused("verify", files[0])


def test_people_inferred_from_a_mask_give_no_finding_in_any_tool_or_format(run, here):
    names, subjects, _ = madeup.scores(30, 2)
    samples, cells = Samples(names, subjects), np.delete(np.arange(3600), [5, 70])
    for name, gap in (("a", 1), ("b", 5)):
        distances = madeup.scores(30, 2, gap=gap)[2].astype("f4").ravel()[cells]
        csueval.save(PairScores(samples, samples, distances.dtype, cells, distances), f"{name}.mtx")
    assert winners(run("verify", "a.mtx", "b.mtx").stdout) == {("b", "a")}
    for sigset in here.glob("*.xml"):
        sigset.unlink()
    for name in "ab":
        run("convert", f"{name}.mtx", f"{name}.h5")
    for tool in ("rank", "permute", "verify"):
        text = run(tool, "a.h5", "b.h5", "--failures", "miss", "--details").stdout
        assert {(c.a, c.verdict, c.b) for c in claims(text)} == {
            ("b", "ahead", "a")
        } and "margin" in text
    run("convert", "a.mtx", "a.npz")
    assert csueval.load("a.npz").rows.subjects is None


def test_infinitely_good_scores_never_pass_a_target():
    names, subjects, distances = madeup.scores(20, 3)
    distances[distances < -1.5] = -np.inf
    (found,) = csueval.verify(
        csueval.from_distances(distances, names, subjects=subjects)
    ).to_dict()["results"]
    strict = found["operating_points"][1]
    assert (strict["target"], strict["fmr"], strict["fnmr"]) == (0.01, 0, 1)
    genuine = np.equal.outer(subjects, subjects)
    assert csueval.metrics.fnmr_at_fmr(genuine, distances, 0.01, similarity=False) == 1


def test_files_of_one_kind_are_paired_by_label_or_else_by_order(here):
    for folder, offset in (("a", 0), ("b", 100)):
        (here / folder).mkdir()
        np.savetxt(f"{folder}/genuine.txt", offset + np.arange(8, 18))
        np.savetxt(f"{folder}/impostor.txt", offset + np.arange(10))
    genuine = {label: f"{label}/genuine.txt" for label in "ab"}
    for impostor in ({k: f"{k}/impostor.txt" for k in "ba"}, [f"{k}/impostor.txt" for k in "ab"]):
        results = csueval.verify(
            genuine=genuine,
            impostor=impostor,
            similarity=True,
            threshold={"a": np.float32(9), "b": 109},
        )
        assert [row["eer"] for row in json.loads(results.to_text("json"))["results"]] == [0.1, 0.1]
