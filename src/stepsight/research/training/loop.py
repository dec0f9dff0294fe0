"""Epochs, validation, early stopping and saving.

An update's examples and random numbers follow from the seed and its place in the run alone. That is why a resumed
run ends with the same weights, though no generator's state is stored.
"""

import logging
import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from stepsight import progress
from stepsight.errors import StepsightError
from stepsight.features.store import Features
from stepsight.models.checkpoint import write_weights
from stepsight.models.trainable import Example, TrainableModel
from stepsight.research.answering import rank_choices, score_puzzles
from stepsight.research.training.batches import Batches, Update
from stepsight.research.training.examples import epoch_order
from stepsight.research.training.optimizing import Machine, Updater, rate_factor, weights_of
from stepsight.research.training.plan import Plan
from stepsight.research.training.state import Epoch, Progress, read_arrays, write_state

log = logging.getLogger(__name__)

SECONDS_BETWEEN_SAVES = 600  # within an epoch


@dataclass
class Loop:
    model: TrainableModel
    training: Callable[[int], Sequence[Any]]
    """The examples of an epoch, counted from 0. Each has as many."""
    validation: Sequence[Example]
    features: Features
    accelerator: Accelerator
    folder: Path
    plan: Plan
    state: Progress

    def run(self, machine: Machine, on_epoch: Callable[[Epoch], None]) -> None:
        with Batches(self.model, self.features, machine.worker_count) as self._batches:
            self._updater = Updater(self.model, self.accelerator, machine.uses_bfloat16(self.accelerator))
            self._run_epochs(on_epoch)

    def _run_epochs(self, on_epoch: Callable[[Epoch], None]) -> None:
        config, state = self.model.config, self.state
        if state.epochs or state.examples:
            log.info("Resuming in epoch %d", len(state.epochs) + 1)
            self._updater.restore(read_arrays(self.folder), self.plan.started)
        else:
            state.untrained_accuracy = self._validate()
        self._updates = 0
        self._cpu_mark, self._saved_at = time.process_time(), time.monotonic()
        while not state.finished:
            self._train_epoch()
            mean = state.loss_sum / state.examples
            epoch = Epoch(
                len(state.epochs) + 1, round(mean, 6), self._validate(), state.examples, round(state.seconds, 2)
            )
            state.epochs.append(epoch)
            state.examples, state.loss_sum, state.seconds = 0, 0.0, 0.0
            stale = 0 < config.patience <= epoch.epoch - state.best.epoch
            state.finished = self._out_of_time() or stale or epoch.epoch == config.epochs
            if state.best is epoch and self.accelerator.is_main_process:
                write_weights(self.folder, weights_of(self.model))
            self._save()
            self.accelerator.log({"epoch/loss": epoch.loss, "epoch/val_accuracy": epoch.val_accuracy}, self._updates)
            on_epoch(epoch)

    def _train_epoch(self) -> None:
        config, state = self.model.config, self.state
        number = len(state.epochs)
        examples = self.training(number)
        steps = math.ceil(len(examples) / config.batch_size)
        order = epoch_order(examples, config.together, self.plan.seed, number)
        first_step = number * steps + state.examples // config.batch_size

        def updates() -> Iterator[Update]:
            for step, first in enumerate(range(state.examples, len(order), config.batch_size), first_step):
                seed = random.Random(f"{self.plan.seed} {step} {self.accelerator.process_index}").getrandbits(63)
                yield self._updater.planned([examples[n] for n in order[first : first + config.batch_size]], seed)

        self.model.train()
        with progress.task(f"Epoch {number + 1}", len(order)) as advance:
            advance(state.examples)
            started = time.monotonic()
            for step, (update, batches) in enumerate(self._batches.of(updates()), first_step):
                waited = time.monotonic() - started
                loss = self._updater.update(update, batches, rate_factor(config, step, steps * config.epochs))
                if not math.isfinite(loss):
                    raise self._diverged("the loss")
                self._updates = step + 1
                self.accelerator.log({"loss": loss / update.size, "data_seconds": waited}, self._updates)
                state.examples += update.size
                state.loss_sum += loss
                state.seconds += time.monotonic() - started
                advance(update.size)
                if self._out_of_time():
                    return
                if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
                    self._save()
                started = time.monotonic()

    def _validate(self) -> float:
        own = self.validation[self.accelerator.process_index :: self.accelerator.num_processes]
        scored = score_puzzles([example.puzzle for example in own], self.model.eval(), self.features, "Validating")
        right, broken = self._updater.summed(
            sum(rank_choices(e.puzzle, scores)[0] == e.answer for e, scores in zip(own, scored, strict=True)),
            sum(not math.isfinite(scores.sum()) for scores in scored),
        )
        if broken:
            raise self._diverged("a validation score")
        return round(100 * right / len(self.validation), 2)

    def _out_of_time(self) -> bool:
        now = time.process_time()
        self.state.cpu_seconds += self._updater.summed(now - self._cpu_mark)[0]
        self._cpu_mark = now
        return 0 < 60 * self.model.config.cpu_minutes <= self.state.cpu_seconds

    def _save(self) -> None:
        if self.accelerator.is_main_process:
            write_state(self.folder, self.state, {} if self.state.finished else self._updater.state())
        self._saved_at = time.monotonic()

    def _diverged(self, what: str) -> StepsightError:
        kept = f"; {self.folder} keeps the weights of epoch {self.state.best.epoch}" if self.state.epochs else ""
        return StepsightError(
            f"{what} became NaN or infinite in epoch {len(self.state.epochs) + 1}: try a lower learning_rate{kept}"
        )
