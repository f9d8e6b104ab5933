"""Files that earlier versions wrote, from made-up images. Never write them again; add a folder."""

from pathlib import Path

import numpy as np
import pytest

import csueval

STORED = Path(__file__).parent / "stored"
MODELS = sorted(STORED.glob("*/*.model.h5"))


def test_every_algorithm_has_its_files():
    from csueval.algorithms.registry import algorithm_names

    assert {path.name.removesuffix(".model.h5") for path in MODELS} >= set(algorithm_names())


@pytest.mark.parametrize("model", MODELS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_still_gives_its_stored_matrix(run, here, model):
    run(
        "distances",
        model,
        "--images",
        model.parent / "faces",
        "--list",
        model.parent / "all.csv",
        "-o",
        "m.h5",
    )
    stored, fresh = csueval.load(str(model).replace(".model", ".matrix")), csueval.load("m.h5")
    for role in ("rows", "columns", "training"):
        was, now = getattr(stored, role), getattr(fresh, role)
        assert (was and (was.names, was.subjects)) == (now and (now.names, now.subjects))
        assert not (was and was.checksums) or was.checksums == now.checksums
    assert stored.provenance["algorithm"] == fresh.provenance["algorithm"]
    np.testing.assert_allclose(fresh.to_array(), stored.to_array(), rtol=1e-4, atol=1e-6)


def test_a_newer_format_is_refused(run, here):
    import h5py

    for kind in ("model", "matrix"):
        (here / f"{kind}.h5").write_bytes((STORED / f"format-1/pca.{kind}.h5").read_bytes())
        with h5py.File(f"{kind}.h5", "r+") as file:
            file.attrs["format_version"] = 99
    assert "Upgrade csueval" in run.refused("rank", "matrix.h5")
    assert "Upgrade csueval" in run.refused(
        "distances", "model.h5", "--images", STORED / "format-1/faces", "-o", "m.h5"
    )


def test_stored_pairs_and_results_keep_their_meaning(run):
    (result,) = run.json("verify", STORED / "format-2/pairs.h5", "--failures", "miss")["results"]
    counts = [result["eer_point"][key] for key in ("fnmr_cases", "fmr_cases")]
    assert (counts, result["failures"], result["scores"]) == ([2, 3], 1, "similarities")
    saved = csueval.load_results(STORED / "format-2/results.tsv").to_dict()["results"]
    now = csueval.rank(sorted(STORED.glob("format-2/*.matrix.h5"))).to_dict()["results"]
    assert [row["hits"] for row in saved] == [row["hits"] for row in now]


def test_a_stored_mean_selection_and_requirement_keep_their_meaning(run):
    saved = STORED / "format-2/decisions.tsv"
    found = csueval.load_results(saved).to_dict()
    chosen = found["selection"][-1]
    assert (chosen["probe_set"], chosen["contenders"], chosen["finding"]) == (
        "mean",
        ["b", "c"],
        "b",
    )
    assert [each["verdict"] for each in found["requirements"]] == ["met"] * 9
    assert found["results"][-1]["eer"] == pytest.approx(0.048026, abs=1e-6)
    assert "mean" in run("table", saved).stdout
