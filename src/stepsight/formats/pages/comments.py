"""Comments by which a page speaks to stepsight, such as `<!-- stepsight: ignore duplicate -->`."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from stepsight.formats.pages.blocks import Block, Document, Kind, Stand
from stepsight.formats.pages.elements import VARIANT
from stepsight.guide import FINDING_KINDS

_DIRECTIVE = re.compile(
    r"\s*stepsight[:\s-]+(ignore-page|ignore|photos|unconfirmed)\b(?:[:=\s]|-(?!-))*+(.*)", re.I | re.S
)


@dataclass
class Comments:
    document: Document
    _pending: Block = field(default_factory=lambda: Block(Kind.PHOTO, "", 0, 0))
    """Holds what has been said of the next photo."""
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
        if verb == "unconfirmed":
            self._photo_at(line).unconfirmed = True
        elif not set(words) <= set(known) or (verb == "photos" and len(words) != 1):
            self.document.problems.append((line, f"after `stepsight: {verb}` comes one of {', '.join(known)}"))
        elif verb == "photos":
            self.document.stand = Stand(words[0])
        elif verb == "ignore-page":
            self.document.silenced |= set(words or FINDING_KINDS)
        else:
            variants = takewhile(lambda block: block.shown.ornament == VARIANT, self.document.pictures[-2:-50:-1])
            photo = self._photo_at(line)
            for block in (photo, *(() if photo is self._pending else variants)):
                block.silenced |= frozenset(words or FINDING_KINDS)

    def apply_to(self, photo: Block) -> None:
        """What the comments above it have said."""
        pending = self._pending
        photo.silenced, photo.unconfirmed = pending.silenced, pending.unconfirmed
        pending.silenced, pending.unconfirmed = frozenset(), False

    def _photo_at(self, line: int) -> Block:
        """The photo before a comment on the same line, else the next one."""
        last = self.document.pictures[-1] if self.document.pictures else None
        return last if last and last.line == line else self._pending
