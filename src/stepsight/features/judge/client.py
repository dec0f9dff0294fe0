"""Sends one request to a server. The `openai` package does the retries, with back-off and Retry-After."""

import json
import os
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai

from stepsight.errors import JudgeError, StepsightError
from stepsight.features.judge.answer import TooLargeError, rejection
from stepsight.features.judge.settings import KEY_VARIABLE, Judge

RETRIES = 4
_CONNECT_SECONDS = 10
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_ABOUT_THE_FORMAT = re.compile(r"response_format|json_schema|json_object|schema|structured output|grammar", re.I)
_ADVICE = {401: f"check {KEY_VARIABLE}", 404: "check --judge-model, and the URL, which usually ends in /v1"}


class UnavailableError(JudgeError):
    """No other request would fare better."""


@dataclass
class _Abilities:
    """What this server has not yet refused."""

    formats: tuple[str, ...] = ("json_schema", "json_object")
    temperature: bool = True


class Client:
    def __init__(self, judge: Judge) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise StepsightError(f"{KEY_VARIABLE} holds characters that no key has")
        url = urlsplit(judge.url or "")
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        self._server = url._replace(path=path, query="", fragment="").geturl()
        self._timeout, self._can = judge.timeout, _Abilities()
        try:  # with no redirects, photos go only where the user said
            http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._set_headers]})
        except ValueError as error:
            raise StepsightError("a proxy in the environment is not http, https or socks5") from error
        self._client = openai.OpenAI(
            base_url=self._server,
            api_key="unused",
            default_query=dict(parse_qsl(url.query)),
            timeout=openai.Timeout(judge.timeout, connect=min(judge.timeout, _CONNECT_SECONDS)),
            max_retries=RETRIES,
            http_client=http,
        )

    def close(self) -> None:
        self._client.close()

    def complete(self, body: dict[str, Any]) -> Any:
        """The chat completion. What the server does not offer is left out, from then on."""
        formats, temperature = self._can.formats, self._can.temperature
        sent = {key: value for key, value in body.items() if key != "response_format" or "json_schema" in formats}
        sent |= {"response_format": {"type": "json_object"}} if formats == ("json_object",) else {}
        sent |= {"temperature": 0} if temperature else {}
        status, reply = self._post(sent)
        if status == 200:
            return reply
        error = rejection(status, reply)
        if isinstance(error, TooLargeError):
            raise error
        if status not in (400, 422, 500, 501):
            advice = f"; {_ADVICE[status]}" if status in _ADVICE else ""
            raise UnavailableError(f"{self._server}: {str(error).rstrip('.')}{advice}")
        if temperature and "temperature" in str(error):
            self._can.temperature = False
        elif formats and _ABOUT_THE_FORMAT.search(str(error)):
            self._can.formats = min(self._can.formats, formats[1:], key=len)
        else:
            raise error
        return self.complete(body)

    def _set_headers(self, request: Any) -> None:
        """The package adds what it finds in OPENAI_* variables, which is not meant for whatever server this is."""
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _post(self, body: dict[str, Any]) -> tuple[int, Any]:
        try:
            status, text = 200, self._client.post("/chat/completions", body=body, cast_to=str)
        except openai.APIStatusError as error:
            status, text = error.status_code, error.response.text
        except openai.APITimeoutError as error:
            raise UnavailableError(f"{self._server}: timed out; --judge-timeout is {self._timeout:g} s") from error
        except openai.APIConnectionError as error:
            raise UnavailableError(f"{self._server}: cannot be reached: {error.__cause__ or error}") from error
        if status != 200 and self._key:
            text = text.replace(self._key, "[key]")  # some servers repeat a key that they refuse
        try:
            return status, json.loads(text)
        except (ValueError, RecursionError):
            return status, "" if text.lstrip().startswith("<") else text
