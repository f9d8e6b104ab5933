"""Groups in verification and in ranks, against plain counts."""

import json
from pathlib import Path

import numpy as np
import pytest

import csueval
from csueval.stats.inequality import summaries
from tests.reading import group_claims, html_tables, shows, terminal_tables

RNG = np.random.default_rng(14)
WHO = np.repeat(np.arange(120), 3)
NAMES, REGION = [f"p{who}/{i % 3}" for i, who in enumerate(WHO)], np.array(list("ABC"))[WHO % 3]
SAME, OTHERS = np.equal.outer(WHO, WHO), ~np.eye(360, dtype=bool)
GLASSES = np.array(["no", "yes"])[RNG.integers(2, size=360)]


def within(levels, level):
    return np.outer(levels == level, levels == level) & OTHERS


# A's people look alike. C's mates are never missed, and its impostors never match.
DISTANCES = RNG.normal(size=SAME.shape) - 3 * SAME - 0.8 * (within(REGION, "A") & ~SAME)
DISTANCES += 9 * within(REGION, "C") * np.where(SAME, -1, 1)


@pytest.fixture
def files(here):
    np.savez("m.npz", distances=DISTANCES, names=NAMES, subjects=[f"p{who}" for who in WHO])
    Path("people.tsv").write_text(
        "Our ID\tRegion\n" + "".join(f"p{i}\t{'ABC'[i % 3]}\n" for i in range(120))
    )
    Path("images.csv").write_text(
        "image,glasses\n" + "".join(map("{},{}\n".format, NAMES, GLASSES))
    )
    return ["m.npz", "--covariates", "people.tsv", "--by", "region"]


def counts(group):
    return [group[f"{rate}_{n}"] or 0 for rate in ("fmr", "fnmr") for n in ("errors", "cases")]


def plain_counts(chosen, threshold):
    accepted = threshold >= DISTANCES
    kinds = accepted & ~SAME, ~SAME, ~accepted & SAME, SAME
    return [int((kind & chosen).sum()) for kind in kinds]


@pytest.mark.parametrize("point", [[], ["--fmr", 0.01], ["--threshold", -2]])
@pytest.mark.parametrize("by", ["region", "glasses"])
def test_each_pair_is_in_one_group_at_the_shared_threshold(run, files, point, by):
    table, levels = ("people.tsv", REGION) if by == "region" else ("images.csv", GLASSES)
    found = run.json("verify", "m.npz", "--covariates", table, "--by", by, *point)
    points = found["results"][0]["operating_points"]
    whole = points[-1] if point else next(p for p in points if p["target"] == 0.001)
    chosen = {level: within(levels, level) for level in np.unique(levels)}
    chosen["(mixed)"] = np.not_equal.outer(levels, levels)
    assert {group["threshold"] for group in found["groups"]} == {whole["threshold"]}
    assert {group["level"]: counts(group) for group in found["groups"]} == {
        level: plain_counts(pairs, whole["threshold"]) for level, pairs in chosen.items()
    }
    assert np.sum(list(map(counts, found["groups"])), axis=0).tolist() == counts(whole)


def test_the_finding_names_the_worse_group_and_none_is_infinite(run, files):
    given = ["verify", *files, "--fmr", 0.01]
    found = run.json(*given)
    fmr = {group["level"]: group["fmr"] for group in found["groups"]}
    ratios = {
        (r["level"], r["against"]): r for r in found["group_comparisons"] if r["measure"] == "fmr"
    }
    assert (
        ratios["B", "A"]["ratio"] == pytest.approx(fmr["B"] / fmr["A"])
        and ratios["B", "A"]["finding"] == "B"
    )
    assert (
        ratios["C", "A"]["ratio"]
        == 0
        == ratios["C", "A"]["interval"][0]
        < ratios["C", "A"]["interval"][1]
    )
    for ratio in found["group_comparisons"]:
        assert (ratio["interval"][1] < 1) == bool(ratio["finding"])
    text = run(*given, "--details").stdout
    (rest,) = (
        r for r in found["groups_against_rest"] if (r["level"], r["measure"]) == ("A", "fmr")
    )
    others = np.sum([counts(group)[:2] for group in found["groups"][1:3]], axis=0)
    assert rest["ratio"] == pytest.approx(fmr["A"] / (others[0] / others[1]))
    (claim,) = (each for each in group_claims(text) if each.errors == "fmr")
    assert (claim.higher, claim.lower, claim.significant) == ("A", "", True)
    assert all(map(shows, claim.amount, [rest["ratio"], *rest["interval"]]))
    assert f"≥{fmr['A'] / fmr['B']:.2f} (" in text
    assert "inf" not in text + run(*given, "--format", "tsv").stdout.replace("fnmr_ratio", "")
    worst = next(s for s in found["group_summaries"] if s["summary"] == "worst_to_best")
    assert 1 < worst["if_equal"] < worst["at_most_if_equal"] < worst["value"]


