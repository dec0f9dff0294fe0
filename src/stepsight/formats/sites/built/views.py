"""Cuts a built page into what each of its sources gave it, and leads every block back to a line."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from stepsight import limits
from stepsight.formats.pages.blocks import Block, Kind
from stepsight.formats.pages.elements import VARIANT
from stepsight.formats.sites.built.build import BuiltPage
from stepsight.formats.sites.built.lines import Mentions, lines_of_texts
from stepsight.formats.sites.built.sources import Source, Sources, file_name, pairs_of, words_of


@dataclass
class View:
    """A source as one built page shows it."""

    page: BuiltPage
    source: Source | None
    """None for a page that no source explains. Its lines are then its own."""
    score: float
    blocks: list[Block]
    pictures: list[Block]
    lines: dict[Block, int] = field(default_factory=dict)
    mentions: dict[Block, Block] = field(default_factory=dict)
    """For a built picture, the source's."""

    def in_order(self) -> list[Block]:
        """The blocks with the ornaments, which are not among them."""
        return sorted({*self.blocks, *self.pictures}, key=lambda block: block.serial)


def views_of(page: BuiltPage, sources: Sources) -> Iterator[View]:
    words, document = words_of(page.text), page.document
    named = " ".join(
        f"{picture.shown.alt or ''} {file_name(picture.shown.source)}"
        for picture in document.pictures
        if not picture.shown.source.startswith("data:")
    )
    main, score = sources.of_page(page.path, words, words_of(named)) or (None, 0.0)
    whole = _traced(View(page, main, score, document.blocks, document.pictures), by_place=False)
    pairs, parts = pairs_of(words), defaultdict(list)

    @cache
    def share(part: Source) -> float:
        return 0 if part is main else len(pairs & part.pairs) / max(1, len(part.pairs))

    for picture in document.pictures:
        if picture not in whole.mentions and (part := sources.naming(picture.shown.source, share)):
            parts[part].append(picture)
    given: set[Block] = set()
    for part, pictures in parts.items():
        if part.is_asked_for or not (main and main.is_asked_for):
            own = set(pictures)
            blocks = [b for b in document.blocks if b in own or (b not in whole.lines and _is_from(b, part))]
            given.update(blocks, pictures)
            yield _traced(View(page, part, share(part) / 10, blocks, pictures))
    blocks, pictures = ([b for b in listed if b not in given] for listed in (document.blocks, document.pictures))
    yield (
        _traced(View(page, main, score, blocks, pictures))
        if len(whole.mentions) < len(document.pictures)
        else _filled(whole)
    )


def _is_from(block: Block, source: Source) -> bool:
    pairs = pairs_of(words_of(block.text))
    return block.kind is not Kind.PHOTO and 2 * len(pairs & source.pairs) > len(pairs)


def _traced(view: View, by_place: bool = True) -> View:
    if not view.source or not view.pictures:
        return view
    view.lines, mentions = lines_of_texts(view.blocks, view.source), Mentions(view.source)
    between = _texts_around(view)
    for picture in view.pictures:
        if mention := mentions.by_name(picture, *between[picture]):
            view.mentions[picture] = mention
    for picture in view.pictures if by_place else ():
        is_free = picture not in view.mentions and picture.shown.ornament not in (VARIANT, "navigation")
        if is_free and (mention := mentions.by_place(picture, *between[picture])):
            view.mentions[picture] = mention
    return _filled(view) if by_place else view


def _filled(view: View) -> View:
    """What was not found takes the line of what stands before it."""
    if view.source:
        view.lines |= {own: view.source.document.place_of(m.line)[0] or 1 for own, m in view.mentions.items()}
        line = 1
        for block in view.in_order():
            line = view.lines.setdefault(block, line)
    return view


def _texts_around(view: View) -> dict[Block, tuple[int, int]]:
    """For each picture: the lines of the nearest texts before and after it that were found."""
    ordered, after, found = view.in_order(), 0, {}
    for block in ordered:
        after = view.lines.get(block, after)
        found[block] = (after, 0)
    before = limits.PAGE_LINES
    for block in reversed(ordered):
        before = view.lines.get(block, before)
        found[block] = (found[block][0], before)
    return found
