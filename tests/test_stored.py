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
    for field in ("probes", "gallery", "probe_subjects", "training_images"):
        assert list(getattr(stored, field)) == list(getattr(fresh, field))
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
