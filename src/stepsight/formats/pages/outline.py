"""Cuts a page into sections, and those into passages of text and runs of photos.

Where a passage ends depends on the text and on the photos that are there. So a photo that is added at the end of
a passage changes no passage, and steps keep their numbers.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Block, Item, Kind

_PARAGRAPHS_OF_ONE_STEP = 3  # under a plain heading; more are steps of their own
_SHORT_REMARK = 40  # characters


@dataclass(eq=False)
class Passage:
    """Text that becomes a step, if it is an instruction or has photos."""

    blocks: list[Block]
    marked: bool = False
    """The page itself calls it a step, by a number or a box."""

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.text)


@dataclass(eq=False)
class Run:
    """Photos with no text between them but captions."""

    blocks: list[Block]

    @property
    def item(self) -> Item | None:
        return self.blocks[0].item

    @property
    def captions(self) -> list[Block]:
        return [block for block in self.blocks if block.kind is Kind.CAPTION]


@dataclass(eq=False)
class Section:
    heading: Block | None
    blocks: list[Block] = field(default_factory=list)
    parts: list[Passage | Run] = field(default_factory=list)
    label: re.Match[str] | None = None
    """The heading's step number."""
    aside: bool = False
    """An introduction, a list of parts or the like."""
    is_parent: bool = False
    under_number: bool = False

    @property
    def title(self) -> str:
        return self.heading.text if self.heading else ""


def outline(blocks: list[Block]) -> tuple[str, list[Section]]:
    """The page's own title, if it has one, and its sections."""
    sections = _sections(blocks)
    title = _take_title(sections)
    sections = [section for section in sections if section.heading or section.blocks]
    _classify(sections)
    bodies = [section for section in sections if not section.aside and section.blocks]
    captions_are_steps = _captions_are_steps(blocks)
    for section in sections:
        section.parts = _parts(section, len(bodies) > 1, captions_are_steps)
    return title, sections


def _sections(blocks: list[Block]) -> list[Section]:
    sections = [Section(None)]
    for block in blocks:
        if block.kind is Kind.HEADING and not (block.remark and not wording.STEP_LABEL.match(block.text)):
            sections.append(Section(block))
        elif block.kind is not Kind.RULE:
            sections[-1].blocks.append(block)
        elif sections[-1].blocks and not block.item:
            sections.append(Section(None))
    return sections


def _take_title(sections: list[Section]) -> str:
    """A first heading that ranks above all the others names the page, and no step."""
    headed = [(section, section.heading) for section in sections if section.heading]
    if not headed or wording.STEP_LABEL.match(headed[0][1].text):
        return ""
    (first, heading), others = headed[0], [other for _, other in headed[1:]]
    peers = [other for other in others if other.level <= heading.level]
    if peers and (heading.level > 1 or first.blocks):
        return ""
    first.heading = None
    return heading.text


def _classify(sections: list[Section]) -> None:
    above: list[tuple[int, Section]] = []
    for section in sections:
        if not section.heading:
            continue
        while above and above[-1][0] >= section.heading.level:
            above.pop()
        title, parent = section.title, above[-1][1] if above else None
        section.label = wording.STEP_LABEL.match(title) or wording.HEADING_NUMBER.match(title)
        section.aside = wording.is_supplies(title) or bool(wording.FRAME.fullmatch(title[:100]))
        if parent:
            parent.is_parent = True
            section.under_number = bool(parent.label) or parent.under_number
            section.aside |= parent.aside and not section.label and wording.is_supplies(parent.title)
        section.aside &= not wording.STEP_LABEL.match(title)
        above.append((section.heading.level, section))
    first_heading = next((index for index, section in enumerate(sections) if section.heading), len(sections))
    if sum(bool(section.heading) and not section.aside for section in sections) > 1 or any(
        map(_has_numbers, sections[1:])
    ):
        for section in sections[: max(1, min(first_heading, 2))]:
            section.aside |= not section.heading and not _has_numbers(section)
    if all(section.aside for section in sections):
        for section in sections:
            section.aside = False


