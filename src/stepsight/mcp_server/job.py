"""One command, run in a thread of its own. Whenever it asks its judge, it waits for the agent's answer."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from stepsight import progress
from stepsight.errors import InputError, StepsightError
from stepsight.features.judge.request import Request
from stepsight.features.judge.settings import Connection, Judge
from stepsight.features.store import Features
from stepsight.mcp_server.parts import Jpeg, Part, in_parts
from stepsight.report.terminal import one_line

CHANGED = "the files have changed since that proposal, so it was not saved; start the job again"


@dataclass
class Question:
    """A request that waits for the agent."""

    request: Request[Any, Any]
    parts: list[Part]
    unread: set[int]
    """The parts that the agent has not fetched, from 1."""

    @property
    def name(self) -> str:
        return self.request.digest[:8]


@dataclass
class Outcome:
    rows: list[dict[str, Any]] = field(default_factory=list)
    doubts: list[dict[str, Any]] = field(default_factory=list)
    patches: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: str = ""


@dataclass
class _Stage:
    description: str
    total: int | None
    done: int = 0


class Job:
    """With `approved`, it is the run that saves: it asks nothing, and stops at any patch but those."""

    def __init__(self, work: Callable[["Job"], None], approved: list[str] | None = None) -> None:
        self.work, self.outcome, self.is_finished = work, Outcome(), False
        self.question: Question | None = None
        self.saves, self._approved = approved is not None, approved or []
        self._stages: list[_Stage] = []
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._is_stopped = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def stage(self) -> str:
        stages = [f"{s.description}: {s.done}{f' of {s.total}' if s.total else ''} done" for s in self._stages[:]]
        return "; ".join(stages) or "Loading the local model and reading the files"

    def answer(self, text: str) -> None:
        self.question = None
        self._answers.put(text)

    def stop(self) -> None:
        """One that saves is left to finish."""
        if self.saves:
            return
        self._is_stopped, self.question = True, None
        self._answers.put(None)

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    # What `work` hands to the public function

    def judge(self, model: str) -> Judge:
        return _Agent(model=" ".join(model.lower().split()), concurrency=1, connection=self)

    def on_error(self, error: InputError) -> None:
        self.outcome.notes.append(one_line(f"error: {error}"))

    def on_diff(self, patch: str | bytes) -> None:
        text = patch if isinstance(patch, str) else patch.decode(errors="surrogateescape")
        if self.saves and text not in self._approved:
            raise StepsightError(CHANGED)
        self.outcome.patches += [text] if text else []

    # As a judge's connection

    def complete(self, request: Request[Any, Any], features: Features) -> Any:
        if self.saves:
            raise StepsightError(CHANGED)
        content = (p if isinstance(p, str) else Jpeg.of(request.shrunk(p, features)) for p in request.parts)
        parts = in_parts([f"{request.instructions}\n\n", *content])
        self._require_running()
        self.question = Question(request, parts, set(range(1, len(parts) + 1)))
        text = self._answers.get()
        self._require_running()
        return {"choices": [{"message": {"content": text}}]}

    def close(self) -> None:
        pass

    def _require_running(self) -> None:
        if self._is_stopped:
            raise StepsightError("a newer job took its place; start it again, and your answers so far are reused")

    def _run(self) -> None:
        notes, logger = _Notes(self.outcome.notes), logging.getLogger("stepsight")
        logger.addHandler(notes)
        try:
            with progress.shown_on(self._track):
                self.work(self)
        except (StepsightError, OSError, ImportError) as error:
            self.outcome.failure = one_line(str(error))
        except Exception as error:  # the agent is told, and the other jobs go on
            self.outcome.failure = one_line(f"unexpected {type(error).__name__}: {error}")
        finally:
            logger.removeHandler(notes)
            self.question, self.is_finished = None, True

    @contextmanager
    def _track(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        def advance(count: int) -> None:
            stage.done += count
            self._require_running()

        self._stages.append(stage := _Stage(one_line(description), total))
        try:
            yield advance
        finally:
            self._stages.remove(stage)


@dataclass(frozen=True, kw_only=True)
class _Agent(Judge):
    connection: Connection

    @property
    def address(self) -> str:
        return "agent"

    def connect(self) -> Connection:
        return self.connection


class _Notes(logging.Handler):
    """Keeps what is logged by the thread that made it."""

    def __init__(self, notes: list[str]) -> None:
        super().__init__()
        self._notes, self._thread = notes, threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._notes.append(one_line("warning: " * (record.levelno >= logging.WARNING) + record.getMessage()))
