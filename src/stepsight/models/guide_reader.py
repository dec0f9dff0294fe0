"""Turns guides into text nodes, and says where that costs quality."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from functools import cached_property, lru_cache
from typing import Any

from stepsight.errors import StepsightError
from stepsight.features.hub import locate
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.graph.text import TextNodes, phrase_nodes, text_nodes

log = logging.getLogger(__name__)

_SHAPE = {
    "vocab_size",
    "hidden_size",
    "num_attention_heads",
    "intermediate_size",
    "max_position_embeddings",
    "num_hidden_layers",
}
_GUIDES_KEPT = 2048


class _Reader(ABC):
    def __init__(self) -> None:
        self.read = lru_cache(_GUIDES_KEPT)(self._read)
        self._counted: set[int] = set()
        self._counts: Counter[str] = Counter()

    @abstractmethod
    def _nodes(self, texts: list[str]) -> TextNodes: ...

    def report(self) -> None:
        """Logs one line for each kind of trouble among the guides read since the last report."""
        counts, self._counts = self._counts, Counter()
        for kind in ("are not in English, the tagger's only language", "have no noun"):
            if counts[kind]:
                log.warning("%d of %d guides %s: their text has no entities", counts[kind], counts["guides"], kind)

    def _read(self, steps: tuple[Instruction, ...]) -> TextNodes:
        nodes = self._nodes([step.words for step in steps])
        if hash(steps) not in self._counted:
            self._counted.add(hash(steps))
            self._counts.update(guides=1, shortened=int(nodes.dropped > 0), dropped=nodes.dropped)
            if not nodes.phrases:
                self._counts["have no noun" if nodes.english else "are not in English, the tagger's only language"] += 1
        return nodes


class PhraseReader(_Reader):
    def __init__(self, most_phrases: int) -> None:
        super().__init__()
        self.most_phrases = most_phrases

    def _nodes(self, texts: list[str]) -> TextNodes:
        return phrase_nodes(texts, self.most_phrases)


class GuideReader(_Reader):
    """Tokenizes a guide, and shortens it to fit."""

    def __init__(self, encoder: str, most_tokens: int) -> None:
        super().__init__()
        self.encoder, self.most_tokens = encoder, most_tokens

    @cached_property
    def shape(self) -> dict[str, Any]:
        """The encoder's config.json."""
        settings = locate(self.encoder).settings("config.json")
        if not settings.keys() >= _SHAPE:
            raise StepsightError(f"{self.encoder}: not a BERT-shaped text encoder")
        return settings

    @cached_property
    def tokenizer(self) -> Any:
        from stepsight.features.torch_runtime import load

        return load("AutoTokenizer", locate(self.encoder))

    def report(self) -> None:
        counts = self._counts
        if counts["shortened"]:
            log.warning(
                "%d of %d guides were shortened to fit most_tokens=%d: every step stays, %s tokens are left out",
                *(counts["shortened"], counts["guides"], self.most_tokens, f"{counts['dropped']:,}"),
            )
        super().report()

    def _nodes(self, texts: list[str]) -> TextNodes:
        longest = min(self.most_tokens, self.shape["max_position_embeddings"])
        return text_nodes(texts, self._tokenize, self.most_tokens, longest)

    def _tokenize(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        found = self.tokenizer(text.encode(errors="replace").decode(), return_offsets_mapping=True)
        return found["input_ids"], found["offset_mapping"]
