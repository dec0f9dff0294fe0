"""Rebuilds one part of the weights that ship. Thorough starts from the part for photos.

python -m tools.train_ordered photos DATA/corpus/train/guides.jsonl
python -m tools.train_ordered screens SET/screens/train.jsonl
python -m tools.train_ordered thorough DATA/corpus/train/guides.jsonl
python -m tools.train_ordered headings DATA/corpus/train/guides.jsonl DATA/recipeqa/recipes.jsonl
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch

from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Arrays, Runtime
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.guide import Guide
from stepsight.models.base import Reading
from stepsight.models.ordered import training_data
from stepsight.models.ordered.grounding import Grounding
from stepsight.models.ordered.head_inputs import Table
from stepsight.models.ordered.heads import READINGS
from stepsight.models.ordered.model import ENCODER_WEIGHTS, SHIPPED_WEIGHTS, Ordered, shipped_weights
from stepsight.models.ordered.sampling import TrainingGuide
from stepsight.models.ordered.thorough import THOROUGH_WEIGHTS, Thorough
from stepsight.models.ordered.training import OrderedConfig, TrainableOrdered
from stepsight.models.puzzle import Instruction
from stepsight.research.training.batches import Batches
from stepsight.research.training.examples import epoch_order
from stepsight.research.training.optimizing import Updater, rate_factor, start_accelerator, weights_of
from tools.licences import allows_commercial_use
from tools.train_grounding import learn_grounding, read_guide

FROM_NOTHING = OrderedConfig(
    start="nothing", epochs=8, batch_size=4, learning_rate=0.012, weight_decay=0.1, schedule="linear", clip=2.0
)
FOR_SCREENS = replace(FROM_NOTHING, epochs=1, learning_rate=0.005, weight_decay=0)
FOR_THOROUGH = replace(FROM_NOTHING, start="shipped", epochs=5, learning_rate=0.006, weight_decay=0)
# Heads are too sure at the next publisher. With these, `benchmarks.screens` leaves about 98% of its guides alone.
CHECK_TEMPER, CHECK_FOREIGN_HANDICAP = 0.75, 0.5


def learn(
    name: str, guides: Sequence[Guide], features: Features, alter: Callable[[Table], Table] | None = None
) -> Arrays:
    """The probes and heads for photos or for headings, from nothing."""
    model = TrainableOrdered(FROM_NOTHING, start=Ordered(weights=_without("screens", shipped_weights())))
    examples = model.examples_of(name, _read(guides, features), features)
    return _fit(model, [replace(own, table=alter(own.table)) for own in examples] if alter else examples, features)


def learn_screens(guides: Sequence[Guide], features: Features) -> Arrays:
    """The grounding, and then the probes and heads for screenshots, from nothing."""
    guides, reader = [*guides, *map(only_pictured_steps, guides)], Ordered()
    grounding = learn_grounding([read_guide(guide, reader.screens, features) for guide in guides])
    grounding = {f"{Grounding.name}_{name}": array for name, array in grounding.items()}
    model = TrainableOrdered(FOR_SCREENS, start=Ordered(weights=shipped_weights() | grounding))
    read = [
        guide
        for guide in _read(guides, features)
        if reader.source([picture for step in guide for picture in step.pictures], features) is reader.screens
    ]
    return grounding | cautious_in_check(_fit(model, model.examples_of("photos", read, features), features))


def only_pictured_steps(guide: Guide) -> Guide:
    """A guide as an author has it who wants a picture at every step."""
    return replace(guide, steps=tuple(step for step in guide.steps if step.photos))


def learn_thorough(guides: Sequence[Guide], features: Features, start: Arrays) -> Arrays:
    """The heads start as those of `start`, whose probes they keep."""
    model = Thorough(weights=start)
    labelled = training_data.labelled_guides(model.photos, _read(guides, features))
    features.prepare(need for guide in labelled for need in model.photos.needs(guide.steps, guide.items))
    _, probes = training_data.fit_probes(Ordered().photos, labelled, features, None)
    examples = training_data.training_guides(model.photos, labelled, probes, Backbone(RESNET_50, Runtime()), features)
    return _heads("photos", _fit(TrainableOrdered(FOR_THOROUGH, start=model), examples, features))


def with_probes_from(guides: Sequence[Guide], features: Features) -> Ordered:
    """The default model as it is on guides other than these: its probes are what know a training guide by heart."""
    source = Ordered().photos
    labelled = training_data.labelled_guides(source, _read(guides, features))
    features.prepare(need for guide in labelled for need in source.needs(guide.steps, guide.items))
    probes, _ = training_data.fit_probes(source, labelled, features, None)
    return Ordered(weights=shipped_weights() | {f"photos_{part}": array for part, array in vars(probes).items()})


def _read(guides: Sequence[Guide], features: Features) -> list[list[Instruction]]:
    return [
        [
            Instruction(step.title, step.text, tuple(map(features.picture, step.photos)), step.terms)
            for step in guide.steps
        ]
        for guide in guides
    ]


def _fit(model: TrainableOrdered, examples: Sequence[TrainingGuide], features: Features) -> Arrays:
    """The weights of the examples' source."""
    torch.manual_seed(0)
    model.initialize(examples, features)
    config, updater = model.config, Updater(model, start_accelerator(Runtime(device="cpu")), bfloat16=False)
    order = [index for epoch in range(config.epochs) for index in epoch_order(examples, 1, 0, epoch)]
    firsts = range(0, len(order), config.batch_size)
    updates = (updater.planned([examples[n] for n in order[at : at + config.batch_size]], at) for at in firsts)
    for first, (update, batches) in zip(firsts, Batches(model, features, workers=0).of(updates), strict=True):
        if not np.isfinite(updater.update(update, batches, rate_factor(config, first, len(order)))):
            raise SystemExit("the loss is not finite")
    return {name: array for name, array in weights_of(model).items() if name.startswith(examples[0].source)}


