"""Reads what a judge answered. Not every server holds its model to the schema, so nothing in it is taken on trust."""

import json
import math
from typing import Any

from stepsight.errors import JudgeError

SENTENCE_CHARACTERS = 200


def json_object(text: str) -> dict[str, Any]:
    """Thoughts and prose may stand around it."""
    text = text.rpartition("</think>")[2]
    try:
        answer: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError) as error:
        raise JudgeError("its answer is not JSON") from error
    return answer


def number(value: Any) -> float:
    """0 for what is no sensible one."""
    try:
        parsed = float(str(value).removesuffix("%"))
    except ValueError:
        return 0
    return parsed if math.isfinite(parsed) and 0 < parsed < 1e6 else 0


def sentence(value: Any, most: int = SENTENCE_CHARACTERS) -> str:
    """One short line without control characters, since it is shown to the user."""
    if not isinstance(value, str):
        return ""
    line = " ".join("".join(c if c.isprintable() else " " for c in value[: 10 * most]).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def at(value: Any, *path: str | int) -> Any:
    """None where the path leads nowhere."""
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value
