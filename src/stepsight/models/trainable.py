"""What the one trainer asks of a model.

Shapes: B questions in a batch, C the most choices that any of them has.
"""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.align.arrays import log_normalised
from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays, Encoder
from stepsight.features.store import Content, Features, Picture
from stepsight.models.base import AffinityModel, Model, ModelOptions
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.settings import added, added_defaults, changed, require, stored_settings

Batch = dict[str, Tensor]

_SIGLIP_WIDTH = 768  # its config.json leaves the defaults out
_FOREIGN = -5.0  # the log-odds of a photo that belongs to no step


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The schedule. A model's config adds its own settings, each a bool, int, float, str or Literal."""

    epochs: int = 30
    patience: int = 5
    """Stop after this many epochs without a better validation accuracy; 0 never stops."""
    batch_size: int = 16
    """Examples in one update, over all processes."""
    micro_batch: int = 0
    """The most examples in one forward pass; gradients accumulate. 0 sets no limit."""
    together: int = 1
    """Questions of one guide that stay together in a batch: quicker for a model that reads a guide once a batch."""
    optimizer: Literal["adamw", "sgd"] = "adamw"
    learning_rate: float = 1e-3
    momentum: float = 0.9
    weight_decay: float = 0.0
    schedule: Literal["constant", "linear", "halves"] = "constant"
    """`linear` falls to 0 at the last epoch; `halves` takes a fifth of the rate for the second half."""
    warmup_steps: int = 0
    clip: float = 5.0
    """The largest norm of the gradient; 0 does not clip."""
    cpu_minutes: float = 0.0
    """Stop once training has used this much processor time; 0 sets no limit."""
    fresh_questions: int = added(0)
    """Of each task and training guide, drawn anew for every epoch. 0 takes the data set's own."""

    def __post_init__(self) -> None:
        require(self, "at least 1", lambda value: value >= 1, "epochs", "batch_size", "together")
        require(self, "above 0", lambda value: value > 0, "learning_rate")

    def unread(self) -> dict[str, str]:
        """The settings that change nothing, given the others, each with what would make it count."""
        return {}


@dataclass(frozen=True)
class Example:
    """A puzzle with its targets, which only the loss may see."""

    puzzle: Puzzle
    answer: int
    true_steps: Mapping[Picture, int] = field(default_factory=dict, hash=False)
    """The index from 0 of the step that a photo shows, where known. A foreign photo has none."""


