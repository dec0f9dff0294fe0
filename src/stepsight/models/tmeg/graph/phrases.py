"""Nouns and noun phrases of English instructions, from the pattern tagger that TextBlob ships.

That tagger gives a word its commonest tag in newspapers, where "place" and "press" are nouns. `_corrected` reads
them as instructions do.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

_TOKEN = re.compile(r"[^\W_]+(?:['\u2019-][^\W_]+)*|\n|\S")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")
_SENTENCE_ENDS = frozenset(".!?:;\n*-•")
_JOINS = frozenset({",", "and", "or", "but", "to", "("})
_SUBJECTS = frozenset({"i", "we", "you", "please", "let's", "don't", "not"})
_ARTICLES = frozenset({"the", "a", "an", "your", "my", "our", "its", "their", "each", "every"})
_OBJECT_STARTS = ("DT", "PRP", "PRP$")
_FUNCTION_TAGS = ("CC", "DT", "IN", "MD", "PRP", "PRP$", "TO")
_MOST_WORDS = 4
_LEAST_ENGLISH = 0.6


@dataclass(frozen=True)
class Phrase:
    start: int
    end: int
    """Both count characters of the text."""
    words: str
    entity: str
    """The singular of its last noun, so that "the cookie dough" and "dough" are one entity."""

    def overlaps(self, others: Iterable["Phrase"]) -> bool:
        return any(self.start < other.end and other.start < self.end for other in others)


Mention = tuple[int, Phrase]
"""A phrase, with the index of its step."""


@lru_cache(maxsize=2048)
def guide_phrases(texts: tuple[str, ...]) -> list[tuple[Phrase, ...]]:
    """Each step's noun phrases. A guide in another language has none."""
    return list(map(noun_phrases, texts)) if is_english(texts) else [()] * len(texts)


def is_english(texts: Sequence[str]) -> bool:
    """Whether most of the letters lie in words that the tagger knows. Text without words passes."""
    words = [word.lower() for text in texts for word in re.findall(r"[^\W\d_]+", _ADDRESS.sub(" ", text))]
    known = sum(len(word) for word in words if _lexicon().get(word, "FW") != "FW")
    return known >= _LEAST_ENGLISH * sum(map(len, words))


def names_nothing(words: str) -> bool:
    """As "to" and "in the" do, which stand in any step, whatever a screen shows."""
    return all(_tag(word) in _FUNCTION_TAGS for word in words.split())


@lru_cache(maxsize=4096)
def noun_phrases(text: str) -> tuple[Phrase, ...]:
    """Each run of nouns with the adjectives before it, in order."""
    tokens = list(_TOKEN.finditer(_ADDRESS.sub(lambda found: " " * len(found[0]), text)))
    words = [token[0].lower().replace("\u2019", "'") for token in tokens]
    tags = _corrected(words, [_tag(word) for word in words])
    return tuple(
        Phrase(
            tokens[first].start(),
            tokens[last].end(),
            " ".join(words[first : last + 1]),
            _singular(words[last]) if tags[last].endswith("S") else words[last],
        )
        for first, last in _runs(tags)
    )


def _runs(tags: list[str]) -> Iterator[tuple[int, int]]:
    first = 0
    for n, (tag, following) in enumerate(zip(tags, [*tags[1:], ""], strict=False)):
        if tag.startswith("NN") and not following.startswith("NN"):
            yield max(first, n + 1 - _MOST_WORDS), n
            first = n + 1
        elif not tag.startswith(("NN", "JJ")):
            first = n + 1


@cache
def _lexicon() -> Any:
    from textblob.en import lexicon  # a second to import

    return lexicon


@lru_cache(maxsize=65_536)
def _tag(word: str) -> str:
    from textblob.en import parser

    if len(word) < 2 and word not in ("a", "i"):
        return "CD" if word.isdigit() else "SYM"
    if word[0].isdigit():
        return "CD"
    if word in ("anything", "everything", "nothing", "something"):
        return "PRP"
    if word.endswith(("'ll", "'re", "'ve", "n't", "'d", "'m")):
        return "MD"
    return parser.find_tags([word.removesuffix("'s")])[0][1]


def _corrected(words: list[str], tags: list[str]) -> list[str]:
    opening, before = True, ""  # only adverbs since the sentence began; the last word that was no adverb
    for n, word in enumerate(words):
        after, after_tag = (words[n + 1], tags[n + 1]) if n + 1 < len(words) else (".", "SYM")
        previous_tag = tags[n - 1] if n else ""
        if tags[n] in ("NN", "NNP", "JJ"):
            takes_object = after_tag in _OBJECT_STARTS
            if opening or before in _SUBJECTS or previous_tag == "MD" or (n and words[n - 1] == "then"):
                is_subject = after == "of" or after_tag in ("VBZ", "VBP", "MD")
                is_verb = takes_object or (_conjugates(word) and not is_subject)
            else:
                is_verb = before in _JOINS and (takes_object or (_conjugates(word) and after_tag in ("RB", "RP")))
            if is_verb:
                tags[n] = "VB"
            elif n and words[n - 1] in _ARTICLES and after in _SENTENCE_ENDS - {"-"}:
                tags[n] = "NN"  # "on the top."
        elif n and words[n - 1] in _ARTICLES and tags[n] in ("VB", "VBP", "VBZ", "RB") and not word.endswith("ly"):
            tags[n] = "NNS" if tags[n] == "VBZ" else "JJ" if tags[n] == "RB" else "NN"  # "the solder", "the back piece"
        if tags[n] != "RB" or word in _SUBJECTS:
            opening, before = word in _SENTENCE_ENDS or (opening and word in ("next", "first", ",")), word
    return tags


def _conjugates(word: str) -> bool:
    stems = (word.removesuffix("e"), word + word[-1])
    return _lexicon().get(word.title()) == "VB" or any(f"{stem}ing" in _lexicon() for stem in stems)


def _singular(word: str) -> str:
    from textblob.en.inflect import singularize

    guess = singularize(word)
    return guess if _lexicon().get(guess, "").startswith("NN") else word.removesuffix("s")
