"""A researcher's own model, written against the release. Its checkpoint names this module."""

import zlib
from dataclasses import dataclass

import torch

import stepsight


@dataclass(frozen=True, kw_only=True)
class WordBagConfig(stepsight.TrainingConfig):
    buckets: int = 32


class WordBag(stepsight.TrainableModel):
    tasks = frozenset({stepsight.Task.TEXTUAL_CLOZE})
    presets = {"cpu": WordBagConfig()}  # noqa: RUF012

    def __init__(self, config, options=None):
        super().__init__(config, options)
        self.embed = torch.nn.Linear(config.buckets, 4)

    def collate(self, puzzles, features):
        def bag(texts):
            words = [zlib.crc32(word.encode()) % self.config.buckets for text in texts for word in text.split()]
            return torch.bincount(torch.tensor(words), minlength=self.config.buckets) / len(words)

        return {
            "guide": torch.stack([bag(step.words for step in puzzle.steps) for puzzle in puzzles]),
            "choices": torch.stack([torch.stack(list(map(bag, puzzle.choices))) for puzzle in puzzles]),
        }

    def forward(self, batch):
        return (self.embed(batch["guide"])[:, None] * self.embed(batch["choices"])).sum(2)
