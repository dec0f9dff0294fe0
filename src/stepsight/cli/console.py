"""What every command does around its work: results to standard output, all else to standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

import typer

from stepsight import progress
from stepsight.errors import InputError
from stepsight.report.jsonl import json_line
from stepsight.report.terminal import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BETWEEN_LOG_LINES = 30


class Run:
    """Pass `on_error` to the library. It prints each bad input, and the command then ends with status 2."""

    def __init__(self) -> None:
        self.errors = 0

    def on_error(self, error: InputError) -> None:
        self.errors += 1
        note(f"error: {error}")


@contextmanager
def running() -> Iterator[Run]:
    run, handler, logger = Run(), _Notes(), logging.getLogger("stepsight")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        with progress.shown_on(_bar if sys.stderr.isatty() else _log_lines):
            yield run
    finally:
        logger.removeHandler(handler)
        logger.propagate = True
    if run.errors:
        raise typer.Exit(2)


def note(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


def print_jsonl(results: Iterable[Any]) -> None:
    for result in results:
        print(json_line(result), flush=True)


def show(*renderables: Any) -> None:
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160)
    for renderable in renderables:
        console.print(renderable)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"warning: {record.getMessage()}" if record.levelno >= logging.WARNING else record.getMessage())


@cache
def _bars() -> "Progress":
    from rich import progress as rich
    from rich.console import Console

    columns = (rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), rich.MofNCompleteColumn())
    return rich.Progress(
        *columns,
        rich.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    bars = _bars()
    task = bars.add_task(one_line(description), total=total)
    bars.start()
    try:
        yield lambda count: bars.advance(task, count)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@contextmanager
def _log_lines(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A log, as in CI, gets a line now and then in place of a bar."""
    done, last = 0, time.monotonic()

    def advance(count: int) -> None:
        nonlocal done, last
        done += count
        if time.monotonic() - last > _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            note(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

    yield advance
