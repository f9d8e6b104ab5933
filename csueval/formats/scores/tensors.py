"""Other programs' arrays in .safetensors and plain HDF5 files."""

from pathlib import Path

from csueval.core.arrays import Array
from csueval.core.containers import strings
from csueval.core.errors import InputError
from csueval.core.limits import require_memory


class Safetensors:
    def __init__(self, path: Path) -> None:
        from safetensors import SafetensorError, safe_open

        path.open("rb").close()
        try:
            self.path, self._file = path, safe_open(path, "numpy")
        except SafetensorError:
            raise InputError(
                f"{path} is truncated, damaged or not safetensors. Save it again."
            ) from None
        keys = self._file.keys()
        self.shapes = {key: tuple(self._file.get_slice(key).get_shape()) for key in keys}

    def array(self, key: str) -> Array:
        require_memory(self.path.stat().st_size, str(self.path), "Store it as .npy.")
        if (kind := self._file.get_slice(key).get_dtype()).startswith(("BF", "F8", "F6", "F4")):
            raise InputError(f"{self.path} holds {kind}, which numpy lacks. Save its .float().")
        return self._file.get_tensor(key)

    def strings(self, key: str) -> list[str]:
        return strings(self.array(key))


class PlainHdf5:
    """The datasets at the top of the file."""

    def __init__(self, path: Path) -> None:
        import h5py

        from csueval.formats.stored import hdf5

        with hdf5.reading(path):
            self.path, self._file = path, hdf5.open_for_reading(path)
            own = (
                key
                for key in self._file
                if isinstance(self._file.get(key, getlink=True), h5py.HardLink)
            )
            self.shapes = {
                k: self._file[k].shape or () for k in own if isinstance(self._file[k], h5py.Dataset)
            }
            self.is_ours = (
                "format" in self._file.attrs or "distances" in self._file or not self.shapes
            )

    def array(self, key: str) -> Array:
        from csueval.formats.stored import hdf5

        with hdf5.reading(self.path):
            return hdf5.read_array(self._file, key, self.path)

    def strings(self, key: str) -> list[str]:
        return strings(self.array(key))
