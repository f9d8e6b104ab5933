import numpy as np
import pandas
import pytest

from tests import madeup
from tests.evaluate.twins import closed_form_scores
from tests.reading import terminal_tables


def test_every_rank_against_csu(run, expected, csu_lists):
    lines = [
        line.split("\t") for line in (expected / "results/All_Images.txt").read_text().splitlines()
    ]
    matrices = [expected / "npz" / f"{name.removeprefix('dist/')}.npz" for name in lines[0][1:]]
    lists = [
        "--gallery",
        csu_lists / "scrap_gallery.srt",
        "--probes",
        csu_lists / "scrap_probe.srt",
    ]
    ours = run.json("rank", *lists, *matrices, "--per-probe")["results"]
    theirs = np.array([line[1:] for line in lines[1:]], dtype=int).T + 1
    assert [list(row["ranks"].values()) for row in ours] == theirs.tolist()
    text = run(
        "rank", *lists, expected / "dist/PCA_Euclidean", expected / "dist/PCA_MahCosine"
    ).stdout
    (table,) = terminal_tables(text)
    assert [(rate.text, hits.text) for _, rate, hits in table.rows] == [
        ("20.0", "6/30"),
        ("26.7", "8/30"),
    ]


def test_the_permutation_test_against_csu_and_the_closed_form(run, expected, csu_lists):
    names = ["PCA_Euclidean", "PCA_MahCosine", "Bayesian_MAP"]
    matrices = [
        expected / "dist" / names[0],
        expected / "dist" / names[1],
        expected / "npz/Bayesian_MAP.npz",
    ]
    ours = run.json("permute", "--list", csu_lists / "scrap_all_x4.srt", *matrices)
    for name, row in zip(names, ours["permutation"]):
        theirs = np.loadtxt(expected / f"results/Perm{name}_CMCurve.txt", skiprows=2) / 30
        np.testing.assert_allclose(row["curve"]["mean"], theirs[:, 4], atol=0.015)
        np.testing.assert_allclose([row["lower"], row["upper"]], theirs[0, [1, 3]], atol=1.01 / 30)
        exact = closed_form_scores(
            np.load(expected / f"npz/{name}.npz")["distances"], np.arange(120) // 4
        )
        assert row["mean"] == pytest.approx(exact.mean(), abs=0.003)
    assert ours["permutation_comparisons"][0]["p_less"] == pytest.approx(0.6864, abs=0.05)


def test_muct(run, muct):
    matrices = [muct("lbp"), muct("lbp", "weights=paper"), muct("pca")]
    means = [
        row["mean"]
        for row in run.json("permute", "--protocol", muct.protocol, *matrices)["permutation"]
    ]
    assert means == pytest.approx([0.76, 0.87, 0.77], abs=0.01)


@pytest.fixture
def npz(here):
    names, subjects, distances = madeup.scores(12, 3)
    np.savez("a.npz", distances=distances, names=names, subjects=subjects)
    np.savez("b.npz", similarities=-distances[::-1], probes=names[::-1], gallery=names)


def test_matrices_are_aligned_by_name_and_labelled(run, npz):
    a, b = run.json("rank", "a.npz", "x=1=b.npz")["results"]
    assert (a["algorithm"], b["algorithm"]) == ("a", "x=1")
    assert a["hits"] == b["hits"] and a["hits"][-1] == a["probes"] == 36
    assert "both be labelled 'a'" in run.refused("rank", "a.npz", "a=b.npz", status=2)


def test_curves_and_output_files(run, npz, here):
    hits = run.json("rank", "a.npz")["results"][0]["hits"]
    run("rank", "a.npz", "--curve", "--format", "tsv", "-o", "curve.tsv")
    assert (
        pandas.read_csv("curve.tsv", sep="\t").query("measure == 'match_curve'")["count"].tolist()
        == hits
    )
    assert run.json("rank", "a.npz", "--rank", 3)["results"][0]["rate"] == hits[2] / 36
    run("convert", "a.npz", "a.scores", "--to", "hdf5")
    assert "also an input" in run.refused("rank", "a.scores", "-o", "a.scores", status=2)
    assert "from 1 to 12" in run.refused("rank", "a.npz", "--rank", 13, status=2)
