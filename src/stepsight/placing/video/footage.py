"""The samples of one or more clips. A longer film is sampled more thinly, so it takes no more memory."""

import io
import re
import tempfile
import threading
import weakref
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from natsort import natsorted, ns
from PIL import Image

from stepsight import progress
from stepsight.errors import InputError, OnError, fail
from stepsight.features.encoder import Array
from stepsight.formats.media.assets import encoded
from stepsight.formats.media.subtitles import Cue
from stepsight.formats.media.video import Clip, refuse_too_long
from stepsight.formats.media.video_names import clock, time_tag
from stepsight.guide import Photo
from stepsight.placing.assets import Addition

PREVIEW_SIDE = 640
_MOST_SAMPLES = 1200
_FEWEST_SAMPLES = 120
_USUAL_INTERVAL = 0.5  # seconds
_THUMBNAIL = (32, 24)
_NAMED = re.compile(
    r"screen[ _-]?(record|cast|cap)|bildschirmauf|enregistrement de l|grabación de p|录屏|画面収録", re.I
)


@dataclass(frozen=True, eq=False)
class Reel:
    """A clip within the footage."""

    clip: Clip
    samples: range
    cues: list[Cue]

    @property
    def is_named_a_screen_recording(self) -> bool:
        return bool(_NAMED.search(self.clip.path.name))


class Footage:
    """Each array has a row for each sample. A sample's times count from the start of its own clip."""

    def __init__(self, clips: Sequence[Clip], cues: Sequence[list[Cue]], on_error: OnError = fail) -> None:
        length = sum(clip.length for clip in clips)
        finest = max([length / _FEWEST_SAMPLES, *(clip.frame_seconds for clip in clips)])
        self.interval = max(length / _MOST_SAMPLES, min(_USUAL_INTERVAL, finest))
        self.reels: list[Reel] = []
        self._previews, self._offsets, self._lock = tempfile.TemporaryFile(), [0], threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._previews.close)
        rows: list[tuple[float, float, float, Array]] = []
        for clip, said in zip(clips, cues, strict=True):
            own = self._sample(clip, on_error)
            if own:
                self.reels.append(Reel(clip, range(len(rows), len(rows) + len(own)), said))
                ends = [*(time for time, _, _ in own[1:]), max(clip.length, own[-1][0] + 0.001)]
                rows += [(time, end, sharp, small) for (time, sharp, small), end in zip(own, ends, strict=True)]
        self.times, self.ends, self.sharpness, self.thumbnails = (np.array([row[n] for row in rows]) for n in range(4))

    def _sample(self, clip: Clip, on_error: OnError) -> list[tuple[float, float, Array]]:
        rows, done = [], 0
        with progress.task(f"Watching {clip.path.name}", int(clip.length)) as advance:
            try:
                for time, picture in clip.frames(self.interval, PREVIEW_SIDE):
                    picture.save(self._previews, "JPEG", quality=85)
                    self._offsets.append(self._previews.tell())
                    rows.append(
                        (time, _sharpness(picture), np.asarray(picture.resize(_THUMBNAIL, Image.Resampling.BOX)))
                    )
                    advance(int(time) - done)
                    done = int(time)
            except InputError as error:
                on_error(error)
        return rows

    def reel(self, sample: int) -> Reel:
        return next(reel for reel in self.reels if sample in reel.samples)

    def start(self, samples: range) -> float:
        """A clip's first sample is the last frame of its interval, and stands for those before it too."""
        return 0.0 if samples[0] == self.reel(samples[0]).samples[0] else float(self.times[samples[0]])

    def seconds(self, samples: range) -> float:
        return float(self.ends[samples[-1]] - self.times[samples[0]])

    def sample_at(self, reel: Reel, time: float) -> int:
        return reel.samples[max(int(np.searchsorted(self.times[reel.samples], time + 1e-4)) - 1, 0)]

    def preview(self, sample: int) -> Photo:
        with self._lock:
            self._previews.seek(self._offsets[sample])
            return Photo(self.name(sample), data=self._previews.read(self._offsets[sample + 1] - self._offsets[sample]))

    def grey(self, sample: int, size: tuple[int, int]) -> Array:
        with Image.open(io.BytesIO(self.preview(sample).data or b"")) as picture:
            picture.draft("L", size)
            return np.asarray(picture.convert("L").resize(size, Image.Resampling.BOX))

    def frames(self, samples: Sequence[int], suffix: str, longest_side: int | None = None) -> Iterator[Photo]:
        """Decoded anew, as files of that suffix. The samples must rise."""
        for reel, group in groupby(samples, key=self.reel):
            own = list(group)
            for sample, picture in zip(own, reel.clip.frames_at(self.times[own], longest_side), strict=True):
                yield Photo(self.name(sample), data=encoded(picture, suffix, full_quality=True))

    def additions(self, samples: Mapping[int, int], screens: Container[Reel]) -> list[Addition]:
        """Each step's sample at its full size, for a page. In one pass, since a clip may have but one key frame."""
        rising, made = sorted(samples, key=samples.__getitem__), []
        with progress.task("Fetching stills", len(rising)) as advance:
            for reel, group in groupby(rising, key=lambda step: self.reel(samples[step])):
                steps, is_screen = list(group), reel in screens
                photos = self.frames([samples[step] for step in steps], ".png" if is_screen else ".jpg")
                for step, photo in zip(steps, photos, strict=True):
                    made.append(Addition(step, photo, reel.clip.digest, is_screen, time_tag(self.times[samples[step]])))
                    advance(1)
        return made

    def name(self, sample: int) -> str:
        return f"{self.reel(sample).clip.name} at {clock(self.times[sample])}"


def open_clips(names: Sequence[str], in_order: bool, on_error: OnError) -> list[Clip]:
    """As given; with `in_order`, by the time of recording if all have one, else by name."""
    clips = []
    for name in names:
        try:
            clips.append(Clip(name))
        except InputError as error:
            on_error(error)
    if len(clips) > 1:
        refuse_too_long(f"{clips[0].name} with the other clips", sum(clip.length for clip in clips))
    if in_order:
        clips = natsorted(clips, key=lambda clip: clip.name, alg=ns.PATH | ns.IGNORECASE)
    return sorted(clips, key=lambda clip: clip.created) if in_order and all(clip.created for clip in clips) else clips


def _sharpness(picture: Image.Image) -> float:
    """The variance of the Laplacian, which blur and fading both lower."""
    grey = np.pad(np.asarray(picture.convert("L"), np.int16), 1, "edge")
    laplacian = 4 * grey[1:-1, 1:-1] - grey[2:, 1:-1] - grey[:-2, 1:-1] - grey[1:-1, 2:] - grey[1:-1, :-2]
    return float(laplacian.var(dtype=np.float32))
