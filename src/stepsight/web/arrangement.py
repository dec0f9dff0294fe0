"""Where every picture stands, given a reading of the page and the user's choices; and what saving that changes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from stepsight.formats.media.assets import copy_suffix, mark_in
from stepsight.formats.media.retouch import Retouch
from stepsight.formats.media.video_names import tagged_time, time_tag
from stepsight.placing.assets import Addition
from stepsight.placing.corrections import Corrections
from stepsight.placing.page_edit import Changes, Shown
from stepsight.placing.placer import Proposal
from stepsight.placing.roll import SURE
from stepsight.web.choices import Choices, Pin, Seen
from stepsight.web.reading import Item, Reading

if TYPE_CHECKING:
    from stepsight.placing.video.film import Still


@dataclass(frozen=True)
class Retakes:
    """What `--replace` proposes."""

    photos: Mapping[int, tuple[Shown, float]] = field(default_factory=dict)
    """By a loose photo's index: the picture that it retakes, and the confidence."""
    stills: Mapping[int, tuple[Shown, "Still"]] = field(default_factory=dict)
    """By a step's index."""


@dataclass(frozen=True)
class Placed:
    item: Item
    step: int | None
    is_pinned: bool = False
    proposal: Proposal | None = None
    """None where the user or the page says where it stands."""
    is_spare: bool = False
    replaces: Item | None = None
    retouch: Retouch = field(default_factory=Retouch)
    stretch: range = range(0)
    """For a still: its step's samples."""

    @property
    def is_in(self) -> bool:
        return self.step is not None and not self.is_spare

    @property
    def is_doubtful(self) -> bool:
        if self.proposal:
            return bool(self.proposal.confidence < SURE) and not self.is_spare
        return self.item.is_unconfirmed and self.is_in and not self.is_pinned


class Outcome(NamedTuple):
    """What the page is to hold of one picture."""

    step: int
    retouched: str | None
    is_unconfirmed: bool
    replaces: Shown | None = None


@dataclass(frozen=True)
class Layout:
    """All that a save writes. The page is saved exactly if it has the layout that is on the screen."""

    pictures: dict[str, Outcome]
    no_still: frozenset[int]

    @staticmethod
    def as_read(reading: Reading) -> "Layout":
        items = [*reading.items.values(), *reading.page_stills.values()]
        shown = {item.id: Outcome(item.shown[0], item.retouched, item.is_unconfirmed) for item in items if item.shown}
        return Layout(shown, frozenset(reading.edit.no_still))


