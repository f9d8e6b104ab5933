"""Embeddings pooled into templates, for pairs and for searches."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import csueval
from tests import madeup
from tests.cli.test_pairs import write
from tests.evaluate.twins import plain_cosines, plain_eer, plain_hits, plain_templates

RNG = np.random.default_rng(5)
# 40 people with three templates each. The first of each is enrolled, in one of two galleries.
OWNERS = RNG.permutation(np.repeat(np.arange(120), RNG.integers(1, 9, 120)))
MEDIA = RNG.integers(3, size=len(OWNERS))  # Templates use the same numbers for their own media.
LENGTHS = RNG.uniform(0.2, 3, (len(OWNERS), 1))
FEATURES = LENGTHS * (
    RNG.normal(size=(40, 12))[OWNERS // 3] + 1.5 * RNG.normal(size=(len(OWNERS), 12))
)
FILES = [f"img/{i}.jpg" for i in range(len(OWNERS))]
GALLERY, PROBES = np.arange(0, 120, 3), np.flatnonzero(np.arange(120) % 3)
PAIRS = np.array([(g, p) for g in GALLERY for p in PROBES if abs(g - p) < 20])
GENUINE = PAIRS[:, 0] // 3 == PAIRS[:, 1] // 3
NIST = "TEMPLATE_ID,SUBJECT_ID,FILENAME,SIGHTING_ID"


def pooled(features=FEATURES):
    found = plain_templates(features, OWNERS, MEDIA)
    return np.array([found[template] for template in range(120)])


def eer(templates):
    distances = plain_cosines(*templates[PAIRS.T])
    return pytest.approx(plain_eer(distances[GENUINE], distances[~GENUINE]))


def nist(file, templates):
    lines = zip(OWNERS, OWNERS // 3 + 500, FILES, MEDIA)
    return write(file, (line for line in lines if line[0] in templates), NIST, ",")


@pytest.fixture
def files(here):
    write("tid_mid.txt", zip(FILES, OWNERS, MEDIA))
    write("labelled.txt", np.column_stack([PAIRS, GENUINE]))
    write("unlabelled.csv", PAIRS, between=",")
    np.save("rows.npy", FEATURES)
    np.savez("named.npz", features=FEATURES[::-1], names=FILES[::-1])
    nist("g1.csv", GALLERY[:20]), nist("g2.csv", GALLERY[20:]), nist("p.csv", PROBES)


@pytest.mark.parametrize("system", ["rows.npy", "named.npz"])
def test_insightfaces_lists(run, files, system):
    given = ["verify", "--pairs", "labelled.txt", "--templates", "tid_mid.txt", system]
    found = run.json(*given)["results"][0]
    assert found["eer"] == eer(pooled()) and not found["subject_aware"]
    assert run.json(*given, "--subjects", nist("all.csv", range(120)))["results"][0][
        "subject_aware"
    ]


def test_several_lists_say_who_is_who_as_one_does(run, files):
    given = ["verify", "--pairs", "labelled.txt", "--templates", "tid_mid.txt", "named.npz"]
    whole = run.json(*given, "--subjects", nist("all.csv", range(120)))["results"]
    given += ["--subjects", nist("a.tsv", range(70)), "--subjects", nist("b.tsv", range(50, 120))]
    assert run.json(*given)["results"] == whole
    assert "b.tsv" in run.refused(*given, "-o", "b.tsv", status=2)


def test_lists_of_subjects_that_cannot_be_joined(run, here):
    names, subjects, distances = madeup.scores(10, 3, 0, 4)
    np.savez("m.npz", distances=distances, names=names)
    write("a.csv", zip(names, subjects), "image,subject", ",")
    write("b.csv", [(names[0], subjects[-1])], "image,subject", ",")
    write("c.srt", [names[:3]])
    given = ["verify", "m.npz", "--subjects", "a.csv", "--subjects"]
    assert names[0] in run.refused(*given, "b.csv")
    assert "c.srt group only its own images" in run.refused(*given, "c.srt")


def test_nists_lists_name_the_people(run, files):
    templates = [f"--templates={file}.csv" for file in ("g1", "g2", "p")]
    run(
        "distances",
        "--features",
        "named.npz",
        "--pairs",
        "unlabelled.csv",
        *templates,
        "-o",
        "d.h5",
    )
    for system in ("named.npz", "d.h5"):
        found = run.json("verify", "--pairs", "unlabelled.csv", *templates, system)["results"][0]
        assert found["eer"] == eer(pooled()) and found["subject_aware"]


def test_weights(run, files):
    write(
        "t.csv", zip(FILES, OWNERS, MEDIA, 1 / LENGTHS[:, 0]), "image,template,medium,weight", ","
    )
    found = run.json("verify", "--pairs", "labelled.txt", "--templates", "t.csv", "rows.npy")
    assert found["results"][0]["eer"] == eer(pooled(FEATURES / LENGTHS)) != eer(pooled())


def test_each_gallery_is_searched_apart(run, files):
    lists = ["--gallery", "g1.csv", "--gallery", "g2.csv", "--probes", "p.csv", "--fpir", 0.1]
    found = run.json("verify", "rows.npy", "--templates", "tid_mid.txt", *lists)["results"]
    assert [each["probe_set"] for each in found] == ["p in g1", "p in g2"]
    for each, gallery in zip(found, np.split(GALLERY, 2)):
        distances = cdist(pooled()[PROBES], pooled()[gallery], "cosine")
        same = np.equal.outer(PROBES // 3, gallery // 3)
        mated, best = same.any(axis=1), distances.min(axis=1)
        ranks = (distances[mated] <= distances[same][:, None]).sum(axis=1)
        assert {r["rank"]: r["hits"] for r in each["closed_set"]} == {
            k: (ranks <= k).sum() for k in (1, 5, 10)
        }
        first_refused = np.sort(best[~mated])[4]
        missed = (ranks > 1) | (distances[same] >= first_refused)
        assert each["open_set"][0]["fnir_errors"] == missed.sum()


def test_ranks_of_templates(run, files):
    lists = ["--gallery", nist("g.csv", GALLERY), "--probes", "p.csv", "--templates", "tid_mid.txt"]
    distances = cdist(pooled()[PROBES], pooled()[GALLERY], "cosine")
    hits = plain_hits(distances, np.equal.outer(PROBES // 3, GALLERY // 3))
    assert run.json("rank", "rows.npy", *lists)["results"][0]["hits"][0] == hits


def test_a_picture_of_two_people_needs_a_row_for_each(run, files):
    shown = [
        FILES[0] if owner != OWNERS[0] and i > 300 else FILES[i] for i, owner in enumerate(OWNERS)
    ]
    write("t.csv", zip(OWNERS, OWNERS // 3, shown, MEDIA), NIST, ",")
    given = ["verify", "--pairs", "unlabelled.csv", "--templates", "t.csv"]
    assert "img/0 show several people" in run.refused(*given, "named.npz")
    assert run.json(*given, "rows.npy")["results"][0]["eer"] == eer(pooled())
    assert "an earlier list has too" in run.refused(*given, "--templates", "p.csv", "rows.npy")


def test_what_would_be_matched_by_chance(run, files):
    given = ["verify", "--pairs", "labelled.txt"]
    np.save("shuffled.npy", RNG.permutation(FEATURES))
    assert "not in the order" in run.refused(*given, "shuffled.npy", "--templates", "tid_mid.txt")
    # Without --templates, the template 7 would find the image img/7.
    assert "numbers templates" in run.refused(*given, "named.npz")


@pytest.mark.parametrize(
    ("role", "cell"),
    [("template", c) for c in ("nan", "about 7", "７", "7.0")]
    + [("medium", c) for c in ("N/A", "#DIV/0!")],
)
def test_a_stray_cell_takes_no_image_from_its_template(run, files, role, cell):
    lines = [list(line) for line in zip(FILES, OWNERS, MEDIA)]
    lines[3][1 + (role == "medium")] = cell
    write("t.csv", lines, "image,template,medium", ",")
    message = run.refused("verify", "--pairs", "labelled.txt", "--templates", "t.csv", "named.npz")
    assert f"t.csv, line 5: '{cell}' names no {role}" in message


def test_templates_that_a_spreadsheet_wrote_as_decimals(run, files):
    write("t.csv", zip(FILES, OWNERS + 0.0), "image,template", ",")
    message = run.refused("verify", "--pairs", "labelled.txt", "--templates", "t.csv", "named.npz")
    assert f"t.csv, line 2: '{OWNERS[0]}.0' names no template" in message


def test_a_template_does_without_an_image_that_failed(run, files):
    kept = np.arange(len(FILES)) != np.flatnonzero(np.bincount(OWNERS)[OWNERS] > 3)[0]
    np.savez("absent.npz", features=FEATURES[kept], names=np.array(FILES)[kept])
    np.save("nan.npy", np.where(kept[:, None], FEATURES, np.nan))
    rest = plain_templates(FEATURES[kept], OWNERS[kept], MEDIA[kept])
    for system in ("absent.npz", "nan.npy"):
        given = ["--pairs", "labelled.txt", "--templates", "tid_mid.txt", "--features", system]
        run("distances", *given, "--failures", "miss", "-o", "d.h5")
        right = plain_cosines(*([rest[t] for t in side] for side in PAIRS.T))
        assert np.sort(csueval.load("d.h5").distances) == pytest.approx(np.sort(right))


def test_a_table_of_images_with_their_templates_still_lists_images(run, files):
    assert csueval.read_list("p.csv").names[0].startswith("img/")
