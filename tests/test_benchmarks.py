"""Public benchmarks' own files, as they are, against their known values or a slow twin."""

import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.spatial.distance import cdist

from tests.evaluate import twins
from tests.reading import shows, terminal_tables, unkeyed

ROOT = Path(__file__).parent.parent
LFW_ERRORS = [16, 26, 17, 21, 23, 18, 24, 17, 23, 22]


@pytest.fixture
def scores(shared, here):
    return shared / "scores"


def embeddings(people, noise, length=24):
    rng, numbers = np.random.default_rng(0), np.unique(people, return_inverse=True)[1]
    centres = rng.normal(size=(numbers.max() + 1, length))
    return centres[numbers] + noise * rng.normal(size=(len(numbers), length))


def test_lfw(run, scores):
    lfw = scores / "lfw"
    given = ["verify", "--distance", "--pairs"]
    (found,) = run.json(*given, lfw / "lfw_test_pair.txt", lfw / "angles.txt")["results"]
    assert found["fold_errors"] == LFW_ERRORS and found["accuracy"] == pytest.approx(0.9655)
    assert found["fold_standard_error"] == pytest.approx(0.001827, abs=1e-6)
    assert found["eer"] == pytest.approx(153 / 3000) and found["auc"] == pytest.approx(
        0.975335, abs=1e-6
    )
    assert "different labels" in run.refused(*given, lfw / "pairs.txt", lfw / "angles.txt")

    pairs, angles = (np.loadtxt(lfw / file, str) for file in ("lfw_test_pair.txt", "angles.txt"))
    np.savetxt("named.txt", np.column_stack([pairs[:, :2], angles[:, 0]]), "%s")
    (by_name,) = run.json(*given, lfw / "pairs.txt", "named.txt")["results"]
    assert by_name["fold_errors"] == LFW_ERRORS
    assert by_name["accuracy_interval"] == pytest.approx(found["accuracy_interval"])
    np.savetxt("bare.txt", angles[:, 0], "%s")
    assert "another order" in run.refused(*given, lfw / "pairs.txt", "bare.txt")


