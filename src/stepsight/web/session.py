"""The state behind the local page: the page being edited, the user's pins and their history."""

import difflib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stepsight.guide import Photo
from stepsight.placing.corrections import Corrections
from stepsight.placing.page_edit import PageEdit
from stepsight.placing.roll import SURE, Pins, Roll, summary


class Session:
    """Pins live here and not in the browser, so that closing the tab loses nothing."""

    def __init__(self, open_page: Callable[[], PageEdit], make_roll: Callable[[PageEdit], Roll]) -> None:
        self._open_page, self._make_roll = open_page, make_roll
        self._readings = 0
        edit = open_page()
        self._begin(edit, make_roll(edit), {})

    def _begin(self, edit: PageEdit, roll: Roll, pins: Pins) -> None:
        self.edit, self.roll = edit, roll
        self._readings += 1
        self._history = [Corrections(pins)]
        self._saved: dict[int, int] = dict(self.roll.in_guide)
        shown = [(index, photo) for index, step in enumerate(self.roll.steps) for photo in step.photos]
        self._shown = [(index, photo) for index, photo in shown if photo.source]
        photos = [*self.roll.photos, *(photo for _, photo in self._shown)]
        self.sources = [source for photo in photos if (source := photo.source)]
        """All that the page may ask for, by index: the loose photos, then those in the guide."""

    def pin(self, photo: int, step: int | None) -> None:
        self._remember(self._history[-1].with_pin(self.roll, photo, step))

    def unpin(self, photo: int) -> None:
        self._remember(self._history[-1].without_pin(photo))

    def undo(self) -> None:
        if len(self._history) > 1:
            self._history.pop()

    def save(self) -> None:
        solution = self._history[-1].solve(self.roll)
        self.edit.save(self.roll.additions(solution))
        self._saved = solution.placed

    def reread(self) -> None:
        """Reads the page again after it changed on disk. A pin stays if its photo and its step are still there."""
        edit = self._open_page()
        roll = self._make_roll(edit)
        photos = {photo: index for index, photo in enumerate(roll.photos)}
        steps = {None: None, **_same_steps(self.roll, roll)}
        pins = {self.roll.photos[index]: step for index, step in self._history[-1].pins.items()}
        self._begin(edit, roll, {photos[p]: steps[step] for p, step in pins.items() if p in photos and step in steps})

    def _remember(self, corrections: Corrections) -> None:
        if corrections.pins != self._history[-1].pins:
            self._history.append(corrections)

    def state(self) -> dict[str, Any]:
        roll, pins = self.roll, self._history[-1].pins
        solution = self._history[-1].solve(roll)
        titles = {guide.id: guide.title for guide in roll.guides}
        return {
            "reading": self._readings,
            "title": roll.guides[0].title or self.edit.file.stem,
            "file": str(self.edit.file),
            "canUndo": len(self._history) > 1,
            "saved": solution.placed == self._saved,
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