def cautious_in_check(
    weights: Arrays, temper: float = CHECK_TEMPER, handicap: float = CHECK_FOREIGN_HANDICAP
) -> Arrays:
    """Flattens the screenshots' fits and links in a published guide, and lowers the log-odds that one is foreign."""
    weights, row = {name: array.copy() for name, array in weights.items()}, READINGS.index(Reading.PUBLISHED)
    for head in ("fit", "pair"):
        out = weights[f"screens_{head}_out"]
        out[row] = temper * (out[row] + out[-1]) - out[-1]  # the last row is shared by all readings
        weights[f"screens_{head}_bias"][row] *= temper
    weights["screens_foreign_bias"][row] -= handicap
    return weights


def _heads(source: str, weights: Arrays) -> Arrays:
    return {
        name: array for name, array in weights.items() if name.startswith(source) and not name.endswith(ENCODER_WEIGHTS)
    }


def _without(source: str, weights: Arrays) -> Arrays:
    return {name: array for name, array in weights.items() if not name.startswith(source)}


def save(weights: Arrays, file: Path) -> None:
    small = {
        name: array.astype(np.float16) if name.endswith(("adapter", "commons")) else array
        for name, array in weights.items()
    }
    file.write_bytes(safetensors.numpy.save(small))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["photos", "screens", "thorough", "headings"])
    parser.add_argument("guides", nargs="+", type=Path)
    parser.add_argument("--any-licence", action="store_true", help="also learn from guides that bar commercial use")
    parser.add_argument("--into", type=Path, default=SHIPPED_WEIGHTS, help="a file of parts that replace the default's")
    arguments, features = parser.parse_args(), Features()
    guides = [guide for file in arguments.guides for guide in read_guides_file(file)]
    guides = guides if arguments.any_licence else list(filter(allows_commercial_use, guides))
    kept = shipped_weights(arguments.into) if arguments.into.exists() else {}
    if arguments.part == "thorough":
        save(learn_thorough(guides, features, shipped_weights()), THOROUGH_WEIGHTS)
    elif arguments.part == "screens":
        save(kept | learn_screens(guides, features), arguments.into)
    else:
        save(kept | learn(arguments.part, guides, features), arguments.into)


if __name__ == "__main__":
    main()
