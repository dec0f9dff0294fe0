"""Comments by which a page speaks to stepsight, such as `<!-- stepsight: ignore duplicate -->`."""

import re
from dataclasses import dataclass

from stepsight.formats.pages.blocks import Document, Stand
from stepsight.guide import FINDING_KINDS

_DIRECTIVE = re.compile(r"\s*stepsight[:\s-]+(ignore-page|ignore|photos)\b[:=\s-]*(.*)", re.I | re.S)


@dataclass
class Comments:
    document: Document
    _pending: frozenset[str] = frozenset()
    parted_at: int = -1
    """How many blocks stood above the last empty comment, which keeps a text from being a photo's caption."""

    def read(self, comment: str, line: int) -> None:
        if not comment.strip():
            self.parted_at = len(self.document.blocks)
        if not (found := _DIRECTIVE.match(comment)):
            return
        verb = found[1].lower()
        words = re.findall(r"[\w-]+", re.split(r"\s--\s|\(", f" {found[2]}")[0].lower())  # the rest is a reason
        known = list(Stand) if verb == "photos" else FINDING_KINDS
        if not set(words) <= set(known) or (verb == "photos" and len(words) != 1):
            self.document.problems.append((line, f"after `stepsight: {verb}` comes one of {', '.join(known)}"))
        elif verb == "photos":
            self.document.stand = Stand(words[0])
        elif verb == "ignore-page":
            self.document.silenced |= set(words or FINDING_KINDS)
        else:
            self._silence(frozenset(words or FINDING_KINDS), line)

    def silence_next_photo(self) -> frozenset[str]:
        kinds, self._pending = self._pending, frozenset()
        return kinds

    def _silence(self, kinds: frozenset[str], line: int) -> None:
        """The photo before it on the same line, else the next one."""
        last = self.document.pictures[-1] if self.document.pictures else None
        if last and last.line == line:
            last.silenced |= kinds
        else:
            self._pending |= kinds
