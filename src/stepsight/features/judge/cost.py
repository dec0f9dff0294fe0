"""What requests cost: as a server counted it, or estimated for those that are not sent."""

import math
from collections import Counter
from typing import Any

from stepsight.features.judge.answer import at
from stepsight.features.judge.request import Request
from stepsight.features.store import Features

_BYTES_A_TOKEN = 3.5  # of UTF-8; a rough figure for most tokenizers
_PATCH_PIXELS = 28  # as in Qwen2.5-VL, and near Claude's and Gemini's figures
_ANSWER_TOKENS_AN_ITEM = 80
_TILE_PIXELS, _TILED_SHORT_SIDE = 512, 768
_TOKENS_A_TILE = (170, 5667)  # of GPT-4o and GPT-4o mini; each picture costs half a tile more


def counted(completion: Any) -> dict[str, int]:
    usage = {key: at(completion, "usage", key) for key in ("prompt_tokens", "completion_tokens")}
    return {key: count for key, count in usage.items() if isinstance(count, int)}


def estimated(request: Request[Any, Any], features: Features) -> dict[str, int]:
    words = "".join([request.instructions, *(part for part in request.parts if isinstance(part, str))])
    sizes = [request.shrunk(picture, features).size for picture in request.pictures]
    text_tokens = round(len(words.encode()) / _BYTES_A_TOKEN)
    return {
        "text_tokens": text_tokens,
        "prompt_tokens": text_tokens + sum(_squares(size, _PATCH_PIXELS) for size in sizes),
        "tiles": sum(_squares(size, _TILE_PIXELS * max(min(size) / _TILED_SHORT_SIDE, 1)) for size in sizes),
        "completion_tokens": _ANSWER_TOKENS_AN_ITEM * len(request.labelled),
    }


def in_words(counts: Counter[str]) -> str:
    words = f"{counts['prompt_tokens']:,} tokens in and {counts['completion_tokens']:,} out"
    if counts["tiles"]:
        tiles = counts["tiles"] + counts["pictures"] / 2
        least, most = (round(counts["text_tokens"] + tiles * price) for price in _TOKENS_A_TILE)
        words += f"; {least:,} to {most:,} in with a model that counts tiles"
    return f"{counts['pictures']:,} pictures, {'about ' * bool(counts['text_tokens'])}{words}"


def _squares(size: tuple[int, int], side: float) -> int:
    return math.prod(math.ceil(length / side) for length in size)
