"""Models as a researcher writes them: of stepsight they use only what `__all__` names."""

from dataclasses import dataclass

import numpy as np
import torch

from stepsight import (
    AffinityModel,
    Encoder,
    Evidence,
    Example,
    Features,
    Instruction,
    Model,
    ModelOptions,
    Picture,
    Puzzle,
    Reading,
    Runtime,
    Task,
    TrainableModel,
    TrainingConfig,
)

CHANNELS = ("red", "green", "blue")


def named(step: Instruction):
    return np.array([colour in step.words for colour in CHANNELS], np.float32)


class WordsInCommon(Model):
    tasks = frozenset({Task.TEXTUAL_CLOZE})

    def choice_scores(self, puzzles: list[Puzzle], features: Features):
        def shared(puzzle, heading):
            return sum(word in step.words.split() for step in puzzle.steps for word in heading.split())

        return [np.array([shared(puzzle, heading) for (heading,) in puzzle.choices], float) for puzzle in puzzles]


class Channels(Encoder):
    """It has no pretrained files, so it names its own entries in the cache."""

    key = "channels-1"

    def __init__(self, runtime: Runtime):
        super().__init__("channels", runtime)
        self.encoded = 0

    def preprocess(self, given):
        return np.asarray(given, np.float32) / 255

    def encode(self, batch):
        self.encoded += len(batch)
        return [{"mean": pixels.mean((0, 1))} for pixels in batch]


class Encoded(AffinityModel):
    def __init__(self, options: ModelOptions | None = None):
        super().__init__(options)
        self.encoder = Channels(self.options.runtime)

    def affinity_needs(self, steps, items):
        return [(self.encoder, item) for item in items if isinstance(item, Picture)]

    def affinity(self, steps, items, features):
        colours = np.stack([self.colour(item, features) for item in items])
        return 20 * np.column_stack([colours @ np.stack(list(map(named, steps))).T, np.full(len(items), 0.4)])

    def choice_scores(self, puzzles, features):
        return [
            np.array([self.affinity(puzzle.steps, sequence, features).trace() for sequence in puzzle.sequences])
            for puzzle in puzzles
        ]

    def colour(self, picture: Picture, features: Features):
        return features.get(self.encoder, picture)["mean"]


class Looking(Encoded):
    """Judges a photo by the pixel at its top left."""

    def __init__(self, options=None):
        super().__init__(options)
        self.seen = []

    def affinity_needs(self, steps, items):
        return ()

    def colour(self, picture, features):
        self.seen.append(features.pixels(picture))
        return np.array(self.seen[-1].getpixel((0, 0))) / 255


class Contrary(Encoded):
    """In a shuffled roll, it takes the steps to be listed last to first."""

    def evidence(self, steps, pictures, features, reading: Reading) -> Evidence:
        plain = super().evidence(steps[::-1] if reading is Reading.SHUFFLED else steps, pictures, features, reading)
        return Evidence(plain.fit, plain.gaps, plain.links, plain.cover)


@dataclass(frozen=True, kw_only=True)
class MatchingConfig(TrainingConfig):
    sharpness: float = 1.0


class Matching(TrainableModel):
    """Learns which word goes with which channel, from knowing none."""

    tasks = frozenset({Task.VISUAL_CLOZE})
    presets = {"cpu": MatchingConfig(epochs=3, learning_rate=0.1)}  # noqa: RUF012

    def __init__(self, config: MatchingConfig, options: ModelOptions | None = None):
        super().__init__(config, options)
        self.encoder = Channels(self.options.runtime)
        self.match = torch.nn.Parameter(torch.zeros(3, 3))
        self.register_buffer("examples", torch.zeros(()))

    def needs(self, puzzle: Puzzle):
        return [(self.encoder, picture) for picture in puzzle.contents]

    def initialize(self, examples: list[Example], features):
        self.examples += sum(isinstance(example, Example) for example in examples)

    def collate(self, puzzles, features):
        words = [named(puzzle.steps[puzzle.items.index(None)]) for puzzle in puzzles]
        colours = [[features.get(self.encoder, photo)["mean"] for (photo,) in puzzle.choices] for puzzle in puzzles]
        return {"words": torch.tensor(np.array(words)), "colours": torch.tensor(np.array(colours))}

    def forward(self, batch):
        return self.config.sharpness * torch.einsum("bw,wc,bnc->bn", batch["words"], self.match, batch["colours"])
