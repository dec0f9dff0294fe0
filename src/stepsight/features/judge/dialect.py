"""A request as the body of POST /chat/completions, without the options that its server has refused."""

import base64
import re
from dataclasses import dataclass, replace
from typing import Any

from stepsight.features.judge.request import Request, jpeg
from stepsight.features.store import Features

_TOKENS_TO_THINK, _TOKENS_AN_ITEM = 8192, 250
_BOUNDS = ("minimum", "maximum", "maxLength", "maxItems")
_ABOUT_THE_FORMAT = re.compile(r"response_format|json_schema|json_object|schema|structured output|grammar", re.I)
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_|output_|new_)?tokens|maxOutputTokens|\d in the (completion|output)")


@dataclass(frozen=True)
class Dialect:
    """Each option's ways that are left to try, the best first."""

    formats: tuple[str, ...] = ("schema", "plain schema", "json_object")
    """A schema's bounds keep a small model from rambling. Azure refuses them."""
    limits: tuple[str, ...] = ("max_tokens", "max_completion_tokens")
    """Ollama ignores the second, and OpenAI's reasoning models refuse the first."""
    takes_temperature: bool = True

    def body(self, request: Request[Any, Any], model: str, features: Features) -> dict[str, Any]:
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": _data_url(jpeg(request.shrunk(part, features)))}}
            for part in request.parts
        ]
        messages = [{"role": "system", "content": request.instructions}, {"role": "user", "content": content}]
        body: dict[str, Any] = {"model": model, "messages": messages}
        if self.formats:
            body["response_format"] = _format(self.formats[0], request)
        if self.limits:
            body[self.limits[0]] = _TOKENS_TO_THINK + _TOKENS_AN_ITEM * len(request.labelled)
        return body | ({"temperature": 0} if self.takes_temperature else {})

    def after(self, refusal: str) -> "Dialect":
        """The same, if the refusal is about none of its options."""
        if self.takes_temperature and "temperature" in refusal:
            return replace(self, takes_temperature=False)
        if self.limits and _ABOUT_THE_LIMIT.search(refusal):
            return replace(self, limits=self.limits[1:])
        return replace(self, formats=self.formats[1:]) if _ABOUT_THE_FORMAT.search(refusal) else self


FOR_BATCHES = Dialect(("plain schema",), ("max_completion_tokens",), takes_temperature=False)
"""A refusal costs a batch hours, so it starts with what nearly every service takes."""


def _format(form: str, request: Request[Any, Any]) -> dict[str, Any]:
    if form == "json_object":
        return {"type": form}
    schema = request.schema if form == "schema" else _without_bounds(request.schema)
    return {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}


def _without_bounds(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {key: _without_bounds(value) for key, value in schema.items() if key not in _BOUNDS}


def _data_url(data: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"
