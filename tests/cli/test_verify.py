import numpy as np
import pandas
import pytest

import csueval
from tests import madeup, manual
from tests.reading import winners


@pytest.fixture
def verify(run, shared, here):
    for name in ("bob", "pyeer", "bssr1"):
        (here / name).symlink_to(shared / "scores" / name)
    return lambda arguments: run.json("verify", *arguments.split())["results"][0]


@pytest.mark.parametrize(
    ("arguments", "counts", "eer"),
    [
        ("scores-cmc-4col.txt --similarity", (152, 1900, 8, 100), 0.08),
        ("scores-cmc-5col.txt --similarity", (152, 1900, 8, 100), 0.08),
        ("dev-4col.tar.gz --similarity", (35, 520, 26, 390), 0.066987),
        ("dev-5col.txt --similarity", (35, 520, 26, 390), 0.066987),
        ("test-4col.txt --similarity", (23, 520, 17, 390), 0.043910),
        ("scores-dev.csv --similarity", (107, 5000, 107, 5000), 0.0214),
        ("dev-1.txt --similarity --failures drop", (31, 495, 28, 451), 0.062355),
        ("nonsep-2col.txt --similarity", (5, 50, 6, 50), 0.11),
        ("scores-nonorm-dev --distance", (304, 1900, 16, 100), 0.16),
    ],
)
def test_equal_error_rates_against_bob(verify, arguments, counts, eer):
    result = verify(f"--scores bob/{arguments}")
    assert (
        tuple(
            result["eer_point"][key]
            for key in ("fmr_errors", "fmr_cases", "fnmr_errors", "fnmr_cases")
        )
        == counts
    )
    assert result["eer"] == pytest.approx(eer, abs=1e-6)


def test_area_against_bob(verify):
    assert verify("--scores bob/nonsep-2col.txt --similarity")["auc"] == pytest.approx(
        0.9326, abs=1e-4
    )


@pytest.mark.parametrize(
    ("suffix", "identified", "alarms"),
    [("", 1, 0), ("-one-error", 6 / 7, 0), ("-two-errors", 6 / 7, 0.5)],
)
def test_open_set_against_bob_from_the_list_and_from_its_matrix(
    verify, run, suffix, identified, alarms
):
    file = f"bob/scores-cmc-4col-open-set{suffix}.txt"
    run("convert", file, "m.h5", "--similarity")
    for source in (f"--scores {file} --similarity", "m.h5"):
        (point,) = verify(f"{source} --threshold 0.5")["open_set"]
        assert (1 - point["fnir"], point["fpir"]) == pytest.approx((identified, alarms))


@pytest.mark.parametrize(
    ("genuine", "impostor", "low", "high", "auc"),
    [
        ("non_hist/exp1", "non_hist/exp1_false.txt", 0.080808, 0.080917, 0.965005),
        ("non_hist/exp3", "non_hist/exp3_false.txt", 0.110966, 0.117373, 0.908759),
        ("hist/exp1", "hist/exp1_false.txt --histogram", 0.110966, 0.117373, 0.908759),
    ],
)
def test_against_pyeer(verify, genuine, impostor, low, high, auc):
    result = verify(f"--genuine pyeer/{genuine}_true.txt --impostor pyeer/{impostor} --similarity")
    # PyEER stops at a threshold next to the crossing, and we at the closest: one impostor apart.
    one_impostor = 1 / result["eer_point"]["fmr_cases"]
    assert low <= result["eer"] <= high + one_impostor / 2
    assert result["auc"] == pytest.approx(auc, abs=1e-6)
    assert not result["subject_aware"]


def test_bssr1(verify, run):
    run("convert", "bssr1/face-C.csv", "m.h5", "--similarity", "--labels-are-subjects")
    result = verify("m.h5")
    assert (result["eer_point"]["fnmr_cases"], result["eer_point"]["fmr_cases"]) == (517, 266_772)
    assert result["eer"] == pytest.approx(0.044480, abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("dev-1.txt --similarity", 1, "54 missing scores"),
        ("scores-nonorm-dev --similarity", 1, "worse than chance"),
        ("dev-4col.txt --similarity --fmr 0.001", 1, "less than one of the 520"),
        ("dev-4col.txt", 2, "which way its scores run"),
    ],
)
def test_refusals(verify, run, arguments, status, cause):
    assert cause in run.refused("verify", "--scores", *f"bob/{arguments}".split(), status=status)


def test_a_list_gives_what_its_matrix_gives_without_self_matches(run, here):
    names, subjects, distances = madeup.scores(10, 2)
    csueval.save(csueval.from_distances(distances, names, subjects=subjects), "m.h5")
    run("convert", "m.h5", "m.txt", "--to", "bob5")
    listed, whole = (
        run.json("verify", *a)["results"][0]
        for a in (["--scores", "m.txt", "--similarity"], ["m.h5"])
    )
    assert (listed["eer"], listed["eer_point"]["fnmr_cases"]) == (whole["eer"], 20)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a b 2,134\nc d 1,5\n", "decimals or columns"),
        ("a,b,\nc,d,1.5\ne,f,2\n", "1 missing score"),
    ],
)
def test_doubtful_lists_of_one_kind(run, here, text, cause):
    (here / "g").write_text(text)
    (here / "i").write_text("0.1\n0.2\n")
    assert cause in run.refused("verify", "--genuine", "g", "--impostor", "i", "--similarity")


def test_two_lists_are_paired_in_any_order_of_their_lines(run, here):
    manual.write_products()
    given = ["verify", "--scores", "vendor.csv", "--scores", "incumbent.csv", "--similarity"]
    ordered = run(*given, "--details").stdout
    pandas.read_csv("vendor.csv").sample(frac=1, random_state=0).to_csv("vendor.csv", index=False)
    assert run(*given, "--details").stdout == ordered
    assert winners(ordered) == {("vendor", "incumbent")}


def test_lfws_pairs_through_a_stored_file(run, shared, here):
    pairs = np.loadtxt(shared / "scores/lfw/lfw_test_pair.txt", dtype=str, usecols=(0, 1))
    table = pandas.DataFrame(pairs, columns=["probe", "gallery"])
    for side in ("probe", "gallery"):
        table[f"{side}_subject"] = table[side].str.split("/").str[0]
    table.assign(distance=np.loadtxt(shared / "scores/lfw/angles.txt", usecols=0)).to_csv(
        "lfw.csv", index=False
    )
    run("convert", "lfw.csv", "lfw.h5", "--distance")
    for source in (
        ["lfw.h5"],
        ["lfw.h5", "--failures", "miss"],
        ["--scores", "lfw.csv", "--distance"],
    ):
        (result,) = run.json("verify", *source)["results"]
        assert (result["eer"], result["auc"]) == pytest.approx((153 / 3000, 0.975335), abs=1e-6)
