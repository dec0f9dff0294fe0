"""Which judge to ask, and how."""

import math
import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlsplit

from stepsight.errors import StepsightError

if TYPE_CHECKING:
    from stepsight.features.judge.request import Request
    from stepsight.features.store import Features

KEY_VARIABLE = "STEPSIGHT_JUDGE_KEY"

_StrPath = str | os.PathLike[str]


class Connection(Protocol):
    def complete(self, request: "Request[Any, Any]", features: "Features") -> Any:
        """The judge's answer, as a chat completion."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Judge:
    """A vision-language model that is asked which step each picture shows. Its key is in STEPSIGHT_JUDGE_KEY."""

    url: str | None = None
    """The base URL of a server that speaks OpenAI's chat-completions protocol, such as http://localhost:8080/v1."""
    model: str | None = None
    """The model's name on that server."""
    _: KW_ONLY
    requests: _StrPath | None = None
    """Send nothing, and write the requests that have no answer yet to this file, in the OpenAI Batch format."""
    answers: _StrPath | Sequence[_StrPath] = ()
    """Files of results in that format."""
    dry_run: bool = False
    """Send and write nothing, and log how many requests, pictures and tokens a run would take."""
    max_requests: int | None = None
    pictures: int = 32
    """The most in one request. A guide with more is split."""
    pixels: int = 768
    """No side of a picture is sent longer. `check` allows a page's pictures twice that, for their small print."""
    concurrency: int = 4
    timeout: float = 300
    """In seconds, for one attempt at one request."""

    def __post_init__(self) -> None:
        if not (self.address or self.requests or self.answers or self.dry_run):
            raise StepsightError("name the judge: --judge URL, --judge-requests FILE or --judge-answers FILE")
        if (self.url or self.requests) and not self.model:
            raise StepsightError(f"{'--judge' if self.url else '--judge-requests'} needs --judge-model NAME")
        if self.url:
            _check_url(self.url)
        if self.requests and os.path.realpath(self.requests) in map(os.path.realpath, self.answer_files):
            raise StepsightError(f"{self.requests}: holds the answers; give --judge-requests a file of its own")
        for option, value, least in (
            ("--max-requests", self.max_requests or 0, 0),
            ("--judge-pictures", self.pictures, 1),
            ("--judge-pixels", self.pixels, 32),
            ("--judge-concurrency", self.concurrency, 1),
            ("--judge-timeout", self.timeout, 0.1),
        ):
            if not least <= value < math.inf:
                raise StepsightError(f"{option} is {value}, and must be a number from {least} up")

    @property
    def answer_files(self) -> list[Path]:
        return [Path(self.answers)] if isinstance(self.answers, str | os.PathLike) else list(map(Path, self.answers))

    @property
    def address(self) -> str:
        """Where it is asked, by which its answers are cached. Empty if it only has batches."""
        return (self.url or "").rstrip("/")

    def connect(self) -> Connection:
        from stepsight.features.judge.client import Client  # the package takes a second to import

        return Client(self)


def _check_url(url: str) -> None:
    """No message repeats it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable():
        raise StepsightError("--judge takes a server's base URL, such as http://localhost:8080/v1")
    if "@" in parts.netloc:
        raise StepsightError(f"--judge takes no user or password in its URL; put the key in {KEY_VARIABLE}")
