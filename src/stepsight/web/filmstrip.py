"""A film's frames, as the page names and shows them."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stepsight.formats.media.assets import LONGEST_SIDE, mark
from stepsight.formats.media.video_names import clock, time_tag
from stepsight.guide import Photo
from stepsight.placing.assets import Addition

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film


class Filmstrip:
    def __init__(self, film: "Film") -> None:
        self.film = film
        frames = [(reel.clip, time) for reel in film.footage.reels for time in film.footage.times[reel.samples]]
        self.labels = [f"{Path(clip.name).name} at {clock(time)}.{int(time % 1 * 10)}" for clip, time in frames]
        self.ids = [f"{mark(clip.digest)}-{time_tag(time)}" for clip, time in frames]
        """By the clip's content and the time, so that a pick means the same frame in a later run."""
        self.samples = {frame: sample for sample, frame in enumerate(self.ids)}

    @cached_property
    def alternatives(self) -> list[int]:
        return self.film.alternatives()

    def frame(self, sample: int, large: bool) -> Photo:
        footage = self.film.footage
        return next(footage.frames([sample], ".jpg", LONGEST_SIDE)) if large else footage.preview(sample)

    def additions(self, samples: Mapping[int, int]) -> list[Addition]:
        """For each step, that sample at its full size."""
        footage = self.film.footage
        return footage.additions(samples, {footage.reel(scene.best) for scene in self.film.scenes if scene.is_screen})
