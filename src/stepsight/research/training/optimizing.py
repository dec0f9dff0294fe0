"""One update of a model's weights, on one process or several."""

import math
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers
from torch import Tensor, nn

from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays, Runtime
from stepsight.models.checkpoint import Checkpoint
from stepsight.models.trainable import Batch, TrainableModel, TrainingConfig
from stepsight.research.training.batches import Update, default_workers


@dataclass(frozen=True)
class Machine:
    """How a run uses its machine. A stopped run may go on with another."""

    runtime: Runtime
    workers: int | None = None
    """Processes that make batches ahead of the model. None takes some on a GPU, and none on a CPU."""
    precision: str = "auto"

    def __post_init__(self) -> None:
        if self.precision not in ("auto", "float32", "bfloat16"):
            raise StepsightError(f"unknown precision {self.precision!r}: use auto, float32 or bfloat16")
        if self.workers is not None and self.workers < 0:
            raise StepsightError("the number of workers must be 0 or more")

    @property
    def worker_count(self) -> int:
        return default_workers(self.runtime) if self.workers is None else self.workers

    def uses_bfloat16(self, accelerator: Accelerator) -> bool:
        """By default on a GPU that has it, unless a launcher has chosen a precision."""
        if self.precision != "auto" or "ACCELERATE_MIXED_PRECISION" in os.environ:
            return self.precision == "bfloat16"
        return accelerator.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def start_accelerator(runtime: Runtime, trackers: Sequence[str] = (), folder: Path | None = None) -> Accelerator:
    """It joins the other processes if `torchrun` or `accelerate launch` started this one."""
    names, installed = [name.strip().lower() for name in trackers], list(map(str, get_available_trackers()))
    for name in names:
        if name not in LOGGER_TYPE_TO_CLASS:
            raise StepsightError(f"unknown tracker {name!r}: use {', '.join(LOGGER_TYPE_TO_CLASS)}")
        if name not in installed:
            raise StepsightError(f"the tracker {name} is not installed: pip install {name}")
    if ":" in runtime.torch_device:
        torch.cuda.set_device(runtime.torch_device)
    handlers = [
        # A batch may hold no question of some task, and the layers for that task then get no gradient.
        DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False),
        InitProcessGroupKwargs(timeout=timedelta(days=2)),  # the others wait while the first encodes features
    ]
    return Accelerator(
        cpu=runtime.torch_device == "cpu", kwargs_handlers=handlers, log_with=names or None, project_dir=folder
    )


def rate_factor(config: TrainingConfig, step: int, steps: int) -> float:
    """What the learning rate is multiplied by at an update, counted from 0."""
    warmth = min(1, (step + 1) / max(1, config.warmup_steps))
    return (
        warmth * {"constant": 1, "linear": 1 - step / steps, "halves": 1 if step < steps / 2 else 0.2}[config.schedule]
    )


def weights_of(model: nn.Module) -> Arrays:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in model.state_dict().items()}


class _Objective(nn.Module):
    """Gradients are shared between processes only for what passes through `forward`."""

    def __init__(self, model: TrainableModel, bfloat16: bool) -> None:
        super().__init__()
        self.model, self.in_bfloat16 = model, bfloat16

    def forward(self, batch: Batch) -> Tensor:
        device = next(self.model.parameters()).device.type
        with torch.autocast(device, torch.bfloat16) if self.in_bfloat16 else nullcontext():
            return self.model.loss(batch).float()


class Updater:
    def __init__(self, model: TrainableModel, accelerator: Accelerator, bfloat16: bool) -> None:
        self._model, self._accelerator = model, accelerator
        config, groups = model.config, model.to(accelerator.device).parameter_groups()
        optimizer: torch.optim.Optimizer
        if config.optimizer == "sgd":
            optimizer = torch.optim.SGD(groups, config.learning_rate, config.momentum, weight_decay=config.weight_decay)
        else:
            optimizer = torch.optim.AdamW(groups, config.learning_rate, weight_decay=config.weight_decay, fused=True)
        self._rates = [group["lr"] for group in optimizer.param_groups]
        self._objective, self._optimizer = accelerator.prepare(_Objective(model, bfloat16), optimizer)

    def planned(self, examples: Sequence[Any], seed: int) -> Update:
        """Each process takes its part of the batch. One with no example must still take its turn, and borrows one."""
        own = examples[self._accelerator.process_index :: self._accelerator.num_processes] or examples[:1]
        size = self._model.config.micro_batch or len(examples)
        return Update(len(examples), [own[first : first + size] for first in range(0, len(own), size)], seed)

    def update(self, update: Update, batches: Sequence[Batch], factor: float) -> float:
        """Returns the summed loss; if that is not finite, nothing changed."""
        accelerator, config = self._accelerator, self._model.config
        total, is_borrowed = 0.0, update.size <= accelerator.process_index
        for part, batch in zip(update.parts, batches, strict=True):
            with nullcontext() if batch is batches[-1] else accelerator.no_sync(self._objective):
                loss = self._objective(self._model.on_device(batch)) * (0 if is_borrowed else len(part))
                accelerator.backward(loss * accelerator.num_processes / update.size)
            total += loss.item()
        [total] = self.summed(total)
        norm = accelerator.clip_grad_norm_(self._model.parameters(), config.clip or math.inf)
        if not accelerator.scaler and not norm.isfinite():  # float16's scaler skips such a step by itself
            total = math.nan
        if math.isfinite(total):
            for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
                group["lr"] = rate * factor
            self._optimizer.step()
        self._optimizer.zero_grad()
        return total

    def summed(self, *values: float) -> list[float]:
        """Over all processes."""
        tensor = torch.tensor(values, dtype=torch.float64, device=self._accelerator.device)
        return self._accelerator.reduce(tensor, "sum").tolist()

    def state(self) -> Arrays:
        moments = self._optimizer.state_dict()["state"].items()
        return {f"model/{name}": array for name, array in weights_of(self._model).items()} | {
            f"{index}/{name}": tensor.cpu().numpy() for index, state in moments for name, tensor in state.items()
        }

    def restore(self, arrays: Arrays, started: Checkpoint | None) -> None:
        parts: dict[str, Arrays] = {}
        for key, array in arrays.items():
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = array
        weights = parts.pop("model")
        self._model.load_state_dict(_tensors(started.current_weights(weights) if started else weights))
        shapes = [own.shape for group in self._optimizer.param_groups for own in group["params"]]
        moments = {
            int(index): _tensors(state)
            for index, state in parts.items()
            # A weight that a later version has widened starts without them.
            if all(array.shape in ((), shapes[int(index)]) for array in state.values())
        }
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})


def _tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
