"""A video's frames, read with PyAV. Times are seconds from the start of the file, as a player shows them."""

import hashlib
import logging
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from stepsight import limits
from stepsight.errors import InputError, StepsightError
from stepsight.formats.confinement import allowed
from stepsight.formats.media.frames import Painter
from stepsight.formats.media.photos import LFS_POINTER
from stepsight.formats.media.video_names import clock
from stepsight.machine import thread_count

log = logging.getLogger(__name__)

# FFmpeg goes by content, and some of its other formats are playlists that open further files and addresses.
_ONLY_VIDEOS = {
    "format_whitelist": "mov,matroska,gif,avi,mpegts,mpeg,asf,flv,mpegvideo,h264",
    "protocol_whitelist": "file",
}
_SHORT_BY = 2.0  # seconds: a stated length is not exact
_STEADY_GAP = 0.11  # seconds: with no longer gap between frames, a frame that is passed over is not missed
_DECODERS = 4  # each thread holds frames of its own
_DIGESTED = 1 << 20


class Clip:
    """One file. Opening it decodes nothing."""

    def __init__(self, name: str) -> None:
        self.name, self.path = name, Path(name)
        with self.opened() as container:
            stream = self._stream(container)
            self._start = (container.start_time or 0) / av.time_base
            self._stated = _stated_length(container, stream)
            self.created: str = container.metadata.get("creation_time", "")
            limits.enforce(name, stream.width * stream.height, limits.VIDEO_PIXELS, "pixels in a frame")
            refuse_too_long(name, self._stated)
            self._damaged_at: float | None = None
            self._index(container, stream)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        if not self.path.is_file():
            raise InputError(f"{self.name}: {'not a file' if self.path.exists() else 'no such video'}")
        try:
            container = av.open(
                f"file:{allowed(self.path).absolute()}", container_options=dict(_ONLY_VIDEOS), metadata_errors="replace"
            )
        except PermissionError as error:
            raise InputError(f"{self.name}: {error.strerror}") from error
        except (av.FFmpegError, ValueError) as error:
            raise InputError(f"{self.name}: {self._why_unopened()}") from error
        with container:
            yield container

    @cached_property
    def digest(self) -> str:
        """Of its size and both ends: reading all of it would take longer than decoding it."""
        size = self.path.stat().st_size
        with self.path.open("rb") as stream:
            start = stream.read(_DIGESTED)
            stream.seek(max(size - _DIGESTED, 0))
            return hashlib.sha256(b"%d %b %b" % (size, start, stream.read())).hexdigest()

    def frames(self, interval: float, longest_side: int) -> Iterator[tuple[float, Image.Image]]:
        """About one for each `interval`: the last that is shown before it ends. A frame that stays comes once."""
        with self.opened() as container:
            stream, painter = self._stream(container), Painter(longest_side)
            if self._key_gap <= 2.2 * interval:  # as from phones: a thirtieth of the work, and their best frames
                stream.codec_context.skip_frame = "NONKEY"
            elif self._frame_gap <= min(_STEADY_GAP, interval / 4):
                stream.codec_context.skip_frame = "NONREF"
            held = None
            for time, frame in self._decoded(container, stream):
                if held and time // interval > held[0] // interval:
                    yield held[0], painter.picture(held[1], stream.sample_aspect_ratio)
                held = time, frame
            if held is None:
                raise InputError(f"{self.name}: damaged, not one frame can be read")
            yield held[0], painter.picture(held[1], stream.sample_aspect_ratio)
        self._warn_of_damage()

    def frames_at(self, times: Iterable[float], longest_side: int | None = None) -> Iterator[Image.Image]:
        """The frame that is shown at each time, which must rise."""
        with self.opened() as container:
            stream, painter = self._stream(container), Painter(longest_side)
            shown = ahead = None
            for time in times:
                key = max(int(np.searchsorted(self._keys, time + 1e-3)) - 1, 0)
                # An MPEG stream has no index, so a seek may land late. Each try begins further back.
                for back in (key, key - 1, key - 4, 0):
                    if shown is None or shown[0] < self._keys[key]:
                        decoded = self._decoded_from(container, stream, max(back, 0))
                        shown, ahead = None, next(decoded, None)
                    while ahead and (ahead[0] <= time + 1e-3 or (shown is None and back <= 0)):
                        shown, ahead = ahead, next(decoded, None)
                    if shown:
                        break
                if shown is None:
                    raise InputError(f"{self.name}: damaged, the frame at {clock(time)} cannot be read")
                yield painter.picture(shown[1], stream.sample_aspect_ratio)

    def seconds(self, timed: Any) -> float:
        """When a packet or a frame of any of its streams is due."""
        stamp = timed.dts if timed.pts is None else timed.pts
        return float((stamp or 0) * timed.time_base) - self._start

    def _stream(self, container: Any) -> Any:
        """A sound file's cover is a stream of one picture."""
        moving = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not moving:
            raise InputError(f"{self.name}: {'holds only sound' if container.streams.audio else 'damaged'}, no video")
        stream = moving[0]
        if stream.codec_context is None:
            raise InputError(f"{self.name}: its codec is unknown; export it as H.264 in MP4")
        stream.thread_type, stream.thread_count = "AUTO", min(thread_count(), _DECODERS)
        stream.codec_context.options["max_pixels"] = str(limits.VIDEO_PIXELS)  # the size may change midway
        return stream

    def _index(self, container: Any, stream: Any) -> None:
        """A browser's recording states no length, and one that is cut off states more than it has."""
        times, keys, self.length = array("d"), [], 0.0
        self._all_streams_end = 0.0
        for packet in filter(lambda packet: packet.size, self.packets(container, list(container.streams))):
            end = (time := self.seconds(packet)) + float((packet.duration or 0) * packet.time_base)
            self._all_streams_end = max(self._all_streams_end, end)
            keys += [time] * (packet.is_keyframe and packet.stream_index == stream.index)
            if packet.stream_index == stream.index and not packet.is_discard:  # a trim keeps frames that it hides
                times.append(time)
                self.length = max(self.length, end)
                refuse_too_long(self.name, self.length)
        if self.length <= 0:
            raise InputError(f"{self.name}: damaged, not one frame can be read")
        self._keys = np.sort(keys or [0.0])
        self._key_gap = np.diff([0, *self._keys[self._keys >= 0], self.length]).max() if keys else np.inf
        gaps = np.diff(np.sort(times), append=self.length)
        self._frame_gap, self.frame_seconds = gaps.max(), float(np.median(gaps))

    def packets(self, container: Any, streams: Any) -> Iterator[Any]:
        """Up to the first fault in the file's structure."""
        try:
            yield from container.demux(streams)
        except (av.FFmpegError, IndexError):  # PyAV raises the latter for a stream that the header did not list
            self._damaged_at = self.length if self._damaged_at is None else self._damaged_at

    def _decoded_from(self, container: Any, stream: Any, key: int) -> Iterator[tuple[float, Any]]:
        try:
            container.seek(round((self._keys[key] - (key == 0) + self._start) / stream.time_base), stream=stream)
        except av.FFmpegError:
            with self.opened() as anew:
                yield from self._decoded(anew, self._stream(anew))
        else:
            yield from self._decoded(container, stream)

    def _decoded(self, container: Any, stream: Any) -> Iterator[tuple[float, Any]]:
        last = -1.0
        for packet in self.packets(container, stream):
            try:
                frames = packet.decode()
            except av.error.MemoryError as error:
                raise StepsightError(f"{self.name}: ran out of memory while decoding it") from error
            except av.FFmpegError:
                frames = [None]
            for frame in frames:
                if frame is None or frame.is_corrupt:
                    self._damaged_at = max(last, 0) if self._damaged_at is None else self._damaged_at
                elif last < (time := round(max(self.seconds(frame), 0), 3)) <= self.length:
                    yield (last := time), frame

    def _warn_of_damage(self) -> None:
        if self._all_streams_end < self._stated - max(_SHORT_BY, 2 * self._frame_gap):
            log.warning("%s: cut off, so only %s of %s is read", self.name, clock(self.length), clock(self._stated))
        elif self._damaged_at is not None:
            log.warning("%s: damaged at %s; what can be decoded is used", self.name, clock(self._damaged_at))

    def _why_unopened(self) -> str:
        with self.path.open("rb") as stream:
            start = stream.read(64)
        if start[4:8] == b"ftyp":
            return "its index is missing or damaged, as when a recording or a copy is cut off; copy it again"
        if start.startswith(LFS_POINTER):
            return "a Git LFS pointer, not the video; run `git lfs pull`"
        return "not a video in a known format (MP4, MOV, WebM, MKV, AVI, GIF)" if start else "empty file"


def _stated_length(container: Any, stream: Any) -> float:
    """Matroska states when it ends, however late it starts."""
    if "matroska" in container.format.name:
        return float(((container.duration or 0) - (container.start_time or 0)) / av.time_base)
    return float(stream.duration * stream.time_base if stream.duration else (container.duration or 0) / av.time_base)


def refuse_too_long(name: str, seconds: float) -> None:
    if seconds > limits.VIDEO_HOURS * 3600:
        raise InputError(f"{name}: lasts {clock(seconds)}, over the limit of {limits.VIDEO_HOURS} hours; cut it first")
