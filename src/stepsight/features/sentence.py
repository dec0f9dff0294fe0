"""Sentence vectors, for comparing headings with steps and with each other."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stepsight.features.encoder import Array, Arrays, Encoder, unit
from stepsight.features.splitting import token_windows

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_WINDOW = 126  # sentence encoders are trained on 128 tokens, two of them special
_WINDOWS_AT_ONCE = 32


class SentenceEncoder(Encoder[str]):
    """Gives `vector`, of length 1: the mean over all tokens of the text, however long it is."""

    preprocessing = "sentence-2"
    batch_size = 32

    def encode(self, batch: Sequence[str]) -> list[Arrays]:
        texts = [token_windows(text, self._tokenize, _WINDOW) for text in batch]
        windows = [window for text in texts for window in text]
        sums = [self._summed(windows[n : n + _WINDOWS_AT_ONCE]) for n in range(0, len(windows), _WINDOWS_AT_ONCE)]
        starts = np.cumsum([0, *map(len, texts[:-1])])
        return [{"vector": vector} for vector in unit(np.add.reduceat(np.concatenate(sums), starts))]

    def _tokenize(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False)["input_ids"]

    def _summed(self, windows: list[list[int]]) -> Array:
        from stepsight.features.torch_runtime import to_array, to_device

        marks = self._tokenizer("")["input_ids"]
        padded = self._tokenizer.pad({"input_ids": [marks[:-1] + w + marks[-1:] for w in windows]}, return_tensors="np")
        tokens, mask = (to_device(padded[name], self.runtime) for name in ("input_ids", "attention_mask"))
        states = self._model(input_ids=tokens, attention_mask=mask).last_hidden_state
        return to_array((states.float() * mask[..., None]).sum(1))

    @cached_property
    def _tokenizer(self) -> Any:
        from stepsight.features.torch_runtime import load

        return load("AutoTokenizer", self.pretrained)

    @cached_property
    def _model(self) -> Any:
        from stepsight.features.torch_runtime import load_frozen

        return load_frozen(self.pretrained, self.runtime)
