"""Writes one transformer layer of SigLIP as an ONNX graph with 8-bit matrix products.

A few channels of SigLIP's activations are far larger than the rest, and plain quantisation loses the rest.
So each input of a product is centred and rescaled by channel with calibrated statistics, whose inverse goes into
the weights (SmoothQuant, Xiao et al. 2023). Then each token is quantised with a scale of its own, which also
keeps a result independent of the batch.

Shapes: T tokens, D width, H heads.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from stepsight.features.encoder import Array

# With weights of 7 bits, a CPU without VNNI cannot overflow its 16-bit sums.
_WEIGHT_RANGE = 63
_SMOOTHING = 0.5
MICROSOFT = "com.microsoft"


def layer_graph(weight: Callable[[str], Array], statistics: Mapping[str, Array], heads: int, epsilon: float) -> bytes:
    """(tokens [T, D], log_sizes [T]) -> tokens [T, D]. `log_sizes` weighs merged tokens."""
    graph = _Graph()
    width = len(weight("layer_norm1.bias"))

    def smoothed(name: str, *parts: str) -> tuple[Array, Array, Array, Array]:
        matrix = np.concatenate([weight(f"{part}.weight") for part in parts])
        bias = np.concatenate([weight(f"{part}.bias") for part in parts])
        mean, spread = statistics[name].astype(np.float32)
        scale = np.maximum(spread, 1e-3) ** _SMOOTHING / np.maximum(np.abs(matrix).max(0), 1e-5) ** (1 - _SMOOTHING)
        return mean, scale, matrix * scale, bias + matrix @ mean

    def after_norm(tokens: str, norm: str, name: str, *parts: str) -> str:
        mean, scale, matrix, bias = smoothed(name, *parts)
        gain, shift = weight(f"{norm}.weight") / scale, (weight(f"{norm}.bias") - mean) / scale
        return graph.product(graph.add("LayerNormalization", tokens, gain, shift, epsilon=epsilon), matrix, bias)

    def plain(tokens: str, name: str) -> str:
        mean, scale, matrix, bias = smoothed(name, name)
        return graph.product(graph.add("Mul", graph.add("Sub", tokens, mean), 1 / scale), matrix, bias)

    projected = after_norm("tokens", "layer_norm1", "self_attn.q_proj", *(f"self_attn.{p}_proj" for p in "qkv"))
    by_head = graph.add("Reshape", projected, np.array([-1, 3, heads, width // heads]))
    by_head = graph.add("Transpose", by_head, perm=[1, 2, 0, 3])
    queries, keys, values = (graph.add("Gather", by_head, np.array(part), axis=0) for part in range(3))
    scores = graph.add("FusedMatMul", queries, keys, domain=MICROSOFT, transB=1, alpha=(width // heads) ** -0.5)
    attended = graph.add("MatMul", graph.add("Softmax", graph.add("Add", scores, "log_sizes")), values)
    attended = graph.add("Reshape", graph.add("Transpose", attended, perm=[1, 0, 2]), np.array([-1, width]))
    tokens = graph.add("Add", "tokens", plain(attended, "self_attn.out_proj"))
    hidden = graph.add("FastGelu", after_norm(tokens, "layer_norm2", "mlp.fc1", "mlp.fc1"), domain=MICROSOFT)
    output = graph.add("Add", tokens, plain(hidden, "mlp.fc2"))
    return graph.serialised({"tokens": ["T", width], "log_sizes": ["T"]}, output)


def quantised_weights(matrix: Array) -> tuple[Array, Array]:
    """[outputs, inputs] -> the integers [inputs, outputs], and a scale for each output."""
    scales = np.maximum(np.abs(matrix).max(1), 1e-12) / _WEIGHT_RANGE
    return np.rint(matrix.T / scales).astype(np.int8), scales


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def product(self, tokens: str, matrix: Array, bias: Array) -> str:
        """tokens @ matrix.T + bias."""
        one, zero_point = np.array(1, np.float32), np.array(128, np.uint8)
        weights, weight_scales = quantised_weights(matrix)
        peaks = self.add("ReduceMax", self.add("Abs", tokens), axes=[-1])
        token_scales = self.add("Mul", self.add("Max", peaks, one * 1e-9), one / 127)
        quantised = self.add("QuantizeLinear", self.add("Div", tokens, token_scales), one, zero_point)
        product = self.add("MatMulIntegerToFloat", quantised, weights, one, weight_scales, zero_point, domain=MICROSOFT)
        return self.add("Add", self.add("Mul", product, token_scales), bias)

    def serialised(self, inputs: Mapping[str, list[Any]], output: str) -> bytes:
        graph = helper.make_graph(
            self.nodes,
            "layer",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self.constants,
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=8).SerializeToString()

    def _constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name
