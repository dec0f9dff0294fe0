"""Hears a video's narration with Whisper."""

import json
import logging
import math
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple
from functools import cached_property
from typing import Any

import numpy as np

from stepsight import progress
from stepsight.errors import StepsightError
from stepsight.features.cache import FeatureCache
from stepsight.features.encoder import Array, Runtime
from stepsight.features.hub import locate
from stepsight.formats.media.sound import RATE, sound_of
from stepsight.formats.media.subtitles import Cue, spoken
from stepsight.formats.media.video import Clip

log = logging.getLogger(__name__)

WHISPER = "openai/whisper-base"
_WINDOW = 30 * RATE  # what Whisper takes at once
_PART = 10 * _WINDOW  # so that memory does not grow with the length
_PAUSE = RATE // 4
_SILENT = 0.002  # root mean square
# Whisper makes up words for noise. The last three are its authors' tests for that.
_STEADY = 1.4  # times the quietest moment: a hum or a hiss gets no louder, and speech does
_NO_SPEECH = 0.6
_UNLIKELY = -1.0  # mean log-probability of the tokens
_REPETITIVE = 2.4  # how well the text compresses


class Transcriber:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self._name, self._runtime = name, runtime

    def transcript(self, clip: Clip, cache: FeatureCache) -> list[Cue]:
        key = f"{self._name}@{locate(self._name).revision[:12]} speech-2"
        with suppress(ValueError, TypeError, zlib.error):  # not in the cache, or damaged there
            return [Cue(*row) for row in json.loads(zlib.decompress(cache.get(key, clip.digest) or b""))]
        parts = progress.track(_parts(clip), f"Listening to {clip.path.name}", math.ceil(clip.length * RATE / _PART))
        if cues := spoken(cue for start, sound in parts for cue in self._heard(start, sound)):
            cache.put(key, {clip.digest: zlib.compress(json.dumps(list(map(astuple, cues))).encode())})
        else:
            log.warning("%s: no speech was heard in it", clip.name)
        return cues

    def _heard(self, start: float, sound: Array) -> Iterator[Cue]:
        """The library decodes it window by window, each from the end of the last whole phrase."""
        if not _may_be_speech(sound):
            return
        from stepsight.features.torch_runtime import to_device

        processor, model = self._whisper
        # With silence after it, also a short sound is decoded to its end, and not just to its last pause.
        padded = np.pad(sound, (0, max(_WINDOW + RATE - len(sound), RATE)))
        given = processor(
            padded,
            sampling_rate=RATE,
            return_tensors="np",
            truncation=False,
            padding="longest",
            return_attention_mask=True,
        )
        task = {"task": "transcribe"} if getattr(model.generation_config, "is_multilingual", False) else {}
        decoded = model.generate(
            to_device(given.input_features, self._runtime),
            attention_mask=to_device(given.attention_mask, self._runtime),
            return_timestamps=True,
            return_segments=True,
            temperature=0.0,
            no_speech_threshold=_NO_SPEECH,
            logprob_threshold=_UNLIKELY,
            **task,
        )
        for segment in decoded["segments"][0]:
            since, until = float(segment["start"]), min(float(segment["end"]), len(sound) / RATE)
            text = processor.tokenizer.decode(segment["tokens"], skip_special_tokens=True)
            around = sound[max(round((since - 1) * RATE), 0) : round((until + 1) * RATE)]
            is_said = since < until and _may_be_speech(around)
            if is_said and len(text.encode()) < _REPETITIVE * len(zlib.compress(text.encode())):
                yield Cue(round(start + since, 2), round(start + until, 2), text)

    @cached_property
    def _whisper(self) -> tuple[Any, Any]:
        from stepsight.features.torch_runtime import load, load_frozen

        pretrained = locate(self._name)
        if pretrained.settings("config.json").get("model_type") != "whisper":
            raise StepsightError(f"{self._name}: not a Whisper model")
        return load("AutoProcessor", pretrained), load_frozen(pretrained, self._runtime, "AutoModelForSpeechSeq2Seq")


def _parts(clip: Clip) -> Iterator[tuple[float, Array]]:
    """Each with its start. A part ends in the quietest moment of its last window, so that no word is cut."""
    waiting: list[Array] = []
    start = length = 0
    for piece in sound_of(clip):
        waiting.append(piece)
        if (length := length + len(piece)) >= _PART:
            sound = np.concatenate(waiting)
            end = length - _WINDOW + int(_loudness(sound[-_WINDOW:]).argmin()) * _PAUSE + _PAUSE // 2
            yield start / RATE, sound[:end]
            waiting, start, length = [sound[end:]], start + end, length - end
    if waiting:
        yield start / RATE, np.concatenate(waiting)


def _may_be_speech(sound: Array) -> bool:
    return len(sound) >= _PAUSE and _loudness(sound).max() >= max(_SILENT, _STEADY * _loudness(sound).min())


def _loudness(sound: Array) -> Array:
    return np.sqrt(np.square(sound[: len(sound) // _PAUSE * _PAUSE]).reshape(-1, _PAUSE).mean(1))
