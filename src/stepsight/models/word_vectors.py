"""Words as short vectors: a text encoder's word-piece embeddings, along their main axes."""

from collections.abc import Iterable
from functools import cached_property, lru_cache

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, unit
from stepsight.features.hub import locate
from stepsight.models.whitening import principal_axes


class WordVectors(nn.Module):
    """A checkpoint holds the axes alone. The table is read from the encoder."""

    basis: Tensor

    def __init__(self, encoder: str, width: int) -> None:
        super().__init__()
        self.encoder, given = encoder, locate(encoder).settings("config.json").get("hidden_size")
        if not given:
            raise StepsightError(f"{encoder}: not a BERT-shaped text encoder")
        self.width = min(width, given)
        self.register_buffer("basis", torch.eye(given, self.width))
        self._of_text = lru_cache(65_536)(self._mean)

    def fit(self) -> None:
        self.basis.copy_(torch.from_numpy(principal_axes(self._embeddings(), self.width)))
        self.__dict__.pop("table", None)
        self._of_text.cache_clear()

    @cached_property
    def table(self) -> Array:
        """[word pieces, width], with entries of about 1."""
        return unit(self._embeddings() @ self.basis.cpu().numpy()) * self.width**0.5

    def of(self, texts: Iterable[str]) -> Array:
        """[texts, width]: the mean of each one's pieces, with entries of about 1."""
        return np.array(list(map(self._of_text, texts)), np.float32).reshape(-1, self.width)

    def _mean(self, text: str) -> Array:
        pieces = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False).ids
        return unit(self.table[pieces].sum(0)) * self.width**0.5

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(locate(self.encoder).folder / "tokenizer.json"))
        tokenizer.no_padding()
        return tokenizer

    def _embeddings(self) -> Array:
        for file in locate(self.encoder).folder.glob("model*.safetensors"):
            with safe_open(file, "pt") as weights:
                for name in filter(lambda name: name.endswith("word_embeddings.weight"), weights.keys()):
                    table = weights.get_tensor(name).float().numpy()
                    return table - table.mean(0)
        raise StepsightError(f"{self.encoder}: not a BERT-shaped text encoder")
