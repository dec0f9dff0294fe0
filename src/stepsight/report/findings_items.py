"""Findings and changes as the items of a report, which HTML and Markdown then only lay out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from stepsight.checking.changes import PictureChange, Showing
from stepsight.checking.findings import Counterpart, Finding
from stepsight.report.findings import level, percent

CHANGE_TITLES = {
    "exchanged": "Files that exchanged their contents",
    "replaced": "Replaced pictures",
    "reworded": "Steps whose words changed while their picture did not",
    "moved": "Pictures that moved to another step",
    "added": "New pictures",
    "removed": "Removed pictures",
}
_WORDS_AROUND, _MOST_WORDS = 30, 100


class Words(NamedTuple):
    text: str
    mark: Literal["", "mark", "del", "ins"] = ""


@dataclass(frozen=True, kw_only=True)
class Panel:
    """A picture, a step, or a picture at its step."""

    label: str
    file: str | None = None
    line: int | None = None
    place: str | None = None
    heading: str = ""
    words: Sequence[Words] = ()
    photo: str | None = None
    path: str | None = None
    alt: str | None = None
    commit: str = ""
    boxes: Sequence[Sequence[float]] = ()
    has_picture: bool = True
    is_private: bool = False

    @property
    def at(self) -> str:
        return self.place or (f"line {self.line}" if self.line else "")


@dataclass(frozen=True, kw_only=True)
class Item:
    file: str
    at: str
    badge: str
    level: str = ""
    message: str = ""
    evidence: Sequence[str] = ()
    repair: str = ""
    heading: str = ""
    words: Sequence[Words] = ()
    """Of a step that all its panels share."""
    panels: Sequence[Panel]


def finding_items(findings: Iterable[Finding]) -> Iterator[Item]:
    """A swap is one item, since one repair mends both of its findings, and a second would undo it."""
    swaps = set()
    for finding in findings:
        if finding.kind == "swapped" and finding.other:
            ends = ((one.guide, one.line, one.place, one.step, one.photo) for one in (finding, finding.other))
            if (pair := (finding.file, frozenset(ends))) in swaps:
                continue
            swaps.add(pair)
        panels = list(_panels(finding))
        is_page = finding.guide.replace("\\", "/").startswith(finding.file or "")
        yield Item(
            file=finding.file or finding.guide,
            at=panels[0].at if is_page else f"guide {finding.guide}, step {finding.step}",
            badge=f"{finding.kind} · {percent(finding)}",
            level=level(finding),
            message=finding.message,
            evidence=finding.evidence,
            repair=finding.repair,
            panels=panels,
        )


def change_items(changes: Sequence[PictureChange]) -> dict[str, list[Item]]:
    """By title, those first that most need a look. The pictures of one reworded step are one item."""
    titled = {}
    for kind, title in CHANGE_TITLES.items():
        items = [_change_item(change) for change in changes if change.kind == kind]
        steps = groupby(items, attrgetter("file", "heading", "words") if kind == "reworded" else id)
        if joined := [_joined(list(group)) for _, group in steps]:
            titled[title] = joined
    return titled


def _panels(finding: Finding) -> Iterator[Panel]:
    own = _panel("This picture", finding, finding.file, _marked(_without_heading(finding), finding.says))
    yield replace(own, boxes=finding.boxes, has_picture=finding.kind != "missing")
    if other := finding.other:
        label = "The other picture" if other.photo else "The step that it fits better"
        yield _panel(label, other, finding.file, [Words(_without_heading(other))])
    if likely := finding.likely_file:
        yield Panel(label="The file that was probably meant", photo=likely, path=likely)


def _panel(label: str, of: Finding | Counterpart | Showing, file: str | None, words: Sequence[Words]) -> Panel:
    shared = {name: getattr(of, name) for name in ("line", "place", "heading", "photo", "path", "alt")}
    return Panel(label=label, file=file, words=[run for run in words if run.text], has_picture=bool(of.photo), **shared)


def _without_heading(of: Finding | Counterpart) -> str:
    heading = " ".join(of.heading.rstrip(":.").split())
    return "" if of.instruction == heading else of.instruction.removeprefix(f"{heading}: ")


def _marked(text: str, said: str | None) -> list[Words]:
    parts = re.split(rf"((?<!\w){re.escape(said)}(?!\w))", text) if said else [text]
    return [Words(part, "mark" if n % 2 else "") for n, part in enumerate(parts)]


def _change_item(change: PictureChange) -> Item:
    old, new, latest = change.old, change.new, change.latest
    sides = [("Before", old), ("Now", new)] if change.kind != "reworded" else [("Unchanged", new)]
    is_one_step = change.kind != "moved"
    panels = []
    for label, side in ((label, side) for label, side in sides if side):
        panel = _panel(label, side, side.file, [] if is_one_step else _difference(side.instruction, side.instruction))
        panel = replace(panel, commit=side.commit, is_private=side.is_private)
        panels.append(replace(panel, heading="") if is_one_step else panel)
    item = Item(
        file=change.file,
        at=panels[-1].at if new else f"{panels[-1].at} of the old page",
        badge=change.kind,
        message=f"It has the old content of {change.partner}, which has its own." if change.partner else "",
        panels=panels,
    )
    if not is_one_step:
        return item
    before = old or latest
    if before.heading == latest.heading:
        return replace(item, heading=latest.heading, words=_difference(before.instruction, latest.instruction))
    return replace(item, words=_difference(*(f"{side.heading} – {side.instruction}" for side in (before, latest))))  # noqa: RUF001


def _difference(old: str, new: str) -> list[Words]:
    """By words. Of a long stretch that stayed, only the ends are kept."""
    before, after = old.split(), new.split()
    runs, edits = [], SequenceMatcher(None, before, after).get_opcodes()
    for tag, start, end, new_start, new_end in edits:
        if tag == "equal":
            runs.append(Words(_ends(after[new_start:new_end], _WORDS_AROUND if len(edits) > 1 else _MOST_WORDS // 2)))
        else:
            runs += [Words(_ends(before[start:end]), "del"), Words(_ends(after[new_start:new_end]), "ins")]
    spaced = (own for run in runs if run.text for own in (Words(" "), run))
    return list(spaced)[1:]


def _ends(words: list[str], each: int = _MOST_WORDS) -> str:
    return " ".join(words if len(words) <= 2 * each + 1 else [*words[:each], "…", *words[-each:]])


def _joined(items: list[Item]) -> Item:
    return replace(items[0], panels=[panel for item in items for panel in item.panels])
