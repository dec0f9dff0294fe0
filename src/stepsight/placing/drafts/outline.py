"""The steps of a draft before they have words: a picture for each, and what was said meanwhile."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stepsight.errors import OnError
from stepsight.features.ocr.reader import OCR, Box, has_engine
from stepsight.features.splitting import sentences
from stepsight.features.store import Features
from stepsight.guide import Photo
from stepsight.models.base import AffinityModel
from stepsight.placing.assets import Addition
from stepsight.placing.bursts import LOOKS
from stepsight.placing.drafts.screens import Screen, filled_in
from stepsight.placing.drafts.spoken import to_the_point
from stepsight.placing.roll import bursts_and_screenshots, pictures_of
from stepsight.placing.screenshots import picture_needs

if TYPE_CHECKING:
    from stepsight.formats.media.subtitles import Cue
    from stepsight.placing.video.footage import Footage

log = logging.getLogger(__name__)

_SECONDS_A_STEP = 15
_MOST_STEPS = (12, 40)  # for a short film and for a long one
_LONGEST_SENTENCE = 12  # seconds
_SENTENCE_ENDS = tuple(".!?\u3002\uff01\uff1f")


@dataclass(frozen=True, eq=False)
class Moment:
    addition: Addition
    said: str = ""
    time: float | None = None
    activity: Box | None = None
    """On a recorded screen: where the user last did something."""
    fields: tuple[str, ...] = ()
    """Those of a form that were filled in."""


def of_pictures(photos: Sequence[Photo], model: AffinityModel, features: Features, on_error: OnError) -> list[Moment]:
    """One for each picture or burst, in the order given."""
    found = list(pictures_of(photos, features, on_error))
    failures = features.prepare((LOOKS, picture) for _, picture in found)
    for failure in failures.values():
        on_error(failure)
    photos = [photo for photo, picture in found if picture not in failures]
    pictures = [picture for _, picture in found if picture not in failures]
    features.prepare(picture_needs(model, pictures))
    groups, screenshots = bursts_and_screenshots(photos, pictures, model, features)
    for best, *spares in groups:
        for spare in spares:
            log.info("%s: left out, it shows the same as %s", photos[spare].label, photos[best].label)
    moments = [Moment(Addition(0, photos[best], pictures[best].digest, best in screenshots)) for best, *_ in groups]
    return _with_whole_forms(moments, features)


def of_footage(footage: "Footage", steps: int | None, model: AffinityModel, features: Features) -> list[Moment]:
    """One for each scene. Each sentence of the narration goes to the scene that is nearest to it."""
    from stepsight.placing.video.scenes import Cutter

    seconds = sum(reel.clip.length for reel in footage.reels)
    most = min(max(round(seconds / _SECONDS_A_STEP), _MOST_STEPS[0]), _MOST_STEPS[1])
    scenes = Cutter(footage, model, features).views(steps or most // 2, steps or most)
    said: list[list[str]] = [[] for _ in scenes]
    for reel in footage.reels:
        own = [index for index, scene in enumerate(scenes) if scene.best in reel.samples] or range(len(scenes))
        for time, sentence in timed_sentences(reel.cues) if scenes else ():
            sample = footage.sample_at(reel, time)
            nearest = min(own, key=lambda n: max(scenes[n].samples[0] - sample, sample - scenes[n].samples[-1]))
            said[nearest].append(sentence)
    screens = {footage.reel(scene.best) for scene in scenes if scene.is_screen}
    additions = footage.additions({step: scene.best for step, scene in enumerate(scenes)}, screens)
    moments = [
        Moment(new, " ".join(said[new.step]), float(footage.times[scenes[new.step].best]), scenes[new.step].activity)
        for new in additions
    ]
    for end in (0, -1):  # the narrator's face, or a title
        if len(moments) > 1 and moments[end].said and not to_the_point(moments[end].said):
            del moments[end]
    return moments if steps else _with_whole_forms(moments, features)


def _with_whole_forms(moments: Sequence[Moment], features: Features) -> list[Moment]:
    """Of several silent pictures of one form, the last stands for all."""
    silent = {m: features.picture(m.addition.photo) for m in moments if m.addition.screenshot and not m.said}
    if not has_engine():
        return list(moments)
    features.prepare((OCR, picture) for picture in silent.values())
    kept: list[Moment] = []
    before = None
    for moment in moments:
        screen = Screen.of(silent[moment], features, None) if moment in silent else None
        if before and screen and (fields := filled_in(before, screen)) is not None:
            earlier = kept.pop()
            log.info("%s: left out, %s shows the same form", earlier.addition.photo.label, moment.addition.photo.label)
            kept.append(replace(moment, fields=tuple(dict.fromkeys([*earlier.fields, *fields]))))
        else:
            kept.append(moment)
        before = screen
    return kept


def timed_sentences(cues: Sequence["Cue"]) -> Iterator[tuple[float, str]]:
    """Each with the time of its middle. Where captions have no punctuation, each cue is one."""
    punctuated = 5 * sum(end in cue.text for cue in cues for end in _SENTENCE_ENDS) >= len(cues)
    waiting: list[str] = []
    start = end = 0.0
    for cue in cues:
        parts, done = sentences(cue.text), 0
        pace = (cue.end - cue.start) / max(sum(map(len, parts)), 1)
        for part in parts:
            if waiting and cue.start + pace * done - start > _LONGEST_SENTENCE:
                yield (start + end) / 2, " ".join(waiting)
                waiting = []
            start = start if waiting else cue.start + pace * done
            waiting.append(part)
            end = cue.start + pace * (done := done + len(part))
            if part.endswith(_SENTENCE_ENDS) or not punctuated:
                yield (start + end) / 2, " ".join(waiting)
                waiting = []
    if waiting:
        yield (start + end) / 2, " ".join(waiting)
