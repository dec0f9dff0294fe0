"""The state behind the local page.

It has three parts: a `Reading` of the files, the user's `Choices` with their history, and the `Layout` that is on
disk. The first two give the `Arrangement` on the screen. Whenever that changes, so does the revision.
"""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from stepsight.errors import StepsightError
from stepsight.formats.media.retouch import Retouch
from stepsight.web.arrangement import Arrangement, Layout
from stepsight.web.choices import Choices, Pin, Seen
from stepsight.web.reading import Earlier, Item, Known, Reading
from stepsight.web.recovery import Kept, Recovery
from stepsight.web.sources import Sources
from stepsight.web.step_identity import Wording


class NoSuchThingError(StepsightError):
    """A request names a picture, a step or a frame that the view does not have."""


@dataclass(frozen=True)
class Stranded:
    """A choice whose step or picture is gone. It holds again if that comes back."""

    choices: Choices
    message: str


class Session:
    def __init__(self, sources: Sources) -> None:
        self._sources, self.recovery = sources, Recovery(sources.given)
        kept = self.recovery.read() or Kept(Choices(), Known())
        self._known, self._earlier = kept.known, Earlier()
        self._history = [Choices(), kept.choices] if kept.choices else [Choices()]
        self.problem = ""
        """Why the files cannot be read as they are now."""
        self._read(kept.choices.seen)
        restored = f"Your corrections from the last run are back ({len(kept.choices)}). Undo discards them."
        self.notices = [restored, *self._followed(kept.known.steps)] if kept.choices else []

    @property
    def choices(self) -> Choices:
        return self._history[-1]

    @property
    def can_undo(self) -> bool:
        return len(self._history) > 1

    @property
    def is_saved(self) -> bool:
        return not self.problem and self.arrangement.layout == self._on_disk

    def refresh(self) -> None:
        """Takes in what others have done to the files."""
        page_changed = self._page_changed()
        if not page_changed and not self.problem and self._stamp == _stamp(self._stamp):
            return
        was_saved, problem, was_there = self.is_saved, self.problem, self._pictures_on_disk()
        worded = self._known.steps
        try:
            self._read(self.arrangement.seen(is_firm=True))
        except (StepsightError, OSError) as error:
            self.problem = f"{error}. Your corrections are kept until that is mended."
            if self.problem != problem:
                self.revision = secrets.token_hex(8)
            return
        if page_changed:
            self.notices = [f"{self.reading.edit.file.name} changed on disk, and was read again."]
            wanted = self._where(self.arrangement.layout)
            if lost := len((was_there & wanted) - self._pictures_on_disk()):
                self.notices.append(f"It no longer has {_count(lost)} as shown here. Save puts that right.")
            elif was_saved and not self.is_saved:
                self.notices.append("It now differs from what is shown here. Save puts that right.")
            self.notices += self._followed(worded)

    def pin(self, picture: str, step: str | None) -> None:
        """A retake that stays at its step is still one."""
        self._item(picture, self.reading.items)
        self._require_step(step)
        placed = self.arrangement.photos[picture]
        stays = placed.step is not None and self.reading.step_ids[placed.step] == step
        self._choose(
            self.choices.with_pin(picture, Pin(step, placed.replaces.id if stays and placed.replaces else None))
        )

    def put_in_place_of(self, old: str, picture: str) -> None:
        item, new = self._item(old, self.reading.items), self._item(picture, self.reading.items)
        placed = self.arrangement.photos[old]
        step = item.shown[0] if placed.step is None and item.shown else placed.step
        choices = self.choices
        if placed.replaces and not item.shown:  # a second retake takes over from the first
            item, choices = placed.replaces, choices.with_pin(old, Pin(None))
        if step is None or new == item:
            raise NoSuchThingError(f"{item.name}: not at a step, or not replaced by another picture")
        self._choose(choices.with_pin(picture, Pin(self.reading.step_ids[step], item.id)))

    def unpin(self, picture: str) -> None:
        self._choose(self.choices.without(pins={picture}))

    def pick(self, step: str, sample: int | None) -> None:
        self._require_step(step)
        if not (strip := self.reading.strip) or (sample or 0) >= len(strip.ids):
            raise NoSuchThingError("no such frame")
        had = {own for own, placed in self.arrangement.stills.items() if not placed.is_doubtful}
        frame = None if sample is None else strip.ids[sample]
        self._choose(replace(self.choices, picks=self.choices.picks | {step: frame}))
        unsettled = [own for own, placed in self.arrangement.stills.items() if own in had and placed.is_doubtful]
        if numbers := ", ".join(f"step {self.reading.roll.numbers[own][1]}" for own in unsettled):
            self.notices = [f"That frame puts other stills in doubt: {numbers}."]

    def unpick(self, step: str) -> None:
        self._choose(self.choices.without(picks={step}))

    def retouch(self, picture: str, retouch: Retouch) -> None:
        """It pins the picture too: nobody crops what they do not mean to keep."""
        stills = {placed.item.id: placed for placed in self.arrangement.stills.values()}
        placed = stills.get(picture) or self.arrangement.photos.get(picture)
        if not placed or not placed.item.has_pixels:
            raise NoSuchThingError("no such picture")
        key, strip = placed.item.retouch_key, self.reading.strip
        choices = self.choices.without(retouches={key})
        if retouch:
            choices = replace(choices, retouches=choices.retouches | {key: retouch})
        if retouch and placed.step is not None:
            step = self.reading.step_ids[placed.step]
            if strip and placed.item.sample is not None:
                choices = replace(choices, picks=choices.picks | {step: strip.ids[placed.item.sample]})
            elif not placed.is_pinned:
                choices = choices.with_pin(picture, Pin(step, placed.replaces.id if placed.replaces else None))
        self._choose(choices)

    def forget_stranded(self) -> None:
        choices = self.choices
        for gone in (stranded.choices for stranded in self.stranded()):
            choices = choices.without(gone.pins, gone.picks, gone.retouches)
        self._choose(choices)

    def undo(self) -> None:
        if self.can_undo:
            self._history.pop()
            self.notices = []
            self._arrange()

    def save(self) -> None:
        self.reading.edit.save(self.arrangement.changes())
        self._on_disk, placed = self.arrangement.layout, self.arrangement.placed
        self._earlier.retouches.update(each.retouch.tag for each in placed if each.retouch)
        covered = [each.item.photo.path for each in placed if each.retouch.covers and each.item.photo]
        self.notices = [f"The page shows a copy. {file} still shows what you covered." for file in covered if file]
        # The new copies change their folder. A photo that changed meanwhile is still to be noticed.
        self._stamp |= _stamp(path for path in self._stamp if not path.is_file())
        self._arrange()

    def stranded(self) -> Iterator[Stranded]:
        reading, known, choices = self.reading, self._known, self.choices

        def lost_step(step: str) -> str:
            return f"the step {known.steps[step]} is no longer in the page"

        for picture, pin in choices.pins.items():
            if pin.step is not None and (picture not in reading.items or pin.step not in reading.steps):
                why = lost_step(pin.step) if picture in reading.items else "its file is gone or has changed"
                yield Stranded(Choices(pins={picture: pin}), f"{known.names[picture]}: not pinned, as {why}.")
        for step, frame in choices.picks.items():
            if frame is not None and reading.step_index.get(step) not in self.arrangement.picks:
                why = "its video is gone or has changed" if step in reading.steps else lost_step(step)
                yield Stranded(Choices(picks={step: frame}), f"A frame that you picked is not used, as {why}.")
        for key, retouch in choices.retouches.items():
            item = self._on_screen().get(key.partition(" ")[0])
            if item and item.retouch_key not in (key, f"{item.id} {retouch.tag}"):
                message = f"{item.name}: not cropped, boxed or covered as you drew it, as the page has another copy."
                yield Stranded(Choices(retouches={key: retouch}), message)

    def unsaved_corrections(self) -> int:
        """How many of the user's own choices the page does not hold."""
        now, on_disk = self.arrangement.layout, self._on_disk
        placed = [*self.arrangement.photos.values(), *self.arrangement.stills.values()]
        pinned = [each.item.id for each in placed if each.is_pinned]
        unsaved = sum(now.pictures.get(name) != on_disk.pictures.get(name) for name in pinned)
        return unsaved + len(now.no_still - on_disk.no_still) + sum(1 for _ in self.stranded())

    def item(self, picture: str) -> Item:
        return self._item(picture, self._on_screen())

    def _followed(self, worded: Mapping[str, Wording]) -> Iterator[str]:
        """A reworded step may be meant as another one, which only the user can tell."""
        pinned = {*self.choices.picks, *(pin.step for pin in self.choices.pins.values())}
        for step, now in self.reading.steps.items():
            if step in pinned and str(now) != str(worded[step]):
                yield f"What you pinned to {worded[step]} is now at {now}."

    def _on_screen(self) -> dict[str, Item]:
        stills = [*self.reading.page_stills.values(), *(placed.item for placed in self.arrangement.stills.values())]
        return self.reading.items | {item.id: item for item in stills}

    def _read(self, seen: Seen) -> None:
        """All or nothing: after a failure, the last reading still stands."""
        folders = _stamp(path for path in map(Path, self._sources.given[1:]) if path.is_dir())
        edit = self._sources.open_page()
        roll, film, retakes = self._sources.read_pictures(edit)
        reading = Reading(edit, roll, film, self._known, self._earlier)
        self._retakes = retakes
        steps = list(reading.steps.items())
        is_firm = seen.is_firm and steps == list(self._known.steps.items())[: len(steps)]
        self.reading, self.problem, self._on_disk = reading, "", Layout.as_read(reading)
        earlier = {step: wording for step, wording in self._known.steps.items() if step not in reading.steps}
        self._known = replace(self._known, steps=reading.steps | earlier)
        self._history[-1] = replace(self.choices, seen=replace(seen, is_firm=is_firm))
        photos = [*roll.photos, *(photo for step in roll.steps for photo in step.photos)]
        files = [photo.path for photo in photos if photo.path]
        copies = [edit.assets.folder] if edit.assets else []
        self._stamp = _stamp([*files, *(file.parent for file in files), *copies]) | folders
        self._arrange()

    def _choose(self, choices: Choices) -> None:
        if choices != self.choices:
            self._history.append(replace(choices, seen=self.arrangement.seen()))
        self.notices = []
        self._arrange()

    def _arrange(self) -> None:
        self.arrangement = Arrangement(self.reading, self.choices, self._retakes)
        self.revision = secrets.token_hex(8)
        self._earlier.items.update(self._on_screen())
        self._known.names.update({name: item.name for name, item in self.reading.items.items()})
        for name, step in self._pictures_on_disk():
            self._known.homes[name] = list(dict.fromkeys([step, *self._known.homes.get(name, ())]))
        self.recovery.keep(Kept(self._not_in_the_page(), self._known))

    def _not_in_the_page(self) -> Choices:
        """Once they are saved, the page itself holds all choices but these."""
        choices = replace(self.choices, seen=self.arrangement.seen(is_firm=True))
        if not self.is_saved:
            return choices
        stranded = [each.choices for each in self.stranded()]
        out = {pin.replaces for pin in choices.pins.values()} | {n for n, pin in choices.pins.items() if not pin.step}
        left_out = {name: Pin(None) for name in self.reading.loose_ids if name in out}
        return Choices(
            left_out | {name: pin for each in stranded for name, pin in each.pins.items()},
            {step: frame for each in stranded for step, frame in each.picks.items()},
        )

    def _pictures_on_disk(self) -> set[tuple[str, str]]:
        return self._where(self._on_disk)

    def _where(self, layout: Layout) -> set[tuple[str, str]]:
        return {(name, self.reading.step_ids[outcome.step]) for name, outcome in layout.pictures.items()}

    def _page_changed(self) -> bool:
        try:
            return self.reading.edit.changed_on_disk()
        except (StepsightError, OSError):
            return True

    def _require_step(self, step: str | None) -> None:
        if step is not None and step not in self.reading.steps:
            raise NoSuchThingError("no such step")

    @staticmethod
    def _item(picture: str, items: dict[str, Item]) -> Item:
        if picture not in items:
            raise NoSuchThingError("no such picture")
        return items[picture]


def _stamp(paths: Iterable[Path]) -> dict[Path, tuple[int, ...]]:
    """What tells that a file has changed, or that a folder has gained or lost one."""
    stamps: dict[Path, tuple[int, ...]] = {}
    for path in paths:
        try:
            status = path.stat()
            stamps[path] = status.st_ino, status.st_size, status.st_mtime_ns
        except (OSError, ValueError):
            stamps[path] = ()
    return stamps


def _count(pictures: int) -> str:
    return "one picture" if pictures == 1 else f"{pictures} pictures"
