"""Readies guides for questions: no step numbers, and each photo readable and named by its content."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from stepsight.errors import InputError, OnError
from stepsight.features.encoder import Encoder
from stepsight.features.store import Features, Picture
from stepsight.guide import Guide, Photo, Step

log = logging.getLogger(__name__)

_MOST_GUIDES_A_PHOTO = 5  # a photo in more is a logo or a warning sign
_WORD = "step|schritt|[ée]tape|paso|passo|stap|шаг|ステップ|手順|步骤"
_COUNT = r"\d+(?:\.\d+)*[a-z]?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_STEP_NUMBER = re.compile(
    rf"""\s*(?:
        (?i:(?:{_WORD})\s*\#?\s*(?:{_COUNT})\b(?:\s*(?:of|/)\s*\d+)?) \s*[:.)\uff1a\u2013\u2014-]*   # Step 3 of 9:
      | 第[\d一二三四五六七八九十]+步[:\uff1a\u3001\uff0c]?
      | \(?\#?\d{{1,3}}(?:\.\d{{1,2}})* (?: [.:)\u3001\uff0e](?!\d) | \s+[\u2013\u2014-]\s+(?!\d) | \s*$ )   # 3.  (3)
      | \d{{1,2}}(?:\.\d{{1,2}})+\s+(?=[A-Z][a-z]{{3}})(?!Cups?\b|Tbsp)   # 2.1 Attach, but not 1.5 cups
      | [\u2460-\u2473]
    )""",
    re.VERBOSE,
)


def without_step_number(text: str) -> str:
    """A number would tell a model where a heading stands."""
    start = 0
    while found := _STEP_NUMBER.match(text, start):  # "3. Step 3: Glue"
        start = found.end()
    return text[start:].strip()


def cleaned(guides: Iterable[Guide], photos: Encoder[Any], features: Features, on_error: OnError) -> list[Guide]:
    """The guides in the order of their ids, each once. A photo that cannot be read is reported and left out."""
    guides = _distinct(guides, on_error)
    pictures = _readable_pictures(guides, photos, features, on_error)
    uses = Counter(picture for guide in guides for picture in {pictures.get(p) for _, p in guide.placed_photos})
    common = {picture for picture, count in uses.items() if picture and count > _MOST_GUIDES_A_PHOTO}
    if common:
        log.info("Photos left out for standing in more than %d guides: %d", _MOST_GUIDES_A_PHOTO, len(common))

    # One file stands for all copies of a photo, so that equal content makes equal `Photo`s.
    named = {picture: _named(picture, photo) for photo, picture in pictures.items() if picture not in common}

    def clean(step: Step) -> Step:
        kept = dict.fromkeys(named[pictures[photo]] for photo in step.photos if pictures.get(photo) in named)
        return Step(without_step_number(step.title), without_step_number(step.text), tuple(kept))

    return [replace(guide, steps=tuple(map(clean, guide.steps)), loose_photos=()) for guide in guides]


def _distinct(guides: Iterable[Guide], on_error: OnError) -> list[Guide]:
    by_id: dict[str, Guide] = {}
    for guide in guides:
        if guide.id in by_id:
            on_error(InputError(f"{guide.where}: its id is taken by {by_id[guide.id].where}"))
        else:
            by_id[guide.id] = guide
    return [by_id[name] for name in sorted(by_id)]


def _readable_pictures(
    guides: Sequence[Guide], encoder: Encoder[Any], features: Features, on_error: OnError
) -> dict[Photo, Picture]:
    placed = [(guide, photo) for guide in guides for _, photo in guide.placed_photos]
    if remote := sum(photo.source is None for _, photo in placed):
        log.warning("photos left out for being no local files: %d", remote)
    pictures = {}
    for guide, photo in placed:
        try:
            if photo.source:
                pictures[photo] = features.picture(photo)
        except InputError as error:
            on_error(type(error)(f"{guide.where}: {error}"))
    failures = features.prepare((encoder, picture) for picture in pictures.values())
    for failure in failures.values():
        on_error(failure)
    return {photo: picture for photo, picture in pictures.items() if picture not in failures}


def _named(picture: Picture, photo: Photo) -> Photo:
    return Photo(picture.digest[:24] + (photo.path.suffix.lower() if photo.path else ""), photo.path, data=photo.data)
