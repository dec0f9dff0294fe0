"""What the writer needs to know of a page's format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from stepsight.formats.pages.blocks import Link
from stepsight.formats.writers.photo_markup import Root, root_of
from stepsight.guide import Photo, Spot, Step


@dataclass(frozen=True)
class NewPhoto:
    step: int
    """From 0, counted through all the procedures of the page."""
    path: Path
    alt: str


Way = list[tuple[Spot, str]]
"""One way to write the new photos of a step: each piece of markup, with where it goes."""
PathTo = Callable[[Path, Link], str | None]
"""The path by which the built site would show a file, in a link of that kind."""


class Syntax:
    LINK: ClassVar[Link] = Link.MARKUP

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

    def paths(self, photos: Sequence[NewPhoto], link: Link, escape: Callable[[str], str] = str) -> Iterator[list[str]]:
        """For each root that can be used, the path of each photo."""
        for root in self.roots:
            paths = [self._path(photo.path, root, link, escape) for photo in photos]
            if all(paths):
                yield paths

    def _path(self, file: Path, root: Root | None, link: Link, escape: Callable[[str], str]) -> str:
        if root and (inside := root.holds(file)):
            return root.start + escape(inside)
        return escape(self.path_to(file, link) or "")
