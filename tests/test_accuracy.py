"""Recognition rates on public data sets stay as docs/accuracy.md has them."""

import pytest

# Of the 138 people's 1,656 pairs of mates, a few may turn on how another processor rounds.
CLOSE = 0.003


@pytest.fixture(scope="module")
def permuted(run, muct):
    return lambda *matrices: run.json("permute", "--protocol", muct.protocol, *matrices)


@pytest.mark.parametrize(
    ("algorithm", "measured"),
    [
        ("difference", [0.557, 0.585, 0.718]),
        ("homogeneous", [0.559, 0.629, 0.696]),
        ("texton", [0.712, 0.796, 0.836]),
        ("orientation", [0.735, 0.819, 0.882]),
        ("lbp", [0.759, 0.866, 0.918]),
    ],
)
def test_descriptors_and_learned_weights_on_muct(permuted, muct, algorithm, measured):
    matrices = [muct(algorithm, f"weights={weights}") for weights in ("none", "paper", "learned")]
    means = [row["mean"] for row in permuted(*matrices)["permutation"]]
    assert means == pytest.approx(measured, abs=CLOSE)


def test_subtracting_the_mean_helps_textons_on_muct(permuted, muct):
    (pair,) = permuted(muct("texton", "weights=none"), muct("texton", "subtract_mean=no"))[
        "permutation_comparisons"
    ]
    assert pair["p_greater"] == 1


@pytest.mark.parametrize(
    ("algorithm", "measured"),
    [("lbp-wpca", 0.968), ("lda", 0.810), ("bayesian", 0.776), ("ebgm", 0.878)],
)
def test_baselines_on_muct(permuted, muct, algorithm, measured):
    assert permuted(muct(algorithm))["permutation"][0]["mean"] == pytest.approx(measured, abs=CLOSE)


def test_the_recipe_for_hard_light_on_yale_b(run, shared, here):
    protocol = ["--protocol", shared / "faces/yaleb/lists/protocol.toml"]
    run(
        "preprocess",
        shared / "faces/yaleb",
        "--preset",
        "resize",
        "--light",
        "tan-triggs",
        "-o",
        "faces",
    )
    recipe = ["-pgrid=21x24", "-psqrt=true", "-pcentre=true", "-pmeasure=cosine"]
    run("train", "lbp", *recipe, "--images", "faces", *protocol, "-o", "model.h5")
    run("distances", "model.h5", "--images", "faces", *protocol, "-o", "m.h5")
    results = run.json("rank", *protocol, "m.h5")["results"]
    assert [row["rate"] for row in results] == pytest.approx([1, 1, 0.991, 0.987, 0.959], abs=CLOSE)
    assert [row["in_training"] for row in results] == [0] * 5
