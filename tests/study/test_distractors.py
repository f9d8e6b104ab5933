import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest

import csueval

RNG = np.random.default_rng(0)
PEOPLE = RNG.normal(size=(12, 16))
FEATURES = np.abs(np.repeat(PEOPLE, 3, axis=0) + 0.8 * RNG.normal(size=(36, 16))).astype(np.float32)
NAMES = [f"{i // 3:05}{'abc'[i % 3]}" for i in range(36)]


@pytest.fixture
def search(run, here):
    (here / "gallery.srt").write_text("\n".join(NAMES[::3]))
    (here / "probes.srt").write_text("\n".join(name for name in NAMES[::-1] if name[-1] != "a"))
    lists = ["--gallery", "gallery.srt", "--probes", "probes.srt"]

    def searched(strangers, measure="cosine", scale=1.0, output="m.h5"):
        np.savez("f.npz", features=FEATURES * scale, names=NAMES)
        np.save("d.npy", strangers * scale)
        run(
            "distances",
            "--features",
            "f.npz",
            "--distractors",
            "d.npy",
            *lists,
            f"-pmeasure={measure}",
            "-o",
            output,
        )
        return [*lists, output]

    return searched


@pytest.mark.parametrize(
    ("measure", "scale"), [("cosine", 1), ("L2", 1), ("L2", 2.0**-60), ("L1", 1), ("chi2", 1)]
)
def test_ranks_and_ties_equal_those_of_the_whole_matrix(run, search, measure, scale):
    # Among the strangers are copies of the gallery, which tie, and copies a last bit away.
    near = [FEATURES[::3], np.nextafter(FEATURES[::3], 9), np.nextafter(FEATURES[::3], 0)]
    strangers = np.vstack(
        [*near, np.abs(np.random.default_rng(1).normal(size=(9000, 16))).astype("f4")]
    )
    (ours,) = run.json("rank", *search(strangers, measure, scale), "--per-probe")["results"]

    others = [f"x{i:04}" for i in range(len(strangers))]
    whole = csueval.from_features(
        np.vstack([FEATURES, strangers]) * scale, NAMES + others, measure=measure
    )
    whole = replace(
        whole, **{s: replace(getattr(whole, s), checksums=None) for s in ("rows", "columns")}
    )
    gallery = csueval.ImageList(NAMES[::3] + others, [name[:5] for name in NAMES[::3] + others])
    probes = csueval.ImageList(list(ours["ranks"]), [name[:5] for name in ours["ranks"]])
    (slow,) = csueval.rank(whole, gallery=gallery, probes=probes, per_probe=True).to_dict()[
        "results"
    ]
    assert ours["ranks"] == slow["ranks"]
    assert ours["ties"] == slow["ties"] == 24 and ours["hits"] == slow["hits"][:1000]


def test_the_rate_at_a_smaller_size_is_the_mean_over_all_subsets(run, search):
    strangers = FEATURES[1::3] + np.random.default_rng(2).normal(0, 0.4, (12, 16)).astype("f4")
    by_size = run.json("rank", *search(strangers), "--rank", 2)["by_size"]
    subsets = itertools.combinations(range(12), 10)
    rates = [
        run.json("rank", *search(strangers[list(chosen)]), "--rank", 2)["results"][0]["rate"]
        for chosen in subsets
    ]
    assert [row["subjects"] for row in by_size] == [12, 22, 24]
    assert by_size[0]["rate"] > by_size[1]["rate"] == pytest.approx(np.mean(rates))


def test_comparisons_the_plot_and_refusals(run, search, here):
    strangers = np.abs(np.random.default_rng(1).normal(size=(500, 16)))
    search(strangers, "L1", output="l1.h5")
    search(strangers[:400], output="fewer.h5")
    arguments = search(strangers)
    assert len(run.json("rank", *arguments, "l1.h5")["comparisons"]) == 1
    run("report", *arguments, "l1.h5", "-o", "report.html", "--figures", "figures")
    assert (here / "figures/gallery-size-1.pdf").exists()
    assert "different numbers of distractors" in run.refused("rank", *arguments, "fewer.h5")
    assert "only counts for its distractors" in run.refused("convert", "m.h5", "m.npz")


def test_distractors_from_a_model(run, study, here):
    shutil.copytree(
        study / "photos", "strangers", ignore=shutil.ignore_patterns("s08", "s09", "s1?")
    )
    arguments = [
        "distances",
        "lbp",
        "--images",
        study / "photos",
        "--protocol",
        study / "lists",
        "-o",
        "m.h5",
    ]
    run(*arguments, "--distractors", "strangers")
    assert run.json("rank", "m.h5")["by_size"][-1]["subjects"] == 8 + 32
    assert "include probes" in run.refused(*arguments, "--distractors", study / "photos")
