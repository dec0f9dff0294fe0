"""One run's dealings with a judge: each request is answered from a batch or the cache, or else sent or written."""

import hashlib
import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from stepsight import progress
from stepsight.errors import InputError, JudgeError, OnError, fail
from stepsight.features.judge.answer import Opinions, TooLargeError, answer_text, read_opinions
from stepsight.features.judge.request import Request
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features
from stepsight.formats import openai_batch
from stepsight.formats.writing import Writer

if TYPE_CHECKING:
    from stepsight.features.judge.client import Client

log = logging.getLogger(__name__)

FAILED = "the judge failed: "
_FAILURES_IN_A_ROW = 8  # after these, more requests would only cost money
_WAS_TOO_LARGE = b"too large"  # in the cache, where every answer holds a JSON object

Reply = Opinions | JudgeError | None
"""None where the request was only counted or written."""


class Session:
    def __init__(self, judge: Judge, on_error: OnError = fail) -> None:
        self.judge, self.on_error = judge, on_error
        self.counts: Counter[str] = Counter()
        self._replies: dict[str, Reply] = {}
        self._waiting: set[str] = set()
        self._rehearsed: list[Request] | None = None
        self._stopped: JudgeError | None = None
        self._failures_in_a_row = 0
        self._lock = threading.Lock()
        self._open = ExitStack()
        self._requests_file: TextIO | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker on a cluster opens its own files and connections, and reads the key from its own environment."""
        return Session, (self.judge,)

    @property
    def answered_all(self) -> bool:
        return not (self._waiting or self.counts["unjudged"])

    @contextmanager
    def opened(self) -> Iterator[None]:
        """The requests file is whole once this ends."""
        with self._open:
            _ = self._batch  # a bad file is reported before any work is done
            if self.judge.requests and not self.judge.dry_run:
                writer = self._open.enter_context(Writer(inputs=self.judge.answer_files))
                output = writer.file(Path(self.judge.requests), openai_batch.REQUESTS)
                self._requests_file = self._open.enter_context(output.text())
            yield
        self._sum_up()

    def replies(self, requests: Sequence[Request], features: Features) -> list[Reply]:
        if self._rehearsed is not None:
            self._rehearsed += requests
            return [None] * len(requests)
        new = {request.digest: request for request in requests if request.digest not in self._replies}
        self._replies |= {digest: self._known(request, features) for digest, request in new.items()}
        unknown = [request for digest, request in new.items() if self._must_ask(self._replies[digest])]
        room = len(unknown) if (most := self.judge.max_requests) is None else most - self.counts["requests"]
        if self.judge.dry_run or self.judge.requests:
            for request in unknown:
                self._replies[request.digest] = self._put_off(request, features)
        elif self.judge.url:
            self._replies |= {request.digest: self._over_the_limit() for request in unknown[room:]}
            self._send_all(unknown[:room], features)
        else:
            missing = JudgeError("the answers do not cover every request; --judge-requests writes the rest")
            self._replies |= {request.digest: self._replies[request.digest] or missing for request in unknown}
        return [self._replies[request.digest] for request in requests]

    def rehearse(self, work: Callable[[], object], features: Features) -> None:
        """Runs `work` only to learn what it asks, and asks all that at once. Done for real, it finds the replies."""
        self._replies.clear()
        requests: list[Request] = []
        self._rehearsed = requests
        try:
            work()
        finally:
            self._rehearsed = None
        self.replies(requests, features)

    def remember_too_large(self, request: Request, features: Features) -> None:
        """Once its parts are answered, so that the next run goes straight to them."""
        if self.judge.url:
            features.cache.put(self._cache_name, {self._cache_key(request): _WAS_TOO_LARGE})

    def report(self, error: JudgeError, consequence: str) -> None:
        self.counts["unjudged"] += 1
        self.on_error(JudgeError(f"{FAILED}{str(error).rstrip('.')}. {consequence}"))

    def _known(self, request: Request, features: Features) -> Reply:
        failure = None
        for status, body in self._batch.of(request.digest):
            try:
                opinions = read_opinions(answer_text(status, body), request)
            except JudgeError as error:
                failure = failure or error
            else:
                self.counts["from a batch"] += 1
                return opinions
        stored = features.cache.get(self._cache_name, self._cache_key(request)) if self.judge.url else None
        if stored == _WAS_TOO_LARGE:
            return TooLargeError("the request was too large for it")
        try:
            opinions = read_opinions((stored or b"").decode(errors="replace"), request)
        except JudgeError:
            return failure
        self.counts["from the cache"] += 1
        return opinions

    @staticmethod
    def _must_ask(known: Reply) -> bool:
        return not isinstance(known, dict | TooLargeError)

    def _put_off(self, request: Request, features: Features) -> Reply:
        if request.digest in self._waiting:
            return None
        if self.counts["requests"] == self.judge.max_requests:
            return self._over_the_limit()
        sent, answered = request.estimated_tokens(features)
        self._waiting.add(request.digest)
        self.counts.update(requests=1, pictures=len(request.pictures), prompt_tokens=sent, completion_tokens=answered)
        if self._requests_file:
            line = openai_batch.request_line(request.digest, request.body(self.judge.model or "", features))
            self.counts["bytes"] += self._requests_file.write(line)
        return None

    def _over_the_limit(self) -> JudgeError:
        return JudgeError(f"--max-requests {self.judge.max_requests} is reached")

    def _send_all(self, requests: Sequence[Request], features: Features) -> None:
        if not requests:
            return
        send = partial(self._send, self._client, features)
        # Unlike an executor's, these threads do not hold up an interrupted program until the server answers.
        with ThreadPool(min(self.judge.concurrency, len(requests))) as pool:
            replies = progress.track(pool.imap(send, requests), "Asking the judge", len(requests))
            self._replies |= {request.digest: reply for reply, request in zip(replies, requests, strict=True)}

    def _send(self, client: "Client", features: Features, request: Request) -> Reply:
        from stepsight.features.judge.client import UnavailableError

        if self._stopped:
            return self._stopped
        try:
            body = request.body(self.judge.model or "", features)
            self._count(requests=1, pictures=len(request.pictures))
            completion = client.complete(body)
            self._count(**_usage(completion))
            opinions = read_opinions(text := answer_text(200, completion), request)
        except TooLargeError as error:
            return error
        except InputError as error:
            with self._lock:
                self._failures_in_a_row += 1
                failure = JudgeError(str(error))
                if isinstance(error, UnavailableError) or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
                    self._stopped = self._stopped or failure
                return self._stopped or failure
        self._failures_in_a_row = 0
        features.cache.put(self._cache_name, {self._cache_key(request): text.encode(errors="replace")})
        return opinions

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.counts.update(amounts)

    @cached_property
    def _batch(self) -> openai_batch.BatchResults:
        return openai_batch.BatchResults(self.judge.answer_files)

    @cached_property
    def _client(self) -> "Client":
        from stepsight.features.judge.client import Client  # the package takes a second to import

        self._open.callback((client := Client(self.judge)).close)
        return client

    @property
    def _cache_name(self) -> str:
        return f"judge {self.judge.model}"

    def _cache_key(self, request: Request) -> str:
        """Some servers take any name for their one model, so the address counts too."""
        return hashlib.sha256(f"{(self.judge.url or '').rstrip('/')} {request.digest}".encode()).hexdigest()

    def _sum_up(self) -> None:
        judge, counts = self.judge, self.counts
        done = "would be sent" if judge.dry_run else f"written to {judge.requests}" if judge.requests else "sent"
        parts = [f"{counts['requests']:,} request{'s' * (counts['requests'] != 1)} {done}"]
        if counts["prompt_tokens"]:
            tokens = f"{counts['prompt_tokens']:,} tokens in and {counts['completion_tokens']:,} out"
            parts[0] += f" ({counts['pictures']:,} pictures, {'about ' * bool(self._waiting)}{tokens})"
        parts += [f"{counts[how]:,} answered {how}" for how in ("from the cache", "from a batch") if counts[how]]
        parts += [f"{counts['unjudged']:,} left without an answer"] if counts["unjudged"] else []
        if counts:  # on a cluster, the workers did the counting
            log.info("Judge: %s.%s", "; ".join(parts), " Those guides are not judged yet." * bool(self._waiting))
        too_many = self._requests_file and counts["requests"] > openai_batch.MOST_REQUESTS
        if too_many or counts["bytes"] > openai_batch.MOST_BYTES:
            log.warning("%s: more than OpenAI takes in one batch; split it by lines", judge.requests)


def _usage(completion: Any) -> dict[str, int]:
    usage = completion.get("usage") if isinstance(completion, dict) else None
    counted = usage.items() if isinstance(usage, dict) else ()
    return {key: n for key, n in counted if key in ("prompt_tokens", "completion_tokens") and isinstance(n, int)}
