"""ONNX files: a face network, or the detector."""

from pathlib import Path
from typing import Any

import numpy as np

from csueval.algorithms.base import State
from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.formats.learned.hub import MODELS, fetch
from csueval.kernels.graphs import OnnxGraph, require_deep
from csueval.preprocess.yunet import OUTPUTS, YuNet

_LEAVE_VALUES = ("Identity", "Cast", "Transpose")


def read_network(path: Path | None) -> State:
    """The graph with its weights, and the mean that it subtracts if it scales its own input.

    With no `path` it is SFace.
    """
    require_deep("the algorithm onnx")
    own = f"{Option('parameters', 'model=FILE')} and {Option('parameters', 'convention=sface')}"
    model = _load(path := path or fetch("sface", own))
    for batch in model.graph.input[0].type.tensor_type.shape.dim[:1]:
        if batch.dim_value < 1:  # Some exporters spell a free size 0.
            batch.dim_param = "batch"
    try:
        return {"graph": _content(model), "own_mean": _own_mean(model.graph)}
    except (LookupError, ValueError):  # A node lacks a part, or a constant its values.
        raise _damaged(path) from None


def read_detector(path: Path | None) -> YuNet:
    require_deep("finding eyes")
    model = _load(path := path or fetch("yunet", Option("model", "FILE", "eyes")))
    graph = model.graph
    if not {each.name for each in graph.output} >= set(OUTPUTS):
        raise InputError(f"{path} is not the face detector. Give {MODELS['yunet'].file}.")
    # It declares one size, but is made of convolutions and takes any.
    del graph.value_info[:]
    for each in (graph.input[0], *graph.output):
        each.type.tensor_type.ClearField("shape")
    return YuNet(OnnxGraph(_content(model), str(path)))


def files_of_network(path: Path) -> list[Path]:
    return _files(_parsed(path), path)


def _files(model: Any, path: Path) -> list[Path]:
    """Exporters often put the weights in files beside the graph."""
    tensors = model.graph.initializer
    places = {e.value for tensor in tensors for e in tensor.external_data if e.key == "location"}
    return [path, *(path.parent / place for place in sorted(places))]


def _load(path: Path) -> Any:
    import onnx

    _require_small(path, _files(model := _parsed(path), path))
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except (ValueError, onnx.checker.ValidationError):
        raise _damaged(path) from None
    return model


def _parsed(path: Path) -> Any:
    import onnx
    from google.protobuf.message import DecodeError

    _require_small(path, [path])
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except DecodeError:
        raise _damaged(path) from None
    if not (model.graph.node and model.graph.input and model.graph.output):
        raise _damaged(path)
    return model


def _require_small(path: Path, files: list[Path]) -> None:
    if sum(file.stat().st_size for file in files) > limits.NETWORK_BYTES:
        raise InputError(
            f"{path} has more than the limit of {limits.size_text(limits.NETWORK_BYTES)}. Run it "
            "yourself, and save its embeddings."
        )


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is truncated, damaged or not ONNX. Export or download it again.")


def _content(model: Any) -> Array:
    return np.frombuffer(model.SerializeToString(), np.uint8)


def _own_mean(graph: Any) -> Array:
    """Empty unless the graph starts by subtracting a constant, and then multiplies or divides."""
    from onnx.numpy_helper import to_array

    constants = {tensor.name: tensor for tensor in graph.initializer}
    constants |= {n.output[0]: n.attribute[0].t for n in graph.node if n.op_type == "Constant"}
    value = next((each.name for each in graph.input if each.name not in constants), None)
    steps = []
    for node in graph.node:  # They are in the order in which they can be run.
        if value in node.input and node.op_type != "Shape":
            value = node.output[0]
            if node.op_type not in _LEAVE_VALUES:
                steps.append(node)
    scales = [step.op_type for step in steps[:2]] in (["Sub", "Mul"], ["Sub", "Div"])
    mean = constants.get(steps[0].input[1]) if scales else None
    return to_array(mean).astype(np.float64).ravel() if mean and mean.data_type else np.empty(0)
