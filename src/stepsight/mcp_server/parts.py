"""Cuts a request or a result into parts, each small enough for any client to pass it to its model whole."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from stepsight.features.judge.request import jpeg

# Claude Desktop refuses a result of 1 MiB, and Claude Code one of 25,000 tokens.
MOST_BYTES, MOST_TOKENS, MOST_TEXT_BYTES = 900_000, 18_000, 20_000
_BYTES_A_TOKEN, _PIXELS_A_TOKEN = 2, 750
_QUALITIES = (88, 70, 50, 30, 10)
_LINE_CHARACTERS = MOST_TEXT_BYTES // 4


@dataclass(frozen=True)
class Jpeg:
    base64: str
    tokens: int

    @classmethod
    def of(cls, picture: Image.Image) -> "Jpeg":
        for quality in _QUALITIES:
            if len(encoded := base64.b64encode(jpeg(picture, quality))) <= MOST_BYTES - MOST_TEXT_BYTES:
                break
        return cls(encoded.decode(), picture.width * picture.height // _PIXELS_A_TOKEN)


Part = list[str | Jpeg]


def in_parts(content: Iterable[str | Jpeg]) -> list[Part]:
    """Between lines. A picture stays with the line before it, which is its label."""
    parts: list[Part] = [[]]
    size = _Size()
    for piece in _lines(content):
        parts[-1].append(piece)
        if not (size := size.plus([piece])).fits:
            moved = 2 if isinstance(piece, Jpeg) and isinstance(parts[-1][-2], str) else 1
            parts[-1:] = parts[-1][:-moved], parts[-1][-moved:]
            size = _Size().plus(parts[-1])
    return [_joined(part) for part in parts if part]


def _lines(content: Iterable[str | Jpeg]) -> Iterator[str | Jpeg]:
    for piece in content:
        if isinstance(piece, Jpeg):
            yield piece
            continue
        for line in piece.encode(errors="backslashreplace").decode().splitlines(keepends=True):
            yield from (line[start : start + _LINE_CHARACTERS] for start in range(0, len(line), _LINE_CHARACTERS))


class _Size(NamedTuple):
    text_bytes: int = 0
    picture_bytes: int = 0
    picture_tokens: int = 0

    def plus(self, pieces: Part) -> "_Size":
        text, data, tokens = self
        for piece in pieces:
            if isinstance(piece, str):
                text += len(piece.encode())
            else:
                data, tokens = data + len(piece.base64), tokens + piece.tokens
        return _Size(text, data, tokens)

    @property
    def fits(self) -> bool:
        return (
            self.text_bytes <= MOST_TEXT_BYTES
            and self.text_bytes + self.picture_bytes <= MOST_BYTES
            and self.text_bytes / _BYTES_A_TOKEN + self.picture_tokens <= MOST_TOKENS
        )


def _joined(part: Part) -> Part:
    joined: Part = []
    for piece in part:
        if isinstance(piece, str) and joined and isinstance(last := joined[-1], str):
            joined[-1] = last + piece
        else:
            joined.append(piece)
    return joined