def test_the_summaries_worked_by_hand():
    found = summaries(np.array([0.01, 0.04, 0.16]))
    # The differences of all ordered pairs sum to 0.6, over 2 × 3 × 2 times the mean.
    assert found == pytest.approx({"worst_to_best": 16, "worst_to_geomean": 4, "gini": 0.6 / 0.84})
    assert summaries(np.array([0, 0, 0.2]))["gini"] == 1 and summaries(np.full(3, 0.2))["gini"] == 0


def test_the_fmr_between_groups(files):
    results = csueval.verify("m.npz", covariates="people.tsv", by="region", threshold=-2)
    cell = results.comparisons("fmr_between", group="A", against="B")[0]
    pairs = np.outer(REGION == "A", REGION == "B")
    assert [cell.count, cell.of] == plain_counts(pairs | pairs.T, -2)[:2]


@pytest.mark.parametrize("way", [["--scores", "bfw.csv"], ["--pairs", "bfw.csv", "bfw.csv"]])
def test_groups_and_systems_from_the_pairs_own_table(run, files, way):
    lines = [
        f"{NAMES[i]},{NAMES[j]},{int(SAME[i, j])},{REGION[i]},{REGION[j]},"
        f"{-DISTANCES[i, j]},{-DISTANCES[j, i]}"
        for i, j in np.argwhere(np.triu(OTHERS))
    ]
    Path("bfw.csv").write_text("\n".join(["p1,p2,label,att1,att2,vgg16,senet50", *lines]))
    found = run.json("verify", *way, "--similarity", "--by", "att", "--threshold", 2)["groups"]
    assert [(group["algorithm"], group["level"]) for group in found[::4]] == [
        ("vgg16", "A"),
        ("senet50", "A"),
    ]
    assert counts(found[0]) == plain_counts(np.triu(within(REGION, "A")), -2)
    assert counts(found[5]) == plain_counts(np.tril(within(REGION, "B")), -2)


def test_ranks_compare_their_groups_misses_in_the_same_way(run, files):
    result = run("rank", *files, "--format", "json")
    found = json.loads(result.stdout)
    misses = {row["level"]: 1 - row["rate"] for row in found["breakdown"]}
    (ratio,) = (r for r in found["group_comparisons"] if (r["level"], r["against"]) == ("B", "A"))
    assert ratio["ratio"] == pytest.approx(misses["B"] / misses["A"])
    (claim,) = group_claims(run("rank", *files).stdout)
    assert (claim.errors, claim.higher, claim.lower) == ("rate", "A", "")


def test_suspect_labels(run, here):
    """Subjects 7 and 9 are one person, and the picture p3/0 is of somebody else."""
    truly = np.where(WHO == 9, 7, WHO)
    truly[9] = 999
    for name in "ab":
        distances = RNG.normal(size=SAME.shape) - 7 * np.equal.outer(truly, truly)
        distances[30, 60] -= 7 * (name == "a")  # One system's error alone proves nothing.
        np.savez(f"{name}.npz", distances=distances, names=NAMES, subjects=WHO)
    found = run.json("verify", "a.npz", "b.npz", "--suspects")
    assert [each["people"] for each in found["suspect_people"]] == [["7", "9"]]
    assert [each["picture"] for each in found["suspect_pictures"]] == ["p3/0"]
    text = run("verify", "a.npz", "b.npz", "--suspects").stdout
    *_, people, images = terminal_tables(text)
    assert [cell.text for (*names, _) in people.rows + images.rows for cell in names] == [
        "7",
        "9",
        "p3/0",
    ]
    assert (
        len(terminal_tables(run("verify", "a.npz", "b.npz").stdout))
        == len(terminal_tables(text)) - 2
    )
    run("report", "a.npz", "b.npz", "-o", "unasked.html")
    assert "Suspect" not in Path("unasked.html").read_text()
    run("report", "a.npz", "b.npz", "--suspects", "-o", "asked.html")
    assert html_tables(Path("asked.html").read_text())[-2:] == [people, images]


