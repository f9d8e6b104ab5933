"""Recognition rates on public data sets must not fall."""

import pytest


@pytest.fixture(scope="module")
def permuted(run, muct):
    return lambda *matrices: run.json("permute", "--protocol", muct.protocol, *matrices)


@pytest.mark.parametrize(
    ("algorithm", "plain", "learned"),
    [
        ("difference", 0.43, 0.566),
        ("homogeneous", 0.52, 0.52),
        ("texton", 0.70, 0.82),
        ("orientation", 0.5, 0.5),
        ("lbp", 0.75, 0.90),
    ],
)
def test_descriptors_and_learned_weights_on_muct(permuted, muct, algorithm, plain, learned):
    matrices = [muct(algorithm, f"weights={weights}") for weights in ("none", "paper", "learned")]
    means = [row["mean"] for row in permuted(*matrices)["permutation"]]
    assert means[0] >= plain and means[2] >= learned and means[2] > means[1]


def test_subtracting_the_mean_helps_textons_on_muct(permuted, muct):
    (pair,) = permuted(muct("texton", "weights=none"), muct("texton", "subtract_mean=no"))[
        "permutation_comparisons"
    ]
    assert pair["p_greater"] >= 0.99


@pytest.mark.parametrize(
    ("algorithm", "least"), [("lbp-wpca", 0.95), ("lda", 0.80), ("bayesian", 0.75), ("ebgm", 0.81)]
)
def test_baselines_on_muct(permuted, muct, algorithm, least):
    assert permuted(muct(algorithm))["permutation"][0]["mean"] >= least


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
    assert results[3]["rate"] >= 0.97 and results[4]["rate"] >= 0.95
    assert [row["in_training"] for row in results] == [0] * 5