def _has_numbers(section: Section) -> bool:
    return any(block.item and block.item.numbered for block in section.blocks) or len(_numbered_paragraphs(section)) > 1


def _numbered_paragraphs(section: Section) -> set[Block]:
    texts = (block for block in section.blocks if block.kind is Kind.TEXT and not block.item and not block.remark)
    return {block for block in texts if wording.STEP_LABEL.match(block.text) or wording.NUMBER_LABEL.match(block.text)}


def _captions_are_steps(blocks: list[Block]) -> bool:
    """Whether the page mostly goes from one captioned photo straight to the next."""
    chained = sum(
        above.kind is Kind.CAPTION and block.kind is Kind.PHOTO and not wording.FIGURE_LABEL.match(above.text)
        for above, block in pairwise(blocks)
    )
    return chained > 1 and chained >= sum(b.kind is Kind.PHOTO and a.kind is Kind.TEXT for a, b in pairwise(blocks))


def _is_one_step(section: Section, has_peers: bool) -> bool:
    if wording.STEP_LABEL.match(section.title):
        return True
    kinds = [block.kind for block in section.blocks]
    texts = [index for index, kind in enumerate(kinds) if kind is Kind.TEXT]
    if section.heading and texts and Kind.PHOTO in kinds[: texts[0]] and Kind.PHOTO not in kinds[texts[0] : texts[-1]]:
        return has_peers  # a gallery above the text shows all of it
    if _has_numbers(section):
        return False
    paragraphs = [b for b in section.blocks if b.kind is Kind.TEXT and not b.remark and not b.item]
    return section.aside or bool(section.label) or (has_peers and len(paragraphs) <= _PARAGRAPHS_OF_ONE_STEP)


def _parts(section: Section, has_peers: bool, captions_are_steps: bool) -> list[Passage | Run]:
    whole, numbered = _is_one_step(section, has_peers), _numbered_paragraphs(section)
    in_step_box = section.heading and section.heading.item and section.heading.item.numbered
    parts: list[Passage | Run] = []
    for block in section.blocks:
        last = parts[-1] if parts else None
        if block.kind is Kind.PHOTO:
            same_run = isinstance(last, Run) and last.item is block.item and not (captions_are_steps and last.captions)
            if last and same_run:
                last.blocks.append(block)
            else:
                parts.append(Run([block]))
        elif (block.kind is Kind.CAPTION and isinstance(last, Run)) or (
            isinstance(last, Passage) and not _starts_passage(block, last, whole, numbered)
        ):
            last.blocks.append(block)
        else:
            own_number = block in numbered or bool(block.item and block.item.numbered)
            recent = [part.blocks[-1].item for part in parts[-2:] if isinstance(part, Passage)]
            continued = block.item is not None and block.item in recent
            heads_section = not any(isinstance(part, Passage) for part in parts[:3]) and whole
            marked = (own_number and not continued) or (heads_section and bool(section.label or in_step_box))
            parts.append(Passage([block], marked and not section.aside))
    return parts


def _starts_passage(block: Block, passage: Passage, whole: bool, numbered: set[Block]) -> bool:
    above = passage.blocks[-1]
    if block.item is not None and block.item is above.item:
        return False
    if any(item and item.row for item in (block.item, above.item)):
        return True
    if whole:
        return False
    if block in numbered or (block.item and block.item.numbered):
        return True
    if block.remark or passage.blocks[0] in numbered:
        return False
    if above.item and above.item.numbered:
        return True
    if block.item:  # bullets go with a line that announces them, and are steps otherwise
        lead = passage.blocks[0]
        announced = not above.item and wording.announces(above.text)
        return not (announced or (above.item is not None and not lead.item))
    return not (len(block.text) < _SHORT_REMARK and wording.POINTS_DOWN.search(block.text))
