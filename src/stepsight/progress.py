"""Lets the library say how far long work has come, without printing. The command line draws the bars."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]


def _silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda count: None)


_display: ContextVar[Display] = ContextVar("display", default=_silent)


@contextmanager
def shown_on(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A piece of long work. Call what it yields with the number of units just finished."""
    return _display.get()(description, total)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    with task(description, total) as advance:
        for item in items:
            yield item
            advance(1)
