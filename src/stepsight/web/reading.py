"""One reading of the page and its pictures, in which everything has an id that outlasts the reading."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from stepsight.errors import InputError
from stepsight.features.store import Features
from stepsight.formats.media.assets import mark, mark_in
from stepsight.formats.media.retouch import retouch_tag_in
from stepsight.formats.media.video_names import tagged_time, time_tag
from stepsight.guide import Photo
from stepsight.placing.page_edit import PageEdit, Shown
from stepsight.placing.roll import Roll, summary
from stepsight.web.filmstrip import Filmstrip
from stepsight.web.step_identity import Wording, identify

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film


@dataclass(frozen=True)
class Item:
    """A picture that is in the page, or could be."""

    id: str
    name: str
    photo: Photo | None = None
    """What the user is shown, and what a copy is made from. None for a frame that is no file yet."""
    digest: str = ""
    """Of `photo`; empty if it cannot be read."""
    sample: int | None = None
    """Its frame in the film."""
    loose: int | None = None
    """Its index in the roll."""
    shown: Shown | None = None
    is_the_pages: bool = False
    """`photo` is a file that the page links to, or did."""
    retouched: str | None = ""
    """The tag of what was done to `photo` to make the page's picture. None where that file is gone."""
    is_unconfirmed: bool = False

    @property
    def retouch_key(self) -> str:
        """Boxes that were drawn on a picture do not fit a cropped copy of it."""
        return f"{self.id} {_retouch_tag(self.photo)}"

    @property
    def has_pixels(self) -> bool:
        return bool(self.digest) or self.photo is None


@dataclass(frozen=True)
class Known:
    """What earlier readings have given ids to."""

    steps: dict[str, Wording] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    """Of each picture."""
    homes: dict[str, list[str]] = field(default_factory=dict)
    """The steps at which the page has had each picture, the latest first. They tell its repeats apart."""


@dataclass(frozen=True)
class Earlier:
    """What this run has shown and made."""

    items: dict[str, Item] = field(default_factory=dict)
    retouches: set[str] = field(default_factory=set)
    """The tags of those that it saved. Only these can be taken back: what anyone else has covered stays covered."""


