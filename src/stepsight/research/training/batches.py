"""Makes the tensors of each update, ahead of time in worker processes where a GPU would else wait for them."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Any, Self

import torch

from stepsight.features.cache import FeatureCache
from stepsight.features.encoder import Array, Arrays, Runtime
from stepsight.features.store import Features
from stepsight.machine import thread_count
from stepsight.models.trainable import Batch, TrainableModel

_MOST_WORKERS = 8
_AHEAD = 2  # updates a worker

_inherited: dict[str, Any] = {}
"""In a worker, its copy of the model and the features."""


@dataclass(frozen=True)
class Update:
    size: int
    """Its examples, over all processes."""
    parts: Sequence[Sequence[Any]]
    """This process's examples, a forward pass at a time."""
    seed: int


def default_workers(runtime: Runtime) -> int:
    """On a CPU they would only take cores from the model."""
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    return 0 if runtime.torch_device == "cpu" else max(0, min(_MOST_WORKERS, thread_count() // processes - 1))


class Batches:
    """Enter it while the model is still on the CPU. The number of workers changes no result."""

    def __init__(self, model: TrainableModel, features: Features, workers: int) -> None:
        # Elsewhere workers are not forked, and would run a user's script again.
        self._model, self._features, self._workers = model, features, workers if sys.platform == "linux" else 0
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        if self._workers:
            context = multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(self._workers, context, _start_worker, (self._model, self._features))
            self._pool.submit(int).result()  # forks them all now
        return self

    def __exit__(self, *failure: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def of(self, updates: Iterable[Update]) -> Iterator[tuple[Update, list[Batch]]]:
        """Each is given with PyTorch's random numbers seeded for it."""
        if not self._pool:
            yield from ((update, _made(self._model, self._features, update)) for update in updates)
            return
        waiting: deque[tuple[Update, Future[tuple[list[Arrays], Array]]]] = deque()
        for update in updates:
            waiting.append((update, self._pool.submit(_made_in_worker, update)))
            if len(waiting) > _AHEAD * self._workers:
                yield self._received(*waiting.popleft())
        while waiting:
            yield self._received(*waiting.popleft())

    def _received(self, update: Update, made: Future[tuple[list[Arrays], Array]]) -> tuple[Update, list[Batch]]:
        if made.exception():  # a worker cannot encode on the GPU; any other error comes again here
            return update, _made(self._model, self._features, update)
        parts, random_state = made.result()
        torch.manual_seed(update.seed)
        torch.set_rng_state(torch.from_numpy(random_state))
        return update, [{name: torch.from_numpy(array) for name, array in part.items()} for part in parts]


def _made(model: TrainableModel, features: Features, update: Update) -> list[Batch]:
    torch.manual_seed(update.seed)
    return [model.training_batch(part, features) for part in update.parts]


def _start_worker(model: TrainableModel, features: Features) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the trainer
    torch.set_num_threads(1)
    # SQLite's connection may be neither used nor closed after a fork.
    _inherited.update(model=model.train(), features=features, trainers_cache=features.cache)
    features.cache = FeatureCache(features.cache.file.parent)
    threading.Thread(target=_end_with_the_trainer, daemon=True).start()


def _end_with_the_trainer() -> None:
    """Even one that was killed: a worker holds the lock on the run's folder too."""
    if trainer := multiprocessing.parent_process():
        wait([trainer.sentinel])
        os._exit(1)


def _made_in_worker(update: Update) -> tuple[list[Arrays], Array]:
    """As arrays: tensors would go through shared memory, of which a container has little."""
    parts = _made(_inherited["model"], _inherited["features"], update)
    return [{name: tensor.numpy() for name, tensor in part.items()} for part in parts], torch.get_rng_state().numpy()
