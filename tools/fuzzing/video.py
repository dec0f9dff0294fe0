"""Videos and subtitles."""

import io
import logging.handlers
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np

from fuzzing.damage import Reader, with_odd_bytes
from stepsight import limits
from stepsight.formats.media.sound import sound_of
from stepsight.formats.media.subtitles import read_subtitles, subtitles_of
from stepsight.formats.media.video import Clip

FRAMES, RATE = 12, 2
TIMES = [(f"00:00:0{n}.000", f"00:00:0{n}.900") for n in range(4)]
WORDS = ["<i>Mash</i> them", "Stir &amp; wait", "Café\nau lait", "Flip it"]
VTT = "WEBVTT\n\nNOTE a\n\n" + "".join(f"{a} --> {b}\n{words}\n\n" for (a, b), words in zip(TIMES, WORDS, strict=True))
SRT = VTT.partition("NOTE a\n\n")[2].replace(".", ",")


@cache
def whole_videos() -> list[bytes]:
    kinds = [("mp4", "libx264"), ("matroska", "libx264"), ("webm", "libvpx-vp9"), ("gif", "gif"), ("avi", "mpeg4")]
    files = []
    for kind, codec in [*kinds, ("mpegts", "libx264")]:
        with av.open(data := io.BytesIO(), "w", kind, options={"fflags": "+bitexact"}) as container:
            stream = container.add_stream(codec, RATE, options={"g": "4"})
            stream.width, stream.height, stream.thread_count = 32, 16, 1
            stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"
            sound = container.add_stream("aac", 8000, layout="mono") if kind in ("mp4", "matroska") else None
            for pixels in np.random.default_rng(0).integers(0, 256, (FRAMES, 16, 32, 3), np.uint8):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
            container.mux(stream.encode())
            if sound:
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
                silence.sample_rate, silence.pts = 8000, 0
                container.mux(sound.encode(silence) + sound.encode())
        files.append(data.getvalue())
    return files


@contextmanager
def warnings() -> Iterator[list[logging.LogRecord]]:
    logger, handler = logging.getLogger("stepsight"), logging.handlers.BufferingHandler(1000)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


def read_video(file: Path) -> None:
    with warnings() as warned, patch.object(limits, "VIDEO_PIXELS", 1_000_000):
        clip = Clip(str(file))
        times = [time for time, picture in clip.frames(0.5, 64) if picture.mode == "RGB"]
        assert times == sorted(set(times)) and times[0] >= 0 and times[-1] <= clip.length
        assert len(list(clip.frames_at(times[::5]))) == len(times[::5])
        subtitles_of(clip)
        sum(map(len, sound_of(clip)))
    # Cut off, and yet read. A GIF and an MPEG stream state no length, so nothing tells that of them.
    if any(whole.startswith(file.read_bytes()) for whole in whole_videos() if not whole.startswith(b"G")):
        assert warned or len(times) >= FRAMES - 2 * RATE


def read_cues(file: Path) -> None:
    with warnings() as warned:
        cues = read_subtitles(file)
    assert all(cue.text and cue.start <= cue.end for cue in cues)
    if not warned and re.search(rb"\n\n00:00:03.000 --> 00:00:03.900\nFlip it\n", file.read_bytes()):
        assert any("Flip it" in cue.text for cue in cues)


READERS = {
    "video.mp4": Reader(lambda chance: with_odd_bytes(chance.choice(whole_videos()), chance), read_video),
    "subtitles.srt": Reader(lambda chance: with_odd_bytes(chance.choice([SRT, VTT]).encode(), chance), read_cues),
}
