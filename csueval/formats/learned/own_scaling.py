"""The scaling that an ONNX graph applies to its input before its first layer."""

from typing import Any

import numpy as np

from csueval.algorithms.base import State

# These move or convert values, and leave their range as it is.
_LEAVE_VALUES = {
    *("Identity", "Cast", "Transpose", "Reshape", "Squeeze", "Unsqueeze"),
    *("Expand", "Gather", "Slice", "Resize"),
}
_ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}


def own_scaling(graph: Any, pictures: str) -> State:
    """The graph starts with (x - own_mean) * own_scale, in any order of any number of steps.

    Both are averages over the channels, and are empty if it starts with no arithmetic.
    """
    from onnx.helper import get_attribute_value

    constants = {tensor.name: tensor for tensor in graph.initializer}
    # What the inputs 0 and 1 have become, in each value that is an affine function of them.
    affine = {pictures: np.array([0.0, 1.0])}
    last = None
    for node in graph.node:  # They are in the order in which they can be run.
        if node.op_type == "Constant":
            constants[node.output[0]] = get_attribute_value(node.attribute[0])
        elif node.op_type in _LEAVE_VALUES:
            for known in (constants, affine):
                if node.input[0] in known:
                    known[node.output[0]] = known[node.input[0]]
        elif node.op_type in _ARITHMETIC and _is_affine(node, affine, constants):
            a, b = (affine[n] if n in affine else _average(constants[n]) for n in node.input)
            with np.errstate(all="ignore"):
                affine[node.output[0]] = _ARITHMETIC[node.op_type](a, b)
        elif node.op_type != "Shape" and (read := [n for n in node.input if n in affine]):
            last = affine[read[0]]
            break
    if last is None or not np.isfinite(last).all() or last[0] == last[1] or list(last) == [0, 1]:
        return {"own_mean": np.empty(0), "own_scale": np.empty(0)}
    scale = np.diff(last)
    return {"own_mean": -last[:1] / scale, "own_scale": scale}


def _is_affine(node: Any, affine: dict[str, Any], constants: dict[str, Any]) -> bool:
    first, second = node.input
    either_way = node.op_type != "Div" and first in constants and second in affine
    return either_way or (first in affine and second in constants)


def _average(constant: Any) -> float:
    from onnx.numpy_helper import to_array

    values = to_array(constant) if hasattr(constant, "data_type") else constant
    return float(np.mean(np.asarray(values, np.float64)))
