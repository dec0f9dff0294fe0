"""A model that tests can reason about: a plain-coloured photo belongs at the step that names its colour."""

import numpy as np
from PIL import Image

from stepsight.features.encoder import Encoder
from stepsight.models.base import AffinityModel

COLOURS = {
    "red": (220, 30, 30),
    "green": (30, 180, 30),
    "blue": (30, 30, 220),
    "yellow": (230, 230, 30),
    "purple": (140, 30, 170),
    "orange": (250, 140, 10),
    "black": (10, 10, 10),
}


def colour_photo(path, colour, size=(64, 48), **save_options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, COLOURS.get(colour, colour)).save(path, **save_options)
    return path


class MeanColour(Encoder):
    key = "mean-colour"
    batch_size = 4

    def encode(self, batch):
        return [{"colour": np.asarray(photo).mean((0, 1))} for photo in batch]


class ColourModel(AffinityModel):
    """Use it as `--model fakes:ColourModel`, or pass an instance."""

    def __init__(self, options=None):
        super().__init__(options)
        self.encoder = MeanColour("mean-colour", self.options.runtime)

    def needs(self, puzzle):
        return self.affinity_needs(puzzle.steps, puzzle.contents)

    def affinity_needs(self, steps, items):
        return [(self.encoder, item) for item in items if not isinstance(item, str)]

    def affinity(self, steps, items, features):
        names = [self._name(item, features) for item in items]
        return np.array([[12.0 * (name in step.words.lower()) for step in steps] + [6.0] for name in names])

    def choice_scores(self, puzzles, features):
        """A sequence scores for each item that fits a step, and for each pair of neighbours in step order."""

        def score(steps, sequence):
            best = self.affinity(steps, sequence, features).argmax(1)
            return (best < len(steps)).sum() * 10 + (np.diff(best) > 0).sum()

        return [np.array([score(p.steps, sequence) for sequence in p.sequences], float) for p in puzzles]

    def _name(self, item, features):
        if isinstance(item, str):
            return item.lower()
        colour = features.get(self.encoder, item)["colour"]
        return min(COLOURS, key=lambda name: np.abs(colour - COLOURS[name]).sum())
