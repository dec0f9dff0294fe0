"""Runs a job over many guides: locally, or on Ray."""

import logging
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path

from stepsight import progress
from stepsight.engines import local
from stepsight.engines.job import Job, Outcome, Result
from stepsight.engines.shards import Shard
from stepsight.errors import InputError, OnError, StepsightError, fail

log = logging.getLogger(__name__)


def run_job(
    job: Job[Result],
    files: Sequence[str],
    *,
    engine: str = "local",
    address: str | None = None,
    output: Path | None = None,
    on_error: OnError = fail,
) -> Iterator[Result]:
    """The results in the order of the input, whichever the engine. `output` keeps them, a file for each input."""
    settings = job.settings if output else {}
    shards = [Shard(job, file, output, settings) for file in dict.fromkeys(files)] if output else []
    missing = [shard.file for shard in shards if not shard.done] if output else list(dict.fromkeys(files))
    if len(missing) < len(shards):
        log.info("%s: %d of %d shards are done already", output, len(shards) - len(missing), len(shards))
    with closing(_start(job, missing, engine, address)) as outcomes, progress.task("Guides") as advance:

        def next_file() -> Iterator[Outcome[Result]]:
            while (outcome := next(outcomes)) is not None:
                advance(1)
                yield outcome

        for shard in shards:
            if not shard.done:
                shard.store(next_file())
            yield from _results(shard.stored(), on_error)
        for _ in () if output else missing:
            yield from _results(chain.from_iterable(next_file()), on_error)


def _start(
    job: Job[Result], files: Sequence[str], engine: str, address: str | None
) -> Generator[Outcome[Result] | None, None, None]:
    if engine == "ray":  # a generator, so no cluster starts when every shard is done
        from stepsight.engines import on_ray

        return on_ray.run(job, files, address)
    if engine != "local":
        raise StepsightError(f"unknown engine {engine!r}: use local or ray")
    if address:
        raise StepsightError("--address goes with --engine ray")
    return local.run(job, files)


def _results(items: Iterable[Result | InputError], on_error: OnError) -> Iterator[Result]:
    for item in items:
        if isinstance(item, InputError):
            on_error(item)
        else:
            yield item
