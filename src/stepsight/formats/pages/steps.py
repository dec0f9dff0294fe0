"""From a page's sections to its procedures and their steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from stepsight.formats.pages import wording
from stepsight.formats.pages.blocks import Block, Kind, Stand
from stepsight.formats.pages.is_a_guide import gives_order
from stepsight.formats.pages.outline import Passage, Run, Section
from stepsight.guide import Photo, Spot, Step


@dataclass
class Procedure:
    title: str
    sections: list[Section]


@dataclass(eq=False)
class _Draft:
    section: Section
    texts: list[Block]
    marked: bool = False
    heading: Block | None = None
    pictures: list[Block] = field(default_factory=list)
    """Photos and their captions."""


def is_marked_up(sections: list[Section]) -> bool:
    """Whether most of the page's instructions are steps by its own account. Photos have no say in this."""
    marked = unmarked = 0
    for section in sections:
        for block in section.blocks if not section.aside else ():
            if block.kind is Kind.TEXT and not block.remark:
                numbered = block.item.numbered if block.item else wording.NUMBER_LABEL.match(block.text)
                is_step = bool(section.label or numbered or wording.STEP_LABEL.match(block.text))
                marked, unmarked = marked + is_step, unmarked + (not is_step)
        marked += bool(section.label and not section.aside)
    return marked > 1 and marked >= unmarked


def procedures(sections: list[Section]) -> list[Procedure]:
    """A new procedure begins at the highest heading above a count that starts again from 1."""
    if not is_marked_up(sections):
        return [Procedure("", sections)]
    starts, last_marked, steps_so_far = [0], -1, 0
    for index, section in enumerate(sections):
        marked = [part for part in section.parts if isinstance(part, Passage) and part.marked]
        if not marked and not section.label:
            continue
        if steps_so_far > 1 and _starts_count(section, marked):
            between = [(s.heading.level, n) for n, s in enumerate(sections[last_marked + 1 : index + 1]) if s.heading]
            if between:
                starts.append(last_marked + 1 + min(between)[1])
                steps_so_far = 0
        last_marked, steps_so_far = index, steps_so_far + max(1, len(marked))
    spans = zip(starts, [*starts[1:], len(sections)], strict=True)
    return [Procedure(sections[start].title if start else "", sections[start:end]) for start, end in spans]


def _starts_count(section: Section, marked: list[Passage]) -> bool:
    if section.under_number:
        return False
    if section.label:
        return wording.counts_from_one(section.label)
    item = marked[0].blocks[0].item
    return len(marked) > 1 and bool(item and item.first)


def find_steps(
    sections: list[Section], stands: Mapping[Section, Stand], marked_up: bool, photo_of: Callable[[Block], Photo]
) -> tuple[Step, ...]:
    drafts: list[_Draft] = []
    handed_on: list[Block] = []
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        parts, received, handed_on = section.parts, handed_on, []
        over_heading = stands[section] is Stand.BEFORE_HEADING and following and following.heading
        if over_heading and parts and isinstance(parts[-1], Run) and not parts[-1].item:
            parts, handed_on = parts[:-1], parts[-1].blocks
        own = _drafts(section, parts, stands[section] is Stand.BEFORE, keep_empty=bool(received))
        if received:
            own[0].pictures[:0] = received
        drafts += _worth_keeping(own, marked_up)
    preamble = next((n for n, draft in enumerate(drafts) if draft.marked), 0) if marked_up else 0
    return tuple(_step(draft, stands[draft.section], n < preamble, photo_of) for n, draft in enumerate(drafts))


def _drafts(section: Section, parts: list[Passage | Run], before: bool, keep_empty: bool) -> list[_Draft]:
    by_part = {part: _Draft(section, part.blocks, part.marked) for part in parts if isinstance(part, Passage)}
    drafts: list[_Draft] = []
    waiting: list[Block] = []
    for index, part in enumerate(parts):
        if isinstance(part, Passage):
            drafts.append(by_part[part])
            drafts[-1].pictures, waiting = waiting, []
            continue
        above = parts[index - 1] if index else None
        below = parts[index + 1] if index + 1 < len(parts) else None
        if part.item and drafts and drafts[-1].texts and drafts[-1].texts[-1].item is part.item:
            goes_down = (
                _starts_with_photo(drafts[-1]) and isinstance(below, Passage) and below.blocks[0].item is part.item
            )
        elif part.item and isinstance(below, Passage) and below.blocks[0].item is part.item:
            goes_down = True
        elif part.captions and (
            part.item
            or (above is None and not isinstance(below, Passage))
            or (isinstance(above, Run) and above.captions)
        ):
            drafts.append(_Draft(section, [], bool(part.item and part.item.numbered), pictures=waiting + part.blocks))
            waiting = []
            continue
        else:
            goes_down = not drafts or (before and below is not None and not _announces(above))
        (waiting if goes_down else drafts[-1].pictures).extend(part.blocks)
    if not drafts and (waiting or keep_empty or (section.heading and not section.is_parent)):
        drafts.append(_Draft(section, [], bool(section.label) and not section.aside))
    if drafts:
        drafts[-1].pictures += waiting
    return drafts


