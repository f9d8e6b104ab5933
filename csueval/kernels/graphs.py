"""Running ONNX graphs. Their libraries are those of the extra `deep`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from csueval.core.arrays import Array
from csueval.core.errors import InputError

_GPUS = ("CUDA", "ROCM", "MIGraphX", "Dml")
_TYPES = {"tensor(float16)": np.float16, "tensor(double)": np.float64, "tensor(uint8)": np.uint8}


def require_deep(what: str) -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "huggingface_hub"))):
        raise InputError(f"{what} needs an extra. In csueval's clone, run: pip install '.[deep]'")


def runtime_version_file() -> Path:
    """A file that changes with the runtime, whichever of its distributions is installed."""
    require_deep("this study")
    return Path(getattr(find_spec("onnxruntime"), "origin", ""))


class OnnxGraph:
    """One with a single input. It runs on the caller's thread, and any number may call at once."""

    def __init__(self, content: Array, name: str, on_gpu: bool = False) -> None:
        require_deep(name)
        # The runtime reports to its maker unless this is set as it loads. A Dask worker comes here
        # too, as it unpickles a graph.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        self._made_from, self.name = (content, name, on_gpu), name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised too, and remarks are for exporters.
        installed = onnxruntime.get_available_providers() if on_gpu else ()
        gpus = [each for each in installed if each.startswith(_GPUS)]
        with self._explained("Export it again, or upgrade onnxruntime."):
            self._session = onnxruntime.InferenceSession(
                content.tobytes(), options, [*gpus, "CPUExecutionProvider"]
            )
        if len(inputs := self._session.get_inputs()) != 1:
            raise InputError(f"{name} has {len(inputs)} inputs. Export it with only the pictures.")
        self._input, self._type = inputs[0].name, _TYPES.get(inputs[0].type, np.float32)
        self.shape = [side if isinstance(side, int) else None for side in inputs[0].shape]
        self.outputs: list[str] = [each.name for each in self._session.get_outputs()]
        self.device = "GPU" if self._session.get_providers()[0].startswith(_GPUS) else "CPU"

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxGraph, self._made_from  # A session cannot be sent to another machine.

    def run(self, outputs: list[str], values: Array, cure: str = "") -> list[Array]:
        if self._type is np.uint8 and not np.array_equal(values, values.round().clip(0, 255)):
            raise InputError(f"{self.name} takes bytes. Set its mean to 0 and its std to 1.")
        with self._explained(cure):
            return self._session.run(outputs, {self._input: np.asarray(values, self._type, "C")})

    @contextmanager
    def _explained(self, cure: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:  # The runtime's errors have no base of their own.
            said = " ".join(str(error).split(" : ", 3)[-1].split()).rstrip(".")[-300:]
            raise InputError(f"onnxruntime cannot run {self.name} ({said}). {cure}") from None
