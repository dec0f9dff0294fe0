"""One page to its guides."""

import importlib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from stepsight import limits
from stepsight.errors import InputError, OnError, fail
from stepsight.formats.files import read_text
from stepsight.formats.pages.blocks import Block, Document, Stand
from stepsight.formats.pages.outline import Section, outline
from stepsight.formats.pages.sides import judge_sides
from stepsight.formats.pages.site import Site
from stepsight.formats.pages.steps import find_steps, is_marked_up, procedures
from stepsight.guide import Guide, Photo, Step

MARKDOWN_SUFFIXES = frozenset({".md", ".markdown", ".mdx", ".mdown", ".mkd"})
_FORMATS = dict.fromkeys(MARKDOWN_SUFFIXES, "markdown") | {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".rst": "rst",
    ".rest": "rst",
}
SUFFIXES = frozenset(_FORMATS)


@dataclass(frozen=True)
class Page:
    guides: list[Guide]
    is_guide: bool
    """Whether it gives instructions, which nearly any text would seem to, if asked for its steps."""


def read_page(
    name: str, on_error: OnError = fail, site: Site | None = None, stand: Stand | None = None, text: str | None = None
) -> Page:
    """With `text`, that is read in place of what the file holds."""
    file, site = Path(name), site or Site()
    text = read_text(file, limits.PAGE_BYTES) if text is None else text.removeprefix("\ufeff")
    document = _parse(text.replace("\r\n", "\n").replace("\r", "\n"), file)
    for line, problem in document.problems:
        on_error(InputError(f"{name}:{line}: {problem}"))

    @cache
    def photo_of(block: Block) -> Photo:
        photo = site.photo(block.source, block.line, file, document)
        return replace(photo, silenced=block.silenced | document.silenced)

    title, sections = outline(document.blocks)
    title = document.title or title or next((section.title for section in sections[:1] if not section.label), "")
    marked_up = is_marked_up(sections)
    guides: list[Guide] = []
    readings = _readings(sections, document.stand or stand)
    for procedure in procedures(sections) if sections else ():
        ways: dict[object, tuple[Step, ...]] = {}
        for stands in readings:
            steps = find_steps(procedure.sections, stands, marked_up, photo_of)
            ways.setdefault(tuple((step.line, step.photos) for step in steps if step.photos), steps)
        identifier = f"{name}#{len(guides) + 1}" if guides else name
        found = [Guide(identifier, procedure.title or title, s, file=file, line=s[0].line) for s in ways.values() if s]
        if found:
            guides.append(replace(found[0], other_readings=tuple(found[1:])))
    return Page(guides, marked_up or sum(bool(step.photos) for guide in guides for step in guide.steps) > 2)


def _parse(text: str, file: Path) -> Document:
    syntax = _FORMATS[file.suffix.lower()]
    parse = getattr(importlib.import_module(f"{__package__}.{syntax}"), f"parse_{syntax}")  # docutils is slow to load
    try:
        return parse(text, file)
    except RecursionError as error:
        raise InputError(f"{file}: nested too deeply, over the limit of {limits.PAGE_NESTING} levels") from error


def _readings(sections: list[Section], stand: Stand | None) -> list[dict[Section, Stand]]:
    """The likeliest first."""
    if stand:
        return [dict.fromkeys(sections, stand)]
    sides = judge_sides(sections)
    return [sides.by_section, *(dict.fromkeys(sections, other) for other in sides.others)]
