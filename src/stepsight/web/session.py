"""The state behind the local page: the page being edited, the user's pins and their history."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepsight.guide import Photo
from stepsight.placing.corrections import Corrections
from stepsight.placing.page_edit import Changes, PageEdit
from stepsight.placing.roll import SURE, Pins, Roll, summary
from stepsight.web.filmstrip import Filmstrip

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film, Picks, Still


@dataclass(frozen=True)
class _Choices:
    photos: Corrections
    picks: "Picks"


class Session:
    """Pins live here and not in the browser, so that closing the tab loses nothing."""

    def __init__(
        self,
        open_page: Callable[[], PageEdit],
        make_roll: Callable[[PageEdit], Roll],
        make_film: Callable[[PageEdit], "Film | None"] = lambda edit: None,
    ) -> None:
        self._open_page, self._make_roll, self._make_film = open_page, make_roll, make_film
        self._readings = 0
        edit = open_page()
        self._begin(edit, make_roll(edit), {}, {})

    def _begin(self, edit: PageEdit, roll: Roll, pins: Pins, picks: "Picks") -> None:
        film = self._make_film(edit)
        self.edit, self.roll, self.strip = edit, roll, film and Filmstrip(film)
        self._readings += 1
        self._history = [_Choices(Corrections(pins), picks)]
        self._saved = dict(roll.in_guide), dict(film.in_guide if film else {})
        shown = [(index, photo) for index, step in enumerate(self.roll.steps) for photo in step.photos]
        self._shown = [(index, photo) for index, photo in shown if photo.source]
        photos = [*self.roll.photos, *(photo for _, photo in self._shown)]
        self.sources = [source for photo in photos if (source := photo.source)]
        """All that the page may ask for, by index: the loose photos, then those in the guide."""

    def pin(self, photo: int, step: int | None) -> None:
        self._remember(replace(self._now, photos=self._now.photos.with_pin(self.roll, photo, step)))

    def unpin(self, photo: int) -> None:
        self._remember(replace(self._now, photos=self._now.photos.without_pin(photo)))

    def pick(self, step: int, sample: int | None) -> None:
        self._remember(replace(self._now, picks={**self._now.picks, step: sample}))

    def unpick(self, step: int) -> None:
        self._remember(replace(self._now, picks={own: at for own, at in self._now.picks.items() if own != step}))

    def undo(self) -> None:
        if len(self._history) > 1:
            self._history.pop()

    def save(self) -> None:
        solution, stills = self._now.photos.solve(self.roll), self._stills()
        self.edit.save(
            Changes(self.roll.additions(solution) + (self.strip.film.additions(stills) if self.strip else []))
        )
        self._saved = solution.placed, _samples(stills)

    def reread(self) -> None:
        """Reads the page again after it changed on disk. A pin stays if its photo and its step are still there."""
        edit = self._open_page()
        roll = self._make_roll(edit)
        photos = {photo: index for index, photo in enumerate(roll.photos)}
        steps = {None: None, **_same_steps(self.roll, roll)}
        pins = {self.roll.photos[index]: step for index, step in self._now.photos.pins.items()}
        kept = {photos[p]: steps[step] for p, step in pins.items() if p in photos and step in steps}
        picks = {new: sample for old, sample in self._now.picks.items() if (new := steps.get(old)) is not None}
        self._begin(edit, roll, kept, picks)

    @property
    def _now(self) -> _Choices:
        return self._history[-1]

    def _stills(self) -> dict[int, "Still"]:
        return self.strip.film.solve(self._now.picks) if self.strip else {}

    def _remember(self, choices: _Choices) -> None:
        if (choices.photos.pins, choices.picks) != (self._now.photos.pins, self._now.picks):
            self._history.append(choices)

    def state(self) -> dict[str, Any]:
        roll, pins = self.roll, self._now.photos.pins
        solution, stills = self._now.photos.solve(roll), self._stills()
        titles = {guide.id: guide.title for guide in roll.guides}
        return {
            "reading": self._readings,
            "title": roll.guides[0].title or self.edit.file.stem,
            "file": str(self.edit.file),
            "canUndo": len(self._history) > 1,
            "saved": (solution.placed, _samples(stills)) == self._saved,
            "film": self.strip and self.strip.state(stills, self._now.picks),
            "steps": [
                {
                    "number": number,
                    "section": titles[guide] if number == 1 and len(titles) > 1 else "",
                    "title": summary(step),
                    "text": step.text,
                }
                for step, (guide, number) in zip(roll.steps, roll.numbers, strict=True)
            ],
            "shown": [
                {"id": index, "name": _short_name(photo), "step": step}
                for index, (step, photo) in enumerate(self._shown, len(roll.photos))
            ],
            "photos": [
                {
                    "id": index,
                    "name": _short_name(roll.photos[index]),
                    "step": said.step,
                    "confidence": said.confidence,
                    "runnerUp": said.runner_up,
                    "runnerUpConfidence": said.runner_up_confidence,
                    "pinned": index in pins,
                    "repeats": solution.repeats.get(index),
                    "doubtful": bool(said.confidence < SURE) and index not in solution.repeats,
                }
                for index, said in enumerate(solution.proposals)
                if index not in roll.in_guide
            ],
        }


def _samples(stills: dict[int, "Still"]) -> dict[int, int]:
    return {step: still.sample for step, still in stills.items()}


def _short_name(photo: Photo) -> str:
    return Path(photo.name).name if photo.path else photo.label


def _same_steps(old: Roll, new: Roll) -> dict[int | None, int | None]:
    """Steps that were left alone or reworded in place, from their old index to their new one."""
    before, after = ([summary(step) for step in roll.steps] for roll in (old, new))
    same: dict[int | None, int | None] = {}
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if end - start == new_end - new_start:
            same.update(zip(range(start, end), range(new_start, new_end), strict=True))
    return same
