"""How a finding names photos, steps and places."""

from collections.abc import Iterable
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

    def finding(
        self,
        placed: Placed,
        kind: str,
        confidence: float,
        message: str,
        repair: str,
        other: Counterpart | None = None,
        evidence: Iterable[str] = (),
    ) -> Finding:
        index, photo = placed
        return Finding(
            guide=self.guide.id,
            step=index + 1,
            photo=photo.label,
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
            evidence=tuple(evidence),
        )

    def counterpart(self, index: int, photo: Photo | None = None) -> Counterpart:
        words = self._words(index, _INSTRUCTION_CHARACTERS)
        if photo is None:
            return Counterpart(index + 1, words, line=self.guide.steps[index].line)
        return Counterpart(index + 1, words, photo.label, photo.line, _spelled(photo.path))

    @property
    def _has_lines(self) -> bool:
        """A guides file has a whole guide on one line. On a page, lines say more than our count of its steps."""
        if self.guide.file and self.guide.id.startswith(str(self.guide.file)):
            return True
        return len({photo.line for _, photo in self.guide.placed_photos} | {self.guide.line}) > 1

    def at(self, placed: Placed) -> str:
        if placed[1].place:
            return f"in {placed[1].place}"
        return f"on line {placed[1].line}" if self._has_lines else f"at step {placed[0] + 1}"

    def step(self, index: int) -> str:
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


def name_of(photo: Photo) -> str:
    return photo.label if is_remote(photo.name) or not photo.path else photo.path.name
