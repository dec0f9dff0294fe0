"""The words in a page's source around a picture, its listings too. They are read alike in every markup."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from stepsight.checking.phrases import Phrase, Text

_LINES_ABOVE, _LINES_BELOW = 80, 16
_LONGEST_LINE = 3000
_PICTURE = re.compile(r"\.(?:png|jpe?g|gif|webp|avif|svg)\b", re.I)
_UNSEEN = re.compile(
    r"!\[[^\[\]]{0,500}\](?:\([^()]{0,500}\))?|\]\([^()]{0,500}\)|</?[a-z][^<>]{0,300}>|(?<!\S)\S{0,300}\.(?:png|jpe?g|gif|webp|avif|svg)\b\S*"
    r"|:\w{1,20}:(?=`)|^\s*(?:\d+[.)]|:\w+:.*|\.\. .*|```.*)|&\w{2,6};",
    re.I,
)
_MARKING_TAG = re.compile(r"</?(?:b|strong|em|code|kbd)>", re.I)
_MARKED = re.compile(r"(\*{1,3}|`{1,2}|\b__?|\")([^*`\"]{1,200}?)\1|“()([^“”]{1,200})”")


@dataclass(frozen=True)
class Excerpt(Text):
    """Some lines of a source, less their markup."""

    first_line: int = 1
    marks: tuple[range, ...] = ()
    """The characters that are bold, quoted or set as code."""

    @classmethod
    def of(cls, lines: Sequence[str], first_line: int = 1) -> "Excerpt":
        text, marks = "", []
        for line in lines:
            plain, done = _UNSEEN.sub(" ", _MARKING_TAG.sub("**", line[:_LONGEST_LINE])).replace("\\_", "_"), 0
            for found in _MARKED.finditer(plain):
                text += plain[done : found.start()]
                marks.append(range(len(text), len(text := text + (found[2] or found[4]))))
                done = found.end()
            text += f"{plain[done:]}\n"
        return cls(text, first_line, tuple(marks))

    @classmethod
    def around(cls, lines: Sequence[str], line: int) -> tuple["Excerpt", "Excerpt"]:
        """From the picture before the one on this line, and on to the next."""
        above, below = (
            len(list(takewhile(lambda text: not _PICTURE.search(text), islice(side, most))))
            for side, most in ((lines[: line - 1][::-1], _LINES_ABOVE), (lines[line:], _LINES_BELOW))
        )
        return cls.of(lines[max(line - above - 2, 0) : line], max(line - above - 1, 1)), cls.of(
            lines[line : line + below], line + 1
        )

    def line_of(self, phrase: Phrase) -> int:
        return self.first_line + self.text.count("\n", 0, phrase.span[0])

    def is_marked(self, phrase: Phrase) -> bool:
        return any(mark.start < phrase.span[1] and phrase.span[0] < mark.stop for mark in self.marks)

    def marked_among(self, words: range) -> Iterator[Phrase]:
        for mark in self.marks:
            if inside := [index for index in words if self.spans[index][0] in mark]:
                yield Phrase(self, inside[0], inside[-1] + 1, is_marked=True)
