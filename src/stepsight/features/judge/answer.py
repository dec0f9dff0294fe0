"""Reads what a judge answered. Not every server holds its model to the schema, so nothing in it is taken on trust."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stepsight.errors import JudgeError
from stepsight.features.judge.request import REASON_CHARACTERS, Request
from stepsight.features.store import Content

# As OpenAI, llama.cpp, vLLM and others word it. They share no code for it.
_TOO_LARGE = re.compile(
    r"context[ _](length|size|window)|too (long|large)|too many images|at most \d+ image|up to \d+ images"
    r"|maximum model length|number of images|image count",
    re.IGNORECASE,
)


class TooLargeError(JudgeError):
    """The request, or its answer, did not fit. A smaller one may."""


@dataclass(frozen=True)
class Opinion:
    """About one picture or heading."""

    chances: Mapping[int, float]
    """Of the steps that the judge named, by their index from 0. With `unrelated` they add up to at most 1."""
    unrelated: float
    reason: str = ""
    contradiction: str = ""
    """How it differs from what its likeliest step says."""
    contradiction_chance: float = 0
    title: str = ""
    text: str = ""
    """With `title`, the step that it shows, where a draft asked for that."""

    @property
    def step(self) -> int | None:
        """The likeliest, or None if it is likelier to come from another guide."""
        best = max(self.chances, key=self.chances.__getitem__, default=None)
        return None if best is None or self.chances[best] < self.unrelated else best


Opinions = dict[Content, Opinion]


def answer_text(status: int | None, body: Any) -> str:
    """Out of a chat completion, whether it came from a server or from a batch."""
    if status != 200 or _at(body, "error"):
        raise rejection(status, body)
    message, ending = _at(body, "choices", 0, "message"), _at(body, "choices", 0, "finish_reason")
    if not isinstance(message, dict):
        raise JudgeError("what came back is no chat completion")
    if message.get("refusal") or ending == "content_filter":
        raise JudgeError("it refused to answer")
    if ending == "length":
        raise TooLargeError("its answer was cut off")
    content = message.get("content")
    parts = [_at(part, "text") for part in content] if isinstance(content, list) else [content]
    return "".join(part for part in parts if isinstance(part, str))


def rejection(status: int | None, body: Any) -> JudgeError:
    said = (_at(body, "error", "message"), _at(body, "error"), _at(body, "message"), _at(body, "detail"), body)
    cause = _sentence(next((words for words in said if isinstance(words, str)), ""))
    too_large = status == 413 or (status in (400, 422, 500) and _TOO_LARGE.search(cause))
    words = [f"status {status}" if status not in (None, 200) else "", cause]
    return (TooLargeError if too_large else JudgeError)(": ".join(filter(None, words)) or "the request failed")


def read_opinions(text: str, request: Request) -> Opinions:
    """An item that the judge passed over, or answered senselessly, gets none."""
    text = text.rpartition("</think>")[2]
    try:
        answer, _ = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))  # prose may stand around it
    except (ValueError, RecursionError) as error:
        raise JudgeError("its answer is not JSON") from error
    entries = {key.rpartition(" ")[2].upper(): entry for key, entry in answer.items()}
    said = {item: entries.get(label) for label, item in request.labelled.items()}
    field, kind = request.essential
    said = {item: entry for item, entry in said.items() if isinstance(_at(entry, field), kind)}
    if 2 * len(said) <= len(request.items):
        raise JudgeError("its answer does not have the form that was asked for")
    return {item: _opinion(entry, request) for item, entry in said.items()}


def _opinion(entry: Any, request: Request) -> Opinion:
    chances: dict[int, float] = {}
    for named in entry["steps"] if request.steps else ():
        if (index := _number(_at(named, "step")) - 1) in request.steps:
            chances.setdefault(int(index), _number(_at(named, "chance")))
    unrelated = _number(entry.get("unrelated"))
    numbers = [unrelated, *chances.values()]
    whole = 1 if max(numbers) <= 1 and any(number % 1 for number in numbers) else 100  # some answer in fractions
    total = max(whole, sum(numbers))
    contradiction = _sentence(entry.get("contradiction"))
    return Opinion(
        {index: chance / total for index, chance in chances.items() if chance},
        unrelated / total,
        _sentence(entry.get("reason")),
        contradiction,
        min(_number(entry.get("contradiction_chance")) / whole, 1) if contradiction else 0,
        _sentence(entry.get("title")),
        _sentence(entry.get("text")),
    )


def _number(value: Any) -> float:
    """0 for what is no sensible one."""
    try:
        number = float(str(value).removesuffix("%"))
    except ValueError:
        return 0
    return number if math.isfinite(number) and 0 < number < 1e6 else 0


def _sentence(value: Any) -> str:
    """One short line without control characters, since it is shown to the user."""
    if not isinstance(value, str):
        return ""
    line = " ".join("".join(c if c.isprintable() else " " for c in value[: 10 * REASON_CHARACTERS]).split())
    return line if len(line) <= REASON_CHARACTERS else f"{line[: REASON_CHARACTERS - 1]}…"


def _at(value: Any, *path: str | int) -> Any:
    """None where the path leads nowhere."""
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value
