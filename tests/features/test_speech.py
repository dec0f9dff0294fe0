from pathlib import Path

import av
import numpy as np
import pytest
from videos import stays

from stepsight.features.cache import FeatureCache
from stepsight.features.encoder import Runtime
from stepsight.features.speech import Transcriber
from stepsight.formats.media.sound import RATE, sound_of
from stepsight.formats.media.video import Clip


def narrated(file, seconds, speech_at=None, sound_from=0):
    """With a steady hiss."""
    sound = np.random.default_rng(0).normal(0, 0.01, seconds * RATE).astype(np.float32)
    if speech_at is not None:
        with av.open(Path(__file__).parents[1] / "data/speech.opus") as source:
            resampler = av.AudioResampler("flt", "mono", RATE)
            speech = np.concatenate([m.to_ndarray()[0] for frame in source.decode() for m in resampler.resample(frame)])
        for second in np.atleast_1d(speech_at):
            sound[second * RATE :][: len(speech)] += speech
    with av.open(file, "w") as container:
        video, audio = container.add_stream("mpeg4", 1), container.add_stream("flac", RATE, layout="mono")
        video.width, video.height = 160, 120
        for picture in stays(("red", seconds), rate=1):
            container.mux(video.encode(av.VideoFrame.from_image(picture)))
        frame = av.AudioFrame.from_ndarray(sound[None, sound_from * RATE :], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, sound_from * RATE
        container.mux(audio.encode(frame) + audio.encode() + video.encode())
    return Clip(str(file))


def test_sound_that_starts_late_keeps_its_time(tmp_path):
    sound = np.concatenate(list(sound_of(narrated(tmp_path / "a.mkv", 9, speech_at=5, sound_from=3))))
    assert 4.7 < np.flatnonzero(np.abs(sound) > 0.1)[0] / RATE < 5.6


@pytest.mark.slow
@pytest.mark.network
def test_whisper_hears_words_at_their_time_and_none_in_noise(tmp_path):
    clip, cache = narrated(tmp_path / "a.mkv", 70, speech_at=[2, 28]), FeatureCache()
    first, across_windows = cues = Transcriber("openai/whisper-tiny", Runtime()).transcript(clip, cache)
    assert all("the middle with the" in cue.text for cue in cues)
    assert first.start < 3 < first.end <= across_windows.start < 29 < across_windows.end < 40

    again = Transcriber("openai/whisper-tiny", Runtime())
    again._whisper = None  # so that it cannot listen
    assert again.transcript(clip, cache) == cues
