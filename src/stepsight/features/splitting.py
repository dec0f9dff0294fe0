"""Cuts long text into pieces that an encoder can take whole."""

import re
from collections.abc import Callable

# Scraped recipes run their lines together: "...the oven.Then mix".
_SENTENCE_END = re.compile(r"\n+|(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|(?<=[a-z)][.!?:])(?=[A-Z])")


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def token_windows(text: str, tokenize: Callable[[str], list[int]], room: int) -> list[list[int]]:
    """All of the text's tokens, in windows of at most `room` that end where a sentence ends if they can."""
    windows: list[list[int]] = [[]]
    for sentence in sentences(text):
        tokens = tokenize(f" {sentence}" if windows[-1] else sentence)
        if len(windows[-1]) + len(tokens) <= room:
            windows[-1] += tokens
            continue
        tokens = tokenize(sentence)
        pieces = -(-len(tokens) // room)
        windows += [tokens[len(tokens) * n // pieces : len(tokens) * (n + 1) // pieces] for n in range(pieces)]
    return [window for window in windows if window] or [[]]
