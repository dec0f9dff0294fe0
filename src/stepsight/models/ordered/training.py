"""The twin of `ordered` that learns. `Ordered` loads its weights as they are."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from stepsight import progress
from stepsight.errors import InputError
from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Arrays, Encoder
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features, Need
from stepsight.models.base import ModelOptions, Reading
from stepsight.models.ordered import training_data
from stepsight.models.ordered.columns import packed, weights_for
from stepsight.models.ordered.grounding import Grounding
from stepsight.models.ordered.head_inputs import Kinds, input_names
from stepsight.models.ordered.headings import Headings
from stepsight.models.ordered.heads import READINGS, RELATIONS, Heads, roll_inputs
from stepsight.models.ordered.losses import sample_loss
from stepsight.models.ordered.model import ENCODER_WEIGHTS, Ordered
from stepsight.models.ordered.photos import Photos
from stepsight.models.ordered.sampling import TrainingGuide, samples
from stepsight.models.ordered.screens import Screens
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.trainable import Batch, Example, TrainableModel, TrainingConfig

_HIDDEN = 12
# Chosen by leaving sources out. Headings do best with none: each recipe has another author.
_SHRINKAGE = {
    "photos_fit_out": 0.2,
    "photos_fit_hidden": 0.03,
    "photos_pair_out": 0.5,
    "photos_pair_hidden": 0.03,
    "photos_foreign_out": 0.01,
    "photos_foreign_hidden": 0.01,
    "screens_fit_out": 0.15,
    "screens_fit_hidden": 0.1,
    "screens_pair_out": 0.15,
    "screens_pair_hidden": 0.1,
    "screens_foreign_out": 0.1,
    "screens_foreign_hidden": 0.1,
}
_GROUNDED = "both.grounded"
_OUTPUTS = {"fit": 1, "pair": RELATIONS, "foreign": 1}


@dataclass(frozen=True, kw_only=True)
class OrderedConfig(TrainingConfig):
    start: Literal["shipped", "nothing"] = "shipped"
    """Adapt the weights that ship, or learn from the data set alone."""
    photo_encoder: str = SIGLIP_2
    text_encoder: str = MINILM


_ADAPTING = OrderedConfig(epochs=6, patience=0, batch_size=4, learning_rate=2e-3, schedule="linear", clip=2.0)


class TrainableOrdered(TrainableModel):
    presets: ClassVar[Mapping[str, Any]] = {"cpu": _ADAPTING, "paper": _ADAPTING}
    reads_guides = True

    def __init__(
        self, config: OrderedConfig, options: ModelOptions | None = None, start: Ordered | None = None
    ) -> None:
        """`start` takes the place of the model that ships."""
        super().__init__(config, options)
        runtime = self.options.runtime
        self._options = ModelOptions(
            runtime=runtime, photo_encoder=config.photo_encoder, text_encoder=config.text_encoder
        )
        self._reader = start or Ordered(self._options)
        self._likenesses: dict[str, Encoder[Any]] = {
            Photos.name: Backbone(RESNET_50, runtime),
            Screens.name: PhotoEncoder(config.photo_encoder, runtime),
            Headings.name: SentenceEncoder(config.text_encoder, runtime),
        }
        """By which an item's look-alikes are found."""
        self._hold({f"{Grounding.name}_{name}": own for name, own in self._reader.screens.grounding.weights.items()})
        for source, own in self._reader.weights.items():
            self._hold({f"{source}_{name}": array for name, array in own.items()})

    def needs(self, puzzle: Puzzle) -> Iterable[Need]:
        return self._reader.needs(puzzle)

    def training_examples(
        self, examples: Sequence[Example], guides: Sequence[Sequence[Instruction]], features: Features
    ) -> list[TrainingGuide]:
        """It learns from the guides themselves; the data set's questions serve only to validate."""
        made = [*self.examples_of(Photos.name, guides, features), *self.examples_of(Headings.name, guides, features)]
        if not made:
            raise InputError(
                "`ordered` learns from the guides of a data set that `stepsight questions` wrote; found none"
            )
        return made

    def examples_of(
        self, name: str, guides: Sequence[Sequence[Instruction]], features: Features
    ) -> list[TrainingGuide]:
        """Of photos, screenshots among them, or of headings. It fits their probes on the way."""
        reader, made = self._reader, []
        kind = reader.headings if name == Headings.name else reader.photos
        labelled = training_data.labelled_guides(kind, guides)
        _prepare((need for own in labelled for need in kind.needs(own.steps, own.items)), features)
        by_source = defaultdict(list)
        for guide in labelled:
            by_source[reader.source(guide.items, features)].append(guide)
        for source, own in by_source.items():
            if len(own) > 1:
                likeness = self._likenesses[source.name]
                _prepare(((likeness, item) for guide in own for item in guide.items), features)
                with progress.task(f"Comparing {source.name}", None):
                    start = reader.probes(source) if self.config.start == "shipped" else None
                    probes, unseen = training_data.fit_probes(source, own, features, start)
                    learned = vars(probes) | {"encoder": source.signature}
                    self._hold({f"{source.name}_{part}": array for part, array in learned.items()})
                    made += training_data.training_guides(source, own, unseen, likeness, features)
        return made

    def initialize(self, examples: Sequence[TrainingGuide], features: Features) -> None:
        self._start: dict[str, Tensor] = {}
        for source in (self._reader.photos, self._reader.screens, self._reader.headings):
            if own := [guide for guide in examples if guide.source == source.name]:
                if self.config.start == "nothing":
                    heads = _fresh_heads(own, source.kinds)
                else:
                    heads = _with_new_inputs(self._reader.weights[source.name], own)
                self._hold({f"{source.name}_{name}": array for name, array in heads.items()})
                shrunk = [name for name in _SHRINKAGE if name.startswith(source.name)]
                self._start |= {name: self.get_parameter(name).detach().clone() for name in shrunk}
        weights = {name: value.cpu().numpy() for name, value in self.state_dict().items()}
        self._reader = type(self._reader)(self._options, weights)

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False) -> Any:
        """A run that an earlier version began has fewer inputs, and lacks the parts that came later."""
        stored = Ordered.from_checkpoint({}, {name: own.numpy() for name, own in state_dict.items()}, self._options)
        current = self.state_dict(keep_vars=True)
        for source, own in stored.weights.items():
            for part, array in own.items():
                tensor = current[name := f"{source}_{part}"]
                tensor.data = torch.tensor(array).to(tensor).contiguous()
                if name in self._start and self._start[name].shape != tensor.shape:
                    self._start[name] = tensor.detach().clone()

    def training_batch(self, examples: Sequence[TrainingGuide], features: Features) -> Batch:
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        return {
            f"{number}.{part} {guide.source} {reading} {name}": torch.from_numpy(array)
            for number, guide in enumerate(examples)
            for part, (reading, sample) in enumerate(samples(guide, random))
            for name, array in sample.items()
        } | {"count": torch.tensor(len(examples))}

    def loss(self, batch: Batch) -> Tensor:
        parts = _grouped({name: tensor for name, tensor in batch.items() if name != "count"})
        losses = [sample_loss(self._heads(source), Reading(kind), own) for (_, source, kind), own in parts.items()]
        return torch.stack(losses).sum() / batch["count"] + self._penalty()

    def collate(self, puzzles: Sequence[Puzzle], features: Features) -> Batch:
        return {
            f"{number} {self._reader.source(puzzle.contents, features).name} {name}": torch.from_numpy(array)
            for number, puzzle in enumerate(puzzles)
            for name, array in self._reader.head_inputs(puzzle, features).items()
        }

    def forward(self, batch: Batch) -> Tensor:
        scores = [self._heads(source).choice_scores(inputs) for (_, source), inputs in _grouped(batch).items()]
        return nn.utils.rnn.pad_sequence(scores, batch_first=True)

    def _penalty(self) -> Tensor | int:
        """Draws the heads towards where they started: guides of one source are alike, and easily learned by heart."""
        moved = [(self.get_parameter(name), start, _SHRINKAGE[name]) for name, start in self._start.items()]
        return sum(strength * (now - start.to(now)).square().sum() for now, start, strength in moved)

    def _heads(self, source: str) -> Heads:
        return Heads(weights_for(source, self.state_dict(keep_vars=True)))

    def _hold(self, weights: Arrays) -> None:
        for name, array in weights.items():
            tensor = torch.tensor(array, dtype=None if array.dtype == np.uint8 else torch.float32).contiguous()
            if name.startswith(Grounding.name) or name.endswith((*ENCODER_WEIGHTS, "mean", "scale", "inputs")):
                self.register_buffer(name, tensor)
            else:
                self.register_parameter(name, nn.Parameter(tensor))


