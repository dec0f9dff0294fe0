"""Rewrites PP-OCR's two networks, as they are loaded, so that they run faster on a CPU."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from stepsight.features.encoder import Array
from stepsight.features.int8.convert import MICROSOFT, quantised_weights

_ROWS_PER_FEATURE = 16
_NEGLIGIBLE = 1e-15
_FEWEST_CHANNELS = 96  # in a narrower block, quantising the input costs more than the product saves
_CHANNELS_LAST, _CHANNELS_FIRST = [0, 2, 3, 1], [0, 3, 1, 2]
_PERCEPTRON = ["Conv", "Add", "Div", "Erf", "Add", "Mul", "Mul", "Conv", "Add"]  # two 1x1 convolutions around a GELU


def detector_graph(file: Path) -> bytes:
    network = _Network(file)
    # A tenth of the weights have decayed to subnormal floats, which are three times slower on Intel.
    network.weights = {name: np.where(abs(array) < _NEGLIGIBLE, 0, array) for name, array in network.weights.items()}
    network.quantise_perceptrons()
    return network.serialised()


def recogniser_graph(file: Path, height: int) -> bytes:
    """For lines of `height` rows. It gives logits, since only the few frames that hold a letter need a softmax."""
    network = _Network(file)
    network.model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = height
    [pooling] = (node for node in network.nodes if node.op_type == "AveragePool")
    for attribute in pooling.attribute:
        if attribute.name in ("kernel_shape", "strides"):
            attribute.ints[0] = height // _ROWS_PER_FEATURE
    network.quantise_perceptrons()
    *network.nodes, product, shift, softmax = network.nodes
    matrix = network.weights[product.input[1]].T
    network.nodes.append(network.product(product.input[0], matrix, shift, softmax.output[0]))
    return network.serialised()


class _Network:
    def __init__(self, file: Path) -> None:
        self.model = onnx.load(file)
        self.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in self.model.graph.initializer}
        self.nodes: list[onnx.NodeProto] = []
        same: dict[str, str] = {}
        for node in self.model.graph.node:
            node.input[:] = [same.get(name, name) for name in node.input]
            if node.op_type == "Identity":
                same[node.output[0]] = node.input[0]
            else:
                self.nodes.append(node)
        [output] = self.model.graph.output
        output.name = same.get(output.name, output.name)

    def quantise_perceptrons(self) -> None:
        """They hold most of the arithmetic. Each picture or line is run alone, so no other affects its scales."""
        left, self.nodes = self.nodes, []
        while left:
            block = left[: len(_PERCEPTRON)]
            if [node.op_type for node in block] == _PERCEPTRON and self._is_wide(block[0]):
                self.nodes += self._perceptron(*block[:2], *block[-2:])
                del left[: len(block)]
            else:
                self.nodes.append(left.pop(0))

    def product(self, given: str, matrix: Array, shift: onnx.NodeProto, output: str) -> onnx.NodeProto:
        """given @ matrix.T, plus what `shift` adds, in 8 bits."""
        [bias] = (self.weights[name].ravel() for name in shift.input if name in self.weights)
        names = [f"{output}.{part}" for part in ("weights", "scales", "bias")]
        self.weights.update(zip(names, (*quantised_weights(matrix), bias), strict=True))
        return helper.make_node("DynamicQuantizeMatMul", [given, *names[:2], "", names[2]], [output], domain=MICROSOFT)

    def serialised(self) -> bytes:
        graph, used = self.model.graph, {name for node in self.nodes for name in node.input}
        weights = [numpy_helper.from_array(array, name) for name, array in self.weights.items() if name in used]
        self.model.graph.CopyFrom(helper.make_graph(self.nodes, graph.name, graph.input, graph.output, weights))
        self.model.opset_import.append(helper.make_opsetid(MICROSOFT, 1))
        return self.model.SerializeToString()

    def _is_wide(self, convolution: onnx.NodeProto) -> bool:
        return self.weights[convolution.input[1]].shape[1] >= _FEWEST_CHANNELS

    def _perceptron(self, *layers: onnx.NodeProto) -> list[onnx.NodeProto]:
        widen, widen_shift, narrow, narrow_shift = layers
        [output] = narrow_shift.output
        given, wide, hidden, result = (f"{output}.{part}" for part in ("given", "wide", "hidden", "result"))
        return [
            helper.make_node("Transpose", widen.input[:1], [given], perm=_CHANNELS_LAST),
            self.product(given, self.weights[widen.input[1]][..., 0, 0], widen_shift, wide),
            helper.make_node("Gelu", [wide], [hidden], domain=MICROSOFT),
            self.product(hidden, self.weights[narrow.input[1]][..., 0, 0], narrow_shift, result),
            helper.make_node("Transpose", [result], [output], perm=_CHANNELS_FIRST),
        ]
