"""How the public functions take videos. The decoder is imported only when one is named."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from stepsight.errors import InputError, OnError
from stepsight.features.cache import FeatureCache
from stepsight.features.store import Features
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel, Model

if TYPE_CHECKING:
    from stepsight.placing.video.footage import Footage


def watch(
    videos: Sequence[str], in_order: bool, transcribe: bool | str, model: Model, on_error: OnError
) -> "Footage | None":
    """None if there is nothing to watch. Subtitles go before a transcript, which is slow and less exact."""
    if not videos:
        return None
    from stepsight.features.speech import WHISPER, Transcriber
    from stepsight.formats.media.subtitles import subtitles_of
    from stepsight.placing.video.footage import Footage, open_clips

    clips, narration = open_clips(videos, in_order, on_error), []
    listener = Transcriber(transcribe if isinstance(transcribe, str) else WHISPER, model.options.runtime)
    for clip in clips:
        try:
            cues = subtitles_of(clip)
        except InputError as error:
            on_error(error)
            cues = []
        narration.append(listener.transcript(clip, FeatureCache()) if transcribe and not cues else cues)
    footage = Footage(clips, narration, on_error)
    return footage if footage.reels else None


def with_stills(guide: Guide, videos: Sequence[str], in_order: bool, model: AffinityModel, on_error: OnError) -> Guide:
    """The guide as `place --write` would leave it."""
    from stepsight.placing.video.film import Film

    if (footage := watch(videos, in_order, False, model, on_error)) is None:
        return guide
    film, steps = Film([guide], footage, model, Features()), list(guide.steps)
    for new in film.additions(film.solve()):
        steps[new.step] = replace(steps[new.step], photos=(*steps[new.step].photos, new.photo))
    return replace(guide, steps=tuple(steps))
