import hdf5storage
import numpy as np
import pytest
from scipy import io, sparse

import csueval
from csueval.core.errors import InputError
from csueval.formats.scores.files import load_scores, save_scores
from csueval.formats.scores.raw import ReadOptions

VALUES = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_files_that_other_libraries_write(tmp_path, version):
    variables = {
        "similarities": VALUES,
        "probes": np.array([["Zoë"], ["007"]], object),
        "gallery": np.array([[1.0, 2, 3]]),
    }
    path = str(tmp_path / "m.mat")
    io.savemat(path, variables) if version == "5" else hdf5storage.savemat(
        path, variables, store_python_metadata=False
    )
    matrix = load_scores(path)
    assert (matrix.probes, matrix.gallery) == (("Zoë", "007"), ("1", "2", "3"))
    np.testing.assert_array_equal(matrix.to_array(), -VALUES)


def test_another_library_reads_our_version_7_3(tmp_path):
    save_scores(
        csueval.from_distances(VALUES, ["Zoë", "b"], ["x", "y", "z"]), tmp_path / "m.mat", "mat73"
    )
    theirs = hdf5storage.loadmat(str(tmp_path / "m.mat"))
    np.testing.assert_array_equal(theirs["distances"], VALUES)
    assert [cell.item() for cell in theirs["probes"].ravel()] == ["Zoë", "b"]
    assert io.matlab.matfile_version(tmp_path / "m.mat") == (2, 0)


def test_other_variable_names_and_sparse_matrices(tmp_path):
    io.savemat(
        path := tmp_path / "m.mat",
        {"A": VALUES, "B": -VALUES, "probes": ["a", "bcd"], "gallery": ["x", "y", "z"]},
    )
    with pytest.raises(InputError, match="variable="):
        load_scores(path)
    with pytest.raises(InputError, match="which way"):
        load_scores(path, ReadOptions(variable="B"))
    assert load_scores(path, ReadOptions(variable="B", similarity=True)).probes == ("a", "bcd")
    io.savemat(path, {"distances": sparse.csc_matrix(VALUES)})
    with pytest.raises(InputError, match="sparse"):
        load_scores(path)
