"""What runs on a Ray worker, and the form in which its results travel."""

import json
import logging
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import ray

from stepsight import errors
from stepsight.engines import local
from stepsight.engines.job import Job, Result
from stepsight.errors import InputError, StepsightError
from stepsight.features.store import Features

_ATTEMPTS = 3


class Attempts:
    """Ray Data retries for ever. A part that kills its worker every time must end the run instead."""

    def __init__(self) -> None:
        self._started: Counter[int] = Counter()

    def may_start(self, task: int) -> bool:
        self._started[task] += 1
        return self._started[task] <= _ATTEMPTS


class Worker:
    """Part `k` of `n` of a file is every `n`th guide from the `k`th, so one large file keeps a cluster busy too."""

    def __init__(
        self, job: Job[Any], files: Sequence[str], parts: int, threads: int, folder: Path, attempts: Any
    ) -> None:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self.job, self.files, self.parts, self.folder, self.attempts = job, files, parts, folder, attempts
        self.features: Features | None = None
        self.warnings = BufferingHandler(capacity=10_000)
        self.warnings.setLevel(logging.WARNING)
        logging.getLogger("stepsight").addHandler(self.warnings)

    def __call__(self, row: dict[str, int]) -> dict[str, str]:
        reply: dict[str, Any] = {}
        try:
            reply["outcomes"] = self._outcomes(int(row["item"]))
        except (StepsightError, OSError) as error:
            reply["fatal"] = str(error)
        reply["warnings"] = [record.getMessage() for record in self.warnings.buffer]
        self.warnings.flush()
        return {"reply": json.dumps(reply, default=str)}

    def _outcomes(self, task: int) -> list[list[dict[str, Any]]]:
        index, part = divmod(task, self.parts)
        if not ray.get(self.attempts.may_start.remote(task)):
            raise StepsightError(f"{self.files[index]}: its worker died {_ATTEMPTS} times, perhaps for lack of memory")
        os.chdir(self.folder)  # results name files as they were given, which may be from here
        self.features = self.features or Features()
        mine = islice(local.entries(self.job, self.files[index]), part, None, self.parts)
        return [[_pack(item) for item in outcome or ()] for outcome in local.outcomes(self.job, mine, self.features)]


def _pack(item: Any) -> dict[str, Any]:
    if isinstance(item, InputError):
        return {"error": type(item).__name__, "message": str(item)}
    return {"result": asdict(item)}


def unpack(job: Job[Result], item: dict[str, Any]) -> Result | InputError:
    if "error" in item:
        return getattr(errors, item["error"], InputError)(item["message"])
    return job.from_json(item["result"])
