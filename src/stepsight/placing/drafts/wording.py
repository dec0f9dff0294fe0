"""The words of a draft's steps. They are heard, read in the picture or written by a judge; else there are none."""

import logging
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from stepsight.features.judge.describing import describe
from stepsight.features.judge.session import Session
from stepsight.features.ocr.reader import NO_ENGINE, OCR, TextLine, has_engine, text_lines
from stepsight.features.private import private_data, without_private_data
from stepsight.features.splitting import sentences
from stepsight.features.store import Features, Picture
from stepsight.placing.drafts.outline import Moment

log = logging.getLogger(__name__)

_TITLE_LENGTH = 70
_LEGIBLE = 0.9
_CAPTION_HEIGHT = 0.035  # of a photo: smaller words are only part of what it shows
_MOST_LINES = 6


@dataclass(frozen=True)
class Words:
    title: str = ""
    text: str = ""
    source: str | None = None
    """One of "narration", "judge" and "picture"."""


def words_for(moments: Sequence[Moment], features: Features, judge: Session | None, redact: bool) -> list[Words]:
    """The author's own words go first."""
    pictures = [features.picture(moment.addition.photo) for moment in moments]
    silent = not all(moment.said for moment in moments)
    described = describe(judge, pictures, features) if judge and silent else {}
    unread = [n for n, moment in enumerate(moments) if not moment.said and pictures[n] not in described]
    if unread and not has_engine():
        log.warning("the words in the pictures are not used: %s", NO_ENGINE)
        unread = []
    features.prepare((OCR, pictures[n]) for index in unread for n in (max(index - 1, 0), index))
    seen = [text_lines(picture, features) for picture in pictures] if redact else []
    allowed = partial(without_private_data, seen=seen) if redact else str
    words = []
    for index, (moment, picture) in enumerate(zip(moments, pictures, strict=True)):
        if moment.said:
            words.append(Words(_title(sentences(allowed(moment.said))[0]), allowed(moment.said), "narration"))
        elif picture in described:
            words.append(Words(_title(allowed(described[picture][0])), allowed(described[picture][1]), "judge"))
        elif index in unread:
            words.append(_shown(picture, pictures[index - 1] if index else None, moment.addition.screenshot, features))
        else:
            words.append(Words())
    return words


def _shown(picture: Picture, before: Picture | None, is_screenshot: bool, features: Features) -> Words:
    """What is new since the picture before, the marked and the large first. Private data is not copied."""
    lines, old = text_lines(picture, features), {line.text for line in text_lines(before, features)} if before else ()
    private = {found.box for found in private_data(lines)}
    new = [
        line for line in lines if line.text not in old and line.box not in private and _is_label(line, is_screenshot)
    ]
    chosen = sorted(new, key=lambda line: (line.boxed < 0.7, -_height(line)))[:_MOST_LINES]
    if not chosen:
        return Words()
    quoted = ", ".join(dict.fromkeys(f"“{line.text}”" for line in new if line in chosen))
    return Words(_title(chosen[0].text), f"In the picture: {quoted}.", "picture")


def _is_label(line: TextLine, is_screenshot: bool) -> bool:
    is_caption = _height(line) >= _CAPTION_HEIGHT and len(line.text.encode()) >= 10
    letters = sum(len(letter.encode()) for letter in line.text if letter.isalpha())
    return line.confidence >= _LEGIBLE and letters >= 3 and (is_screenshot or is_caption)


def _height(line: TextLine) -> float:
    """In steps, so that of lines in one size the upper one leads."""
    return round((line.box[3] - line.box[1]) / 0.008) * 0.008


def _title(words: str) -> str:
    short = textwrap.shorten(words, _TITLE_LENGTH, placeholder="…").rstrip(".:\u3002")
    short = words[:_TITLE_LENGTH] + "…" if short == "…" else short
    return short[:1].upper() + short[1:]
