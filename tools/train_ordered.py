"""Rebuilds the weights that ship with `ordered`, from all of the given guides.

python -m tools.train_ordered DATA/corpus/train/guides.jsonl DATA/recipeqa/recipes.jsonl
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from stepsight.features.encoder import Arrays, Runtime
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.guide import Guide
from stepsight.models.ordered.head_inputs import Table
from stepsight.models.ordered.model import SHIPPED_WEIGHTS
from stepsight.models.ordered.training import OrderedConfig, TrainableOrdered
from stepsight.models.puzzle import Instruction
from stepsight.research.training.examples import epoch_order
from stepsight.research.training.optimizing import Updater, rate_factor, start_accelerator, weights_of

CONFIG = OrderedConfig(
    start="nothing", epochs=8, batch_size=4, learning_rate=0.012, weight_decay=0.1, schedule="linear", clip=2.0
)


def learn(guides: Sequence[Guide], features: Features, alter: Callable[[Table], Table] = lambda same: same) -> Arrays:
    read = [
        [Instruction(step.title, step.text, tuple(map(features.picture, step.photos))) for step in guide.steps]
        for guide in guides
    ]
    torch.manual_seed(0)
    model = TrainableOrdered(CONFIG)
    training_guides = [
        replace(guide, table=alter(guide.table)) for guide in model.training_examples([], read, features)
    ]
    model.initialize(training_guides, features)
    updater = Updater(model, features, start_accelerator(Runtime(device="cpu")))
    order = [index for epoch in range(CONFIG.epochs) for index in epoch_order(training_guides, 1, 0, epoch)]
    for first in range(0, len(order), CONFIG.batch_size):
        batch = [training_guides[index] for index in order[first : first + CONFIG.batch_size]]
        if not np.isfinite(updater.update(batch, rate_factor(CONFIG, first, len(order)))):
            raise SystemExit("the loss is not finite")
    return weights_of(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("guides", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS)
    arguments = parser.parse_args()
    weights = learn([guide for file in arguments.guides for guide in read_guides_file(file)], Features())
    small = {
        name: array.astype(np.float16) if name.endswith(("adapter", "commons")) else array
        for name, array in weights.items()
    }
    arguments.output.write_bytes(safetensors.numpy.save(small))


if __name__ == "__main__":
    main()
