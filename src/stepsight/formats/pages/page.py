"""One page to its guides."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

from stepsight import limits
from stepsight.errors import InputError, OnError, fail
from stepsight.formats.pages import source
from stepsight.formats.pages.blocks import Block, Document, Kind, Stand
from stepsight.formats.pages.is_a_guide import why_no_guide
from stepsight.formats.pages.linked_data import described_guides
from stepsight.formats.pages.outline import Section, outline
from stepsight.formats.pages.picture_position import judge_positions
from stepsight.formats.pages.pictures import Pictures
from stepsight.formats.pages.readers import BY_ENDING
from stepsight.formats.pages.steps import find_steps, is_marked_up, procedures
from stepsight.formats.sites.site import Site
from stepsight.guide import Guide, Photo, Step

MARKDOWN_SUFFIXES = source.MARKDOWN_SUFFIXES
SUFFIXES = frozenset(source.FORMATS) - {".json"}

_Procedure = tuple[str, list[tuple[Step, ...]]]
"""Its title, and its steps in each reading, the likeliest first."""
NOT_READABLE = "it could not be read"


class MetadataError(InputError):
    """A page's front matter or JSON-LD is broken, and the page itself was read whole."""


@dataclass(frozen=True)
class Paragraph:
    """Or a heading, a caption, a table's cell, a block of code."""

    text: str
    line: int | None


@dataclass(frozen=True)
class Page:
    name: str
    procedures: list[_Procedure]
    why_no_guide: str
    """Empty if it gives instructions, which nearly any text would seem to, if asked for its steps."""
    pictures: tuple[Photo, ...]
    """Every picture that it shows, at a step or not, in the page's order."""
    numbers: tuple[int, ...] = ()
    """Those of its procedures, where only some were asked for."""
    content: tuple[Paragraph | Photo, ...] = ()
    """All that a reader sees of it but its ornaments, in reading order, however it divides into steps."""

    @property
    def is_guide(self) -> bool:
        return not self.why_no_guide

    @cached_property
    def guides(self) -> list[Guide]:
        """Made on demand: a long page that is no guide need not keep to a guide's limits."""
        guides = []
        for number, (title, ways) in zip(self.numbers or count(1), self.procedures, strict=False):
            identifier = f"{self.name}#{number}" if number > 1 else self.name
            first, *others = (Guide(identifier, title, s, file=Path(self.name), line=s[0].line) for s in ways)
            guides.append(replace(first, other_readings=tuple(others)))
        return guides

    def only(self, numbers: Sequence[int]) -> "Page":
        """With these procedures, counted from 1, and their pictures."""
        for number in numbers:
            if not 1 <= number <= len(self.procedures):
                raise InputError(f"{self.name}#{number}: no such procedure; the page has {len(self.procedures)}")
        chosen = [self.procedures[number - 1] for number in numbers]
        shown = {photo for _, ways in chosen for steps in ways for step in steps for photo in step.photos}
        pictures = tuple(photo for photo in self.pictures if photo in shown)
        return replace(self, procedures=chosen, pictures=pictures, numbers=tuple(numbers))


def read_page(
    name: str, on_error: OnError = fail, site: Site | None = None, stand: Stand | None = None, text: str | None = None
) -> Page:
    """With `text`, that is read in place of what the file holds. A comment in the page outranks `stand`."""
    file, site = Path(name), site or Site()
    reader = site.reader_of(file) or BY_ENDING[file.suffix.lower()]
    document = source.read(file, reader) if text is None else source.parse(text.removeprefix("\ufeff"), file, reader)
    return page_of(document, name, on_error, site, stand)


def page_of(document: Document, name: str, on_error: OnError, site: Site, stand: Stand | None = None) -> Page:
    file = Path(name)
    photo_of = Pictures(document, file, site).photo_of
    try:
        described = [(found.title, [found.steps]) for found in described_guides(document, photo_of)]
    except RecursionError as error:
        raise InputError(f"{name}: nested too deeply, over the limit of {limits.PAGE_NESTING} levels") from error
    of_metadata = ("broken front matter", *["broken JSON-LD"] * bool(document.blocks))  # else that is the whole page
    for line, problem in document.problems:
        error_type = MetadataError if problem.startswith(of_metadata) else InputError
        on_error(error_type(f"{name}:{document.place_of(line)[0]}: {problem}"))
    limits.enforce(name, sum(b.kind is Kind.PHOTO for b in document.blocks), limits.PHOTOS_PER_GUIDE, "photos")

    written, marked_up = _written(document, document.stand or stand, photo_of)
    # Many recipe sites show a photo at each step, and leave those out of their JSON-LD.
    use_described = bool(described) and len(_pictured(written)) <= max(1, len(_pictured(described)))
    found = described if use_described else written
    if document.places:
        found = [(title, [tuple(_placed(s, document) for s in way) for way in ways]) for title, ways in found]
    steps = [step for _, ways in found for step in ways[0]]
    pictures = [photo_of(block) for block in document.pictures]
    if use_described:
        pictures += [photo for step in steps for photo in step.photos]
    content = _content_of_steps(steps) if use_described else _content(document, photo_of)
    why_not = "" if described else why_no_guide(file, steps, marked_up)
    return Page(name, found, why_not, tuple(pictures), content=tuple(content))


def _content(document: Document, photo_of: Callable[[Block], Photo]) -> Iterator[Paragraph | Photo]:
    for block in document.blocks:
        if block.kind is Kind.PHOTO:
            yield photo_of(block)
        elif text := block.text or block.listing:
            yield Paragraph(f"# {text}" if block.kind is Kind.HEADING else text, document.place_of(block.line)[0])


def _content_of_steps(steps: Sequence[Step]) -> Iterator[Paragraph | Photo]:
    for step in steps:
        yield Paragraph(f"{step.title}\n{step.text}".strip(), step.line)
        yield from step.photos


def _placed(step: Step, document: Document) -> Step:
    line, place = document.place_of(step.line or 1)
    return replace(step, line=line, end_line=document.place_of(step.end_line or 1)[0], place=place, spot=None)


def _written(
    document: Document, stand: Stand | None, photo_of: Callable[[Block], Photo]
) -> tuple[list[_Procedure], bool]:
    """The procedures that a reader of the page sees, and whether the page itself marks their steps."""
    title, sections = outline(document.blocks)
    first_heading = next((section.title for section in sections[:1] if not section.label), "")
    title = document.title or title or str(document.settings.get("title") or first_heading)
    marked_up, readings = is_marked_up(sections), _readings(sections, stand)
    found = []
    for procedure in procedures(sections) if sections else ():
        ways: dict[object, tuple[Step, ...]] = {}
        for stands in readings:
            if steps := find_steps(procedure.sections, stands, marked_up, photo_of):
                ways.setdefault(tuple((step.line, step.photos) for step in steps if step.photos), steps)
        if ways:
            found.append((procedure.title or title, list(ways.values())))
    return found, marked_up


def _pictured(found: list[_Procedure]) -> list[Step]:
    return [step for _, ways in found for step in ways[0] if step.photos and not step.aside]


def _readings(sections: list[Section], stand: Stand | None) -> list[dict[Section, Stand]]:
    """The likeliest first."""
    if stand:
        return [dict.fromkeys(sections, stand)]
    positions = judge_positions(sections)
    return [positions.by_section, *(dict.fromkeys(sections, other) for other in positions.others)]
