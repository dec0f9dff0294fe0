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
_PAUSE = RATE // 4
_SILENT = 0.002  # root mean square
# Whisper makes up words for noise. The last two are its authors' tests for that.
_STEADY = 1.4  # times the quietest moment: a hum or a hiss gets no louder, and speech does
_NO_SPEECH = 0.6
_REPETITIVE = 2.4  # how well the text compresses


class Transcriber:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self._name, self._runtime = name, runtime

    def transcript(self, clip: Clip, cache: FeatureCache) -> list[Cue]:
        key = f"{self._name}@{locate(self._name).revision[:12]} speech-1"
        with suppress(ValueError, TypeError, zlib.error):  # not in the cache, or damaged there
            return [Cue(*row) for row in json.loads(zlib.decompress(cache.get(key, clip.digest) or b""))]
        windows = progress.track(_windows(clip), f"Listening to {clip.path.name}", math.ceil(clip.length / 27))
        if cues := spoken(cue for start, sound in windows for cue in self._heard(start, sound)):
            cache.put(key, {clip.digest: zlib.compress(json.dumps(list(map(astuple, cues))).encode())})
        else:
            log.warning("%s: no speech was heard in it", clip.name)
        return cues

    def _heard(self, start: float, sound: Array) -> Iterator[Cue]:
        if len(sound) < _PAUSE or _loudness(sound).max() < max(_SILENT, _STEADY * _loudness(sound).min()):
            return
        from stepsight.features.torch_runtime import to_device

        processor, model = self._whisper
        mel = to_device(processor(sound, sampling_rate=RATE, return_tensors="np").input_features, self._runtime)
        encoded, settings = model.get_encoder()(mel), model.generation_config
        opening = to_device(np.array([[settings.decoder_start_token_id]]), self._runtime)
        first = model(encoder_outputs=encoded, decoder_input_ids=opening).logits[0, 0].float().softmax(-1)
        if first[settings.no_timestamps_token_id - 1] > _NO_SPEECH:
            return
        task = {"task": "transcribe"} if getattr(settings, "is_multilingual", False) else {}
        tokens = model.generate(
            encoder_outputs=encoded, return_timestamps=True, force_unique_generate_call=True, **task
        )
        end = len(sound) / RATE
        for part in processor.tokenizer.decode(tokens[0], skip_special_tokens=True, output_offsets=True)["offsets"]:
            (since, until), text = part["timestamp"], part["text"].encode()
            if since < end and len(text) < _REPETITIVE * len(zlib.compress(text)):
                yield Cue(round(start + since, 2), round(start + min(until or end, end), 2), part["text"])

    @cached_property
    def _whisper(self) -> tuple[Any, Any]:
        from stepsight.features.torch_runtime import load, load_frozen

        pretrained = locate(self._name)
        if pretrained.settings("config.json").get("model_type") != "whisper":
            raise StepsightError(f"{self._name}: not a Whisper model")
        return load("AutoProcessor", pretrained), load_frozen(pretrained, self._runtime, "AutoModelForSpeechSeq2Seq")


def _windows(clip: Clip) -> Iterator[tuple[float, Array]]:
    """Each with its start. A window ends in the quietest moment of its last seconds, so that no word is cut."""
    waiting, start = np.zeros(0, np.float32), 0
    for piece in sound_of(clip):
        waiting = np.concatenate([waiting, piece])
        while len(waiting) >= _WINDOW:
            earliest = _WINDOW * 4 // 5
            end = earliest + int(_loudness(waiting[earliest:_WINDOW]).argmin()) * _PAUSE + _PAUSE // 2
            yield start / RATE, waiting[:end]
            waiting, start = waiting[end:], start + end
    yield start / RATE, waiting


def _loudness(sound: Array) -> Array:
    return np.sqrt(np.square(sound[: len(sound) // _PAUSE * _PAUSE]).reshape(-1, _PAUSE).mean(1))
