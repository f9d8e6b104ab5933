import numpy as np
import pytest
from scipy.spatial.distance import cdist

from csueval.formats.scores.files import load_scores

VALUES = np.random.default_rng(0).normal(size=(4, 5)).astype(np.float32)
NAMES, SUBJECTS = ("007", "NA", "a b", "1e5"), ("1", "1", "2", "2")
ROWS = [",".join(map(repr, row)) for row in VALUES.tolist()]


@pytest.fixture
def files(here):
    np.savez("f.npz", features=VALUES, names=NAMES, subjects=SUBJECTS)
    np.save("f.npy", VALUES)
    texts = {
        "names.txt": NAMES,
        "list.csv": ["image,subject", *map(",".join, zip(NAMES, SUBJECTS))],
        "bare.csv": ROWS,
        "plain.csv": map(",".join, zip(NAMES, ROWS)),
        "pandas.csv": [",0,1,2,3,4", *map(",".join, zip(NAMES, ROWS))],
        "headed.csv": [
            ",subject,image,a,b,c,d,e",
            *map(",".join, zip("0123", SUBJECTS, NAMES, ROWS)),
        ],
    }
    for name, lines in texts.items():
        (here / name).write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("arguments", "knows"),
    [
        ("f.npz", True),
        ("f.npy --list list.csv", True),
        ("f.npy --list names.txt", False),
        ("bare.csv --names names.txt", False),
        ("plain.csv", False),
        ("pandas.csv", False),
        ("headed.csv", True),
    ],
)
def test_every_form_gives_the_cosine(run, files, arguments, knows):
    run("distances", "--features", *arguments.split(), "-o", "m.h5")
    matrix = load_scores("m.h5")
    assert (matrix.probes, matrix.rows.subjects) == (NAMES, SUBJECTS if knows else None)
    np.testing.assert_allclose(matrix.to_array(), cdist(VALUES, VALUES, "cosine"), atol=1e-14)


def test_lists_choose_rows_and_failed_faces_stay_missing(run, files, here):
    values = VALUES.copy()
    values[1, 2] = np.inf
    np.savez("f.npz", features=values, names=NAMES)
    (here / "p.srt").write_text("1e5 NA")
    (here / "g.srt").write_text("007")
    run(
        "distances",
        "--features",
        "f.npz",
        "--probes",
        "p.srt",
        "--gallery",
        "g.srt",
        "-pmeasure=l1",
        "-o",
        "m.h5",
    )
    np.testing.assert_allclose(
        load_scores("m.h5").to_array(), [cdist(VALUES, VALUES, "cityblock")[3, :1], [np.nan]]
    )


def test_refusals(run, files):
    assert "--names" in run.refused("distances", "--features", "f.npy", "-o", "m.h5", status=2)
    assert "negative" in run.refused(
        "distances", "--features", "f.npz", "-pmeasure=chi2", "-o", "m.h5"
    )
    np.savez("f.npz", features=VALUES, names=np.array(NAMES, object))
    assert "dtype=str" in run.refused("distances", "--features", "f.npz", "-o", "m.h5")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("f1,f2,f3,f4,f5,label", "{1},{0}"),
        ("person_id,0,1,2,3,4", "{0},{1}"),
        (",0,1,2,3,4,subject", "{2},{1},{0}"),
    ],
)
def test_subjects_and_row_numbers_are_neither_features_nor_names(run, files, here, header, row):
    (here / "f.csv").write_text("\n".join([header, *map(row.format, SUBJECTS, ROWS, range(4)), ""]))
    run("distances", "--features", "f.csv", "--names", "names.txt", "-o", "m.h5")
    assert (load_scores("m.h5").probes, load_scores("m.h5").rows.subjects) == (NAMES, SUBJECTS)
    np.testing.assert_allclose(
        load_scores("m.h5").to_array(), cdist(VALUES, VALUES, "cosine"), atol=1e-14
    )


def test_other_numbers_and_conflicting_names_are_refused(run, files, here):
    (here / "f.csv").write_text("name,e0,e1,e2,age\na,1,2,3,40\nb,3,2,1,50\n")
    assert "age are not headed like" in run.refused(
        "distances", "--features", "f.csv", "-o", "m.h5"
    )
    np.save("other.npy", NAMES[::-1])
    assert "differently" in run.refused(
        "distances", "--features", "f.npz", "--names", "other.npy", "-o", "m.h5"
    )


def test_folders_as_subjects_and_the_format_from_the_extension(run, here):
    np.savez(
        "f.npz", embeddings=np.repeat(np.eye(2), 2, axis=0), paths=["a/1", "a/2", "b/1", "b/2"]
    )
    run("distances", "--features", "f.npz", "--folders-are-subjects", "-o", "m.h5")
    assert run.json("permute", "m.h5")["permutation"][0]["mean"] == 1
    run("rank", "a=m.h5", "b=m.h5", "-o", "t.tex")
    text = (here / "t.tex").read_text()
    assert "a and b do not differ significantly" in text and "toprule" in text
