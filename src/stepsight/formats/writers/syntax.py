"""What the writer needs to know of a page's format."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from stepsight.formats.pages.blocks import Link
from stepsight.formats.writers.photo_markup import Root, root_of
from stepsight.guide import Photo, Spot, Step

UNCONFIRMED, NO_STILL = "unconfirmed", "no still"
"""What comments say: that a picture's step is a guess, and that a step wants no still from a video."""


@dataclass(frozen=True)
class NewPhoto:
    step: int
    """From 0, counted through all the procedures of the page."""
    path: Path
    alt: str
    doubtful: bool = False
    markup: str = ""
    """Of a picture that is being moved: it is written as it was, and has a `name` in place of a path."""
    name: str = ""


Way = list[tuple[Spot, str]]
"""One way to write the new photos of a step: each piece of markup, with where it goes."""
PathTo = Callable[[Path, Link], str | None]
"""The path by which the built site would show a file, in a link of that kind."""


class Syntax:
    LINK: ClassVar[Link] = Link.MARKUP
    COMMENT: ClassVar[str] = "<!-- {} -->"
    MARKS_ABOVE: ClassVar[bool] = False
    """Its comments take whole lines, so one that speaks of a picture stands above it and not after it."""

    def __init__(self, file: Path, lines: Sequence[str], photos: Sequence[Photo], path_to: PathTo) -> None:
        """`lines` have their own endings, and `photos` are those that the page has."""
        self.file, self.lines, self.photos, self.path_to = file, lines, photos, path_to
        self.roots: list[Root | None] = list(dict.fromkeys([root_of(photos), None]))
        """How a new path may begin: like the page's others, or else as the site needs it."""

    def can_name(self, file: Path) -> bool:
        return self.path_to(file, self.LINK) is not None

    def ways(self, step: Step, photos: Sequence[NewPhoto]) -> Iterator[Way]:
        """The best first."""
        raise NotImplementedError

    def insert(self, pieces: Iterable[tuple[Spot, str]]) -> str:
        raise NotImplementedError

    def comment(self, words: str) -> str:
        return self.COMMENT.format(f"stepsight: {words}")

    def spelled(self, photo: NewPhoto, markup: str) -> str:
        return photo.markup or (f"{markup} {self.comment(UNCONFIRMED)}" if photo.doubtful else markup)

    def commented(self, step: Step, words: str) -> Iterator[str]:
        """The page with a comment, at each place where a photo of the step could go."""
        ways = self.ways(step, [NewPhoto(0, Path(), "", markup=self.comment(words))])
        return (self.insert([(spot, self.comment(words))]) for spot in dict.fromkeys(way[0][0] for way in ways))

    def paths(self, photos: Sequence[NewPhoto], link: Link, escape: Callable[[str], str] = str) -> Iterator[list[str]]:
        """For each root that can be used, the path of each photo."""
        for root in self.roots:
            paths = [photo.markup or self._path(photo.path, root, link, escape) for photo in photos]
            if all(paths):
                yield paths

    def _path(self, file: Path, root: Root | None, link: Link, escape: Callable[[str], str]) -> str:
        if root and (inside := root.holds(file)):
            return root.start + escape(inside)
        return escape(self.path_to(file, link) or "")


def comments(text: str, words: str) -> list[tuple[int, int]]:
    """Where each comment that says so starts and ends, in any syntax."""
    said = r"\s*stepsight[:\s-]+" + words.replace(" ", r"[\s-]") + r"\b"
    pattern = rf"<!--{said}[^>]{{0,300}}-->|\{{/\*{said}[^}}]{{0,300}}\*/\}}|(?<!\S)(?:\.\.|//){said}[^\r\n]*"
    return [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)]
