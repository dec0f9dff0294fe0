"""Puts each kind of fault, and its repair, into plain words."""

from dataclasses import dataclass
from pathlib import Path

from stepsight.checking.findings import Counterpart, Finding
from stepsight.checking.inventory import Placed
from stepsight.formats.sites.remote import is_remote
from stepsight.guide import Guide, Photo

_INSTRUCTION_CHARACTERS = 600
_QUOTE_CHARACTERS = 50


@dataclass(frozen=True)
class Messages:
    guide: Guide

    def missing(self, placed: Placed, cause: str) -> Finding:
        photo = placed[1]
        if photo.flaw:
            repair = "Correct the spelling." if photo.path else "Move the photo into the site, and correct the path."
            return self._finding(placed, "missing", 1, f"{photo.name} {photo.flaw}.", repair)
        message = f"{photo.name} does not exist." if photo.path else f"{photo.name} is gone: {cause}."
        return self._finding(placed, "missing", 1, message, "Add the photo, or correct its path.")

    def unreadable(self, placed: Placed, cause: str) -> Finding:
        cause, _, advice = cause.partition("; ")
        repair = f"{advice[0].upper()}{advice[1:]}." if advice else "Replace the file with a good copy of the photo."
        return self._finding(placed, "unreadable", 1, f"{_name(placed[1])} cannot be opened: {cause}.", repair)

    def duplicate(self, placed: Placed, first: Placed, is_exact: bool, confidence: float) -> Finding:
        original = "the photo" if _name(placed[1]) == _name(first[1]) else _name(first[1])
        verb = "repeats" if is_exact else "is a resized or re-saved copy of"
        message = f"{_name(placed[1])} {verb} {original} {self._at(first)}."
        repair = "Replace one of the two with the photo that was meant, or remove it."
        return self._finding(placed, "duplicate", confidence, message, repair, self._counterpart(*first))

    def swapped(self, placed: Placed, other: Placed, confidence: float) -> Finding:
        message = f"{_name(placed[1])} seems to have changed places with {_name(other[1])} {self._at(other)}."
        repair = f"Swap the two, so that this one stands at {self._step(other[0])}."
        return self._finding(placed, "swapped", confidence, message, repair, self._counterpart(*other))

    def misplaced(self, placed: Placed, better: int, confidence: float) -> Finding:
        message = f"{_name(placed[1])} seems to show {'an earlier' if better < placed[0] else 'a later'} step."
        repair = f"Move it to {self._step(better)}."
        return self._finding(placed, "misplaced", confidence, message, repair, self._counterpart(better))

    def foreign(self, placed: Placed, confidence: float) -> Finding:
        message = f"{_name(placed[1])} fits no step, and seems to come from another guide."
        return self._finding(placed, "foreign", confidence, message, "Replace it with a photo of this step.")

    def _finding(
        self, placed: Placed, kind: str, confidence: float, message: str, repair: str, other: Counterpart | None = None
    ) -> Finding:
        index, photo = placed
        return Finding(
            guide=self.guide.id,
            step=index + 1,
            photo=photo.name,
            kind=kind,
            confidence=round(float(confidence), 4),
            message=message,
            repair=repair,
            file=_spelled(self.guide.file),
            line=photo.line,
            path=_spelled(photo.path),
            instruction=self._words(index, _INSTRUCTION_CHARACTERS),
            other=other,
            place=photo.place or None,
        )

    def _counterpart(self, index: int, photo: Photo | None = None) -> Counterpart:
        words = self._words(index, _INSTRUCTION_CHARACTERS)
        if photo is None:
            return Counterpart(index + 1, words, line=self.guide.steps[index].line)
        return Counterpart(index + 1, words, photo.name, photo.line, _spelled(photo.path))

    @property
    def _has_lines(self) -> bool:
        """A guides file has a whole guide on one line. On a page, lines say more than our count of its steps."""
        return len({photo.line for _, photo in self.guide.placed_photos} | {self.guide.line}) > 1

    def _at(self, placed: Placed) -> str:
        if placed[1].place:
            return f"in {placed[1].place}"
        return f"on line {placed[1].line}" if self._has_lines else f"at step {placed[0] + 1}"

    def _step(self, index: int) -> str:
        step = self.guide.steps[index]
        where = step.place or (f"line {step.line}" if self._has_lines else f"step {index + 1}")
        title = step.title
        says_enough = title.count(" ") > 1 and len(title) <= _QUOTE_CHARACTERS
        return f'"{title if says_enough else self._words(index, _QUOTE_CHARACTERS)}" ({where})'

    def _words(self, index: int, length: int) -> str:
        step = self.guide.steps[index]
        words = " ".join(": ".join(filter(None, (step.title.rstrip(":."), step.text[: 2 * length]))).split())
        return words if len(words) <= length else f"{words[: length - 1].rstrip()}…"


def _spelled(path: Path | None) -> str | None:
    return path.as_posix() if path else None


def _name(photo: Photo) -> str:
    return photo.label if is_remote(photo.name) or not photo.path else photo.path.name
