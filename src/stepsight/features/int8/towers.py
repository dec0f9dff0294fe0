"""SigLIP's two towers. Their layers run on ONNX Runtime; the light parts before and after them run in NumPy."""

import logging
from collections.abc import Sequence
from functools import cache

import numpy as np

from stepsight.errors import StepsightError
from stepsight.features.cache import MODELS_FOLDER, cache_folder
from stepsight.features.encoder import Array
from stepsight.features.hub import Pretrained
from stepsight.features.int8 import weights
from stepsight.features.int8.merging import Tokens, merge_similar
from stepsight.features.onnx_runtime import Session, in_parallel, open_session
from stepsight.formats.writing import ANYTHING, write

log = logging.getLogger(__name__)


_PATCH, _EPSILON = 16, 1e-6  # as in every model that is calibrated
_BASE_LAYERS = _BASE_HEADS = 12  # a config.json leaves out what is as in the base model
MERGED_PER_LAYER = 6


class _Tower:
    def __init__(self, pretrained: Pretrained, name: str, *small_tensors: str) -> None:
        self.pretrained, self.name = pretrained, name
        self.tensors = {key: weights.tensor(pretrained, f"{name}.{key}") for key in small_tensors}
        shape = pretrained.settings("config.json").get(name.replace("model", "config"), {})
        self.heads = shape.get("num_attention_heads", _BASE_HEADS)
        self.layers = in_parallel(self._load_layer, range(shape.get("num_hidden_layers", _BASE_LAYERS)))

    def run(self, layer: int, tokens: Tokens) -> Tokens:
        [states] = self.layers[layer].run(None, {"tokens": tokens.states, "log_sizes": np.log(tokens.sizes)})
        return Tokens(states, tokens.sizes)

    def linear(self, name: str, values: Array) -> Array:
        return values @ self.tensors[f"{name}.weight"].T + self.tensors[f"{name}.bias"]

    def norm(self, name: str, values: Array) -> Array:
        centred = values - values.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + _EPSILON)
        return scaled * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]

    def _load_layer(self, layer: int) -> Session:
        prefix = f"{self.name}.encoder.layers.{layer}."
        folder = cache_folder() / MODELS_FOLDER / f"{weights.signature(self.pretrained)[:16]}-{weights.VERSION}"
        file = folder / f"{prefix}onnx"
        try:
            return open_session(file)
        except Exception:  # absent or damaged; the runtime's errors share no base class
            from stepsight.features.int8.convert import layer_graph

        statistics = weights.statistics(self.pretrained, prefix)
        graph = layer_graph(
            lambda name: weights.tensor(self.pretrained, prefix + name), statistics, self.heads, _EPSILON
        )
        try:
            write(file, graph, ANYTHING, inputs=[])
        except (StepsightError, OSError):
            _warn_not_kept(str(folder))
        return open_session(graph)


class PhotoTower(_Tower):
    def __init__(self, pretrained: Pretrained) -> None:
        parts = ["embeddings.patch_embedding", "post_layernorm", "head.attention.out_proj", "head.layernorm"]
        super().__init__(
            pretrained,
            "vision_model",
            *_with_biases(*parts, "head.mlp.fc1", "head.mlp.fc2"),
            *("embeddings.position_embedding.weight", "head.probe"),
            *("head.attention.in_proj_weight", "head.attention.in_proj_bias"),
        )
        kernel = self.tensors["embeddings.patch_embedding.weight"]
        self.tensors["embeddings.patch_embedding.weight"] = kernel.reshape(len(kernel), -1)

    def __call__(self, pixels: Sequence[Array]) -> list[tuple[Array, Array]]:
        """For each photo: its vector, and the mean of its tokens after each layer."""
        return in_parallel(self._encode, pixels)

    def _encode(self, pixels: Array) -> tuple[Array, Array]:
        side = pixels.shape[1] // _PATCH
        patches = pixels.reshape(3, side, _PATCH, side, _PATCH).transpose(1, 3, 0, 2, 4).reshape(side * side, -1)
        states = (
            self.linear("embeddings.patch_embedding", patches) + self.tensors["embeddings.position_embedding.weight"]
        )
        tokens, means = Tokens.unmerged(states), []
        for layer in range(len(self.layers)):
            tokens = self.run(layer, tokens)
            means.append(tokens.mean)
            if layer < len(self.layers) - 1:
                tokens = merge_similar(tokens, MERGED_PER_LAYER)
        return self._pool(tokens), np.stack(means)

    def _pool(self, tokens: Tokens) -> Array:
        """Attention from one learned probe, ordered so that no token goes through a projection."""
        states = self.norm("post_layernorm", tokens.states)
        matrices = self.tensors["head.attention.in_proj_weight"].reshape(3, self.heads, -1, states.shape[1])
        biases = self.tensors["head.attention.in_proj_bias"].reshape(3, self.heads, -1)
        query = (matrices[0] @ self.tensors["head.probe"].ravel() + biases[0]) * biases.shape[2] ** -0.5
        scores = (query[:, None] @ matrices[1])[:, 0] @ states.T
        attention = np.exp(scores - scores.max(1, keepdims=True)) * tokens.sizes
        gathered = attention @ states / attention.sum(1, keepdims=True)
        pooled = self.linear(
            "head.attention.out_proj", ((matrices[2] @ gathered[..., None])[..., 0] + biases[2]).ravel()
        )
        hidden = self.linear("head.mlp.fc1", self.norm("head.layernorm", pooled))
        gelu = hidden / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (hidden + 0.044715 * hidden**3)))
        return pooled + self.linear("head.mlp.fc2", gelu)


class TextTower(_Tower):
    def __init__(self, pretrained: Pretrained) -> None:
        small = _with_biases("final_layer_norm", "head")
        super().__init__(pretrained, "text_model", "embeddings.position_embedding.weight", *small)

    def __call__(self, windows: Sequence[list[int]]) -> Array:
        """A vector for each window of token ids, which ends with the end mark and is not yet padded."""
        positions = self.tensors["embeddings.position_embedding.weight"]
        padding = 0
        used = {padding}.union(*windows)
        table = weights.rows(self.pretrained, "text_model.embeddings.token_embedding.weight", used)

        def encode(window: list[int]) -> Array:
            padded = window + [padding] * (len(positions) - len(window))
            # Nothing is merged here: SigLIP computes in its padding, and the vector suffers without it.
            tokens = Tokens.unmerged(np.stack([table[token] for token in padded]) + positions)
            for layer in range(len(self.layers)):
                tokens = self.run(layer, tokens)
            return self.linear("head", self.norm("final_layer_norm", tokens.states[-1]))

        return np.stack(in_parallel(encode, windows))


def _with_biases(*names: str) -> list[str]:
    return [f"{name}.{part}" for name in names for part in ("weight", "bias")]


@cache
def _warn_not_kept(folder: str) -> None:
    log.warning("%s: cannot write there, so the model is converted again on each run", folder)
