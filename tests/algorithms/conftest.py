import numpy as np
import pytest

from csueval.formats.scores.files import load_scores


@pytest.fixture(scope="session")
def csu_model(run, csu_faces, csu_lists, tmp_path_factory):
    """Trains on all the scrapshots, as CSU normalised them."""

    def train(algorithm, faces, *parameters):
        path = tmp_path_factory.mktemp("model") / "model.h5"
        images = ["--images", csu_faces / faces, "--list", csu_lists / "scrap_all.srt"]
        run("train", algorithm, *images, *(f"-p{p}" for p in parameters), "-o", path)
        return path

    return train


@pytest.fixture
def error_against_csu(run, csu_faces, csu_lists, expected, tmp_path):
    """The largest difference from one of CSU's matrices, relative to its largest entry."""

    def error(model, faces, measure, reference, part=lambda matrix: matrix):
        images = ["--images", csu_faces / faces, "--list", csu_lists / "scrap_all_x4.srt"]
        run("distances", model, *images, f"-pmeasure={measure}", "-o", tmp_path / "matrix.h5")
        theirs = np.load(expected / "npz" / f"{reference}.npz")["distances"]
        return (
            abs(part(load_scores(tmp_path / "matrix.h5").to_array() - theirs)).max()
            / abs(theirs).max()
        )

    return error