def test_what_the_manual_says_of_the_customary_rules_on_lfw(scores):
    angles, labels = np.loadtxt(scores / "lfw/angles.txt").T
    genuine, folds = labels == 1, np.arange(6000) % 3000 // 300
    # Rounding up to the grid leaves only its points as thresholds.
    on_grid = np.floor((2 - 2 * np.cos(np.radians(angles))) / 0.01)
    assert sum(twins.plain_fold_errors(on_grid, genuine, folds)) == 212  # 96.47 %
    assert sum(twins.plain_fold_errors(angles, genuine, np.arange(6000) // 600)) == 229  # 96.18 %


def test_voxceleb(run, scores):
    files = [scores / f"voxceleb/resnetse34{net}_H-eval_scores.csv.xz" for net in ("v2", "l")]
    points = ["--dcf", 0.05, "--dcf", 0.01, "--far", 1e-3, "--far", 1e-4]
    found = run.json("verify", "--pairs", files[0], *files, "--similarity", *points)
    right = [
        (0.024023, 0.15495, 0.25822, 45_668, 97_306),
        (0.043733, 0.28326, 0.44158, 95_472, 162_757),
    ]
    for each, values in zip(found["results"], right):
        misses = (point["fnmr_errors"] for point in each["operating_points"])
        ours = each["eer"], *(cost["min_dcf"] for cost in each["costs"]), *misses
        assert ours == pytest.approx(values, abs=6e-6)
    assert {pair["finding"] for pair in found["comparisons"]} == {files[0].stem}
    # A bootstrap of the speakers gives about -0.31 to -0.17. It is too wide, since it counts what
    # two of them do together three times.
    (low, high), *_ = (p["interval"] for p in found["comparisons"] if p["target"] == 1e-4)
    assert -0.31 < low < (97_306 - 162_757) / 275_488 < high < -0.17


def test_bobs_development_set(run, scores):
    files = ["--scores", scores / "bob/test-1.txt", "--dev", scores / "bob/dev-1.txt"]
    given = ["verify", *files, "--similarity", "--failures", "drop"]
    (found,) = run.json(*given)["results"]
    counts = [
        found["dev_point"][f"{rate}_{n}"] for rate in ("fmr", "fnmr") for n in ("errors", "cases")
    ]
    assert counts == [27, 479, 29, 473] and found["hter"] == pytest.approx(0.0588, abs=5e-5)
    assert "54 in development" in " ".join(run(*given).stdout.split())


def test_cfp(run, scores):
    names = {v: np.loadtxt(scores / f"cfp/Pair_list_{v}.txt", str)[:, 1] for v in "FP"}
    every = [*names["F"], *names["P"]]
    rows = embeddings([name.split("/")[-3] for name in every], 1.0)
    np.savez("net.npz", features=rows, names=[name.removeprefix("../Data/") for name in every])
    for found, kind in zip(
        run.json("verify", "--pairs", scores / "cfp", "net.npz")["results"], ("FF", "FP")
    ):
        files = [
            f"cfp/Split/{kind}/{k:02}/{part}.txt" for k in range(1, 11) for part in ("same", "diff")
        ]
        i, j = np.vstack([np.loadtxt(scores / file, int, delimiter=",") for file in files]).T - 1
        distances = twins.plain_cosines(rows[i], rows[j + 5000 * (kind == "FP")])
        errors = twins.plain_fold_errors(
            distances, np.arange(7000) % 700 < 350, np.arange(7000) // 700
        )
        assert found["fold_errors"] == errors and found["subject_aware"]


def test_ijb_a(run, scores):
    meta, listed = scores / "ijba/verify_metadata_1.csv", scores / "ijba/verify_comparisons_1.csv"
    lines = list(csv.DictReader(meta.read_text().splitlines()))
    subject = {line["FILE"]: line["SUBJECT_ID"] for line in lines}
    row_of = dict(zip(subject, embeddings(list(subject.values()), 2.0)))
    np.savez("named.npz", features=list(row_of.values()), names=list(row_of))
    np.save("rows.npy", rows := [row_of[line["FILE"]] for line in lines])
    pooled = twins.plain_templates(
        rows, *([line[k] for line in lines] for k in ("TEMPLATE_ID", "MEDIA_ID"))
    )
    person, pairs = (
        {line["TEMPLATE_ID"]: line["SUBJECT_ID"] for line in lines},
        np.loadtxt(listed, str, delimiter=","),
    )
    distances = twins.plain_cosines(*([pooled[t] for t in side] for side in pairs.T))
    genuine = np.array([person[a] == person[b] for a, b in pairs])
    accepted = [
        twins.plain_accepted(distances[genuine], distances[~genuine], far)
        for far in (0.1, 0.01, 0.001)
    ]
    for found in run.json(
        "verify", "--pairs", listed, "--templates", meta, "named.npz", "rows.npy"
    )["results"]:
        assert [round(1803 * point["tar"]) for point in found["operating_points"]] == accepted


def test_market_1501(run, scores):
    def read(file):
        return (
            loadmat(scores / f"market1501/{file}.mat")[file.replace("Cam", "CAM")]
            .ravel()
            .astype(int)
        )

    who, cameras = (np.concatenate([read(f"query{k}"), read(f"test{k}")]) for k in ("ID", "Cam"))
    names = [
        f"{p if p < 0 else f'{p:04}'}_c{c}s1_{i:06}_00.jpg"
        for i, (p, c) in enumerate(zip(who, cameras))
    ]
    rows = embeddings(who, 0.8)
    np.savez("net.npz", features=rows, names=names)
    Path("q.txt").write_text("\n".join(names[:3368]))
    Path("g.txt").write_text("\n".join(names[3368:]))
    given = [
        "--gallery",
        "g.txt",
        "--probes",
        "q.txt",
        "--rules",
        "market1501",
        "--rank",
        1,
        "--rank",
        5,
    ]
    (found,) = run.json("rank", "net.npz", *given)["results"]
    plain = []
    for i in range(3368):
        mates, row = who[3368:] == who[i], cdist(rows[[i]], rows[3368:], "cosine")[0]
        counted = (who[3368:] != -1) & ~(mates & (cameras[3368:] == cameras[i]))
        plain.append(twins.plain_retrieval(row, mates, counted))
    places, precisions = np.transpose(plain)
    assert [each["hits"] for each in found["rates"]] == [(places <= k).sum() for k in (1, 5)]
    assert found["map"] == pytest.approx(precisions.mean()) and 0.2 < found["map"] < 0.9


def test_networks_beside_our_algorithms_on_muct(shared, here, shell_environment):
    script = [ROOT / "bin/muct.sh", shared / "faces/muct", "work"]
    (table,) = terminal_tables(subprocess.check_output(script, env=shell_environment, text=True))
    figures = {unkeyed(name.text): [float(c.text) for c in cells] for name, *cells in table.rows}
    assert list(figures) == ["dino", "dlibnet", "facenet", "lbp-wpca", "pca"]
    # The face networks miss only three probes, of two subjects who may be one person.
    for name in ("facenet", "dlibnet"):
        assert shows(table.cell(name, "identification").text, 411 / 414, percent=True)
    steps = np.diff([figures[name] for name in ("dino", "pca", "lbp-wpca", "facenet")], axis=0)
    assert (steps * [1, -1, 1] > 0).all()


def test_voxcelebs_groups_and_fusion(run, scores):
    files = [scores / f"voxceleb/resnetse34{net}_H-eval_scores.csv.xz" for net in ("v2", "l")]
    by = [
        "--covariates",
        scores / "voxceleb/vox1_meta.csv",
        "--by",
        "gender",
        "--by",
        "nationality",
    ]
    result = run("verify", "--scores", files[0], "--similarity", *by, "--format", "json")
    assert "137,924 images, 275,488 genuine" in result.stderr
    found = json.loads(result.stdout)
    assert found["results"][0]["eer"] == pytest.approx(0.024023, abs=1e-6)
    assert found["results"][0]["subject_aware"]
    keys = [f"{rate}_{n}" for rate in ("fmr", "fnmr") for n in ("errors", "cases")]
    groups = {group["level"]: group for group in found["groups"]}
    counts = {level: [group[key] for key in keys] for level, group in groups.items()}
    assert counts["f"] == [161, 113_324, 18_510, 113_365] and counts["m"] == [
        114,
        162_082,
        27_158,
        162_123,
    ]
    assert counts["India"][:2] == [50, 10_055] and counts["USA"][:2] == [92, 178_105]
    for level in ("Germany", "Italy", "Mexico"):
        assert counts[level][0] == 0 < groups[level]["fmr_interval"][1] < 1
    for ratio in found["group_comparisons"]:
        assert ratio["ratio"] <= 1 and (ratio["interval"][1] or 0) < 1000

    run("fuse", *files, "--similarity", "-o", "sum.h5")
    (fused,) = run.json("verify", "sum.h5", "--dcf", 0.05, "--dcf", 0.01)["results"]
    assert [fused["eer"], *(cost["min_dcf"] for cost in fused["costs"])] == pytest.approx(
        [0.028587, 0.18018, 0.30729], abs=6e-6
    )


def test_bssr1s_fusion(run, scores):
    names = ["face-C", "finger-left", "finger-right"]
    for name in names:
        run(
            "convert",
            scores / f"bssr1/{name}.csv",
            f"{name}.h5",
            "--similarity",
            "--labels-are-subjects",
        )
    run("fuse", *(f"{name}.h5" for name in names), "-o", "sum.h5")
    found = run.json("verify", *(f"{name}.h5" for name in [*names[1:], "sum"]))["results"]
    assert [each["eer"] for each in found] == pytest.approx([0.08513, 0.05041, 0.013976], abs=6e-6)


def test_mucts_two_subjects_who_may_be_one(run, shared, here):
    files = [shared / f"faces/muct/embeddings/{net}.npz" for net in ("facenet", "dlibnet")]
    found = run.json("verify", *files, "--subjects", shared / "faces/muct/eyes.csv", "--suspects")
    # The second are identical twins.
    assert [each["people"] for each in found["suspect_people"][:2]] == [
        ["088", "429"],
        ["247", "248"],
    ]
