"""Tiny videos, for the tests and the fuzzer."""

from fractions import Fraction

import av
from camera import scene

CODECS = {".webm": "libvpx-vp9", ".gif": "gif", ".avi": "mpeg4"}


def write_video(path, pictures, *, rate=4, codec=None, turn=0, options=None, container=None, prepare=None, times=None):
    """`times` gives each picture's own, in seconds. `prepare` may change the stream before the first frame."""
    codec = codec or CODECS.get(path.suffix.lower(), "libx264")
    quick = {
        "libx264": {"preset": "veryfast"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=1"},
        "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    }
    with av.open(str(path), "w", options=container or {}) as file:
        stream = file.add_stream(codec, rate, options=quick.get(codec, {}) | (options or {}))
        stream.width, stream.height = pictures[0].size
        stream.pix_fmt, stream.thread_count = "rgb8" if codec == "gif" else "yuv420p", 1
        if turn:
            stream.set_display_rotation(turn)
        if prepare:
            prepare(stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = round(times[number] * rate) if times else number, Fraction(1, rate)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def stays(*colours_and_seconds, rate=4):
    """Frames that show a scene of each colour for so long."""
    scenes = [(scene(colour, seed).resize((160, 120)), n) for seed, (colour, n) in enumerate(colours_and_seconds)]
    return [picture for picture, seconds in scenes for _ in range(round(seconds * rate))]
