"""One run's dealings with a judge: each request is answered from a batch or the cache, or else sent or written."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, TextIO

from stepsight import progress
from stepsight.errors import InputError, JudgeError, OnError, fail
from stepsight.features.judge import cost
from stepsight.features.judge.completion import TooLargeError, UnavailableError, answer_text, cause_of
from stepsight.features.judge.dialect import FOR_BATCHES, Dialect
from stepsight.features.judge.request import Request, sha256
from stepsight.features.judge.settings import Connection, Judge
from stepsight.features.store import Features
from stepsight.formats import openai_batch
from stepsight.formats.writing import Writer

log = logging.getLogger(__name__)

FAILED = "the judge failed: "
_GUIDES_IN_A_ROW = 8  # once so many have failed, more requests would only cost money
_WAS_TOO_LARGE = b"too large"  # in the cache, where every answer holds a JSON object

AnyRequest = Request[Any, Any]
Reply = dict[str, Any] | JudgeError | None
"""What was said, by label. None where the request was only counted or written."""


@dataclass(frozen=True)
class Grade:
    """A judge's result in the exam."""

    trust: float = 0
    """From 0 to 1."""
    is_pending: bool = False
    """The exam's requests were only counted or written."""
    failure: JudgeError | None = None
    """Why it could not be taken."""

    @property
    def has_failed(self) -> bool:
        return not (self.trust or self.is_pending or self.failure)