def test_groups_share_their_trainings(files):
    """The trainings differ far more than the groups, but each shows the same difference."""
    rng, harder = np.random.default_rng(0), SAME & (REGION == "A")
    gaps = np.linspace(1.6, 3.2, 5)
    made = [rng.normal(size=SAME.shape) - gap * SAME + 1.2 * harder for gap in gaps]
    trainings = [
        csueval.from_distances(each, NAMES, subjects=[f"p{w}" for w in WHO]) for each in made
    ]
    results = csueval.verify({"a": trainings}, covariates="people.tsv", by="region", fmrs=[0.01])
    assert results.comparisons("group_fnmr_ratio", group="B", against="A")[0].p < 0.05 / 3
    assert results.comparisons("rest_fnmr_ratio", group="B")[0].finding == "B"


@pytest.mark.parametrize("tool", ["rank", "verify"])
def test_a_system_that_was_trained_on_one_group_gets_no_finding(run, files, tool):
    learned = {
        "training_images": np.array(NAMES)[REGION == "C"],
        "subjects": [f"p{w}" for w in WHO],
    }
    np.savez("m.npz", distances=DISTANCES, names=NAMES, **learned)
    text = run(tool, *files).stdout
    assert "m's groups are not compared" in text and not group_claims(text)


def test_only_scores_become_systems_and_the_rest_is_named(run, files):
    pairs = np.argwhere(np.triu(OTHERS))[::7]
    for file, part in (("t.csv", pairs[::2]), ("dev.csv", pairs[1::2])):
        rows = (
            [
                NAMES[i],
                NAMES[j],
                int(SAME[i, j]),
                i / 7,
                j / 7,
                0.5,
                int(DISTANCES[i, j]),
                DISTANCES[i, j],
                DISTANCES[j, i],
            ]
            for i, j in part
        )
        lines = [
            "p1,p2,label,age1,age2,quality,vendor,net,other",
            *(",".join(map(str, r)) for r in rows),
        ]
        Path(file).write_text("\n".join(lines) + "\n")
    given = ["verify", "--scores", "t.csv", "--distance", "--by", "age", "--dev", "dev.csv"]
    result = run(*given, "--format", "json")
    found = json.loads(result.stdout)["results"]
    assert [each["algorithm"] for each in found] == ["net", "other"]
    assert "Passing over the columns quality, vendor of t.csv" in result.stderr
    assert found[1]["hter"] == run.json(*given, "--columns", "score=other")["results"][0]["hter"]


def test_a_column_that_starts_blank_is_named(run, here):
    pairs = np.argwhere(np.triu(OTHERS))[::7]
    lines = [f"{NAMES[i]},{NAMES[j]},{SAME[i, j]:d},{DISTANCES[i, j]}," for i, j in pairs]
    Path("t.csv").write_text("\n".join(["p1,p2,label,net,late", *lines]) + "0.5\n")
    assert (
        "Passing over the columns late" in run("verify", "--scores", "t.csv", "--distance").stderr
    )


def test_a_breakdown_goes_set_by_set(run, files):
    for start, file in enumerate(("g.csv", "first.csv", "second.csv")):
        lines = (f"{NAMES[i]},p{WHO[i]}\n" for i in range(start, 360, 3))
        Path(file).write_text("image,subject\n" + "".join(lines))
    lists = ["--gallery", "g.csv", "--probes", "first.csv", "--probes", "second.csv"]
    found = run.json("rank", "other=m.npz", *files, *lists)["breakdown"]
    assert [(each["probe_set"], each["algorithm"]) for each in found[::3]] == [
        (name, algorithm) for name in ("first", "second") for algorithm in ("other", "m")
    ]
