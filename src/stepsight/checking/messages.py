"""How a finding names photos, steps and places."""

from collections.abc import Iterable
from pathlib import Path

from stepsight.checking.findings import Counterpart, Finding
from stepsight.checking.uses import Place, Use
from stepsight.formats.sites.remote import is_remote
from stepsight.guide import Guide, Photo

_INSTRUCTION_CHARACTERS = 600
_QUOTE_CHARACTERS = 50


def finding_at(
    use: Use,
    kind: str,
    confidence: float,
    message: str,
    repair: str,
    other: Place | None = None,
    evidence: Iterable[str] = (),
) -> Finding:
    photo = use.photo
    return Finding(
        guide=use.guide.id,
        step=use.index + 1,
        photo=photo.label,
        kind=kind,
        confidence=round(float(confidence), 4),
        message=message,
        repair=repair,
        file=_spelled(use.guide.file),
        line=photo.line,
        path=_spelled(photo.path),
        instruction=_words(use, _INSTRUCTION_CHARACTERS),
        other=_counterpart(other) if other else None,
        place=photo.place or None,
        evidence=tuple(evidence),
        heading=_heading(use),
        alt=photo.alt or photo.caption or None,
    )


def name_of(photo: Photo) -> str:
    return photo.label if is_remote(photo.name) or not photo.path else photo.path.name


def where(use: Use) -> str:
    if use.photo.place:
        return f"in {use.photo.place}"
    return f"on line {use.photo.line}" if _has_lines(use.guide) else f"at step {use.index + 1}"


def quoted_step(place: Place) -> str:
    step = place.step
    at = step.place or (f"line {step.line}" if _has_lines(place.guide) else f"step {place.index + 1}")
    says_enough = step.title.count(" ") > 1 and len(step.title) <= _QUOTE_CHARACTERS
    return f'"{step.title if says_enough else _words(place, _QUOTE_CHARACTERS)}" ({at})'


def as_sentence(words: str) -> str:
    return words if words.endswith((".", "!", "?", "…", "。")) else f"{words}."


def _counterpart(place: Place) -> Counterpart:
    photo, step = place.photo if isinstance(place, Use) else None, place.step
    return Counterpart(
        step=place.index + 1,
        instruction=_words(place, _INSTRUCTION_CHARACTERS),
        photo=photo.label if photo else None,
        line=(photo or step).line,
        path=_spelled(photo.path) if photo else None,
        guide=place.guide.id,
        heading=_heading(place),
        alt=(photo.alt or photo.caption or None) if photo else None,
        place=(photo or step).place or None,
    )


def _heading(place: Place) -> str:
    return place.step.title or place.guide.title


def _has_lines(guide: Guide) -> bool:
    """A guides file has a whole guide on one line. On a page, lines say more than our count of its steps."""
    if guide.file and guide.id.startswith(str(guide.file)):
        return True
    return len({photo.line for _, photo in guide.placed_photos} | {guide.line}) > 1


def _words(place: Place, length: int) -> str:
    step = place.step
    words = " ".join(": ".join(filter(None, (step.title.rstrip(":."), step.text[: 2 * length]))).split())
    return words if len(words) <= length else f"{words[: length - 1].rstrip()}…"


def _spelled(path: Path | None) -> str | None:
    return path.as_posix() if path else None
