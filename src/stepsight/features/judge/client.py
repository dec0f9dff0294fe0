"""Sends one request to a server. The `openai` package does the retries, with back-off and Retry-After."""

import ipaddress
import json
import os
import socket
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx
import openai

from stepsight.errors import JudgeError, StepsightError
from stepsight.features.judge.completion import (
    TooLargeError,
    UnavailableError,
    cause_of,
    rejection,
    true_status,
)
from stepsight.features.judge.dialect import Dialect
from stepsight.features.judge.request import Request
from stepsight.features.judge.settings import KEY_VARIABLE, Judge
from stepsight.features.store import Features

RETRIES = 4
_CONNECT_SECONDS = 10
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_FOR_EVERY_REQUEST = (*range(300, 400), 401, 402, 404, 405, 407)
_FOR_AN_OPTION = (400, 422, 500, 501)
_ADVICE = {401: f"check {KEY_VARIABLE}", 404: "check --judge-model, and the URL, which usually ends in /v1"}
_NO_RETRY = {"x-should-retry": "false"}


class Client:
    def __init__(self, judge: Judge) -> None:
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise StepsightError(f"{KEY_VARIABLE} holds characters that no key has")
        url = urlsplit(judge.url or "")
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        self._server = url._replace(path=path, query="", fragment="").geturl()
        self._model, self._dialect = judge.model or "", Dialect()
        try:  # a client with a transport of its own uses no proxy
            http: Any = _Http(self._key, httpx.HTTPTransport() if is_this_machine(url.hostname or "") else None)
        except (ValueError, httpx.InvalidURL) as error:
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

    def complete(self, request: Request[Any, Any], features: Features) -> Any:
        """The chat completion. An option that the server refuses is left out, from then on."""
        dialect = self._dialect
        while True:
            status, reply = self._post(dialect.body(request, self._model, features))
            if status == 200:
                self._dialect = dialect
                return reply
            if status in _FOR_EVERY_REQUEST:
                advice = f"; {_ADVICE[status]}" if status in _ADVICE else ""
                raise UnavailableError(f"{self._server}: {str(rejection(status, reply)).rstrip('.')}{advice}")
            if status not in _FOR_AN_OPTION or dialect == (dialect := dialect.after(cause_of(reply))):
                raise rejection(status, reply)

    def _post(self, body: dict[str, Any]) -> tuple[int, Any]:
        try:
            status, text = 200, self._client.post("/chat/completions", body=body, cast_to=str)
        except openai.APIStatusError as error:
            status, text = error.status_code, error.response.text
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            if isinstance(cause, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError):
                raise JudgeError(f"{self._server}: hung up: {cause}") from error
            raise UnavailableError(f"{self._server}: cannot be reached: {cause}") from error
        if status != 200 and self._key:
            text = text.replace(self._key, "[key]")  # some servers repeat a key that they refuse
        return status, _parsed(text)


class _Http(httpx.Client):
    """Stands between the `openai` package and the server, and tells it which failures are worth a retry."""

    def __init__(self, key: str, transport: httpx.BaseTransport | None) -> None:
        super().__init__(transport=transport, follow_redirects=False)  # so pictures go only where the user said
        self._key = key

    def send(self, request: httpx.Request, **options: Any) -> httpx.Response:
        for name in set(request.headers) - _HEADERS:  # the package adds what it finds in OPENAI_* variables
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        try:
            response = super().send(request, **options)
            response.read()
        except httpx.ReadTimeout:  # a model that repeats itself would do so again
            text = f"timed out; --judge-timeout is {request.extensions['timeout']['read']:g} s"
            return httpx.Response(408, headers=_NO_RETRY, text=text, request=request)
        body = _parsed(response.text)
        response.status_code = true_status(response.status_code, body) or response.status_code
        if response.is_error and isinstance(rejection(response.status_code, body), TooLargeError):
            response.headers.update(_NO_RETRY)
        return response


def is_this_machine(host: str) -> bool:
    """By its spelling alone, since a name that only a proxy can look up must not be looked up here."""
    name = host.lower().rstrip(".")
    try:
        address = ipaddress.ip_address(name if ":" in name else socket.inet_aton(name))  # 127.1 is an address too
    except (OSError, ValueError):
        return name.rpartition(".")[2] == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified  # servers print 0.0.0.0 as their address


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return "" if text.lstrip().startswith("<") else text
