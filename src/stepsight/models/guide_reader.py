"""Turns guides into text nodes, and says where that costs quality."""

import logging
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from stepsight.errors import StepsightError
from stepsight.features.hub import locate
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.graph.phrases import Mention, guide_phrases, is_english
from stepsight.models.tmeg.graph.selection import ranked_phrases
from stepsight.models.tmeg.graph.text import TextNodes, Tokens, phrase_nodes, token_nodes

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
_NOT_ENGLISH, _NO_NOUN = "are not in English, the tagger's only language", "have no noun"


class _Reader(ABC):
    def __init__(self, recurring_first: bool) -> None:
        self.recurring_first = recurring_first
        self._plain = lru_cache(_GUIDES_KEPT)(self._read)
        self._counted: set[int] = set()
        self._counts: Counter[str] = Counter()

    @abstractmethod
    def _nodes(self, texts: tuple[str, ...], grounded: Sequence[Mention]) -> TextNodes: ...

    def read(self, steps: tuple[Instruction, ...], grounded: Sequence[Mention] = ()) -> TextNodes:
        """The phrases that are `grounded` on screenshots are the last to be left out."""
        return self._nodes(texts_of(steps), grounded) if grounded else self._plain(steps)

    def report(self) -> None:
        """Logs one line for each kind of trouble among the guides read since the last report."""
        counts, self._counts = self._counts, Counter()
        for kind in (_NOT_ENGLISH, _NO_NOUN):
            if counts[kind]:
                log.warning("%d of %d guides %s: their text has no noun phrases", counts[kind], counts["guides"], kind)

    def _read(self, steps: tuple[Instruction, ...]) -> TextNodes:
        nodes = self._nodes(texts_of(steps), ())
        if hash(steps) not in self._counted:
            self._counted.add(hash(steps))
            self._counts.update(guides=1, shortened=int(nodes.dropped > 0), dropped=nodes.dropped)
            if not nodes.phrases:
                self._counts[_NO_NOUN if is_english(texts_of(steps)) else _NOT_ENGLISH] += 1
        return nodes


@lru_cache(_GUIDES_KEPT)
def texts_of(steps: tuple[Instruction, ...]) -> tuple[str, ...]:
    return tuple(step.words for step in steps)


class PhraseReader(_Reader):
    def __init__(self, most_phrases: int, recurring_first: bool) -> None:
        super().__init__(recurring_first)
        self.most_phrases = most_phrases

    def _nodes(self, texts: tuple[str, ...], grounded: Sequence[Mention]) -> TextNodes:
        return phrase_nodes(ranked_phrases(texts, grounded, self.recurring_first), self.most_phrases)


class GuideReader(_Reader):
    """Tokenizes a guide, and shortens it to fit."""

    def __init__(self, encoder: str, most_tokens: int, recurring_first: bool = False) -> None:
        super().__init__(recurring_first)
        self.encoder, self.most_tokens = encoder, most_tokens
        self._tokens = lru_cache(_GUIDES_KEPT)(self._tokenize)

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

    def _nodes(self, texts: tuple[str, ...], grounded: Sequence[Mention]) -> TextNodes:
        longest = min(self.most_tokens, self.shape["max_position_embeddings"])
        ranked = ranked_phrases(texts, grounded, True) if self.recurring_first else guide_phrases(texts)
        return token_nodes(self._tokens(texts), ranked, self.most_tokens, longest, spread=self.recurring_first)

    def _tokenize(self, texts: tuple[str, ...]) -> list[Tokens]:
        found = self.tokenizer([text.encode(errors="replace").decode() for text in texts], return_offsets_mapping=True)
        starts = ([start for start, _ in spans] for spans in found["offset_mapping"])
        return list(zip(found["input_ids"], starts, strict=True))
