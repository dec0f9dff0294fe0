"""What the page is told of a film."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepsight.formats.media.assets import LONGEST_SIDE
from stepsight.formats.media.video_names import clock
from stepsight.placing.roll import SURE

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film, Picks, Still


class Filmstrip:
    def __init__(self, film: "Film") -> None:
        self.film, self.samples = film, len(film.footage.times)

    def picture(self, sample: int, large: bool) -> bytes:
        footage = self.film.footage
        return (next(footage.frames([sample], ".jpg", LONGEST_SIDE)) if large else footage.preview(sample)).data or b""

    def state(self, stills: Mapping[int, "Still"], picks: "Picks") -> dict[str, Any]:
        return self._frames | {"stills": list(self._stills(stills, picks))}

    @cached_property
    def _frames(self) -> dict[str, Any]:
        footage = self.film.footage
        labels = [
            f"{Path(reel.clip.name).name} at {clock(time)}.{int(time % 1 * 10)}"
            for reel in footage.reels
            for time in footage.times[reel.samples]
        ]
        return {"labels": labels, "frames": self.film.alternatives()}

    def _stills(self, stills: Mapping[int, "Still"], picks: "Picks") -> Iterator[dict[str, Any]]:
        """`near` is where a step's strip opens: at its still, or else where the step before it ends."""
        near = 0
        for step in range(len(self.film.steps)):
            still = stills.get(step)
            if step not in self.film.in_guide:
                yield {
                    "step": step,
                    "sample": still and still.sample,
                    "near": still.sample if still else near,
                    "stretch": [still.stretch.start, still.stretch.stop] if still else [0, 0],
                    "confidence": still.confidence if still else 0,
                    "pinned": step in picks,
                    "doubtful": bool(still and still.confidence < SURE),
                }
            if still:
                later = (sample for sample in self._frames["frames"] if sample >= still.stretch.stop)
                near = next(later, self.samples - 1)
