"""Today's kinds of file, and the mistakes in them that would otherwise give a wrong number."""

import io
import json
import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas
import polars
import pytest
from safetensors.numpy import save_file
from sklearn.metrics import roc_auc_score

import csueval

RNG = np.random.default_rng(26)
WHO = np.repeat(np.arange(30), 3)
NAMES = np.array([f"p{who}/{i % 3}.jpg" for i, who in enumerate(WHO)])
FEATURES = (RNG.normal(size=(30, 24))[WHO] + 1.2 * RNG.normal(size=(90, 24))).astype("f4")
UNIT = FEATURES / np.linalg.norm(FEATURES.astype(float), axis=1, keepdims=True)
COSINES, SAME = UNIT @ UNIT.T, np.equal.outer(WHO, WHO)
RANK_1 = (WHO[(COSINES - 9 * np.eye(90)).argmax(axis=1)] == WHO).mean()
FIRST, SECOND = np.triu_indices(90, 1)
PAIRS = pandas.DataFrame(
    {
        "probe": NAMES[FIRST],
        "gallery": NAMES[SECOND],
        "label": SAME[FIRST, SECOND],
        "score": COSINES[FIRST, SECOND],
    }
)
AUC = roc_auc_score(PAIRS.label, PAIRS.score)

pytestmark = pytest.mark.usefixtures("here")


def in_hdf5(file, **arrays):
    with h5py.File(file, "w") as written:
        written.update(arrays)


def vectors(values):
    return polars.DataFrame({"path": NAMES, "age": WHO, "embedding": values})


EMBEDDINGS = {
    "e.safetensors": lambda f: save_file({"embeddings": FEATURES}, f),
    "e.h5": lambda f: in_hdf5(f, features=FEATURES, names=NAMES.astype(bytes)),
    "bare.hdf5": lambda f: in_hdf5(f, anything=FEATURES[:, None]),
    "pooled.npy": lambda f: np.save(f, FEATURES[:, :, None, None]),
    "batch.npz": lambda f: np.savez(f, features=FEATURES[None]),
    "arrays.parquet": lambda f: vectors(FEATURES).write_parquet(f),
    "nested.parquet": lambda f: vectors(FEATURES[:, None].tolist()).write_parquet(f),
    "alone.parquet": lambda f: vectors(FEATURES).select("embedding").write_parquet(f),
    "columns.parquet": lambda f: (
        polars.DataFrame(FEATURES).with_columns(__index_level_0__=NAMES).write_parquet(f)
    ),
    "columns.xlsx": lambda f: (
        polars.DataFrame(FEATURES).insert_column(0, polars.Series("image", NAMES)).write_excel(f)
    ),
    "deepface.csv": lambda f: pandas.DataFrame(
        {"identity": NAMES, "embedding": FEATURES.tolist()}
    ).to_csv(f, index=False),
}


@pytest.mark.parametrize("file", EMBEDDINGS)
def test_each_kind_of_embeddings(run, file):
    EMBEDDINGS[file](file)
    Path("names.txt").write_text("\n".join(NAMES))
    run("distances", "--features", file, "--names", "names.txt", "-o", "m.h5")
    matrix = csueval.load("m.h5")
    rows = [NAMES.tolist().index(f"{name}.jpg") for name in matrix.probes]
    assert 1 - matrix.to_array() == pytest.approx(COSINES[np.ix_(rows, rows)], abs=1e-6)
    found = run.json("rank", file, "--names", "names.txt", "--subject-folder", 1)
    assert found["results"][0]["rate"] == pytest.approx(RANK_1)


def test_a_missing_vector_in_parquet_is_a_failure():
    vectors([None, *FEATURES[1:].tolist()]).write_parquet("e.parquet")
    distances = csueval.distances(features="e.parquet").to_array()
    assert np.isnan(distances).all(axis=1).tolist() == [True] + [False] * 89


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_a_binary_table_serves_in_every_role(run, suffix):
    def saved(name, **columns):
        frame = polars.DataFrame({key: np.asarray(each).tolist() for key, each in columns.items()})
        (frame.write_parquet if suffix == "parquet" else frame.write_excel)(f"{name}.{suffix}")
        frame.write_csv(f"{name}.csv")

    np.savez("e.npz", features=FEATURES, names=NAMES)
    saved("scores", **PAIRS)
    saved("pairs", **PAIRS.drop(columns="score"))
    saved("who", image=NAMES, subject=WHO, age=20.5 + WHO % 2)
    for line in (
        "verify --scores scores.{0} --similarity",
        "verify --pairs pairs.{0} e.npz",
        "rank e.npz --subjects who.{0} --covariates who.{0} --by age",
    ):
        ours, theirs = (
            run(*line.format(s).split(), "--format", "tsv").stdout for s in (suffix, "csv")
        )
        if suffix == "parquet":
            assert ours == theirs
        frames = [pandas.read_csv(io.StringIO(text), sep="\t") for text in (ours, theirs)]
        pandas.testing.assert_frame_equal(*frames, rtol=1e-12)


