"""Runs a job with Ray Data: a pool of actors, each with one model, takes the input files in parts.

Only the driver writes, and Ray Data hands it each part once. So a worker that dies costs time, and no guide is
lost or doubled.
"""

import json
import logging
import math
import os
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict
from itertools import islice, zip_longest
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from stepsight import errors
from stepsight.engines import local
from stepsight.engines.cluster import connected
from stepsight.engines.job import Job, Outcome, Result
from stepsight.errors import InputError, StepsightError
from stepsight.features.store import Features

log = logging.getLogger(__name__)

_WORKER_BYTES = 2_000_000_000
_RETRIES = 3  # a part that kills its worker every time must end the run, not loop


class Worker:
    """Part `k` of `n` of a file is every `n`th guide from the `k`th, so one large file keeps a cluster busy too."""

    def __init__(self, job: Job[Any], files: Sequence[str], parts: int, threads: int, folder: Path) -> None:
        os.environ["OMP_NUM_THREADS"] = str(threads)
        self.job, self.files, self.parts, self.folder = job, files, parts, folder
        self.features: Features | None = None
        self.warnings = BufferingHandler(capacity=10_000)
        logging.getLogger("stepsight").addHandler(self.warnings)

    def __call__(self, row: dict[str, int]) -> dict[str, str]:
        index, part = divmod(int(row["item"]), self.parts)
        reply: dict[str, Any] = {}
        try:
            os.chdir(self.folder)  # results name files as they were given, which may be from here
            self.features = self.features or Features()
            mine = islice(local.entries(self.job, self.files[index]), part, None, self.parts)
            outcomes = local.outcomes(self.job, mine, self.features)
            reply["outcomes"] = [[_pack(item) for item in outcome or ()] for outcome in outcomes]
        except (StepsightError, OSError) as error:
            reply["fatal"] = str(error)
        reply["warnings"] = [record.getMessage() for record in self.warnings.buffer if record.levelno > logging.INFO]
        self.warnings.flush()
        return {"reply": json.dumps(reply, default=str)}


def run(job: Job[Result], files: Sequence[str], address: str | None) -> Generator[Outcome[Result] | None, None, None]:
    """The outcome of each entry, and None at the end of each file."""
    with connected(address):
        import ray

        workers, threads, gpus = _pool(ray.cluster_resources())
        parts = math.ceil(workers / len(files))
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        tasks = ray.data.from_items(list(range(len(files) * parts)), override_num_blocks=len(files) * parts)
        tasks.context.enable_progress_bars = False
        tasks.context.execution_options.preserve_order = True
        replies = tasks.map(
            Worker,
            fn_constructor_args=(job, files, parts, threads, Path.cwd()),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=threads,
            num_gpus=gpus,
            max_task_retries=_RETRIES,
        )
        finished = _finished_parts(replies)
        for _ in files:
            for turn in zip_longest(*islice(finished, parts)):
                yield from ([_unpack(job, item) for item in outcome] for outcome in turn if outcome is not None)
            yield None


def _pool(resources: dict[str, float]) -> tuple[int, int, int]:
    """The number of workers, and the cores and GPUs of each: one a GPU, else one a core as far as memory goes."""
    cores, gpus = max(1, int(resources.get("CPU", 1))), int(resources.get("GPU", 0))
    workers = min(cores, gpus or max(1, int(resources.get("memory", 0) // _WORKER_BYTES)))
    return workers, cores // workers, 1 if gpus else 0


def _finished_parts(replies: Any) -> Iterator[list[Any]]:
    from ray.exceptions import RayError

    try:
        for row in replies.iter_rows():
            reply = json.loads(row["reply"])
            for warning in reply["warnings"]:
                log.warning("%s", warning)
            if "fatal" in reply:
                raise StepsightError(f"on a worker: {reply['fatal']}")
            yield reply["outcomes"]
    except RayError as error:
        raise StepsightError(f"Ray gave up: {' '.join(str(error).split())[-300:]}") from error


def _pack(item: Any) -> dict[str, Any]:
    if isinstance(item, InputError):
        return {"error": type(item).__name__, "message": str(item)}
    return {"result": asdict(item)}


def _unpack(job: Job[Result], item: dict[str, Any]) -> Result | InputError:
    if "error" in item:
        return getattr(errors, item["error"], InputError)(item["message"])
    return job.from_json(item["result"])
