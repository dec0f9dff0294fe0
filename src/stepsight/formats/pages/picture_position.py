"""Judges from the markup whether a page's photos stand before or after their text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Stand
from stepsight.formats.pages.outline import Passage, Run, Section

# Votes are positive for "before".
_USUAL = -1.0  # most pages put a photo after its text
_PAGE_WEIGHT = 1.5  # how far the habit of the whole page can outvote one section
_SETTLED = 3.0
_OPEN = (-1.6, 3.0)  # a page that starts with text and ends with a photo lies below this


@dataclass(frozen=True)
class Positions:
    by_section: dict[Section, Stand]
    others: tuple[Stand, ...]
    """What the markup does not rule out for the whole page."""


def judge_positions(sections: list[Section]) -> Positions:
    votes = {section: list(_votes(section)) for section in sections if section.heading or not section.aside}
    of_steps = [vote for section, cast in votes.items() if not section.aside for vote in cast]
    total = _USUAL + sum(of_steps)
    habit = _PAGE_WEIGHT * total / max(_SETTLED, sum(map(abs, of_steps)))
    over_headings = _votes_for_before_heading(sections)
    if over_headings is not None and over_headings > 0:
        return Positions(dict.fromkeys(sections, Stand.BEFORE_HEADING), (Stand.AFTER,))
    by_section = {s: Stand.BEFORE if sum(votes.get(s, ())) + habit > 0 else Stand.AFTER for s in sections}
    others = (Stand.AFTER, Stand.BEFORE) if _OPEN[0] < total < _OPEN[1] else ()
    return Positions(by_section, others + ((Stand.BEFORE_HEADING,) if over_headings is not None else ()))


def _votes(section: Section) -> Iterator[float]:
    parts = section.parts
    if not any(isinstance(part, Passage) for part in parts):
        return
    for index, run in enumerate(parts):
        if not isinstance(run, Run) or run.item:
            continue
        above = parts[index - 1] if index else None
        below = parts[index + 1] if index + 1 < len(parts) else None
        if above is None:
            yield 1 if section.heading or len(parts) > 2 else 0
        elif below is None:
            yield -1
        elif isinstance(above, Passage) and isinstance(below, Passage):
            yield _vote_of_words(run, above.text, below.text) + _vote_of_spacing(run, above, below)
            if (
                below.marked
                and not above.marked
                and not any(isinstance(p, Passage) and p.marked for p in parts[:index])
            ):
                yield (
                    1
                    if isinstance(parts[-1], Passage) and index + 2 < len(parts) and isinstance(parts[index + 2], Run)
                    else 0
                )


def _vote_of_spacing(run: Run, above: Passage, below: Passage) -> float:
    """A photo may share its paragraph with one text, and have an empty line towards the other."""
    touches_above = run.blocks[0].line - above.blocks[-1].end <= 1
    touches_below = below.blocks[0].line - run.blocks[-1].line <= 1
    return 0.5 * (touches_below - touches_above)


def _vote_of_words(run: Run, above: str, below: str) -> float:
    """A text may point at its photo, or share words with the photo's alt text and name."""
    vote = bool(wording.POINTS_UP.search(below[:300])) - bool(wording.POINTS_DOWN.search(above[-100:]))
    own = _stems(" ".join(f"{b.text} {b.shown.source.rpartition('/')[2].rpartition('.')[0]}" for b in run.blocks))
    lead = len(own & _stems(below)) - len(own & _stems(above))
    return vote + 0.25 * max(-2, min(2, lead))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"[^\W\d_]{4,}", text[:2000].lower())}


def _votes_for_before_heading(sections: list[Section]) -> float | None:
    """None unless a photo ends each section but the last, starting with the one above the first step."""
    ends_in_photo = [bool(s.parts) and isinstance(s.parts[-1], Run) and not s.parts[-1].item for s in sections]
    if sum(ends_in_photo) < 2:
        return None
    first, last = ends_in_photo.index(True), len(sections) - 1 - ends_in_photo[::-1].index(True)
    steps = sections[first + 1 : last + 2]
    if last + 1 == len(sections) or sections[first].label or not all(s.heading and not s.aside for s in steps):
        return None
    if not (sections[first].aside or steps[0].label) or sum(ends_in_photo) < 0.7 * len(steps):
        return None
    if any(isinstance(part, Run) for section in steps for part in section.parts[:-1]):
        return None
    vote = -0.6 + 0.25 * min(len(steps), 4) * bool(steps[-1].label or last + 2 == len(sections))
    for above, below in zip(sections[first : last + 1], steps, strict=True):
        if above.parts and isinstance(run := above.parts[-1], Run):
            vote += _vote_of_words(run, _words(above), _words(below))
    return vote


def _words(section: Section) -> str:
    return " ".join([section.title, *(part.text for part in section.parts if isinstance(part, Passage))])
