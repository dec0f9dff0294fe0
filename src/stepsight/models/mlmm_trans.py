"""An approximation of MLMM-Trans (Liu et al. 2020): attention within each step, then between passage and photos.

Shapes: B questions, S candidate sequences in all, T steps, A photos in a sequence, D the width.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from stepsight.features.sentence import MINILM
from stepsight.features.store import Features
from stepsight.models.base import ModelOptions
from stepsight.models.choices import by_question, mean_of, question_of
from stepsight.models.plain_inputs import SHARED_ON_A_CPU, PlainConfig, PlainModel
from stepsight.models.puzzle import Puzzle
from stepsight.models.settings import require
from stepsight.models.trainable import Batch, padded

_WORD_SHARE = 0.3  # beside a step's vector from the shared space, which new layers over words would drown


@dataclass(frozen=True, kw_only=True)
class MlmmConfig(PlainConfig):
    width: int = 512
    heads: int = 8
    layers: int = 2
    """At each level."""
    learning_rate: float = 1e-4
    micro_batch: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 1", lambda value: value >= 1, "width", "heads", "layers")
        require(self, "a multiple of heads", lambda value: not value % self.heads, "width")


class MlmmTrans(PlainModel):
    presets: ClassVar[Mapping[str, MlmmConfig]] = {
        "paper": MlmmConfig(),
        "cpu": MlmmConfig(
            **SHARED_ON_A_CPU,
            text_encoder=MINILM,
            most_tokens=64,
            width=96,
            heads=2,
            layers=1,
            dropout=0.0,
            learning_rate=1e-3,
            micro_batch=16,
            together=4,
        ),
    }

    def __init__(self, config: MlmmConfig, options: ModelOptions | None = None) -> None:
        super().__init__(config, options)

        def stack(layer: type[nn.Module]) -> nn.ModuleList:
            shape = (config.width, config.heads, 4 * config.width, config.dropout, "gelu")
            return nn.ModuleList(layer(*shape, batch_first=True) for _ in range(config.layers))

        self.word = nn.Linear(self.word_width, config.width)
        self.photo = nn.Sequential(nn.Dropout(config.dropout), nn.Linear(self.photo_width, config.width))
        self.within_step = stack(nn.TransformerEncoderLayer)
        self.passage_to_photos = stack(nn.TransformerDecoderLayer)
        self.photos_to_passage = stack(nn.TransformerDecoderLayer)
        self.score = nn.Sequential(nn.Linear(2 * config.width, config.width), nn.Tanh(), nn.Linear(config.width, 1))
        if self.space:
            self._start_by_likeness()

    @torch.no_grad()
    def _start_by_likeness(self) -> None:
        """Steps and photos start by attending to those whose vectors are like their own."""
        nn.init.eye_(self.get_parameter("photo.1.weight"))
        for name, weights in self.named_parameters():
            if name.endswith("in_proj_weight") and not name.startswith("within_step"):
                weights[: 2 * self.config.width] = 0.7 * torch.eye(self.config.width).repeat(2, 1)

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        photos, has_photo = padded(self.photo_vectors(own, features) for p in puzzles for own in p.sequences)
        return self.step_batch(puzzles, features) | {"photos": photos, "has_photo": has_photo}

    def forward(self, batch: Batch) -> Tensor:
        words = _with_positions(self.word(self.word_vectors[batch["step_tokens"]]))
        for layer in self.within_step:
            words = layer(words, src_key_padding_mask=~batch["is_step_token"])
        question = question_of(batch)
        steps = mean_of(words, batch["is_step_token"])[batch["steps"]]
        if self.space:
            steps = _WORD_SHARE * steps + self.photo(batch["meanings"])
        steps = _with_positions(steps[question])  # [S, T, D]
        photos = _with_positions(self.photo(batch["photos"]))  # [S, A, D]
        has_step, has_photo = batch["has_step"][question], batch["has_photo"]
        for to_photos, to_passage in zip(self.passage_to_photos, self.photos_to_passage, strict=True):
            steps, photos = (
                to_photos(steps, photos, tgt_key_padding_mask=~has_step, memory_key_padding_mask=~has_photo),
                to_passage(photos, steps, tgt_key_padding_mask=~has_photo, memory_key_padding_mask=~has_step),
            )
        both = torch.cat([mean_of(steps, has_step), mean_of(photos, has_photo)], 1)
        return by_question(self.score(both).flatten(), batch)


def _with_positions(states: Tensor) -> Tensor:
    """Adds the sinusoids of Vaswani et al. 2017."""
    place, channel = (torch.arange(size, device=states.device) for size in states.shape[1:])
    return states + torch.sin(place[:, None] / 10_000 ** (channel // 2 * 2 / len(channel)) + channel % 2 * torch.pi / 2)
