"""ONNX networks with random weights, and the same arithmetic in numpy."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save_graph(path, nodes, shape, outputs, weights, kind=TensorProto.FLOAT, **saving):
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("data", kind, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, s) for name, s in outputs.items()],
        [numpy_helper.from_array(np.asarray(values), name) for name, values in weights.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, path, **saving)
    return path


class Small:
    """Patches of 16 pixels through a tanh, and a product with them all."""

    def __init__(self, size=(112, 112), channels=3, seed=0):
        rng, self.size, self.channels = np.random.default_rng(seed), size, channels
        self.kernels = rng.normal(0, 0.05, (4, channels, 16, 16)).astype(np.float32)
        patches = (size[0] // 16) * (size[1] // 16)
        self.product = rng.normal(0, 1, (4 * patches, 32)).astype(np.float32)

    def __call__(self, pixels):
        """`pixels` are count × height × width × channels, and scaled already."""
        count, height, width, _ = pixels.shape
        patches = pixels.reshape(count, height // 16, 16, width // 16, 16, -1)
        responses = np.einsum("nyixjc,kcij->nkyx", patches, self.kernels, optimize=True)
        return np.tanh(responses).reshape(count, -1) @ self.product

    def save(self, path, batch="n", own_mean=None, channels_last=False, ending=(), **saving):
        """The `ending` is nodes that follow "embedding", and the last of them is an output too."""
        node, (width, height) = helper.make_node, self.size
        weights, nodes, value = {"kernels": self.kernels, "product": self.product}, [], "data"
        if channels_last:
            nodes.append(node("Transpose", [value], [value := "planes"], perm=[0, 3, 1, 2]))
        if own_mean:
            weights |= {"mean": np.float32(own_mean), "scale": np.float32(1 / own_mean)}
            nodes.append(node("Sub", [value, "mean"], ["centred"]))
            nodes.append(node("Mul", ["centred", "scale"], [value := "scaled"]))
        nodes += [
            node("Conv", [value, "kernels"], ["responses"], strides=[16, 16]),
            node("Tanh", ["responses"], ["bent"]),
            node("Flatten", ["bent"], ["flat"]),
            node("MatMul", ["flat", "product"], ["embedding"]),
            *ending,
        ]
        sides = [height, width, self.channels] if channels_last else [self.channels, height, width]
        outputs = {"embedding": [batch, 32]} | {each.output[0]: None for each in ending[-1:]}
        return save_graph(path, nodes, [batch, *sides], outputs, weights, **saving)


def save_resnet(path):
    """As ArcFace's ResNet-18: 24 million weights, and 5 billion operations a face."""
    rng, node, nodes, weights = np.random.default_rng(0), helper.make_node, [], {}

    def add(kind, *inputs, **attributes):
        nodes.append(node(kind, inputs, [name := f"v{len(nodes)}"], **attributes))
        return name

    def weight(*shape):
        spread = np.prod(shape[1:]) ** -0.5
        weights[name := f"w{len(weights)}"] = rng.normal(0, spread, shape).astype(np.float32)
        return name

    def convolved(value, before, after, side=3, stride=1):
        kernels = weight(after, before, side, side)
        return add("Conv", value, kernels, strides=[stride] * 2, pads=[side // 2] * 4)

    value, before = add("Relu", convolved("data", 3, 64)), 64
    for after in (64, 128, 256, 512):
        for stride in (2, 1):
            inner = convolved(add("Relu", convolved(value, before, after)), after, after, 3, stride)
            shortcut = convolved(value, before, after, 1, stride) if stride > 1 else value
            value, before = add("Add", inner, shortcut), after
    value = add("Gemm", add("Flatten", value), weight(512, 512 * 7 * 7), transB=1)
    return save_graph(path, nodes, ["n", 3, 112, 112], {value: ["n", 512]}, weights)
