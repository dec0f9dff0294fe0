"""Cuts a step's text and a screenshot's lines into terms that match in spite of case, spacing and misread letters."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import TextLine
from stepsight.features.splitting import sentences
from stepsight.formats.pages.wording import quoted
from stepsight.models.ordered.matching import Terms
from stepsight.models.puzzle import Instruction

_CHINESE = "\u3040-\u30ff\u3400-\u9fff"  # and Japanese
WORD = re.compile(rf"[{_CHINESE}]|[^\W_{_CHINESE}]+")  # without spaces, each character counts as a word
_CAPITALISED = re.compile(r"(?<=[^.!?\n][ (])[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f\u3099\u309a]")
_LOOK_ALIKES = str.maketrans("l10", "iio")
LONGEST_LABEL = 10  # words
_RUN = 5
_BOXED, _HIGHLIGHTED = 0.7, 0.15
_ALONE = 25  # characters: a longer line is a sentence, not a control's name

_Cut = Callable[[list[str]], Iterable[str]]


def shared_terms(pictures: Sequence[Sequence[TextLine]], steps: Sequence[Instruction]) -> dict[str, Terms]:
    """For each kind of term, those that both a picture and a step have."""
    lines = [[words(line.text) for line in own] for own in pictures]
    ways, texts = list(map(_ways, pictures)), list(map(_parts, steps))
    return {
        "labels": _terms(lines, ways, texts, label, _phrases, _length_weight),
        "words": _terms(lines, ways, texts, list, list, _length_weight),
        "runs": _terms(lines, ways, texts, _letter_runs, _letter_runs, lambda _: 1 / _RUN),
    }


def words(text: str) -> list[str]:
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_LOOK_ALIKES)
    return [word.removesuffix("s") if len(word) > 3 else word for word in WORD.findall(plain)]


def named(step: Instruction) -> list[str]:
    """What the step sets apart: by markup, by quotes, or by capitals and digits within a sentence."""
    capitalised = [word for word in _CAPITALISED.findall(step.words) if word != word.lower() or not word.isalpha()]
    return [*step.terms, *quoted(step.words), *capitalised]


def _ways(lines: Sequence[TextLine]) -> dict[str, Array]:
    """For each way of showing words, how far each line is shown so."""
    heights = np.array([line.box[3] - line.box[1] for line in lines])
    boxed = np.array([line.boxed > _BOXED for line in lines], bool)
    highlighted = np.array([line.highlighted > _HIGHLIGHTED for line in lines], bool)
    return {
        "anywhere": np.ones(len(lines)),
        "alone": np.array([len(line.text) < _ALONE for line in lines]),
        "large": (2 * heights / np.median(heights) - 2).clip(0, 1) if lines else heights,
        "boxed": boxed,
        "highlighted": highlighted,
        "marked": boxed | highlighted,
    }


def _parts(step: Instruction) -> dict[str, list[list[str]]]:
    """The words of each piece of each part. A picture tends to show the sentence just above it."""
    pieces = {"all": [step.words], "last": sentences(step.words)[-1:], "named": named(step)}
    return {part: list(map(words, own)) for part, own in pieces.items()}


def _terms(
    pictures: Sequence[list[list[str]]],
    ways: Sequence[dict[str, Array]],
    texts: Sequence[dict[str, list[list[str]]]],
    cut_line: _Cut,
    cut_step: _Cut,
    weight: Callable[[str], float],
) -> Terms:
    lines = [[set(cut_line(line)) for line in picture] for picture in pictures]
    seen = set().union(*(line for own in lines for line in own))
    common = sorted({term for text in texts for term in cut_step(text["all"][0]) if term in seen})
    column = {term: index for index, term in enumerate(common)}

    def columns(own: Iterable[str]) -> list[int]:
        return [column[term] for term in own if term in column]

    shown = np.zeros((len(pictures), len(common), len(ways[0])), np.float16)
    for row, own_lines, own_ways in zip(shown, lines, ways, strict=True):
        for line, how in zip(map(columns, own_lines), np.stack([*own_ways.values()], -1), strict=True):
            row[line] = np.maximum(row[line], how)
    written = {part: np.zeros((len(texts), len(common)), np.float32) for part in texts[0]}
    for step, text in enumerate(texts):
        for part, pieces in text.items():
            written[part][step, columns(term for piece in pieces for term in cut_step(piece))] = 1
    by_way = dict(zip(ways[0], np.moveaxis(shown, -1, 0), strict=True))
    return Terms(by_way, written, np.array(list(map(weight, common)), np.float32))


def _phrases(own: list[str]) -> Iterator[str]:
    """Every stretch of words that could be a label."""
    ends = ((start, end) for start in range(len(own)) for end in range(start, min(start + LONGEST_LABEL, len(own))))
    return ("".join(own[start : end + 1]) for start, end in ends)


def _letter_runs(own: list[str]) -> Iterator[str]:
    """They match where the spaces were misread, and other forms of a word."""
    letters = "".join(own)
    return (letters[start : start + _RUN] for start in range(len(letters) - _RUN + 1))


def label(own: list[str]) -> list[str]:
    """A whole line as one term, less an icon at either end that was read as a character."""
    start = len(own) > 1 and len(own[0]) == 1 < len(own[1])
    end = len(own) > start + 1 and len(own[-1]) == 1 < len(own[-2])
    return ["".join(own[start : len(own) - end])]


def _length_weight(term: str) -> float:
    """Short words are the common ones, in any language. A Chinese character counts as three letters."""
    return min(len(term.encode()), 12) / 6
