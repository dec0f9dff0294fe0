"""The words of a draft's steps. They are heard, read in the picture or written by a judge; else there are none."""

import logging
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from stepsight.features.judge.describing import describe
from stepsight.features.judge.session import Session
from stepsight.features.ocr.reader import NO_ENGINE, OCR, TextLine, has_engine, text_lines
from stepsight.features.private import private_data, without_private_data
from stepsight.features.store import Features
from stepsight.placing.drafts.outline import Moment
from stepsight.placing.drafts.screens import Screen, control
from stepsight.placing.drafts.spoken import leading, to_the_point, without_fillers

log = logging.getLogger(__name__)

_TITLE_LENGTH = 70
_LEGIBLE = 0.9
_CAPTION_HEIGHT = 0.035  # of a photo: smaller words are only part of what it shows


@dataclass(frozen=True)
class Words:
    title: str = ""
    text: str = ""
    source: str | None = None
    """One of "narration", "judge" and "picture"."""


def words_for(moments: Sequence[Moment], features: Features, judge: Session | None, redact: bool) -> list[Words]:
    """The author's own words go first."""
    pictures = [features.picture(moment.addition.photo) for moment in moments]
    seen = [text_lines(picture, features) for picture in pictures] if redact else []
    allowed: Callable[[str], str] = partial(without_private_data, seen=seen) if redact else str
    said = [to_the_point(allowed(moment.said)) for moment in moments]
    described = describe(judge, pictures, features) if judge and not all(said) else {}
    unread = [n for n, picture in enumerate(pictures) if not said[n] and picture not in described]
    if unread and not has_engine():
        log.warning("the words in the pictures are not used: %s", NO_ENGINE)
        unread = []
    features.prepare((OCR, picture) for index in unread for picture in pictures[max(index - 1, 0) : index + 2])

    @cache
    def screen(index: int) -> Screen | None:
        is_one = 0 <= index < len(moments) and moments[index].addition.screenshot
        return Screen.of(pictures[index], features, moments[index].activity) if is_one else None

    words = []
    for index, (moment, picture) in enumerate(zip(moments, pictures, strict=True)):
        if said[index]:
            words.append(_narrated(said[index]))
        elif picture in described:
            words.append(Words(_title(allowed(described[picture][0])), allowed(described[picture][1]), "judge"))
        elif index not in unread:
            words.append(Words())
        elif own := screen(index):
            words.append(_done(moment.fields, control(own, screen(index - 1), screen(index + 1))))
        else:
            before = text_lines(pictures[index - 1], features) if index else []
            words.append(_captioned(text_lines(picture, features), before))
    return words


def _narrated(said: list[str]) -> Words:
    """The text repeats the title's sentence only if that was too long for a title."""
    sentence = without_fillers(said[lead := leading(said)])
    rest = " ".join(own for index, own in enumerate(said) if index != lead or len(sentence) > _TITLE_LENGTH)
    return Words(_title(sentence), rest[:1].upper() + rest[1:], "narration")


def _done(fields: Sequence[str], used: tuple[str, bool] | None) -> Words:
    """What was typed is not copied: it is an example at best, and often private."""
    if fields:
        listed = f"{', '.join(fields[:-1])} and {fields[-1]}" if fields[1:] else fields[0]
        then = f"Then click “{used[0]}”." if used and used[1] and used[0] not in fields else ""
        if len(title := f"Fill in {listed}") > _TITLE_LENGTH:
            return Words("Fill in the form", f"Give {listed}. {then}".strip(), "picture")
        return Words(title, then, "picture")
    return Words(f"Click {used[0]}" if used[1] else _title(used[0]), "", "picture") if used else Words()


def _captioned(lines: Sequence[TextLine], before: Sequence[TextLine]) -> Words:
    old, private = {line.text for line in before}, {found.box for found in private_data(lines)}
    new = [line.text for line in lines if line.text not in old and line.box not in private and _is_caption(line)]
    return Words(_title(new[0]), " ".join(new[1:]), "picture") if new else Words()


def _is_caption(line: TextLine) -> bool:
    letters = sum(len(letter.encode()) for letter in line.text if letter.isalpha())
    is_large = line.box[3] - line.box[1] >= _CAPTION_HEIGHT
    return line.confidence >= _LEGIBLE and letters >= 3 and is_large and len(line.text.encode()) >= 10


def _title(words: str) -> str:
    short = textwrap.shorten(words, _TITLE_LENGTH, placeholder="…").rstrip(".:\u3002")
    short = words[:_TITLE_LENGTH] + "…" if short == "…" else short
    return short[:1].upper() + short[1:]