@pytest.mark.parametrize(
    ("file", "content", "word"),
    [
        ("e.pkl", pickle.dumps({"a": [1.5]}), "pickle"),
        ("e.pt", b"PK\3\4\0\0", "PyTorch"),
        ("e.ark", b"utt1 \0BFV \4\2\0\0\0", "Kaldi"),
        ("e.txt", json.dumps(dict(zip(NAMES, FEATURES.tolist()))).encode(), "JSON"),
        ("e.json", json.dumps(FEATURES.tolist(), indent=1).encode(), "JSON"),
        ("e.jsonl", b'{"name": "a", "vector": [1.5, 2.5]}\n' * 9, "JSON"),
        ("e.parquet", b"PAR1 and no more", "Parquet"),
        ("e.xlsx", b"PK and no more", "workbook"),
        ("e.safetensors", b"\xff" * 20, "safetensors"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_read_is_named(run, file, content, word):
    Path(file).write_bytes(content)
    assert word in run.refused("distances", "--features", file, "-o", "m.h5")


@pytest.mark.parametrize("count", [40, 47, 55])
def test_vectors_that_numpy_wrapped_over_lines(count):
    values = RNG.normal(size=(count, 600)).astype("f4")
    pandas.DataFrame({"image": NAMES[:count], "embedding": list(values)}).to_csv(
        "e.csv", index=False
    )
    ours, theirs = csueval.distances(features="e.csv"), csueval.from_features(values, NAMES[:count])
    assert ours.to_array() == pytest.approx(theirs.to_array(), abs=1e-6)


def test_identical_embeddings_are_copies_but_equal_codes_are_not():
    rows = np.r_[0:90, 0:90:4]
    names = [*NAMES, *(f"p{WHO[i]}/copy.jpg" for i in rows[90:])]
    results = csueval.rank(csueval.from_features(FEATURES[rows], names, subjects=WHO[rows]))
    assert (results.figure("rate"), results.figure("copies")) == (pytest.approx(RANK_1), 23)
    codes = np.sign(FEATURES[rows])
    assert csueval.rank(codes, subjects=WHO[rows]).figure("copies") == 0


def test_one_embedding_for_two_people_is_refused_or_else_a_false_match():
    failed = np.where((np.arange(90) % 30 == 0)[:, None], FEATURES[0], FEATURES)
    with pytest.raises(csueval.InputError, match="two people"):
        csueval.rank(failed, subjects=WHO)
    results = csueval.verify(
        failed, names=NAMES, pairs=PAIRS.drop(columns="score"), threshold=0.999, similarity=True
    )
    assert results.select("fmr_at_threshold")[0].count == 3


@pytest.mark.parametrize("as_a_list", [False, True])
def test_self_matches_under_other_folders_are_refused_but_true_mates_are_not(as_a_list):
    def verified(rows):
        probes, gallery = "/tmp/x/" + NAMES[:-1:3], "D:/faces/" + NAMES[::3]
        scores = COSINES[rows][:, ::3]
        if not as_a_list:
            np.savez("m.npz", similarities=scores, probes=probes, gallery=gallery)
            return csueval.verify("m.npz", subject_folder=-1)
        i, j = np.triu_indices(30)
        table = {"probe": probes[i], "gallery": gallery[j], "label": i == j, "score": scores[i, j]}
        return csueval.verify(scores=pandas.DataFrame(table), similarity=True)

    assert verified(slice(1, None, 3)).figure("auc") > 0.8
    with pytest.raises(csueval.InputError, match="against itself"):
        verified(slice(0, None, 3))


def test_the_test_set_is_no_development_set_in_any_order_or_form():
    PAIRS.sample(frac=1, random_state=0)[["label", "score"]].to_csv("dev.csv", index=False)
    with pytest.raises(csueval.InputError, match="very scores"):
        csueval.verify(scores=PAIRS, dev="dev.csv", similarity=True)


@pytest.mark.parametrize("digits", [0, 3])
@pytest.mark.parametrize("similarity", [True, False])
def test_a_list_cut_at_a_threshold_is_refused_but_a_floor_or_a_sample_is_not(similarity, digits):
    def verified(kept, scores):
        table = PAIRS.assign(
            score=scores.round(digits) if similarity else 900 - scores.round(digits)
        )
        return csueval.verify(scores=table[kept], similarity=similarity)

    scores = 500 + 100 * PAIRS.score
    sample = np.random.default_rng(0).random(len(PAIRS)) < 0.6
    assert verified(sample, scores).figure("auc") == pytest.approx(AUC, abs=0.03)
    assert verified(sample, np.maximum(scores, 510)).figure("auc") > 0.8
    with pytest.raises(csueval.InputError, match="cut off"):
        verified(scores.round(digits) >= 508, scores)


def test_saved_features_keep_what_their_matrix_records(run, study):
    faces, lists = study / "faces", study / "lists"
    run(
        "train",
        "pca",
        "-p",
        "measure=Euclidean",
        "--images",
        faces,
        "--list",
        lists / "test.srt",
        "-o",
        "model.h5",
    )
    given = ["--images", faces, "--protocol", lists]
    run("distances", "model.h5", *given, "--save-features", "f.npz", "-o", "m.h5")
    run("distances", "--features", "f.npz", "--protocol", lists, "-o", "again.h5")
    first, again = csueval.load("m.h5"), csueval.load("again.h5")
    assert (
        again.to_array() == pytest.approx(first.to_array())
        and again.provenance["algorithm"] == "pca"
    )
    for side in ("rows", "training"):
        ours, theirs = getattr(again, side), getattr(first, side)
        assert (ours.names, ours.checksums) == (theirs.names, theirs.checksums) and ours.checksums
    assert csueval.rank("f.npz", lists).select("rate")[0].seen > 0


@pytest.mark.parametrize("in_pair_order", [False, True])
def test_a_threshold_on_embeddings_says_which_way_it_runs(run, in_pair_order):
    PAIRS.drop(columns="score").to_csv("pairs.csv", index=False)
    rows = {"features": FEATURES[np.column_stack([FIRST, SECOND]).ravel()]}
    np.savez("e.npz", **(rows if in_pair_order else {"features": FEATURES, "names": NAMES}))
    given = ["verify", "--pairs", "pairs.csv", "e.npz", "--threshold"]
    assert "cosine" in run.refused(*given, 0.3, status=2) and "cosine" in run(*given[:-1]).stdout
    for words in ([0.3, "--similarity"], [0.7, "--distance"]):
        point = run.json(*given, *words)["results"][0]["operating_points"][-1]
        assert point["fnmr_errors"] == (PAIRS.score[PAIRS.label] < 0.3).sum()


def test_probes_names_the_probes_of_a_transposed_matrix():
    np.save("m.npy", COSINES[::3, 1::3][:20])
    for file, names in (("g.txt", NAMES[::3][:20]), ("p.txt", NAMES[1::3])):
        Path(file).write_text("\n".join(names))
    found = csueval.load("m.npy", similarity=True, transpose=True, probes="p.txt", gallery="g.txt")
    assert found.probes[:2] == ("p0/1", "p1/1") and found.shape == (30, 20)


@pytest.mark.parametrize(("others", "level"), [(["US", "DE"], "NA"), (["f", "m"], "(unknown)")])
def test_na_is_a_group_only_among_codes(others, level):
    Path("c.csv").write_text(
        "subject,kind\n" + "".join(f"{i},{[*others, 'NA'][i % 3]}\n" for i in range(30))
    )
    results = csueval.rank(FEATURES, names=NAMES, subjects=WHO, covariates="c.csv", by="kind")
    assert {row.group for row in results.select("group_rate")} == {*others, level}


def test_zeros_count_inside_a_code_but_not_before_a_number():
    codes = np.array([f"m.0c{i // 2}k{'0' * (i % 2)}7" for i in range(30)])
    assert csueval.rank(FEATURES, subjects=codes[WHO]).figure("rate") == pytest.approx(RANK_1)
    numbers = np.array([f"s{'0' * (i % 2)}{i // 2}" for i in range(30)])
    with pytest.raises(csueval.InputError, match="zeros"):
        csueval.rank(FEATURES, subjects=numbers[WHO])


def test_the_output_counts_the_subjects_and_says_what_is_ranked():
    assert "30 subjects" in csueval.verify(FEATURES, subjects=WHO).to_text()
    assert "Subjects are ranked" in " ".join(csueval.rank(FEATURES, subjects=WHO).to_text().split())


def test_a_fused_list_stays_a_list(run):
    PAIRS[::5].to_csv("a.csv", index=False)
    run("fuse", "a.csv", "a.csv", "--similarity", "-o", "fused.csv")
    assert len(pandas.read_csv("fused.csv")) == len(PAIRS[::5])
    found = run.json("verify", "--scores", "fused.csv", "--distance")["results"][0]
    assert found["auc"] == pytest.approx(roc_auc_score(PAIRS.label[::5], PAIRS.score[::5]))


def test_the_other_columns_are_systems_under_any_headings(run):
    PAIRS.assign(worse=PAIRS.score.round(1)).set_axis(
        ["l", "r", "mate", "net", "coarse"], axis=1
    ).to_csv("t.csv", index=False)
    found = run.json(
        "verify", "--scores", "t.csv", "--similarity", "--columns", "probe=l,gallery=r,label=mate"
    )
    assert [each["algorithm"] for each in found["results"]] == ["net", "coarse"]
    assert found["results"][0]["auc"] == pytest.approx(AUC)


def test_no_layout_is_advised_against_a_header(run):
    PAIRS.assign(label=0)[["probe", "gallery", "score", "label"]].set_axis(
        ["x1", "x2", "how", "status"], axis=1
    ).to_csv("t.csv", index=False)
    assert "score,label" not in run.refused("verify", "--scores", "t.csv", "--similarity")


def test_lines_of_spoofs_are_left_out(run):
    spoofs = PAIRS[:5000:3].assign(probe="fake" + PAIRS.probe, attack="A17", label="spoof")
    real = PAIRS.assign(attack="bonafide", label=np.where(PAIRS.label, "target", "nontarget"))
    table = pandas.concat([real, spoofs])[["gallery", "probe", "attack", "label", "score"]]
    table.to_csv("t.txt", sep=" ", header=False, index=False)
    assert run.json("verify", "--scores", "t.txt", "--similarity")["results"][0][
        "auc"
    ] == pytest.approx(AUC)


@pytest.mark.parametrize("header", ["file label\n", "name same_person\n"])
def test_two_lines_a_pair_under_a_header(run, header):
    np.savez("e.npz", features=FEATURES, names=NAMES)
    lines = (f"{a} {same:d}\n{b} {same:d}\n" for a, b, same, _ in PAIRS.values)
    Path("pairs.txt").write_text(header + "".join(lines))
    assert run.json("verify", "--pairs", "pairs.txt", "e.npz")["results"][0][
        "auc"
    ] == pytest.approx(AUC)
    Path("pairs.txt").write_text("".join(f"{a}\n{b}\n" for a, b, *_ in PAIRS.values))
    assert "paste" in run.refused("verify", "--pairs", "pairs.txt", "e.npz")


def test_kaldis_list_of_speakers():
    names = [f"id{who}-take{i}" for i, who in enumerate(WHO)]
    Path("utt2spk").write_text("".join(f"{name} id{who}\n" for name, who in zip(names, WHO)))
    results = csueval.rank(FEATURES, names=np.array(names), subjects="utt2spk")
    assert results.figure("rate") == pytest.approx(RANK_1)


def test_person_0_is_real_where_the_queries_ask_for_them():
    names = np.array([f"{who:04}_c{i % 3}_{i}.jpg" for i, who in enumerate(WHO)])
    np.savez("e.npz", features=FEATURES, names=names)
    for file, chosen in (("q.txt", names[::3]), ("g.txt", np.delete(names, np.s_[::3]))):
        Path(file).write_text("\n".join(chosen))
    results = csueval.rank("e.npz", gallery="g.txt", probes="q.txt", rules="market1501")
    assert results.select("map")[0].of == 30
