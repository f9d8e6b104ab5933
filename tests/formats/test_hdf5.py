import h5py
import pytest

import csueval

VALUES = [[0.125, 0.75], [0.5, 0.25]]


@pytest.mark.parametrize(("name", "to"), [("m.h5", "hdf5"), ("m.mat", "mat73")])
@pytest.mark.parametrize("locking", [None, True, False])
def test_h5py_may_open_the_same_file_before_or_after_us(tmp_path, name, to, locking):
    path = tmp_path / name
    csueval.save(csueval.from_distances(VALUES, ["a2", "b2"], ["a1", "b1"]), path, to=to)
    with h5py.File(path, "r", locking=locking):
        ours = csueval.load(path)
    with h5py.File(path, "r", locking=locking) as theirs:
        assert theirs["distances"][0, 0] == 0.125
        assert ours.to_array().tolist() == VALUES
