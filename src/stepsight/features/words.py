"""Frozen contextual word vectors from a BERT-shaped encoder."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays, Encoder, Runtime
from stepsight.features.splitting import token_windows

BERT_BASE = "google-bert/bert-base-uncased"
_WINDOW = 126  # whole sentences; a longer window costs more a token
_WINDOWS_AT_ONCE = 16


class WordEncoder(Encoder[str]):
    """Gives `vectors` [tokens, width] in float16 and their `tokens` ids, for every word piece of the text.

    A long text is read in windows. An empty one gets the vector of [CLS], so there is always a token.
    """

    batch_size = 32

    def __init__(self, name: str, runtime: Runtime, layers: int = 1) -> None:
        """A vector joins the outputs of the last `layers` layers. With 0 it is the embedding layer's."""
        super().__init__(name, runtime)
        self.layers = layers
        self.preprocessing = f"words-2 layers={layers}"

    @cached_property
    def width(self) -> int:
        settings = self.pretrained.settings("config.json")
        if "vocab_size" not in settings or not {"hidden_size", "num_hidden_layers"} <= settings.keys():
            raise StepsightError(f"{self.name}: not a BERT-shaped text encoder")
        if self.layers > settings["num_hidden_layers"]:
            raise StepsightError(f"{self.name}: has {settings['num_hidden_layers']} layers, not {self.layers}")
        return settings["hidden_size"] * max(self.layers, 1)

    def encode(self, batch: Sequence[str]) -> list[Arrays]:
        texts = [token_windows(text, self._tokenize, _WINDOW) for text in batch]
        windows = sorted({tuple(window) for text in texts for window in text}, key=len)
        vectors: dict[tuple[int, ...], Array] = {}
        for first in range(0, len(windows), _WINDOWS_AT_ONCE):
            group = windows[first : first + _WINDOWS_AT_ONCE]
            vectors.update(zip(group, self._vectors(group), strict=True))
        return [
            {
                "vectors": np.concatenate([vectors[tuple(window)] for window in text]),
                "tokens": np.concatenate([window or self._marks[:1] for window in text]).astype(np.int32),
            }
            for text in texts
        ]

    def _tokenize(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False)["input_ids"]

    def _vectors(self, windows: list[tuple[int, ...]]) -> list[Array]:
        from stepsight.features.torch_runtime import to_array, to_device

        marked = [[self._marks[0], *window, self._marks[-1]] for window in windows]
        padded = self._tokenizer.pad({"input_ids": marked}, return_tensors="np")
        tokens, mask = (to_device(padded[name], self.runtime) for name in ("input_ids", "attention_mask"))
        if self.layers:
            states = self._model(input_ids=tokens, attention_mask=mask, output_hidden_states=True).hidden_states
        else:
            states = (self._model.embeddings(input_ids=tokens),)
        joined = np.concatenate([to_array(state) for state in states[-self.layers :]], axis=-1).astype(np.float16)
        return [row[1 : len(window) + 1] if window else row[:1] for row, window in zip(joined, windows, strict=True)]

    @cached_property
    def _marks(self) -> list[int]:
        return self._tokenizer("")["input_ids"]

    @cached_property
    def _tokenizer(self) -> Any:
        from stepsight.features.torch_runtime import load

        return load("AutoTokenizer", self.pretrained)

    @cached_property
    def _model(self) -> Any:
        from stepsight.features.torch_runtime import load_frozen

        return load_frozen(self.pretrained, self.runtime)
