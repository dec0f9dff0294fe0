"""How sure it is that a link which leads nowhere for us is broken on the site too."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, takewhile, zip_longest
from pathlib import Path

from stepsight.formats.pages.blocks import Link
from stepsight.formats.pages.front_matter import FRONT_MATTER
from stepsight.formats.pages.readers import BY_ENDING
from stepsight.formats.pages.wording import PICTURE_FILE
from stepsight.formats.sites.disk import folded
from stepsight.formats.sites.generators.base import Reference
from stepsight.formats.sites.generators.config import text_of
from stepsight.formats.sites.git import paths_from
from stepsight.formats.sites.layout import Layout
from stepsight.formats.sites.lookup import Found, Outcome
from stepsight.formats.sites.walking import is_ignored

_MANY = 8
_LINKS_AROUND, _PAGES_AROUND = 60, 40
_SEVERAL_PAGES = 3
_LONGEST_NEIGHBOUR = 100_000
_SIZE_MARK = re.compile(r"(?:@\dx|[-_.](?:\d+x\d+|\d+w|thumb(?:nail)?))(?=(?:\.\w+)?$)")
_ALWAYS_CONVERTED = re.compile(r"\.(?:svg|pdf|eps|drawio|excalidraw|p(?:lant)?uml|mmd|dot|gv|d2|tikz|psd|xcf|ai)$")


@dataclass(frozen=True)
class Resolution:
    """What became of a link to a local file."""

    reference: Reference
    found: Found
    is_broken: bool

    @property
    def form(self) -> tuple[object, ...]:
        """Links of one form are resolved alike, whatever the rule is."""
        start, shown = re.match(r"/|\.\.|[@~#$][^/\\]*|", self.reference.target), self.reference.shown
        is_in_front_matter, has_backslash = shown.ornament == FRONT_MATTER, "\\" in (shown.written or shown.source)
        return self.reference.link, start and start[0], is_in_front_matter, has_backslash, shown.is_loose


@dataclass
class Certainty:
    """A verdict rests on the link's neighbours on disk, so it is the same whichever pages a run was given."""

    layout: Layout
    links: dict[Path, dict[str, Resolution]] = field(default_factory=lambda: defaultdict(dict))
    """By page, and by the name that it gives."""
    _alike: dict[tuple[object, ...], list[Resolution]] = field(default_factory=dict)
    _pages: dict[tuple[Path, str], list[Path]] = field(default_factory=dict)
    _removed: dict[Path, frozenset[Path]] = field(default_factory=dict)

    def why_unsure(self, link: Resolution, read: Callable[[Path], object]) -> str:
        """Empty if it is sure. `read` has the links of a page resolved."""
        page, wanted = link.reference.page, link.found.file
        top = self.layout.top(page.parent) or page.parent
        if reason := self._why_not_in_the_checkout(wanted, page, top):
            return reason
        if link.reference.shown.ornament == FRONT_MATTER and "/" not in link.reference.target.lstrip("./"):
            return "The theme decides whether it shows this picture, and may have one of that name itself."
        if suspect := self._why_the_rule_is_suspect(link, top, read):
            return "" if link.found.is_known and self._was_removed(wanted, top) else suspect
        if link.found.is_known or (other := self._file_that_could_be_meant(link, top)) is None:
            return ""
        is_made_in_place = other.parent == wanted.parent and folded(other.name) != folded(wanted.name)
        if (not is_made_in_place and self._is_the_odd_one(link, top, read)) or self._was_removed(wanted, top):
            return ""
        return f"How the site resolves such a link is not known, and it may find {other.relative_to(top).as_posix()}."

    def file_by_the_sites_rule(self, link: Resolution, read: Callable[[Path], object]) -> Path | None:
        """Where many links fail alike under a rule that we do not know: the one file that best fits this one's path."""
        page, wanted = link.reference.page, link.found.file
        top = self.layout.top(page.parent)
        if link.found.is_known or link.found.outcome is not Outcome.MISSING or top is None:
            return None
        parts = link.reference.target.split("/")[::-1]
        named = self.layout.disk.files(top).by_name.get(folded(parts[0]), [])
        fits = {f: (_in_common(parts, f.parts[::-1]), _in_common(page.parts, f.parts)) for f in named if f.is_file()}
        best = [file for file, fit in fits.items() if fit == max(fits.values()) and fit[0]]
        is_the_rule = len(best) == 1 and self._why_the_rule_is_suspect(link, top, read)
        return best[0] if is_the_rule and not self._was_removed(wanted, top) else None

    def _why_not_in_the_checkout(self, wanted: Path, page: Path, top: Path) -> str:
        if wanted.is_relative_to(top) and not self.layout.disk.find(wanted, top):
            modules = re.findall(r"^\s*path\s*=\s*(.*\S)", text_of(top / ".gitmodules"), re.M)
            for module in modules:
                if wanted.is_relative_to(top / module) and not self.layout.disk.names(top / module):
                    return f"It would lie in the submodule {module}, which is not checked out."
            if is_ignored(wanted, top) and not is_ignored(page, top):
                return "Git ignores that path, so the build may make the file."
        return ""

    def _why_the_rule_is_suspect(self, link: Resolution, top: Path, read: Callable[[Path], object]) -> str:
        alike = self._links_alike(link, top, read)
        broken = [other for other in alike if other.is_broken]
        if len({other.reference.target for other in broken}) < _MANY or 2 * len(broken) < len(alike):
            return ""
        # One author may forget a page's files, or misspell them all. Files at other places speak of a rule.
        not_in_place = (other for other in broken if other.found.outcome in (Outcome.MISSING, Outcome.OTHER_PLACE))
        lie_elsewhere = sum(bool(self._file_that_could_be_meant(other, top)) for other in not_in_place)
        if 2 * lie_elsewhere < len(broken) and len({other.reference.page for other in broken}) < _SEVERAL_PAGES:
            return ""
        return (
            f"{len(broken)} of the {len(alike)} such links around it fail too, so the site may have a rule of its own."
        )

    def _is_the_odd_one(self, link: Resolution, top: Path, read: Callable[[Path], object]) -> bool:
        """Where no generator shows, links that nearly all lead from their page's folder tell the site's rule."""
        if link.form[1] or link.found.outcome is Outcome.SHOWN or self.layout.generators(link.reference.page.parent):
            return False
        alike = self._links_alike(link, top, read)
        plain = sum(not other.is_broken and other.found.file == other.reference.beside_page for other in alike)
        others = (other for other in alike if other.is_broken or other.found.file != other.reference.beside_page)
        return plain >= _MANY and 10 * sum(bool(self._file_that_could_be_meant(o, top)) for o in others) <= plain + 2

    def _file_that_could_be_meant(self, link: Resolution, top: Path) -> Path | None:
        """One of that name, or one that a build could convert or scale to it."""
        name = folded(re.split(r"[/\\]", link.reference.target)[-1])
        stem, _, ending = name.rpartition(".") if "." in name else (name, "", "")
        name, plain = _SIZE_MARK.sub("", name), _SIZE_MARK.sub("", stem)
        stems = dict.fromkeys([stem, plain, f"{plain}@2x", f"{plain}@3x"])
        for file in chain.from_iterable(map(self.layout.disk.files(top).with_stem, stems)):
            own = _SIZE_MARK.sub("", folded(file.name))
            is_converted = ending in ("", "*", "webp", "avif") and PICTURE_FILE.search(own)
            if own == name or is_converted or _ALWAYS_CONVERTED.search(own):
                return file
        if link.reference.link is Link.NAME:  # a tag's arguments may be parted otherwise than by spaces
            named = self.layout.disk.files(top).by_name.items()
            return next((files[0] for own, files in named if own.endswith(f" {name}")), None)
        return None

    def _was_removed(self, wanted: Path, top: Path) -> bool:
        """Then the link led to that very place once."""
        if top not in self._removed:
            listing = ("--diff-filter=D", "--no-renames", "--name-only", "--relative", "-z")
            committed = paths_from(top, "log", "--no-show-signature", "--format=", *listing)
            self._removed[top] = committed | paths_from(top, "diff", *listing, "HEAD")
        return wanted in self._removed[top]

    def _links_alike(self, link: Resolution, top: Path, read: Callable[[Path], object]) -> list[Resolution]:
        """Those of its form, on its page and the nearest others."""
        page = link.reference.page
        if (key := (page, link.form)) not in self._alike:
            found = [other for other in self.links[page].values() if other.form == link.form]
            enough, builder = len(found) + _LINKS_AROUND, self.layout.builder_of(page)
            for near in islice(self._pages_around(page, top), _PAGES_AROUND):
                if type(self.layout.builder_of(near)) is not type(builder):
                    continue
                if near not in self.links:
                    self.links[near] = {}
                    read(near)
                found += [other for other in self.links[near].values() if other.form == link.form]
                if len(found) >= enough:
                    break
            self._alike[key] = found
        return self._alike[key]

    def _pages_around(self, page: Path, top: Path) -> Iterator[Path]:
        """Those of its format that name a picture, the nearest in the order of paths first."""
        reader = BY_ENDING.get(page.suffix.lower())
        if self.layout.top(page.parent) is None or reader is None:
            return
        if (top, reader.name) not in self._pages:
            pages = (file for file in self.layout.disk.files(top).all if file.suffix.lower() in reader.endings)
            self._pages[top, reader.name] = sorted(filter(_is_worth_reading, pages))
        listed = self._pages[top, reader.name]
        at = bisect(listed, page)
        before, after = listed[max(0, at - _PAGES_AROUND) : at], listed[at : at + _PAGES_AROUND]
        yield from (near for pair in zip_longest(reversed(before), after) for near in pair if near and near != page)


def _in_common(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))


def _is_worth_reading(page: Path) -> bool:
    text = text_of(page)
    return len(text) < _LONGEST_NEIGHBOUR and bool(PICTURE_FILE.search(text))
