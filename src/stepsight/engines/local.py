"""Runs a job in this process, a few guides at a time, so that memory does not grow with their number."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from stepsight.engines.job import Job, Outcome, Result
from stepsight.errors import InputError
from stepsight.features.store import Features, Need
from stepsight.guide import Guide

_GUIDES_AT_ONCE = 16

Entry = Guide | InputError
"""A place in an input file: a guide, or why there is none."""


def run(job: Job[Result], files: Sequence[str]) -> Generator[Outcome[Result] | None, None, None]:
    """The outcome of each entry, and None at the end of each file."""
    yield from outcomes(job, (entry for file in files for entry in chain(entries(job, file), [None])), Features())


def entries(job: Job[Result], file: str) -> Iterator[Entry]:
    errors: list[InputError] = []
    try:
        for guide in job.read(file, errors.append):
            yield from errors
            errors.clear()
            yield guide
    except InputError as error:
        errors.append(error)
    yield from errors


def outcomes(job: Job[Result], stream: Iterator[Entry | None], features: Features) -> Iterator[Outcome[Result] | None]:
    while group := list(islice(stream, _GUIDES_AT_ONCE)):
        guides = [entry for entry in group if isinstance(entry, Guide)]
        features.prepare(_needs(job, guides, features))
        job.prepare(guides, features)
        for entry in group:
            if isinstance(entry, Guide):
                yield _outcome(job, entry, features)
            else:
                yield None if entry is None else [entry]
        features.forget_photos()


def _needs(job: Job[Result], guides: Iterable[Guide], features: Features) -> Iterator[Need]:
    for guide in guides:
        with suppress(InputError):  # `job.run` meets it again, as it does the photos that cannot be encoded
            yield from job.needs(guide, features)


def _outcome(job: Job[Result], guide: Guide, features: Features) -> Outcome[Result]:
    outcome: Outcome[Result] = []
    try:
        outcome.extend(job.run(guide, features, outcome.append))
    except InputError as error:
        outcome.append(error)
    return outcome
