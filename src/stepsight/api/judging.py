"""How the public functions take a judge: one session for the run, and jobs that ask about several guides at once."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from stepsight.api.jobs import naming
from stepsight.engines import run_job
from stepsight.engines.job import Job, Result
from stepsight.errors import InputError, OnError, StepsightError
from stepsight.features.judge.session import FAILED, Session
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features, Need
from stepsight.guide import Guide

log = logging.getLogger(__name__)


@contextmanager
def judging(judge: Judge | None, on_error: OnError) -> Iterator[Session | None]:
    """The session to hand to `as_model`. `on_error` hears of each cause of failure only once."""
    if judge is None:
        yield None
        return
    told = set()

    def tell(error: InputError) -> None:
        if (cause := str(error).partition(FAILED)[2]) not in told:
            told.add(cause)
            on_error(error)

    session = Session(judge, tell)
    with session.opened():
        yield session


def judged_name(model: str, session: Session | None) -> str:
    """For a table of results, which must not pass off a judge's figures as the model's, nor the reverse."""
    if session is None:
        return model
    remark = " (failed its exam)" if session.grade and session.grade.has_failed else ""
    return f"{model} + {session.judge.model or 'judge'}{remark if session.answered_all else ' (not all judged)'}"


def may_write(session: Session | None, file: object) -> bool:
    """What is written counts as settled in the next run, so it waits for the judge that the user asked for."""
    if session is None or (session.answered_all and not session.judge.dry_run):
        return True
    log.warning("%s: not written, since %s", file, "this is a dry run" if session.judge.dry_run else "it is not judged")
    return False


def run_judged(
    job: Job[Result],
    files: Sequence[str],
    session: Session | None,
    *,
    engine: str,
    address: str | None,
    output: Path | None,
    on_error: OnError,
) -> Iterator[Result]:
    """`run_job`, for a job whose model may ask the judge of `session`."""
    if session is None:
        return run_job(job, files, engine=engine, address=address, output=output, on_error=on_error)
    judge, tell = session.judge, session.on_error
    if engine != "local" and (judge.dry_run or judge.requests or judge.max_requests is not None):
        raise StepsightError("--dry-run, --judge-requests and --max-requests count in one process: use --engine local")
    if output and (judge.dry_run or judge.requests):
        raise StepsightError(
            "--shard-output keeps finished results, so it cannot go with --dry-run or --judge-requests"
        )

    def report(error: InputError) -> None:
        (tell if FAILED in str(error) else on_error)(error)  # by its words: a shard output keeps no types

    return run_job(_JudgedJob(job, session), files, engine=engine, address=address, output=output, on_error=report)


@dataclass(frozen=True)
class _JudgedJob(Job[Result]):
    job: Job[Result]
    session: Session

    @property
    def settings(self) -> Mapping[str, Any]:
        return {**self.job.settings, "judge": self._judge_settings}

    @cached_property
    def _judge_settings(self) -> dict[str, Any]:
        """The URL goes in as a digest, since a receipt is shared with the results."""
        judge = self.session.judge
        source = hashlib.sha256((judge.url or "").encode())
        for file in judge.answer_files:
            with file.open("rb") as stream:
                source.update(hashlib.file_digest(stream, "sha256").digest())
        return {"model": judge.model, "source": source.hexdigest(), "pictures": judge.pictures, "pixels": judge.pixels}

    @property
    def device(self) -> str:
        return self.job.device

    def read(self, file: str, on_error: OnError) -> Iterable[Guide]:
        return self.job.read(file, on_error)

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return self.job.needs(guide, features)

    def prepare(self, guides: Sequence[Guide], features: Features) -> None:
        def run_all() -> None:
            for guide in guides:
                with suppress(InputError):  # the real run meets it again
                    list(self.job.run(guide, features, lambda error: None))

        self.job.prepare(guides, features)
        self.session.rehearse(run_all, features)

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[Result]:
        of_the_run, self.session.on_error = self.session.on_error, naming(guide, on_error)
        try:
            return list(self.job.run(guide, features, on_error))
        finally:
            self.session.on_error = of_the_run

    def from_json(self, fields: dict[str, Any]) -> Result:
        return self.job.from_json(fields)
