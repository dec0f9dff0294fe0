"""A chat completion's answer, or why there is none, however a server or a batch wraps that."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from stepsight.errors import JudgeError
from stepsight.features.judge.answer import at, sentence

# As OpenAI, Gemini, llama.cpp, vLLM and others word it. They share no code for it.
_TOO_LARGE = re.compile(
    r"context[ _](length|size|window)|too (long|large)|too many images|at most \d+ image|up to \d+ images"
    r"|maximum model length|number of images|image count|maximum number of tokens",
    re.IGNORECASE,
)
_HOLD_A_CAUSE = ("error", "message", "detail", "msg", "metadata", "raw")
_DEEPEST = 12
_CAUSE_CHARACTERS = 300


class TooLargeError(JudgeError):
    """The request, or its answer, did not fit. A smaller one may."""


class UnavailableError(JudgeError):
    """No other request would fare better."""


def answer_text(status: int | None, body: Any) -> str:
    if (status := true_status(status, body)) != 200 or _error_in(body):
        raise rejection(status, body)
    message, ending = at(body, "choices", 0, "message"), at(body, "choices", 0, "finish_reason")
    if not isinstance(message, dict):
        raise JudgeError("what came back is no chat completion")
    if message.get("refusal") or ending == "content_filter":
        raise JudgeError("it refused to answer")
    if ending == "length":
        raise TooLargeError("its answer was cut off")
    # Where a schema keeps a thinking model from ending its thoughts, servers file the answer among them.
    texts = (_text(message.get(field)) for field in ("content", "reasoning_content", "reasoning"))
    return next((text for text in texts if text.strip()), "")


def true_status(status: int | None, body: Any) -> int | None:
    """A service that has already sent 200 puts the status of a later failure into the body."""
    code = at(_error_in(body), "code")
    return int(code) if status in (None, 200) and re.fullmatch(r"[45][0-9][0-9]", str(code)) else status


def cause_of(body: Any) -> str:
    return ": ".join(dict.fromkeys(_causes(_error_in(body) or body, 0)))


def rejection(status: int | None, body: Any) -> JudgeError:
    cause = cause_of(body)
    too_large = status == 413 or (status in (None, 200, 400, 422, 429, 500) and _TOO_LARGE.search(cause))
    words = [f"status {status}" if status not in (None, 200) else "", sentence(cause, _CAUSE_CHARACTERS)]
    return (TooLargeError if too_large else JudgeError)(": ".join(filter(None, words)) or "the request failed")


def _error_in(body: Any) -> Any:
    return at(body, "error") or at(body, 0, "error") or at(body, "choices", 0, "error")


def _causes(value: Any, depth: int) -> Iterator[str]:
    """From the outside in. A gateway passes its provider's error on as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str) and value.strip():
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for inner in value if isinstance(value, list) else map(value.get, _HOLD_A_CAUSE):
            yield from _causes(inner, depth + 1)


def _text(content: Any) -> str:
    parts = [at(part, "text") for part in content] if isinstance(content, list) else [content]
    return "".join(part for part in parts if isinstance(part, str))