class Session:
    def __init__(self, judge: Judge, on_error: OnError = fail) -> None:
        self.judge, self.on_error = judge, on_error
        self.counts: Counter[str] = Counter()
        self.grade: Grade | None = None
        """None until a guide needs it."""
        self._replies: dict[str, Reply] = {}
        self._waiting: set[str] = set()
        self._rehearsed: list[AnyRequest] | None = None
        self._stopped: JudgeError | None = None
        self._guide_of: dict[str, str] = {}
        self._failed_in_a_row: set[str] = set()
        self._warnings: set[str] = set()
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

    @contextmanager
    def in_earnest(self) -> Iterator[None]:
        """The requests inside are answered at once, even during a rehearsal."""
        rehearsed, self._rehearsed = self._rehearsed, None
        try:
            yield
        finally:
            self._rehearsed = rehearsed

    def replies(self, requests: Sequence[AnyRequest], features: Features) -> list[Reply]:
        """All are about one guide: however many fail, they count once towards giving up on the judge."""
        for request in requests:
            self._guide_of.setdefault(request.digest, requests[0].digest)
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
        elif self.judge.address:
            self._replies |= {request.digest: self._over_the_limit() for request in unknown[room:]}
            self._send_all(unknown[:room], features)
        else:
            missing = JudgeError("the answers do not cover every request; --judge-requests writes the rest")
            self._replies |= {request.digest: self._replies[request.digest] or missing for request in unknown}
        return [self._replies[request.digest] for request in requests]

    def rehearse(self, work: Callable[[], object], features: Features) -> None:
        """Runs `work` only to learn what it asks, and asks all that at once. Done for real, it finds the replies."""
        self._replies.clear()
        self._guide_of.clear()
        requests: list[AnyRequest] = []
        self._rehearsed = requests
        try:
            work()
        finally:
            self._rehearsed = None
        self.replies(requests, features)

    def remember_too_large(self, request: AnyRequest, features: Features) -> None:
        """Once its parts are answered, so that the next run goes straight to them."""
        if self.judge.address:
            features.cache.put(self._cache_name, {self._cache_key(request): _WAS_TOO_LARGE})

    def report(self, error: JudgeError, consequence: str) -> None:
        if self._rehearsed is None:
            self.counts["unjudged"] += 1
            self.on_error(JudgeError(f"{FAILED}{str(error).rstrip('.')}. {consequence}"))

    def warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning("%s", message)

    def _known(self, request: AnyRequest, features: Features) -> Reply:
        failure = None
        for status, body in self._batch.of(request.digest):
            try:
                said = request.read(answer_text(status, body))
            except JudgeError as error:
                failure = failure or error
            else:
                self.counts["from a batch"] += 1
                return said
        if failure and len(dialects := self._batch_dialects(request)) > 1 and dialects[-1] != dialects[-2]:
            failure = JudgeError(str(failure))  # without that option it may fit as it is
        stored = features.cache.get(self._cache_name, self._cache_key(request)) if self.judge.address else None
        if stored == _WAS_TOO_LARGE:
            return TooLargeError("the request was too large for it")
        try:
            said = request.read((stored or b"").decode(errors="replace"))
        except JudgeError:
            return failure
        self.counts["from the cache"] += 1
        return said

    @staticmethod
    def _must_ask(known: Reply) -> bool:
        return not isinstance(known, dict | TooLargeError)

    def _put_off(self, request: AnyRequest, features: Features) -> Reply:
        if request.digest in self._waiting:
            return None
        if self.counts["requests"] == self.judge.max_requests:
            return self._over_the_limit()
        self._waiting.add(request.digest)
        self.counts.update(cost.estimated(request, features), requests=1, pictures=len(request.pictures))
        if self._requests_file:
            body = self._batch_dialects(request)[-1].body(request, self.judge.model or "", features)
            line = openai_batch.request_line(request.digest, body)
            self.counts["bytes"] += self._requests_file.write(line)
        return None

    def _batch_dialects(self, request: AnyRequest) -> list[Dialect]:
        """The first, and that after each of its results."""
        causes = [cause_of(body) for _, body in self._batch.of(request.digest)]
        return list(accumulate(reversed(causes), Dialect.after, initial=FOR_BATCHES))

    def _over_the_limit(self) -> JudgeError:
        return JudgeError(f"--max-requests {self.judge.max_requests} is reached")

    def _send_all(self, requests: Sequence[AnyRequest], features: Features) -> None:
        if not requests:
            return
        send = partial(self._send, self._connection, features)
        # Unlike an executor's, these threads do not hold up an interrupted program until the server answers.
        with ThreadPool(min(self.judge.concurrency, len(requests))) as pool:
            replies = progress.track(pool.imap(send, requests), "Asking the judge", len(requests))
            self._replies |= {request.digest: reply for reply, request in zip(replies, requests, strict=True)}

    def _send(self, connection: Connection, features: Features, request: AnyRequest) -> Reply:
        if self._stopped:
            return self._stopped
        try:
            self._count(requests=1, pictures=len(request.pictures))
            completion = connection.complete(request, features)
            self._count(**cost.counted(completion))
            said = request.read(text := answer_text(200, completion))
        except TooLargeError as error:
            return error
        except InputError as error:
            with self._lock:
                self._failed_in_a_row.add(self._guide_of[request.digest])
                failure = JudgeError(str(error))
                if isinstance(error, UnavailableError) or len(self._failed_in_a_row) >= _GUIDES_IN_A_ROW:
                    self._stopped = self._stopped or failure
                return failure
        self._failed_in_a_row = set()
        features.cache.put(self._cache_name, {self._cache_key(request): text.encode(errors="replace")})
        return said

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.counts.update(amounts)

    @cached_property
    def _batch(self) -> openai_batch.BatchResults:
        return openai_batch.BatchResults(self.judge.answer_files)

    @cached_property
    def _connection(self) -> Connection:
        self._open.callback((connection := self.judge.connect()).close)
        return connection

    @property
    def _cache_name(self) -> str:
        return f"judge {self.judge.model}"

    def _cache_key(self, request: AnyRequest) -> str:
        """Some servers take any name for their one model, so the address counts too."""
        return sha256(f"{self.judge.address} {request.digest}")

    def _sum_up(self) -> None:
        judge, counts = self.judge, self.counts
        done = "would be sent" if judge.dry_run else f"written to {judge.requests}" if judge.requests else "sent"
        parts = [f"{counts['requests']:,} request{'s' * (counts['requests'] != 1)} {done}"]
        parts[0] += f" ({cost.in_words(counts)})" if counts["prompt_tokens"] else ""
        parts += [f"{counts[how]:,} answered {how}" for how in ("from the cache", "from a batch") if counts[how]]
        parts += [f"{counts['unjudged']:,} left without an answer"] if counts["unjudged"] else []
        if counts:  # on a cluster, the workers did the counting
            log.info("Judge: %s.%s", "; ".join(parts), " Those guides are not judged yet." * bool(self._waiting))
        too_many = self._requests_file and counts["requests"] > openai_batch.MOST_REQUESTS
        if too_many or counts["bytes"] > openai_batch.MOST_BYTES:
            log.warning("%s: more than OpenAI takes in one batch; split it by lines", judge.requests)