def _prepare(needs: Iterable[Need], features: Features) -> None:
    for failure in features.prepare(needs).values():
        raise failure


def _grouped(batch: Batch) -> dict[tuple[str, ...], Batch]:
    """A batch is flat, so its names hold the path to each tensor."""
    groups: dict[tuple[str, ...], Batch] = defaultdict(dict)
    for path, tensor in batch.items():
        *group, name = path.split()
        groups[tuple(group)][name] = tensor
    return groups


def _fresh_heads(training_guides: Sequence[TrainingGuide], kinds: Kinds) -> Arrays:
    """They know nothing yet but the mean and spread of each input."""
    random, readings = np.random.default_rng(0), len(READINGS)
    usual = _usual_inputs(training_guides, random)
    weights: Arrays = usual | {"cover": np.ones(readings), "ends": np.zeros((readings, 2, RELATIONS))}
    for name, outputs in _OUTPUTS.items():
        width = len(usual[f"{name}_mean"])
        weights |= {
            f"{name}_inputs": packed(input_names(kinds)[name]),
            f"{name}_hidden": random.normal(0, 0.5 * width**-0.5, (width, _HIDDEN)),
            f"{name}_shift": random.normal(0, 0.5, _HIDDEN),
            f"{name}_out": np.zeros((readings + 1, width + _HIDDEN, outputs)),
            f"{name}_bias": np.zeros((readings, outputs)),
        }
    weights["foreign_bias"] += [[-1], [-5], [-5], [-3]]
    weights["pair_bias"][READINGS.index(Reading.IN_ORDER), 0] = -1.5
    weights["cover"] += 0.5
    if _GROUNDED in (names := input_names(kinds)["fit"]):
        # The grounding's score is a fit already. Nearly every step has one screenshot or none.
        weights["fit_out"][-1, names.index(_GROUNDED)] = 1 / (usual["fit_scale"][names.index(_GROUNDED)] or 1)
        weights["cover"] += 1.5
    return weights


