import numpy as np
import pytest

from csueval.formats.scores.files import load_scores
from tests import madeup

BOB = [76, 89, 96, 98, 100]


@pytest.fixture
def scores(shared, here):
    (here / "s").symlink_to(shared / "scores")


@pytest.mark.parametrize(
    ("arguments", "hits"),
    [
        ("s/bob/scores-cmc-4col.txt --similarity", BOB),
        ("s/bob/scores-cmc-5col.txt --similarity", BOB),
        ("s/bob/scores-nonorm-dev --distance", [73, 83, 91, 94, 96]),
        ("s/openbr/scores.mtx", BOB),
        (
            "s/pyeer/cmc/exp1_scores.txt --similarity --true-pairs s/pyeer/cmc/exp1_tp.txt",
            [21, 27, 28, 28, 29, 30, 32],
        ),
        ("s/bssr1/face-C.csv --similarity --labels-are-subjects --transpose", [461, 470]),
        ("s/bssr1/face-C.csv --similarity --labels-are-subjects", [457, 472]),
    ],
)
def test_other_tools_files_give_their_known_ranks(run, scores, arguments, hits):
    run("convert", *arguments.split(), "m.h5")
    assert run.json("rank", "m.h5")["results"][0]["hits"][: len(hits)] == hits


def test_bee_is_read_directly(run, scores):
    assert run.json("rank", "s/openbr/scores.mtx")["results"][0]["hits"][:5] == BOB


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("openbr/search.mtx", "candidate list"),
        ("bob/dev-4col.txt", "share the label 'x'"),
        ("bob/dev-4col.tar.gz", "share the label 'x'"),
        ("bob/dev-5col.txt", "share the label"),
        ("bob/scores-dev.csv", "no ranking"),
        ("bob/nonsep-2col.txt", "no ranking"),
        ("pyeer/non_hist/exp1_true.txt", "no ranking"),
    ],
)
def test_files_that_hold_no_ranking(run, scores, file, cause):
    assert cause in run.refused("convert", f"s/{file}", "m.h5", "--similarity")


def test_a_wrong_direction_and_subjects_taken_for_images_are_caught(run, scores):
    run("convert", "s/bob/scores-nonorm-dev", "m.h5", "--similarity")
    assert "similarities given as distances" in run.refused("rank", "m.h5")
    run("convert", "s/bssr1/face-C.csv", "m.h5", "--similarity")
    assert "does not know its subjects" in run.refused("rank", "m.h5")


def test_sigsets_are_lists(shared, csu_lists):
    from csueval.formats.lists.samples import read_list

    theirs, csu = (
        read_list(shared / "scores/openbr/sigsets/dup1.xml"),
        read_list(csu_lists / "dup1.srt"),
    )
    assert sorted(map(sorted, theirs.groups().values())) == sorted(
        map(sorted, csu.groups().values())
    )


@pytest.mark.parametrize(
    "text",
    [
        ",007,NA\n1e5,1.5,2\nZoë b,,4\n",
        "\ufeffMy scores;;\r\n;;\r\nprobe;007;NA;\r\n1e5;1,5;2;\r\n\r\nZoë b;NA;4;\r\n",
        '"007"\t"NA"\n"1e5"\t1.5\t2\n"Zoë b"\tNaN\t4',
        "probe,gallery,score\n1e5,007,1.5\n1e5,NA,2\nZoë b,NA,4\n1e5,NA,2.0\n",
        "Run 3\n\nScore;Gallery;Probe;Note\n1,5;007;1e5;x\n;;;\n2;NA;1e5;\n4;NA;Zoë b;\n",
        "007,NA,\n1.5,2,1e5\n,4,Zoë\xa0b\n",
        "1e5\t007\t1.5\n1e5\tNA\t2\nZoë b\tNA\t4\n",
    ],
)
def test_text_as_people_save_it(run, here, text):
    run("convert", "-", "m.h5", "--distance", stdin=text.encode())
    matrix = load_scores("m.h5")
    assert (matrix.probes, matrix.gallery) == (("1e5", "Zoë b"), ("007", "NA"))
    np.testing.assert_array_equal(matrix.to_array(), [[1.5, 2], [np.nan, 4]])
    assert run("convert", "m.h5", "-").stdout == ",007,NA\n1e5,1.5,2.0\nZoë b,nan,4.0\n"
    assert run.json("convert", "--info", "m.h5")["missing"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a x 1\na y 2\nb x 3\n\na y 5\n", "lines 2, 5: the pair a, y is repeated"),
        ("a x 1\na y\nb x 3\nb y 4\n", "line 2: there are 2 cells, not 3"),
        ("a x 1\na y 2 7\nb x 3\nb y 4\n", "line 2: there are 4 cells, not 3"),
        ("probe,gallery,score\na,x,1\n\na,y,oops\n", "line 4: 'oops' is not a number"),
        ("probe,gallery,score\na,x,1\n,y,2\n", "line 3: the probe is empty"),
        ("probe;gallery;score\na;x;1,234\na;y;999\n", "decimals or thousands"),
        ("probe,gallery,similarity\na,x,1\n", "contradicts --distance"),
        ("b,a,s\np,x,1\np,y,2\n", "which of these columns"),
        (",x,y\na,1,2\nb,3\n", "line 3: there are 2 cells"),
        (",x,x\na,1,2\n", "more than once: x"),
        ("0.5 1.5\n2.5 3.5\n", "has no names"),
        (",x,y\na,1,2\nb,3,4\nTotal,4,6\n", "'Total', which is not an image"),
        ("\n", "is empty"),
    ],
)
def test_bad_text(run, here, text, cause):
    (here / "in.txt").write_text(text)
    assert cause in run.refused("convert", "in.txt", "m.h5", "--distance")
    assert not (here / "m.h5").exists()


