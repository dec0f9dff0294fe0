"""One layer of the photo encoder on one thread: the tuned path beside OpenVINO and bfloat16.

pip install --no-deps openvino  # without its telemetry package
python -m benchmarks.runtimes
"""

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from unittest import mock

import numpy as np
import openvino
import torch

from benchmarks.arithmetic import PATCHES, WIDTH
from stepsight.features.encoder import Array, Runtime
from stepsight.features.int8 import convert, towers, weights
from stepsight.features.onnx_runtime import open_session
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.torch_runtime import load_frozen

LAYER = 5  # the middle of the tower
TOKENS = PATCHES - LAYER * towers.MERGED_PER_LAYER
Work = Callable[[], object]


def float_product(graph: convert._Graph, tokens: str, matrix: Array, bias: Array) -> str:
    return graph.add("Add", graph.add("MatMul", tokens, matrix.T), bias)


def fixed_scale_product(graph: convert._Graph, tokens: str, matrix: Array, bias: Array) -> str:
    """Static quantisation. The scale is not calibrated, so this serves for timing alone."""
    scale, zero_point = np.array(0.05, np.float32), np.array(128, np.uint8)
    rounded = graph.add("DequantizeLinear", graph.add("QuantizeLinear", tokens, scale, zero_point), scale, zero_point)
    scales = np.abs(matrix).max(1) / convert._WEIGHT_RANGE
    columns = graph.add("DequantizeLinear", np.rint(matrix.T / scales).astype(np.int8), scales, axis=1)
    return graph.add("Add", graph.add("MatMul", rounded, columns), bias)


def candidates() -> Iterator[tuple[str, Work]]:
    pretrained = PhotoEncoder(SIGLIP_2, Runtime(device="cpu")).pretrained
    prefix = f"vision_model.encoder.layers.{LAYER}."
    tokens = np.random.default_rng(0).standard_normal((TOKENS, WIDTH), np.float32)
    inputs = {"tokens": tokens, "log_sizes": np.zeros(TOKENS, np.float32)}

    def graph(product: Callable[..., str] = convert._Graph.product) -> bytes:
        with mock.patch.object(convert._Graph, "product", product):
            statistics = weights.statistics(pretrained, prefix)
            return convert.layer_graph(
                lambda name: weights.tensor(pretrained, prefix + name), statistics, towers._BASE_HEADS, towers._EPSILON
            )

    def on_openvino(model: bytes, precision: str) -> Work:
        core, settings = openvino.Core(), {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": precision}
        return partial(core.compile_model(core.read_model(model), "CPU", settings), inputs)

    yield "ONNX Runtime, 8-bit (tuned)", partial(open_session(graph()).run, None, inputs)
    yield "ONNX Runtime, float32", partial(open_session(graph(float_product)).run, None, inputs)
    yield "OpenVINO, the tuned graph", on_openvino(graph(), "f32")
    yield "OpenVINO, 8-bit with fixed scales", on_openvino(graph(fixed_scale_product), "f32")
    yield "OpenVINO, bfloat16", on_openvino(graph(float_product), "bf16")
    layer = load_frozen(pretrained, Runtime(device="cpu")).vision_model.encoder.layers[LAYER].bfloat16()
    torch.set_num_threads(1)
    yield "PyTorch, bfloat16", partial(layer, torch.from_numpy(tokens)[None].bfloat16(), None)


def main() -> None:
    works = dict(candidates())
    # In turns, so that a shared machine's slow spells fall on all alike.
    rounds = [[timeit.timeit(work, number=5) / 5 for work in works.values()] for _ in range(30)]
    medians = np.median(rounds, axis=0)
    print("| Runtime | Milliseconds | Times as fast |\n|---|--:|--:|")
    for name, seconds in zip(works, medians, strict=True):
        print(f"| {name} | {1000 * seconds:.1f} | {medians[0] / seconds:.2f} |")


if __name__ == "__main__":
    main()
