"""A guide as stepsight understands it, whatever file it came from."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import InputError

FINDING_KINDS = (
    *("missing", "unreadable", "duplicate", "swapped", "misplaced", "foreign", "outdated", "contradicts"),
    *("unconfirmed", "unused", "no-alt", "oversized", "location", "private", "stale", "untranslated"),
)
"""The names that pages, settings and baselines may use. Each is a rule in `checking.rules`."""


@dataclass(frozen=True)
class PhotoBytes:
    """A photo that is no file of its own: a `data:` URL, a notebook's attachment, a video's frame."""

    label: str
    """How a message names it."""
    data: bytes = field(repr=False)
    """In any format that a photo's file may have."""

    def __str__(self) -> str:
        return self.label


PhotoSource = Path | PhotoBytes


@dataclass(frozen=True)
class Photo:
    """A reference to a photo: `name` as the user or the file gave it, and where that leads."""

    name: str
    path: Path | None = None
    """None where the photo is no local file, such as a URL."""
    line: int | None = None
    flaw: str = ""
    """Why the reference is broken on the published site, where the page's reader can tell."""
    silenced: frozenset[str] = frozenset()
    """The kinds of finding that a comment in the page silences for this photo."""
    data: bytes | None = field(default=None, repr=False)
    """The photo itself, where it is no file of its own."""
    place: str = ""
    """Where it stands in a file that people do not read by lines, such as "cell 4" or "paragraph 12"."""

    # What a page says of it. No model is shown these, and they do not make it another photo.
    alt: str | None = field(default=None, compare=False)
    """None where the markup has none; empty where it has an empty one, as `![](a.jpg)` has."""
    caption: str = field(default="", compare=False)
    """Its caption, else its title."""
    width: int | None = field(default=None, compare=False)
    height: int | None = field(default=None, compare=False)
    """In pixels, as the markup sets them."""
    inline: bool = field(default=False, compare=False)
    """It stands in the middle of a sentence, as the picture of a button does."""
    alternative: str = field(default="", compare=False)
    """The tab, or the section such as "Method 2", that it stands in. A reader follows only one of those."""
    ornament: str = field(default="", compare=False)
    """Why it is at no step: "icon", "badge", "teaser", "navigation", "script", or a notebook cell's "output"."""
    repair: str = field(default="", compare=False)
    """What to write in place of `name` to mend the flaw, where that is sure."""
    unconfirmed: bool = field(default=False, compare=False)
    """`place` only guessed its step, and the comment that says so is still in the page."""
    path_is_guessed: bool = field(default=False, compare=False)
    """The site seems to have a rule of its own for such links, and this file fits best."""

    @property
    def label(self) -> str:
        """How a message or a finding names it. A `data:` URL is the whole photo, so a checksum stands for its rest."""
        if self.name[:5].lower() != "data:":
            return self.name
        return f"{self.name[:32]}…{zlib.crc32(self.name.encode(errors='replace')):08x}"

    @property
    def source(self) -> PhotoSource | None:
        """What the photo loader opens. None where it is not at hand, as with a remote one."""
        return self.path if self.data is None else PhotoBytes(self.label, self.data)


@dataclass(frozen=True)
class Spot:
    """Where in a page a new photo of a step goes, so that it is read as that step's."""

    line: int
    """The photo goes below this line, as a paragraph of its own; 0 is the top of the file."""
    prefix: str = ""
    """What each new line starts with, to stay inside the step's list item, quote or admonition."""
    cell: int | None = None
    """In a table with pipes, the photo goes into this cell of that line instead: from 0, or -1 for the last."""
    offset: int | None = None
    """In HTML, which need have no lines: a character of the text or tag that the photo goes next to."""
    above: bool = False
    """It goes before that one."""


@dataclass(frozen=True)
class Step:
    title: str = ""
    text: str = ""
    photos: tuple[Photo, ...] = ()
    line: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)
    """Keys of the guides format that stepsight does not know, kept for writing back."""
    end_line: int | None = None
    spot: Spot | None = None
    aside: bool = False
    """No instruction, but a part of a page that has pictures: its introduction, or a list of parts."""
    place: str = ""
    """As a photo's."""
    terms: tuple[str, ...] = field(default=(), compare=False)
    """What the page bolds, quotes or sets as code in this step: mostly the names of controls."""


@dataclass(frozen=True)
class Guide:
    id: str
    title: str
    steps: tuple[Step, ...]
    loose_photos: tuple[Photo, ...] = ()
    """Photos that wait to be placed."""
    file: Path | None = None
    line: int | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)
    other_readings: tuple["Guide", ...] = ()
    """Where a page's markup leaves open whether photos stand before or after their text: the less likely ways."""

    def __post_init__(self) -> None:
        if not self.steps:
            raise InputError(f"{self.where}: no steps")
        photos = len(self.loose_photos) + sum(len(step.photos) for step in self.steps)
        characters = sum(len(step.title) + len(step.text) for step in self.steps)
        limits.enforce(self.where, len(self.steps), limits.STEPS_PER_GUIDE, "steps")
        limits.enforce(self.where, photos, limits.PHOTOS_PER_GUIDE, "photos")
        limits.enforce(self.where, characters, limits.CHARACTERS_PER_GUIDE, "characters")

    @property
    def where(self) -> str:
        """How a message names this guide."""
        if self.file is None or self.id.startswith(str(self.file)):
            return self.id
        return f"{self.file}{f':{self.line}' if self.line else ''}: guide {self.id}"

    @property
    def placed_photos(self) -> list[tuple[int, Photo]]:
        """Each photo that stands at a step, with that step's index from 0."""
        return [(index, photo) for index, step in enumerate(self.steps) for photo in step.photos]