def test_the_direction_must_be_given(run, here):
    (here / "in.csv").write_text(",x,y\na,1,2\n")
    assert "--similarity if larger" in run.refused("convert", "in.csv", "m.h5", status=2)
    assert "Convert it first" in run.refused("rank", "in.csv")
    assert run.json("convert", "in.csv", "--info")["scores"] == "direction not stated"


@pytest.mark.parametrize("file", ["m.npy", "m.txt"])
def test_bare_matrices_take_their_names_from_lists(run, here, file):
    values = np.arange(6.0).reshape(2, 3)
    (np.save if file == "m.npy" else np.savetxt)(file, values)
    (here / "rows.txt").write_text("Ann Lee\nBo\n")
    (here / "columns.srt").write_text("x.jpg y.jpg\nz.jpg\n")
    run("convert", file, "m.h5", "--similarity", "--probes", "rows.txt", "--gallery", "columns.srt")
    assert (load_scores("m.h5").probes, load_scores("m.h5").gallery) == (
        ("Ann Lee", "Bo"),
        ("x", "y", "z"),
    )
    np.testing.assert_array_equal(load_scores("m.h5").to_array(), -values)
    (here / "rows.txt").write_text("a\nb\nc\n")
    assert "where 2 are needed" in run.refused(
        "convert", file, "m.h5", "--distance", "--list", "rows.txt"
    )


def test_pairs_given_one_way(run, here):
    run("convert", "-", "m.h5", "--distance", "--symmetric", stdin="a b 1\na c 2\nb c 3\n")
    np.testing.assert_array_equal(
        load_scores("m.h5").to_array(), [[np.nan, 1, 2], [1, np.nan, 3], [2, 3, np.nan]]
    )


def test_rates_survive_shuffling_a_monotonic_transform_and_every_format(run, here):
    names, subjects, distances = madeup.scores(10, 3)
    np.savez("first.npz", distances=distances, names=names, subjects=subjects)
    lines = [
        f"{p} {g} {np.exp(-d)}\n" for p, row in zip(names, distances) for g, d in zip(names, row)
    ]
    run(
        "convert",
        "-",
        "long.h5",
        "--similarity",
        stdin="".join(np.random.default_rng(0).permutation(lines)),
    )
    for output in ("a.mat", "b.mtx", "c/"):
        run("convert", "first.npz", output, "--float32")
    results = run.json("rank", "first.npz", "long.h5", "a.mat", "b.mtx", "c")["results"]
    assert [row["hits"] for row in results] == [results[0]["hits"]] * 5


def test_names_that_match_no_list_show_the_near_miss(run, here):
    np.savez("m.npz", distances=np.eye(4), names=["A_1", "A_2", "B_1", "B_2"])
    (here / "list.srt").write_text("a_1 a_2\nb_1 b_2\n")
    assert "nearest there is 'A_1'" in run.refused("permute", "--list", "list.srt", "m.npz")


def test_a_mask_alone_gives_no_self_matches_and_no_input_or_face_is_overwritten(run, here):
    names, subjects, distances = madeup.scores(10, 2)
    np.savez("m.npz", distances=distances - 99 * np.eye(20), names=names, subjects=subjects)
    run("convert", "m.npz", "m.mtx", "--float32")
    for file in here.glob("*.xml"):
        file.unlink()
    ours, masked = run.json("rank", "a=m.npz")["results"], run.json("rank", "a=m.mtx")["results"]
    assert ours[0]["hits"] == masked[0]["hits"] and ours[0]["rate"] < 1
    run("convert", "m.npz", "d/")
    for arguments in (["m.mtx", "-o", "m.mask"], ["d", "-o", f"d/{names[0]}.sfi"]):
        assert "also an input" in run.refused("rank", *arguments, status=2)
    (here / "faces").mkdir()
    (here / f"faces/{names[0]}.sfi").write_bytes(b"CSU_SFI 1 1 1\n1234")
    assert "would be lost" in run.refused("convert", "m.npz", "faces")
