"""Candidates for mistakes, from a clone's history alone: no picture is opened, and `check` is not asked."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import PurePath

from benchmarks.mistakes.clones import PAGES, PICTURES, Clone, Commit, Shown

_ADMITS = re.compile(r"wrong|incorrect|correct|swap|mix|duplicat|mismatch|match|outdated|mistake|right ", re.I)
_MENDS = re.compile(r"fix|typo", re.I)
_OF_PICTURES = re.compile(r"image|screen ?shot|picture|photo|figure|img|diagram", re.I)
_MARKED = re.compile(r"\*\*.+?\*\*|``.+?``|`.+?`|\*[^*]+\*|\".+?\"|“.+?”|\bv?\d+(?:\.\d+)+")
_ADDRESS = re.compile(r"\]\([^)]*\)|https?://\S+|<[^>]*>|(?<!\S)\d+\. ")
_WORD = re.compile(r"\w+(?:[.-]\w+)*")
_DAY = 24 * 3600


@dataclass(frozen=True)
class Candidate:
    """A picture on a page, before and after the commit that makes it suspect."""

    repository: str
    found: str
    """relinked, replaced, renewed later, or reworded (with the picture left as it was)."""
    page: str
    before: str
    after: str
    line_before: int
    line_after: int
    picture_before: str
    picture_after: str
    pictures: int
    subject: str
    hint: str
    rank: float


def rewording(old: str, new: str) -> str:
    """The few names or values that were exchanged in a step, as "old -> new". Empty for any other edit."""
    old, new = _ADDRESS.sub(" ", old), _ADDRESS.sub(" ", new)
    marked = [set(_WORD.findall(" ".join(_MARKED.findall(text)).lower())) for text in (old, new)]
    was, now = _WORD.findall(old.lower()), _WORD.findall(new.lower())
    matcher = SequenceMatcher(None, was, now, autojunk=False)
    exchanged = []
    for edit, i, j, k, m in matcher.get_opcodes():
        if edit == "replace" and i and k and max(j - i, m - k) <= 4:
            gone, come = " ".join(was[i:j]), " ".join(now[k:m])
            is_spelling = not re.search(r"\d", gone + come) and SequenceMatcher(None, gone, come).ratio() > 0.8
            if marked[0] & {*was[i:j]} - {*now} and marked[1] & {*now[k:m]} and not is_spelling:
                exchanged.append(f"{gone} -> {come}")
    return "; ".join(dict.fromkeys(exchanged)) if matcher.ratio() > 0.8 else ""


def mine(clone: Clone) -> list[Candidate]:
    """The likeliest first."""
    return sorted(_Miner(clone).candidates(), key=lambda candidate: -candidate.rank)


def shortlist(candidates: list[Candidate], most: int, most_pictures: int = 40) -> list[Candidate]:
    """The best, with no picture twice and few from one commit, so that translations and sweeps do not fill it."""
    chosen: list[Candidate] = []
    for new in (candidate for candidate in candidates if candidate.pictures <= most_pictures):
        same_picture = any(PurePath(old.picture_before).name == PurePath(new.picture_before).name for old in chosen)
        same_words = sum(old.hint == new.hint for old in chosen) if "->" in new.hint else 0
        if not same_picture and same_words < 2 and sum(old.after == new.after for old in chosen) < 3:
            chosen.append(new)
        if len(chosen) == most:
            break
    return chosen


class _Miner:
    def __init__(self, clone: Clone) -> None:
        self.clone = clone
        self.pages_naming: dict[str, set[str]] = defaultdict(set)
        self.reworded: dict[tuple[str, str], tuple[int, Candidate]] = {}

    def candidates(self) -> Iterator[Candidate]:
        for commit in self.clone.commits():
            for path, (old, new) in commit.files.items():
                if path.lower().endswith(PAGES) and new:
                    for shown in self.clone.shown(new):
                        self.pages_naming[posixpath.basename(shown.link)].add(path)
                    if old:
                        yield from self._page_edited(commit, path, self.clone.shown(old), self.clone.shown(new))
                elif path.lower().endswith(PICTURES) and old and new:
                    yield from self._picture_replaced(commit, path)
        yield from (candidate for _, candidate in self.reworded.values())

    def _page_edited(self, commit: Commit, page: str, was: list[Shown], now: list[Shown]) -> Iterator[Candidate]:
        links, steps = {shown.link: shown for shown in now}, defaultdict(list)
        for shown in now:
            steps[shown.step].append(shown)
        unchanged = {(shown.step, shown.link) for shown in was}
        for old in was:
            same_step = steps[old.step]
            if len(same_step) == 1 and len(old.step) > 20 and (old.step, same_step[0].link) not in unchanged:
                if old.following[:12] == same_step[0].following[:12]:  # or else pictures were inserted or sorted
                    yield from self._exchanged("relinked", commit, page, was, old, same_step[0])
            elif not same_step and (new := links.get(old.link)) and (words := rewording(old.step, new.step)):
                pair = self._pair("reworded", commit, page, was, old, new)
                if pair and pair.picture_before not in commit.files:
                    rank = 1 + bool(re.search(r"\d", words)) + 1 / len(commit.files)
                    self.reworded[page, old.link] = commit.time, replace(pair, hint=words, rank=rank)

    def _picture_replaced(self, commit: Commit, path: str) -> Iterator[Candidate]:
        for page in sorted(self.pages_naming[posixpath.basename(path)]):
            was, now = (self.clone.shown(self.clone.blob(at, page) or "none") for at in (commit.parent, commit.name))
            for old in (shown for shown in was if posixpath.basename(shown.link) == posixpath.basename(path)):
                new = next((shown for shown in now if (shown.link, shown.step) == (old.link, old.step)), None)
                if new and self.clone.picture(commit.parent, page, old.link)[0] == path:
                    yield from self._exchanged("replaced", commit, page, was, old, new)
                elif not new:
                    self.reworded.pop((page, old.link), None)

    def _exchanged(
        self, found: str, commit: Commit, page: str, was: list[Shown], old: Shown, new: Shown
    ) -> Iterator[Candidate]:
        """Another picture stands under the same words."""
        gone = self.clone.picture(commit.parent, page, old.link)[1]
        come = self.clone.picture(commit.name, page, new.link)[1]
        if gone == come or not (pair := self._pair(found, commit, page, was, old, new)):
            return
        changed = sum(path.lower().endswith(PICTURES) for path in commit.files)
        rank = 2 / max(changed, 1) ** 0.5 + 0.5 * bool(_OF_PICTURES.search(commit.subject))
        rank += 2 * bool(_ADMITS.search(commit.subject)) + bool(_MENDS.search(commit.subject))
        rank *= 1 if changed <= 8 else 0.5
        if found == "relinked" and pair.picture_before not in commit.files:
            rank += 1
        if earlier := self.reworded.pop((page, old.link), None):
            rank += 2 + (commit.time - earlier[0] > _DAY)
            pair = replace(pair, found="renewed later", hint=earlier[1].hint)
        elif changed <= 30:
            others = {self.clone.picture(commit.parent, page, shown.link)[1] for shown in was if shown != old}
            hints = ["old one stood twice"] * (gone in others) + ["new one stood elsewhere"] * (come in others)
            rank += 1.5 * bool(hints)
            pair = replace(pair, hint=", ".join(hints))
        yield replace(pair, rank=rank)

    def _pair(
        self, found: str, commit: Commit, page: str, was: list[Shown], old: Shown, new: Shown
    ) -> Candidate | None:
        """None where a link is broken, which is another kind of fault."""
        first = self.clone.picture(commit.parent, page, old.link)[0]
        second = self.clone.picture(commit.name, page, new.link)[0]
        if not (first and second):
            return None
        places = (commit.parent, commit.name, old.line, new.line, first, second)
        return Candidate(self.clone.repository, found, page, *places, len(was), commit.subject, "", 0)
