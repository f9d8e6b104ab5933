"""ONNX files: a face network, or the detector."""

from pathlib import Path
from typing import Any

import numpy as np

from csueval.algorithms.base import State
from csueval.core import limits
from csueval.core.arrays import Array
from csueval.core.errors import InputError, Option
from csueval.formats.learned.external_weights import embed_weights, nested_graphs, weight_files
from csueval.formats.learned.hub import MODELS, fetch
from csueval.formats.learned.own_scaling import own_scaling
from csueval.kernels.graphs import OnnxGraph, require_deep
from csueval.preprocess.yunet import OUTPUTS, YuNet


def read_network(path: Path | None) -> State:
    """The graph with its weights, and how it scales its own input.

    With no `path` it is SFace.
    """
    require_deep("the algorithm onnx")
    own = f"{Option('parameters', 'model=FILE')} and {Option('parameters', 'convention=sface')}"
    model = _load(path := path or fetch("sface", own))
    if not (inputs := _needed_inputs(model.graph)):
        raise _damaged(path)
    for batch in inputs[0].type.tensor_type.shape.dim[:1]:
        if batch.dim_value < 1:  # Some exporters spell a free size 0.
            batch.dim_param = "batch"
    try:
        return {"graph": _content(model), **own_scaling(model.graph, inputs[0].name)}
    except (LookupError, ValueError, TypeError):  # A node lacks a part, or a constant its values.
        raise _damaged(path) from None


def _needed_inputs(graph: Any) -> list[Any]:
    """Those that are no weights. Inputs that no node reads, as quantisers leave, are deleted."""
    read = {name for each in nested_graphs(graph) for node in each.node for name in node.input}
    weights = {tensor.name for tensor in graph.initializer}
    for position, each in reversed(list(enumerate(graph.input))):
        if each.name not in read and each.name not in weights:
            del graph.input[position]
    return [each for each in graph.input if each.name not in weights]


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
    return [path, *weight_files(_parsed(path), path)]


def _load(path: Path) -> Any:
    model = _parsed(path)
    _require_small(path, [path, *weight_files(model, path)])
    try:
        embed_weights(model, path)
    except ValueError:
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
