import struct
import zlib

import h5py
import hdf5storage
import numpy as np
import pytest
from scipy import io, sparse

import csueval
from csueval.core.errors import InputError
from csueval.formats.scores.files import load_scores, save_scores
from csueval.formats.scores.matlab import MatFile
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


def save(path, version, **variables):
    if version == "5":
        io.savemat(path, variables)
    else:
        hdf5storage.savemat(str(path), variables, store_python_metadata=False)
    return path


def cells(*texts):
    return np.array([[text] for text in texts], object)


NAMED = {"distances": VALUES, "probes": cells("a", "b"), "gallery": cells("x", "y", "z")}


def add_object(path, version, name):
    """The stub that stands for a string array; its contents would lie elsewhere in the file."""
    stub = np.array([0xDD000000, 2, 1, 1, 1, 1], "<u4")
    if version == "7.3":
        with h5py.File(path, "r+") as file:
            file[name] = stub[None]
            file[name].attrs.update(MATLAB_class=np.bytes_("string"), MATLAB_object_decode=3)
        return

    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    numbers = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 6, 1))
    numbers += element(1, b"") + element(6, stub.tobytes())
    texts = b"".join(element(1, text) for text in (name.encode(), b"MCOS", b"string"))
    body = element(6, struct.pack("<II", 17, 0)) + texts + element(14, numbers)
    packed, content = zlib.compress(element(14, body)), path.read_bytes()
    path.write_bytes(content[:128] + struct.pack("<II", 15, len(packed)) + packed + content[128:])


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_variables_are_read_one_by_one_as_matlab_shows_them(tmp_path, version):
    cube, labels = np.arange(24.0).reshape(2, 3, 4), np.array([[7.0, 8, 7]])
    others = {"options": {"k": np.eye(2)}, "cube": cube, "labels": labels}
    file = MatFile(save(tmp_path / "m.mat", version, **NAMED, **others))
    assert file.shapes == {"distances": (2, 3), "probes": (2,), "gallery": (3,)} | {
        "options": (),
        "cube": (2, 3, 4),
        "labels": (1, 3),
    }
    np.testing.assert_array_equal(file.array("cube"), cube)
    assert file.strings("labels") == ["7", "8", "7"]
    assert file.array("gallery").tolist() == ["x", "y", "z"]
    with pytest.raises(InputError, match=r"'options' is .* a struct"):
        file.array("options")


@pytest.mark.parametrize("version", ["5", "7.3"])
def test_objects_are_passed_over_unless_they_hold_the_labels(tmp_path, version):
    path = save(tmp_path / "m.mat", version, **NAMED)
    for name in ("note", "settings"):
        add_object(path, version, name)
    np.testing.assert_array_equal(load_scores(path).to_array(), VALUES)
    path = save(tmp_path / "n.mat", version, **NAMED)
    add_object(path, version, "probe_subjects")
    with pytest.raises(InputError, match=r"'probe_subjects' is .* string array.*cellstr"):
        load_scores(path)


def test_only_a_full_matrix_of_numbers_is_taken_for_the_scores(tmp_path):
    named = {"probes": NAMED["probes"], "gallery": NAMED["gallery"], "S": VALUES}
    extras = {"graph": sparse.eye(4).tocsc(), "notes": np.full((2, 2), "text", object)}
    options = ReadOptions(similarity=False)
    path = save(tmp_path / "m.mat", "5", **named, **extras)
    np.testing.assert_array_equal(load_scores(path, options).to_array(), VALUES)
    with pytest.raises(InputError, match=r"'distances' is .* sparse"):
        load_scores(save(path, "5", **named, distances=sparse.csc_matrix(VALUES)), options)


def test_the_first_hdf5_files_called_themselves_7_0(tmp_path):
    path = save(tmp_path / "m.mat", "7.3", **NAMED)
    path.write_bytes(b"MATLAB 7.0" + path.read_bytes()[10:])
    np.testing.assert_array_equal(load_scores(path).to_array(), VALUES)