class Arrangement:
    def __init__(self, reading: Reading, choices: Choices, retakes: Retakes) -> None:
        self.reading, self._choices, self._retakes = reading, choices, retakes
        self._in_page = {item.shown: item for item in reading.items.values() if item.shown}
        self.picks = dict(self._picks())
        """By a step's index, with the steps that the page says are to have no still."""
        self.stills = {step: self._retouched(placed) for step, placed in self._stills()}
        self.photos = {placed.item.id: self._retouched(placed) for placed in self._photos()}
        self.placed = [placed for placed in [*self.photos.values(), *self.stills.values()] if placed.is_in]
        no_still = {step for step, sample in self.picks.items() if sample is None}
        self.layout = Layout(
            {placed.item.id: _outcome(placed) for placed in self.placed},
            frozenset(no_still if reading.strip else reading.edit.no_still),
        )

    def seen(self, is_firm: bool = False) -> Seen:
        ids, strip = self.reading.step_ids, self.reading.strip
        photos = {
            name: None if placed.step is None else ids[placed.step]
            for name, placed in self.photos.items()
            if not placed.is_pinned and not placed.replaces
        }
        frames = {step: placed.item.sample for step, placed in self.stills.items()}
        stills = {
            ids[step]: None if (sample := frames.get(step)) is None else strip.ids[sample]
            for step in range(len(ids))
            if strip and step not in self.picks
        }
        return Seen(photos, stills, is_firm)

    def changes(self) -> Changes:
        """From the page as it was read."""
        was, new = Layout.as_read(self.reading).pictures, self.layout.pictures
        frames = self._frames_to_copy()
        added, moved, replaced, settled, kept = [], {}, {}, [], set()
        for placed in self.placed:
            item, outcome = placed.item, new[placed.item.id]
            place = item.shown or outcome.replaces
            if place is None:
                added.append(self._addition(placed, outcome, frames))
                continue
            kept.add(place)
            if place[0] != outcome.step:
                moved[place] = outcome.step
            if not item.shown or was[item.id].retouched != outcome.retouched:
                replaced[place] = self._addition(placed, outcome, frames)
            elif item.is_unconfirmed and not outcome.is_unconfirmed:
                settled.append(place)
        items = [*self.reading.items.values(), *self.reading.page_stills.values()]
        removed = [item.shown for item in items if item.shown and item.shown not in kept]
        return Changes(added, moved, replaced, removed, settled, self.layout.no_still)

    def _photos(self) -> Iterator[Placed]:
        reading, items = self.reading, self.reading.items
        pins = {name: pin for name, pin in self._choices.pins.items() if name in items and self._has(pin.step)}
        fixed = {name: self._pinned(items[name], pin) for name, pin in pins.items()}
        olds = [placed.replaces for placed in [*fixed.values(), *self.stills.values()] if placed.replaces]
        fixed |= {old.id: Placed(old, None) for old in olds}
        fixed |= self._proposed_retakes(fixed)
        for name, item in items.items():
            if name not in fixed and (item.shown or item.loose is None):
                fixed[name] = Placed(item, item.shown[0] if item.shown else None)

        def by_index(steps: Mapping[str, int | None]) -> dict[int, int | None]:
            return {index: steps[name] for index, name in enumerate(reading.loose_ids) if name in steps}

        seen = self._choices.seen
        sure = by_index({name: placed.step for name, placed in fixed.items() if not placed.is_doubtful})
        shown = by_index({name: self._index(step) for name, step in seen.photos.items() if self._has(step)})
        solution = Corrections(sure, shown, seen.is_firm).solve(reading.roll)
        for name, item in items.items():
            if name in fixed or item.loose is None:
                yield fixed[name]
            else:
                said = solution.proposals[item.loose]
                yield Placed(item, said.step, proposal=said, is_spare=item.loose in solution.repeats)

    def _pinned(self, item: Item, pin: Pin) -> Placed:
        return Placed(item, self._index(pin.step), True, replaces=self.reading.items.get(pin.replaces or ""))

    def _proposed_retakes(self, decided: Mapping[str, Placed]) -> dict[str, Placed]:
        items, proposed = self.reading.items, dict[str, Placed]()
        for index, (shown, confidence) in self._retakes.photos.items():
            new, old = items[self.reading.loose_ids[index]], self._in_page.get(shown)
            if old and not new.shown and new.id not in decided and old.id not in decided:
                said = Proposal(shown[0], confidence, None, 1 - confidence)
                proposed |= {new.id: Placed(new, shown[0], proposal=said, replaces=old), old.id: Placed(old, None)}
        return proposed

    def _picks(self) -> Iterator[tuple[int, int | None]]:
        if strip := self.reading.strip:
            yield from ((step, None) for step in self.reading.edit.no_still if step not in self.reading.page_stills)
            for step, frame in self._choices.picks.items():
                if self._has(step) and (frame is None or frame in strip.samples):
                    yield self.reading.step_index[step], None if frame is None else strip.samples[frame]

    def _stills(self) -> Iterator[tuple[int, Placed]]:
        reading, seen = self.reading, self._choices.seen
        if not (strip := reading.strip):
            return
        retakes = self._retakes.stills
        solved = strip.film.solve({step: still.sample for step, (_, still) in retakes.items()} | self.picks)
        solved |= {step: still for step, (_, still) in retakes.items() if step not in self.picks}
        for step, name in enumerate(reading.step_ids):
            still, in_page = solved.get(step), reading.page_stills.get(step)
            sample, confidence = (still.sample, still.confidence) if still else (None, 0.0)
            is_open = step not in self.picks and not in_page
            # A still is never taken away by a pick at another step. It stays, in doubt, for the user to settle.
            if is_open and name in seen.stills and (seen.is_firm or not still):
                sample = strip.samples.get(seen.stills[name] or "")
            if sample is None:
                continue
            agrees = bool(still and sample in still.stretch)
            said = Proposal(step, confidence if agrees else 0.0, None, 0.0) if is_open else None
            stretch = still.stretch if still and agrees else range(sample, sample + 1)
            item = reading.frame(step, sample)
            old = None if item.shown else in_page or self._retaken_by_still(step)
            yield step, Placed(item, step, step in self.picks, said, replaces=old, stretch=stretch)

    def _retaken_by_still(self, step: int) -> Item | None:
        """Unless the user has other plans for that picture."""
        old = self._in_page.get(self._retakes.stills[step][0]) if step in self._retakes.stills else None
        pins = self._choices.pins
        return old if old and old.id not in {*pins, *(pin.replaces for pin in pins.values())} else None

    def _retouched(self, placed: Placed) -> Placed:
        return replace(placed, retouch=self._choices.retouches.get(placed.item.retouch_key, Retouch()))

    def _has(self, step: str | None) -> bool:
        return step is None or step in self.reading.steps

    def _index(self, step: str | None) -> int | None:
        return None if step is None else self.reading.step_index[step]

    def _frames_to_copy(self) -> dict[int, Addition]:
        """In one pass through the film."""
        if not (strip := self.reading.strip):
            return {}
        wanted = {
            step: placed.item.sample
            for step, placed in self.stills.items()
            if placed.item.photo is None and placed.item.sample is not None
            if not placed.item.shown or placed.item.retouched != placed.retouch.tag
        }
        return {new.step: new for new in strip.additions(wanted)}

    def _addition(self, placed: Placed, outcome: Outcome, frames: Mapping[int, Addition]) -> Addition:
        item = placed.item
        if item.photo is None:
            new = frames[outcome.step]
        elif item.is_the_pages or item.loose is None:
            # A copy of a copy is named for the first original, so that it is still known for what it is.
            name = item.photo.path.name if item.photo.path else ""
            moment = "" if (time := tagged_time(name)) is None else time_tag(time)
            as_is = not placed.retouch and item.photo.path is not None
            keeps_size = bool(item.photo.source and copy_suffix(item.photo.source) == ".png")
            new = Addition(outcome.step, item.photo, mark_in(name) or item.digest, keeps_size, moment, as_is=as_is)
        else:
            new = self.reading.roll.addition(item.loose, outcome.step)
        return replace(new, doubtful=outcome.is_unconfirmed, retouch=placed.retouch)


def _outcome(placed: Placed) -> Outcome:
    assert placed.step is not None
    old = placed.replaces.shown if placed.replaces and not placed.item.shown else None
    return Outcome(placed.step, placed.retouch.tag, placed.is_doubtful, old)