class TrainableModel(Model, nn.Module):
    """Write `needs`, `collate` and `forward`. Tensors are made on the CPU, and moved by the caller."""

    presets: ClassVar[Mapping[str, Any]]
    """`cpu` and `paper`: instances of the model's config. Name encoders there, so that checkpoints store them."""
    reads_guides: ClassVar[bool] = False
    """Whether `training_examples` wants the training split's guides."""

    def __init__(self, config: Any, options: ModelOptions | None = None) -> None:
        super().__init__(options)
        self.config = config

    @abstractmethod
    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        """Padded tensors. A batch may mix tasks, and questions with different numbers of choices."""

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """[B, C] choice scores. Those of padded choices are ignored."""

    def training_examples(
        self, examples: Sequence[Example], guides: Sequence[Sequence[Instruction]], features: Features
    ) -> Sequence[Any]:
        """What `initialize` and `training_batch` are given. Each step of `guides` holds its own pictures."""
        return examples

    def initialize(self, examples: Sequence[Any], features: Features) -> None:
        """Called before training, never on loading: copy pretrained weights, fit constants into buffers."""

    def training_batch(self, examples: Sequence[Any], features: Features) -> Batch:
        """`collate`, with the targets: `answer` [B] and `is_choice` [B, C]. Extend it to add others."""
        counts = torch.tensor([len(example.puzzle.choices) for example in examples])
        return self.collate([example.puzzle for example in examples], features) | {
            "answer": torch.tensor([example.answer for example in examples]),
            "is_choice": torch.arange(int(counts.max())) < counts[:, None],
        }

    def loss(self, batch: Batch) -> Tensor:
        """The mean over the examples of a `training_batch`. Draw random numbers from torch, which is seeded."""
        return F.cross_entropy(self(batch).masked_fill(~batch["is_choice"], -torch.inf), batch["answer"])

    def parameter_groups(self) -> list[dict[str, Any]]:
        """For the optimizer. A group may name its own `lr`."""
        return [{"params": [parameter for parameter in self.parameters() if parameter.requires_grad]}]

    @torch.no_grad()
    def choice_scores(self, puzzles: Sequence[Puzzle], features: Features) -> list[Array]:
        size = self.config.micro_batch or len(puzzles)
        parts = (self.collate(puzzles[first : first + size], features) for first in range(0, len(puzzles), size))
        rows = (row for batch in parts for row in self(self.on_device(batch)).float().cpu().numpy())
        return [row[: len(puzzle.choices)] for row, puzzle in zip(rows, puzzles, strict=True)]

    def as_untrained(self, puzzles: Sequence[Puzzle], features: Features, seed: int = 0) -> Self:
        """A copy with the first weights of a run, for a control. Constants that were fitted into buffers are kept."""
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            model = type(self)(self.config, self.options)
            torch.manual_seed(seed)
            model.initialize([Example(puzzle, 0) for puzzle in puzzles], features)
        model.load_state_dict(dict(self.named_buffers()), strict=False)
        return model.to(self.options.runtime.torch_device).eval()

    def on_device(self, batch: Batch) -> Batch:
        device = next(self.parameters()).device
        return {name: tensor.to(device) for name, tensor in batch.items()}

    @classmethod
    def stored_config(cls, settings: Mapping[str, Any]) -> Any:
        return changed(cls.presets["cpu"], added_defaults(cls.presets["cpu"]) | dict(settings))

    @classmethod
    def from_checkpoint(cls, settings: Mapping[str, Any], weights: Arrays, options: ModelOptions) -> Self:
        if options.photo_encoder or options.text_encoder:
            raise StepsightError("a trained model works only with the encoders that it was trained on")
        model = cls(cls.stored_config(settings), options)
        try:
            model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
        except RuntimeError as error:
            raise StepsightError("its weights are not those of the model that config.json describes") from error
        return model.to(options.runtime.torch_device).eval()


class TrainableAffinityModel(TrainableModel, AffinityModel):
    """One that has learned where in its guide a photo belongs, and nothing about photos that belong nowhere."""

    @abstractmethod
    def step_logits(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        """[items, steps]"""

    def affinity(self, steps: Sequence[Instruction], items: Sequence[Content], features: Features) -> Array:
        return np.pad(
            log_normalised(self.step_logits(steps, items, features)), ((0, 0), (0, 1)), constant_values=_FOREIGN
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A Ray worker builds its own copy, with none of this one's caches."""
        weights = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        return self.from_checkpoint, (stored_settings(self.config), weights, self.options)


def padded(arrays: Iterable[Array], dtype: type = np.float32) -> tuple[Tensor, Tensor]:
    """Stacks arrays, with zeros after each on every axis. The mask marks what is real along their first axis."""
    arrays = list(arrays)
    stacked: Array = np.zeros((len(arrays), *np.max([array.shape for array in arrays], axis=0)), dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    lengths = torch.tensor([len(array) for array in arrays])
    return torch.from_numpy(stacked), torch.arange(stacked.shape[1]) < lengths[:, None]


def vector_width(encoder: Encoder[Any]) -> int:
    """Of the `vector` of a backbone or a sentence encoder, without loading its weights."""
    settings = encoder.pretrained.settings("config.json")
    settings = settings.get("vision_config", settings)
    if width := settings.get("hidden_size") or settings.get("hidden_sizes", [0])[-1]:
        return width
    if settings.get("model_type") == "siglip_vision_model":
        return _SIGLIP_WIDTH
    raise StepsightError(f"{encoder.name}: its config.json gives no hidden_size")


def hinge_loss(scores: Tensor, batch: Batch, margin: float) -> Tensor:
    """The right choice must lead by `margin`: summed over the wrong choices, averaged over the batch."""
    wrong = batch["is_choice"].scatter(1, batch["answer"][:, None], False)
    return (F.relu(margin + scores - scores.gather(1, batch["answer"][:, None])) * wrong).sum(1).mean()
