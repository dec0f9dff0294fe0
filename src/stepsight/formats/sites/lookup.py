"""Which file a page's link leads to on the built site, and how a link to a file must be spelled."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import chain
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.sites.disk import folder_of, is_spelled_alike
from stepsight.formats.sites.generators.base import Generator, Reference
from stepsight.formats.sites.includes import Includes
from stepsight.formats.sites.layout import Layout

_FORMATS = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg")


class Outcome(Enum):
    SHOWN = auto()
    OTHER_CASE = auto()
    OTHER_PLACE = auto()
    """The file is in the repository, but not where the built site asks for it."""
    ELSEWHERE = auto()
    """It would come from another site or repository."""
    MISSING = auto()


@dataclass(frozen=True)
class Found:
    outcome: Outcome
    file: Path
    """If there is none, where it was likeliest to be."""
    is_known: bool = field(default=False, compare=False)
    """Whether the site's rule for such a link is known. Otherwise any outcome but `SHOWN` is a guess."""


@dataclass
class Lookup:
    layout: Layout
    _includes: dict[Path, Includes] = field(default_factory=dict)

    def find(self, reference: Reference) -> Found:
        builder = self.layout.builder_of(reference.page)
        generator = None if reference.link is Link.NAME else builder
        found = self._find(reference, generator)
        if found.outcome is Outcome.OTHER_CASE and builder and builder.IGNORES_CASE:
            return Found(Outcome.SHOWN, found.file)
        if found.outcome is Outcome.SHOWN:
            return found
        is_sure = generator.is_sure(reference) if generator else found.outcome is Outcome.OTHER_CASE and not builder
        return replace(found, is_known=is_sure)

    def _find(self, reference: Reference, generator: Generator | None) -> Found:
        """A file in the wrong place is a fault only where the generator's rules are known in full."""
        page, link = reference.page, reference.link
        published = self._first(generator.files(reference), reference) if generator else None
        if published and (published.outcome is Outcome.SHOWN or (generator and generator.IGNORES_CASE)):
            return published
        is_sure = bool(generator and generator.is_sure(reference))
        usual = self._first(self.layout.usual_places(reference.target, page), reference)
        if usual and usual.outcome is Outcome.SHOWN and not is_sure:
            return usual
        if not usual and (link is Link.NAME or (generator and generator.finds_by_name(reference))):
            named = self.by_name(reference.target.lstrip("@~"), page)
            usual = Found(Outcome.SHOWN, named) if named else None
        if (not usual or is_sure) and (as_part := self._as_part(reference)):
            return as_part
        if found := published or (usual and is_sure and Found(Outcome.OTHER_PLACE, usual.file)) or usual:
            return found
        likeliest = chain(
            generator.files(reference) if generator else (), self.layout.usual_places(reference.target, page)
        )
        outcome = Outcome.ELSEWHERE if generator and generator.is_elsewhere(reference) else Outcome.MISSING
        return Found(outcome, next(likeliest, reference.beside_page))

    def by_name(self, ending: str, page: Path) -> Path | None:
        return self.layout.disk.anywhere(ending, self.layout.top(page.parent) or page.parent, page.parent)

    def pages_showing(self, part: Path) -> list[Path]:
        if (top := self.layout.top(part.parent)) is None:
            return []
        if top not in self._includes:
            self._includes[top] = Includes(top)
        return self._includes[top].showing(part)

    def path_to(self, file: Path, like: Reference) -> str | None:
        """A path by which the built site shows the file, in a link of that kind on that page."""
        generator = self.layout.builder_of(like.page)
        if not self.layout.holds(file, like.page.parent, real=True):
            return None
        relative = Path(os.path.relpath(file, like.page.parent)).as_posix()
        if generator is None or like.link is Link.NAME:
            return None if like.link is Link.BELOW_SITE else relative
        endings = ["/".join(file.parts[n:]) for n in range(len(file.parts) - 1, 0, -1)]
        rooted = [start + ending for start in dict.fromkeys(["/", generator.base or "/"]) for ending in endings]
        nearby = [relative, f"../{relative}"] * (like.link is not Link.BELOW_SITE)
        others = (*rooted, *nearby, *endings) if like.is_rooted else (*nearby, *rooted, *endings)
        for path in (*generator.usual_paths(file, like), *others):
            found = self._first(generator.files(like.trying(path)), like)
            if found == Found(Outcome.SHOWN, file) and generator.can_spell(path, like):
                return path
        return None if generator.is_sure(like) or like.link is Link.BELOW_SITE else relative

    def _first(self, candidates: Iterable[Path], reference: Reference) -> Found | None:
        """The first that is there as it is spelled, else the first in another letter case."""
        folder, near = folder_of(reference.page), None
        for wanted in _in_any_format(candidates) if reference.target.endswith(".*") else candidates:
            if self.layout.holds(wanted, folder) and (file := self.layout.disk.find(wanted, folder)):
                if is_spelled_alike(file, wanted):
                    return Found(Outcome.SHOWN, file)
                near = near or Found(Outcome.OTHER_CASE, file)
        return near

    def _as_part(self, reference: Reference) -> Found | None:
        for page in self.pages_showing(reference.page):
            there, generator = replace(reference, page=page), self.layout.builder_of(page)
            found = self._first(generator.files(there) if generator else [there.beside_page], there)
            if found and found.outcome is Outcome.SHOWN:
                return found
            if page.suffix in (".adoc", ".asciidoc") and (named := self.by_name(reference.target, page)):
                return Found(Outcome.SHOWN, named)  # that page may set the folder
        return None


def _in_any_format(candidates: Iterable[Path]) -> Iterator[Path]:
    """Sphinx takes `photo.*` for whichever format is there."""
    return (Path(f"{str(path)[:-2]}{suffix}") for path in candidates for suffix in _FORMATS)
