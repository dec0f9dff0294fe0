"""A video's sound, as speech models take it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import av
import numpy as np
from numpy.typing import NDArray

from stepsight.formats.media.video import Clip

RATE = 16_000
_LATE = RATE // 2


def sound_of(clip: Clip) -> Iterator[NDArray[np.float32]]:
    """In one channel, in pieces. Silence stands for what is missing or damaged, so that the rest keeps its time."""
    with clip.opened() as container:
        stream = next((stream for stream in container.streams.audio if stream.codec_context), None)
        resampler, done = av.AudioResampler("flt", "mono", RATE), 0
        for packet in clip.packets(container, stream) if stream else ():
            while packet.size and min(clip.seconds(packet), clip.length) * RATE > done + _LATE:
                yield np.zeros(_LATE, np.float32)
                done += _LATE
            with suppress(av.FFmpegError, ValueError):
                for mono in chain.from_iterable(map(resampler.resample, packet.decode())):
                    yield mono.to_ndarray()[0]
                    done += mono.samples
