"""Searches as papers report them: ranks of images, distractors, and smaller galleries."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy.io import loadmat
from scipy.spatial.distance import cdist

import csueval
from tests.evaluate import twins


def plain_search(probes, gallery, mates):
    """The rank among the images, and the average precision, of each probe."""
    each = zip(cdist(probes, gallery, "cosine"), mates)
    return np.transpose([twins.plain_retrieval(row, own, own | True) for row, own in each])


def world(seed, strangers):
    """Subjects with 1 to 3 gallery images, and two probes each."""
    rng = np.random.default_rng(seed)
    enrolled, asked = np.repeat(np.arange(45), 1 + np.arange(45) % 3), np.arange(90) // 2
    who = np.append(enrolled, asked)
    rows = rng.normal(size=(45, 8))[who] + 0.5 * rng.normal(size=(len(who), 8))
    images = csueval.ImageList([f"i{i}" for i in range(len(who))], who.tolist())
    lists = {"gallery": images.take(range(90)), "probes": images.take(range(90, 180))}
    np.savez(f"{seed}.npz", features=rows, names=images.names)
    np.save(f"{seed}-others.npy", others := rng.normal(size=(strangers, 8)))
    mates = asked[:, None] == np.append(enrolled, [-1] * strangers)
    return lists, plain_search(rows[90:], np.vstack([rows[:90], others]), mates)


@pytest.mark.parametrize("strangers", [1, 300, 20_000])
def test_distractors_count_in_the_ranks_of_images_and_in_the_map(here, strangers):
    (lists, first), (_, second) = world(0, strangers), world(1, strangers)
    given = {"distractors": {"b": "1-others.npy", "a": "0-others.npy"}, "rank": [1, 5], **lists}
    found = csueval.rank({"a": "0.npz", "b": "1.npz"}, **given, ranked="images", map=True).to_dict()
    for result, (ranks, precisions) in zip(found["results"], (first, second)):
        assert [each["hits"] for each in result["rates"]] == [(ranks <= k).sum() for k in (1, 5)]
        assert result["map"] == pytest.approx(precisions.mean())
    assert [each["measure"] for each in found["comparisons"]] == ["rate", "rate", "map"]


def test_distractors_give_the_same_by_every_route(run, here):
    lists, _ = world(0, 300)
    for role, images in lists.items():
        table = pandas.DataFrame({"image": images.names, "subject": images.subjects})
        table.to_csv(f"{role}.csv", index=False)
    files = ["--gallery", "gallery.csv", "--probes", "probes.csv"]
    others = ["--distractors", "0-others.npy"]
    run("distances", "--features", "0.npz", *files, *others, "-o", "0.h5")
    assert run.json("rank", "0.npz", *files, *others) == run.json("rank", "0.h5", *files)

    direct = run.json("rank", "0.npz", *files, *others, "--map")["results"]
    Path("p.toml").write_text('gallery = "gallery.csv"\nprobes = "probes.csv"')
    Path("s.toml").write_text(
        'data.protocol = "p.toml"\nmatrices.0.features = "0.npz"\n'
        '[report]\nmap = true\ndistractors = "0-others.npy"'
    )
    run("run", "s.toml", "-o", "out")
    assert pandas.read_json("out/results.json", typ="series")["results"][0]["map"] == pytest.approx(
        direct[0]["map"]
    )

    names = [*np.load("0.npz")["names"], *(added := [f"x{i}" for i in range(300)])]
    rows = np.vstack([np.load("0.npz")["features"], np.load("0-others.npy")])
    np.savez("all.npz", features=rows, names=names)
    with Path("gallery.csv").open("a") as file:
        file.writelines(f"{name},{name}\n" for name in added)
    (enrolled,) = run.json("rank", "all.npz", *files, "--map")["results"]
    for key in ("rate", "interval", "map", "map_interval"):
        assert direct[0][key] == pytest.approx(enrolled[key], rel=1e-3)


def test_tinyface_is_one_command(run, shared, here):
    files = [next(shared.glob(f"scores/tinyface/{role}*.mat")) for role in ("gallery", "probe")]
    names, who = (
        [np.ravel(loadmat(f)[f"{role}_{key}"]) for f, role in zip(files, ("gallery", "probe"))]
        for key in ("set", "ids")
    )
    rng, everyone = np.random.default_rng(0), np.concatenate(who).astype(int)
    rows = rng.normal(size=(everyone.max() + 1, 16))[everyone]
    rows += 0.5 * rng.normal(size=rows.shape)
    np.savez("net.npz", features=rows, names=[n.item() for n in np.concatenate(names)])
    np.save("others.npy", others := rng.normal(size=(500, 16)))
    lists = ["--gallery", files[0], "--probes", files[1], "--distractors", "others.npy"]
    asked = ["--ranked", "images", "--rank", 1, "--rank", 20, "--map"]
    (found,) = run.json("rank", "net.npz", *lists, *asked)["results"]
    mates = who[1][:, None] == np.append(who[0], [-1] * 500)
    ranks, precisions = plain_search(rows[4443:], np.vstack([rows[:4443], others]), mates)
    assert [each["hits"] for each in found["rates"]] == [(ranks <= k).sum() for k in (1, 20)]
    assert found["map"] == pytest.approx(precisions.mean())


@pytest.mark.parametrize("rank", [1, 2])
def test_a_smaller_gallery_is_the_mean_over_all_of_its_size(rank):
    rng, names = np.random.default_rng(rank), list("abcdefg")
    distances = rng.integers(0, 6, (7, 7)) - 2.0 * np.eye(7)  # with ties
    sides = (csueval.ImageList([side + name for name in names], names) for side in "pg")
    found = csueval.rank(
        csueval.Matrix.from_array(distances, *sides), rank=rank, gallery_size=[7, 4]
    )
    smaller, whole = found.to_dict()["by_gallery_size"]
    hits = [
        (distances[i, others] <= distances[i, i]).sum() < rank
        for i in range(7)
        for others in combinations({*range(7)} - {i}, 3)
    ]
    assert smaller["rate"] == pytest.approx(np.mean(hits))
    assert whole["rate"] == found.to_dict()["results"][0]["rate"]


def test_the_rates_of_ferets_gabor_matrices_in_smaller_galleries(shared):
    folder = shared / "scores/feret-gabor"
    expected = pandas.read_csv(folder / "expected.tsv", sep="\t")
    columns = [name for name in expected if name.startswith("rank1_gallery")]
    sizes, who = [int(name[13:]) for name in columns], [f"s{i}" for i in range(200)]
    sides = [csueval.ImageList([side + name for name in who], who) for side in "pg"]
    assert len(expected) == 40 and sizes
    for _, line in expected.iterrows():
        scores = loadmat(next(folder.rglob(f"*v{line.v:.0f}_u{line.u:.0f}*.mat")))["SM"].T
        matrix = csueval.Matrix.from_array(scores, *sides, similarity=True)
        found = csueval.rank(matrix, gallery_size=sizes).to_dict()["by_gallery_size"]
        assert [each["rate"] for each in found] == pytest.approx(line[columns].tolist(), abs=1e-6)
