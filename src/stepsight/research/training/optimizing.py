"""One update of a model's weights, on one process or several."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers
from torch import Tensor, nn

from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays, Runtime
from stepsight.features.store import Features
from stepsight.models.checkpoint import Checkpoint
from stepsight.models.trainable import Batch, TrainableModel, TrainingConfig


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

    def __init__(self, model: TrainableModel) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Batch) -> Tensor:
        return self.model.loss(batch)


class Updater:
    def __init__(self, model: TrainableModel, features: Features, accelerator: Accelerator) -> None:
        self._model, self._features, self._accelerator = model, features, accelerator
        config, groups = model.config, model.to(accelerator.device).parameter_groups()
        optimizer: torch.optim.Optimizer
        if config.optimizer == "sgd":
            optimizer = torch.optim.SGD(groups, config.learning_rate, config.momentum, weight_decay=config.weight_decay)
        else:
            optimizer = torch.optim.AdamW(groups, config.learning_rate, weight_decay=config.weight_decay, fused=True)
        self._rates = [group["lr"] for group in optimizer.param_groups]
        self._objective, self._optimizer = accelerator.prepare(_Objective(model), optimizer)

    def update(self, examples: Sequence[Any], factor: float) -> float:
        """Each process takes its part of the batch. Returns the summed loss; if that is not finite, nothing changed."""
        accelerator, config = self._accelerator, self._model.config
        own = examples[accelerator.process_index :: accelerator.num_processes]
        size = config.micro_batch or len(examples)
        parts = [own[first : first + size] for first in range(0, len(own), size)] or [[]]
        total = 0.0
        for part in parts:
            # A process with no example must still take its turn, so it borrows one at no weight.
            batch = self._model.on_device(self._model.training_batch(part or examples[:1], self._features))
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self._objective):
                loss = self._objective(batch) * len(part)
                accelerator.backward(loss * accelerator.num_processes / len(examples))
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
        moments = {int(index): _tensors(state) for index, state in parts.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})


def _tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