def _starts_with_photo(draft: _Draft) -> bool:
    return (
        bool(draft.pictures)
        and draft.pictures[0].item is draft.texts[0].item
        and draft.pictures[0].line <= draft.texts[0].line
    )


def _announces(part: Passage | Run | None) -> bool:
    return isinstance(part, Passage) and not part.marked and wording.announces(part.text)


def _worth_keeping(drafts: list[_Draft], marked_up: bool) -> list[_Draft]:
    """Text that is no step and has no photo goes with a neighbour that is, or is left out."""
    kept: list[_Draft] = []
    spare: list[Block] = []
    for draft in drafts:
        only_remarks = bool(draft.texts) and all(block.remark for block in draft.texts)
        if draft.pictures or draft.marked or not (marked_up or draft.section.aside or (only_remarks and kept)):
            if kept and draft.marked:
                kept[-1].texts = kept[-1].texts + [block for block in spare if _continues(kept[-1], block)]
            first = draft.texts[0].item if draft.texts else None
            if not draft.marked and not (first and first.row):
                draft.texts = spare + draft.texts
            kept.append(draft)
            spare = []
        else:
            spare += draft.texts
    if kept:
        last_item = kept[-1].texts[0].item if kept[-1].texts else None
        in_list = last_item and last_item.numbered and not wording.STEP_LABEL.match(kept[-1].section.title)
        kept[-1].texts = kept[-1].texts + [block for block in spare if not in_list or block.item is last_item]
        kept[0].heading = kept[0].section.heading
    return kept


def _continues(draft: _Draft, block: Block) -> bool:
    """Whether text below a numbered step's photo is still that step's."""
    return bool(draft.marked and draft.texts) and block.item is draft.texts[0].item


def _step(draft: _Draft, stand: Stand, in_preamble: bool, photo_of: Callable[[Block], Photo]) -> Step:
    heading, section = draft.heading, draft.section
    worded = draft.texts + [block for block in draft.pictures if block.kind is Kind.CAPTION]
    blocks = [*([heading] if heading else []), *draft.texts, *draft.pictures]
    item = draft.texts[0].item if draft.texts else None
    # The heading of a numbered list names the whole list, not its first item.
    titled = heading and (section.label or not (item and item.numbered) or heading.item is item)
    return Step(
        title=heading.text.replace("\n", " ") if heading and titled else "",
        text="\n".join(block.text for block in worded if block.text),
        photos=tuple(photo_of(block) for block in draft.pictures if block.kind is Kind.PHOTO),
        line=heading.line if heading and titled else (draft.texts or blocks)[0].line,
        end_line=max(block.end for block in blocks),
        spot=_spot_in_html(draft, blocks, stand) or _spot(draft, blocks, stand),
        aside=in_preamble or section.aside or _names_a_part(draft),
        terms=tuple(dict.fromkeys(term for block in blocks for term in block.terms)),
    )


def _names_a_part(draft: _Draft) -> bool:
    """A table's row of a few words, as in a bill of materials."""
    item = draft.texts[0].item if draft.texts else None
    if not item or not item.row or item.numbered:
        return False
    return all(len(b.text.split()) < 6 and not (gives_order(b.text) and b.text.count(" ") > 2) for b in draft.texts)


def _spot_in_html(draft: _Draft, blocks: list[Block], stand: Stand) -> Spot | None:
    photos = [block for block in draft.pictures if block.kind is Kind.PHOTO]
    first, last = (draft.texts or blocks)[0], max(draft.pictures or blocks, key=lambda block: block.span or (0, 0))
    if stand is Stand.BEFORE_HEADING and draft.heading:
        first = draft.heading
    if not (first.span and last.span):
        return None
    if stand is not Stand.AFTER and not first.item and not photos and (draft.texts or first is draft.heading):
        return Spot(first.line - 1, offset=first.span[0], above=True)
    return Spot(last.end, offset=last.span[1])


def _spot(draft: _Draft, blocks: list[Block], stand: Stand) -> Spot:
    photos = [block for block in draft.pictures if block.kind is Kind.PHOTO]
    first = (draft.texts or blocks)[0]
    item = first.item if first.item is (draft.texts or blocks)[-1].item else None
    if item and item.row:
        return Spot(first.line, item.prefix, photos[-1].cell if photos else -1)
    if not item and stand is Stand.BEFORE_HEADING and draft.heading:
        return Spot(draft.heading.line - 1, draft.heading.prefix)
    if not item and stand is Stand.BEFORE and draft.texts and not (photos and photos[-1].line > first.line):
        return Spot(first.line - 1, "" if first.item else first.prefix)
    last = max(draft.pictures or blocks, key=lambda block: block.end)
    if item and last.item is item:
        return Spot(last.end, item.prefix)
    return Spot(last.end, min((block.prefix for block in blocks if not block.item), key=len, default=""))
