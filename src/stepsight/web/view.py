"""A session as the page is told of it."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from stepsight.placing.roll import summary
from stepsight.web.arrangement import Placed
from stepsight.web.filmstrip import Filmstrip
from stepsight.web.reading import Item
from stepsight.web.session import Session


def view(session: Session) -> dict[str, Any]:
    reading, arrangement = session.reading, session.arrangement
    roll, strip, failure = reading.roll, reading.strip, session.recovery.failure
    titles = {guide.id: guide.title or f"Procedure {number}" for number, guide in enumerate(roll.guides, 1)}
    replaced = {placed.replaces.id for placed in arrangement.placed if placed.replaces}
    unkept = [f"Unsaved corrections will not outlast this run: {failure}"] if failure else []
    return {
        "revision": session.revision,
        "title": roll.guides[0].title or reading.edit.file.stem,
        "file": str(reading.edit.file),
        "inOrder": roll.in_order,
        "canUndo": session.can_undo,
        "saved": session.is_saved,
        "problem": session.problem,
        "notices": session.notices + unkept,
        "stranded": [stranded.message for stranded in session.stranded()],
        "steps": [
            {
                "id": name,
                "number": number,
                "procedure": titles[guide] if len(titles) > 1 else "",
                "title": summary(step),
                "text": step.text,
            }
            for name, step, (guide, number) in zip(reading.step_ids, roll.steps, roll.numbers, strict=True)
        ],
        "photos": [
            _placed(placed, reading.step_ids) | {"replaced": name in replaced}
            for name, placed in sorted(arrangement.photos.items(), key=lambda each: _page_order(each[1]))
        ],
        "film": strip
        and {"labels": strip.labels, "frames": strip.alternatives, "stills": list(_stills(session, strip))},
    }


def _page_order(placed: Placed) -> tuple[int, tuple[int, int]]:
    """As a save leaves them: those that stay at their step, then those that come to it."""
    place = placed.item.shown or (placed.replaces and placed.replaces.shown)
    return (2, (0, 0)) if not place else (0 if place[0] == placed.step else 1, place)


def _placed(placed: Placed, steps: list[str]) -> dict[str, Any]:
    def step(index: int | None) -> str | None:
        return None if index is None else steps[index]

    said, shown = placed.proposal, placed.item.shown
    return _item(placed.item) | {
        "rollIndex": placed.item.loose,
        "step": step(placed.step),
        "inPage": step(shown[0]) if shown else None,
        "pinned": placed.is_pinned,
        "spare": placed.is_spare,
        "doubtful": placed.is_doubtful,
        "confidence": said and float(said.confidence),
        "runnerUp": said and step(said.runner_up),
        "runnerUpConfidence": said and float(said.runner_up_confidence),
        "replaces": placed.replaces and _item(placed.replaces),
        "retouch": asdict(placed.retouch) if placed.retouch else None,
    }


def _item(item: Item) -> dict[str, Any]:
    return {"id": item.id, "name": item.name, "hasPixels": item.has_pixels, "version": item.digest[:8]}


def _stills(session: Session, strip: Filmstrip) -> Iterator[dict[str, Any]]:
    """`near` is where a step's strip opens: at its still, or else where the step before it ends."""
    near, steps, arrangement = 0, session.reading.step_ids, session.arrangement
    for step, name in enumerate(steps):
        if placed := arrangement.stills.get(step):
            sample, stretch = placed.item.sample, placed.stretch
            yield _placed(placed, steps) | {"sample": sample, "near": sample, "stretch": [stretch.start, stretch.stop]}
            near = next((later for later in strip.alternatives if later >= stretch.stop), len(strip.ids) - 1)
        else:
            missing = {"sample": None, "near": near, "stretch": [0, 0], "doubtful": False}
            yield {
                "step": name,
                "pinned": name in session.choices.picks,
                "leftOut": step in arrangement.picks,
                **missing,
            }