class Reading:
    def __init__(self, edit: PageEdit, roll: Roll, film: "Film | None", known: Known, earlier: Earlier) -> None:
        self.edit, self.roll, self.strip = edit, roll, film and Filmstrip(film)
        titles = {guide.id: guide.title for guide in roll.guides}
        wordings = [
            Wording(titles[guide], summary(replace(step, text="")) if step.title else "", step.text)
            for step, (guide, _) in zip(roll.steps, roll.numbers, strict=True)
        ]
        self.steps = dict(zip(identify(wordings, known.steps), wordings, strict=True))
        self.step_ids = list(self.steps)
        self.step_index = {step: index for index, step in enumerate(self.steps)}
        self._features, self._earlier = Features(), earlier

        self.items = {item.id: item for item in self._loose()}
        """All but the film's stills."""
        self.loose_ids = list(self.items)
        self.page_stills = dict(self._page_stills())
        """By a step's index."""
        self.items |= {item.id: item for item in self._in_the_page(known)}
        self.items |= {item.id: item for item in self._taken_out()}

    def frame(self, step: int, sample: int) -> Item:
        assert self.strip
        in_page = self.page_stills.get(step)
        if in_page and in_page.sample == sample:
            return in_page
        return Item(f"{self.strip.ids[sample]}@{self.step_ids[step]}", self.strip.labels[sample], sample=sample)

    def _loose(self) -> Iterator[Item]:
        ids: dict[str, Iterator[str]] = {}
        for index, (photo, picture) in enumerate(zip(self.roll.photos, self.roll.pictures, strict=True)):
            content = _content(photo, picture.digest)
            own = next(ids.setdefault(content, _ids_of(content)))
            yield Item(own, _short_name(photo), photo, picture.digest, loose=index)

    def _page_stills(self) -> Iterator[tuple[int, Item]]:
        if not self.strip:
            return
        clips = {mark(reel.clip.digest) for reel in self.strip.film.footage.reels}
        for step, sample in self.strip.film.in_guide.items():
            names = [photo.path.name if photo.path else "" for photo in self.roll.steps[step].photos]
            at = max(at for at, name in enumerate(names) if mark_in(name) in clips and tagged_time(name) is not None)
            frame = Item(f"{self.strip.ids[sample]}@{self.step_ids[step]}", self.strip.labels[sample], sample=sample)
            yield step, self._as_shown(frame, (step, at))

    def _in_the_page(self, known: Known) -> Iterator[Item]:
        stills = {item.shown for item in self.page_stills.values()}
        places: dict[str, list[Shown]] = defaultdict(list)
        for step, own in enumerate(self.roll.steps):
            for at, photo in enumerate(own.photos):
                if (step, at) not in stills:
                    places[_content(photo, self._digest(photo))].append((step, at))
        for content, shown in places.items():
            for place, name in self._told_apart(content, shown, known.homes).items():
                photo = self.roll.steps[place[0]].photos[place[1]]
                yield self._as_shown(self.items.get(name) or Item(name, _short_name(photo), photo), place)

    def _told_apart(self, content: str, places: Sequence[Shown], homes: Mapping[str, list[str]]) -> dict[Shown, str]:
        """Where a page shows one picture several times, each keeps the id that it had at its step."""
        named: dict[Shown, str] = {}
        used = list(itertools.takewhile(homes.__contains__, _ids_of(content)))
        for age in range(max((len(homes[name]) for name in used), default=0)):
            for name in used:
                home = homes[name][age : age + 1]
                there = (place for place in places if place not in named and [self.step_ids[place[0]]] == home)
                if name not in named.values() and (place := next(there, None)):
                    named[place] = name
        free = (name for name in _ids_of(content) if name not in named.values())
        return {place: named.get(place) or next(free) for place in places}

    def _as_shown(self, item: Item, shown: Shown) -> Item:
        """The page's own file is the picture from now on, unless it is gone, or was retouched here."""
        photo = self.roll.steps[shown[0]].photos[shown[1]]
        digest, tag = self._digest(photo), _retouch_tag(photo)
        item = replace(item, shown=shown, is_unconfirmed=photo.unconfirmed)
        before = self._earlier.items.get(item.id)
        if before and (not digest or tag in self._earlier.retouches) and self._is_at_hand(before):
            item = replace(item, photo=before.photo, digest=before.digest, is_the_pages=before.is_the_pages)
            return replace(item, retouched=tag if digest else None)
        if not digest and item.has_pixels:
            return replace(item, retouched=None)
        return replace(item, photo=photo, digest=digest, is_the_pages=True)

    def _taken_out(self) -> Iterator[Item]:
        """A picture that the page has lost can be put back, and a retouched one never gives way to its original."""
        for before in self._earlier.items.values():
            now = self.items.get(before.id)
            is_lost = not now or (not now.shown and _retouch_tag(before.photo))
            if is_lost and before.is_the_pages and before.sample is None and self._is_at_hand(before):
                loose = now.loose if now else None
                yield Item(before.id, before.name, before.photo, before.digest, loose=loose, is_the_pages=True)

    def _is_at_hand(self, item: Item) -> bool:
        return item.photo is None or bool(item.digest and self._digest(item.photo) == item.digest)

    def _digest(self, photo: Photo) -> str:
        try:
            return self._features.picture(photo).digest
        except InputError:  # for `check` to report. It can still be moved, replaced or removed
            return ""


def _content(photo: Photo, digest: str) -> str:
    """A copy for the web is the picture that it was made from, as its name says."""
    name = photo.path.name if photo.path else ""
    if made_from := mark_in(name):
        return made_from if (time := tagged_time(name)) is None else f"{made_from}-{time_tag(time)}"
    return mark(digest or hashlib.sha256(photo.name.encode(errors="replace")).hexdigest())


def _ids_of(content: str) -> Iterator[str]:
    return (f"{content}.{repeat}" for repeat in itertools.count())


def _retouch_tag(photo: Photo | None) -> str:
    return retouch_tag_in(photo.path.name) if photo and photo.path else ""


def _short_name(photo: Photo) -> str:
    return Path(photo.name).name if photo.path else photo.label
