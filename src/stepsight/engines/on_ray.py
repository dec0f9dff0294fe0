"""Runs a job with Ray Data: a pool of actors, each with one model, takes the input files in parts.

Only the driver writes, and Ray Data hands it each part once. So a worker that dies costs time, and no guide is
lost or doubled.
"""

import json
import logging
import math
import sys
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from stepsight.engines.cluster import connected
from stepsight.engines.job import Job, Outcome, Result
from stepsight.errors import StepsightError

log = logging.getLogger(__name__)

_WORKER_BYTES = 2_000_000_000


def run(job: Job[Result], files: Sequence[str], address: str | None) -> Generator[Outcome[Result] | None, None, None]:
    """The outcome of each entry, and None at the end of each file."""
    with connected(address):
        import ray.data

        from stepsight.engines.ray_worker import Attempts, Worker, unpack

        workers, threads, gpus = pool_size([node["Resources"] for node in ray.nodes() if node["Alive"]], job.device)
        parts = math.ceil(workers / len(files))
        attempts = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Attempts).remote()
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        tasks = ray.data.from_items(list(range(len(files) * parts)), override_num_blocks=len(files) * parts)
        tasks.context.enable_progress_bars = False
        tasks.context.execution_options.preserve_order = True
        replies = tasks.map(
            Worker,
            fn_constructor_args=(job, files, parts, threads, Path.cwd(), attempts),
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=threads,
            num_gpus=gpus,
        )
        with closing(_finished_parts(replies)) as finished:
            for _ in files:
                for turn in zip_longest(*islice(finished, parts)):
                    yield from ([unpack(job, item) for item in outcome] for outcome in turn if outcome is not None)
                yield None


def pool_size(nodes: Sequence[Mapping[str, float]], device: str) -> tuple[int, int, int]:
    """The number of workers, and the cores and GPUs of each: one a GPU, else one a core as far as memory goes."""
    nodes = [node for node in nodes if node.get("CPU", 0) >= 1] or [{"CPU": 1}]
    # Ray counts the GPU of Apple Silicon too, and the encoders run on CUDA only.
    may_use_gpus = device != "cpu" and sys.platform != "darwin"
    with_gpus = [node for node in nodes if may_use_gpus and node.get("GPU", 0) >= 1]
    shares = []
    for node in with_gpus or nodes:
        room = node["GPU"] if with_gpus else max(1, node.get("memory", 0) // _WORKER_BYTES)
        workers = int(min(node["CPU"], room))
        shares.append((workers, int(node["CPU"]) // workers))
    return sum(workers for workers, _ in shares), min(cores for _, cores in shares), 1 if with_gpus else 0


def _finished_parts(replies: Any) -> Generator[list[Any], None, None]:
    from ray.exceptions import RayError

    try:
        for row in replies.iter_rows():
            reply = json.loads(row["reply"])
            for warning in reply["warnings"]:
                log.warning("%s", warning)
            if "fatal" in reply:
                raise StepsightError(reply["fatal"])
            yield reply["outcomes"]
    except RayError as error:
        raise StepsightError(f"Ray gave up: {' '.join(str(error).split())[-300:]}") from error