def _with_new_inputs(weights: Arrays, training_guides: Sequence[TrainingGuide]) -> Arrays:
    """The mean and scale of each input, which are zero until now for one that the weights were learned without."""
    return {
        name: np.where(weights[name.replace("mean", "scale")] == 0, usual, weights[name])
        for name, usual in _usual_inputs(training_guides, np.random.default_rng(0)).items()
    }


def _usual_inputs(training_guides: Sequence[TrainingGuide], random: np.random.Generator) -> Arrays:
    rolls = []
    usual: Arrays = {}
    for guide in training_guides:
        own = random.permutation(len(guide.at))[: random.integers(3, 12)]
        rolls.append(roll_inputs(guide.table, np.append(own, guide.hard_negatives[own[0], 0])))
    for name in _OUTPUTS:
        inputs = np.concatenate([_plain(name, roll[name]) for roll in rolls])
        spread = inputs.std(0)
        usual |= {f"{name}_mean": inputs.mean(0), f"{name}_scale": (spread > 1e-6) / (spread + 1e-6)}
    return usual


def _plain(name: str, inputs: Any) -> Any:
    """One row an item at a step, an item, or a pair of different items."""
    return inputs[~np.eye(len(inputs), dtype=bool)] if name == "pair" else inputs.reshape(-1, inputs.shape[-1])
