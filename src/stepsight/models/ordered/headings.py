"""How headings resemble steps, and each other."""

from collections.abc import Sequence

import numpy as np

from stepsight.features.encoder import Array, Runtime, unit
from stepsight.features.hub import Pretrained
from stepsight.features.sentence import SentenceEncoder
from stepsight.features.splitting import sentences
from stepsight.features.store import Content, Features, Need
from stepsight.features.words import WordEncoder
from stepsight.models.ordered.head_inputs import Kinds
from stepsight.models.ordered.sources import Source, Vectors
from stepsight.models.puzzle import Instruction
from stepsight.models.spelling import WORD, letter_runs, overlap, stems

_OPENING = 120  # characters


class Headings(Source):
    name = "headings"
    kinds = Kinds(
        fits=(
            *("whole", "best_sentence", "first_sentence", "words", "worst_word"),
            *("letter_runs", "stems", "opening", "adapted"),
        ),
        pairs=("length", "end_mark", "first_word", "last_word", "gerund", "capitals", "article", "damped_vector"),
    )

    def __init__(self, encoder: str, runtime: Runtime) -> None:
        self._words, self._sentences = WordEncoder(encoder, runtime), SentenceEncoder(encoder, runtime)

    @property
    def pretrained(self) -> Pretrained:
        return self._words.pretrained

    def needs(self, steps: Sequence[Instruction], items: Sequence[Content]) -> list[Need]:
        headings, texts = _headings(items), [step.words for step in steps]
        return [
            *((self._words, text) for text in (*headings, *texts)),
            *((self._sentences, text) for text in (*headings, *(part for text in texts for part in _sentences(text)))),
        ]

    def vectors(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Vectors:
        whole = unit(np.stack([self._tokens(step.words, features).mean(0) for step in steps]))
        headings = self._meanings(_headings(items), features)
        return Vectors(unit(whole - whole.mean(0)), headings, headings, headings[None])

    def likenesses(
        self, steps: Sequence[Instruction], items: Sequence[Content], features: Features
    ) -> tuple[list[Array], list[Array]]:
        headings, texts = _headings(items), [step.words for step in steps]
        meanings = self._meanings(headings, features)
        words = [unit(self._tokens(heading, features)) for heading in headings]
        starts, all_words = np.cumsum([0, *map(len, words[:-1])]), np.concatenate(words)

        def by_meaning(text: str) -> list[Array]:
            tokens, each = self._tokens(text, features), meanings @ self._meanings(_sentences(text), features).T
            matched = (all_words @ unit(tokens).T).max(1)
            return [
                meanings @ unit(tokens.mean(0)),
                each.max(1),
                each[:, 0],
                np.add.reduceat(matched, starts) / list(map(len, words)),
                np.minimum.reduceat(matched, starts),
            ]

        fits = [
            *np.stack([by_meaning(text) for text in texts], -1),
            overlap(headings, texts, letter_runs),
            overlap(headings, texts, stems),
            overlap(headings, [text[:_OPENING] for text in texts], letter_runs),
        ]
        styles = np.array([_style(heading) for heading in headings]).T
        lengths = np.log([3 + len(heading) for heading in headings])
        pairs = [np.abs(lengths[:, None] - lengths), *(style[:, None] == style for style in styles)]
        return fits, pairs

    def _tokens(self, text: str, features: Features) -> Array:
        return features.get(self._words, text)["vectors"].astype(np.float32)

    def _meanings(self, texts: Sequence[str], features: Features) -> Array:
        return np.stack([features.get(self._sentences, text)["vector"] for text in texts])


def _headings(items: Sequence[Content]) -> list[str]:
    return [str(item).strip() for item in items]


def _sentences(text: str) -> list[str]:
    return sentences(text) or [""]


def _style(heading: str) -> list[str]:
    """What one author tends to keep the same from heading to heading."""
    words = WORD.findall(heading.lower()) or [""]
    mark = heading[-1:] if not heading[-1:].isalnum() else ""
    return [mark, words[0], words[-1], *map(str, (words[0].endswith("ing"), heading.isupper(), "the" in words))]
