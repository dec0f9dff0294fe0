"""Learns the grounding of `ordered`: its vocabulary by counting, its networks by telling screenshots apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from stepsight.align.arrays import centred
from stepsight.features.encoder import Array, Arrays
from stepsight.features.ocr.reader import TextLine
from stepsight.features.store import Features
from stepsight.guide import Guide
from stepsight.models.ordered.columns import packed
from stepsight.models.ordered.grounding import CHANNELS, VIEWS, Grounded, Grounding
from stepsight.models.ordered.mentions import Mentions, SharedTerms, shared_terms
from stepsight.models.ordered.screens import Screens
from stepsight.models.ordered.terms import words
from stepsight.models.puzzle import Instruction, instructions

HIDDEN = 48
FEWEST_PUBLISHERS = 3
EPOCHS, BATCH, RATE, DECAY = 4, 8, 0.006, 0.05
FEWEST_UPDATES = 200
DROPOUT = 0.1
_SIDES = ("shown", "written")


@dataclass(frozen=True)
class ReadGuide:
    publisher: str
    steps: Sequence[Instruction]
    screens: Sequence[Sequence[TextLine]]
    at: Array
    """The step of each screen."""


def read_guide(guide: Guide, screens: Screens, features: Features) -> ReadGuide:
    at, photos = zip(*guide.placed_photos, strict=True)
    steps, pictures = instructions(guide.steps), list(map(features.picture, photos))
    features.prepare(screens.needs(steps, pictures))
    publisher = guide.extra.get("publisher") or guide.extra["source"].partition("/")[0]
    return ReadGuide(publisher, steps, screens.lines(pictures, features), np.array(at))


def learn_grounding(guides: Sequence[ReadGuide]) -> Arrays:
    vocabulary = count_words(guides)
    reader = Grounding(vocabulary)
    examples = [(reader.looked_up(shared_terms(guide.screens, guide.steps)), guide.at) for guide in guides]
    return vocabulary | fit(examples)


def count_words(guides: Sequence[ReadGuide]) -> Arrays:
    """The publisher that uses a word most is left out of its mean, or the words of a product would be known here and
    unknown at the next publisher.
    """
    texts: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for guide in guides:
        texts[guide.publisher][0].extend(step.words for step in guide.steps)
        texts[guide.publisher][1].extend("\n".join(line.text for line in lines) for lines in guide.screens)
    counts = [[Counter(word for text in own for word in set(words(text))) for own in both] for both in texts.values()]
    users = Counter(word for written, shown in counts for word in written.keys() | shown.keys())
    common = sorted(word for word, count in users.items() if count >= FEWEST_PUBLISHERS)
    sizes = np.array([list(map(len, both)) for both in texts.values()])
    having = [[[own[word] for own in both] for both in counts] for word in common]
    shares = np.reshape(having, (-1, *sizes.shape)) / (sizes + 20)
    means = np.sort(shares, 1)[:, :-1].mean(1)
    kept = np.flatnonzero(means.sum(1) > 1e-3)
    frequencies = np.log1p(np.vstack([[0, 0], means[kept]]) / 2e-3) / 2
    return {"vocabulary": packed([common[row] for row in kept]), "frequencies": frequencies.astype(np.float32)}


def fit(examples: Sequence[tuple[SharedTerms, Array]], seed: int = 0) -> Arrays:
    random = np.random.default_rng(seed)
    sides = {side: np.concatenate([getattr(own, side).inputs for own, _ in examples]).mean(0) for side in _SIDES}
    means = {f"{side}_mean": torch.from_numpy(mean) for side, mean in sides.items()}
    weights = {name: torch.tensor(own, dtype=torch.float32) for name, own in _first(sides, random).items()}
    optimizer = torch.optim.AdamW([own.requires_grad_() for own in weights.values()], RATE, weight_decay=DECAY)
    epochs = max(EPOCHS, FEWEST_UPDATES * BATCH // len(examples))
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)])
    grounding = Grounding(weights | means)
    for first in range(0, len(order), BATCH):
        optimizer.param_groups[0]["lr"] = RATE * (1 - first / len(order))
        batch = [examples[index] for index in order[first : first + BATCH]]
        losses = [_loss(grounding.weighed(_thinned(shared, sides, random)), at, random) for shared, at in batch]
        optimizer.zero_grad()
        torch.stack(losses).mean().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 2)
        optimizer.step()
    return {name: own.detach().numpy() for name, own in grounding.weights.items()}


def _first(means: Arrays, random: np.random.Generator) -> Arrays:
    def network(name: str, inputs: int, outputs: int, spread: float) -> Arrays:
        return {
            f"{name}_hidden": random.normal(0, inputs**-0.5, (inputs, HIDDEN)),
            f"{name}_shift": random.normal(0, 0.1, HIDDEN),
            f"{name}_out": random.normal(0, spread, (HIDDEN, outputs)),
        }

    weights = network("readout", VIEWS * CHANNELS, 1, 0) | {
        "readout_direct": np.repeat([1.0, *[0] * (VIEWS - 1)], CHANNELS)[:, None],
        "falloff": np.linspace(0.3, 1.2, CHANNELS),
    }
    for side, mean in means.items():
        weights |= network(side, len(mean), CHANNELS, 0.1) | {f"{side}_bias": np.full(CHANNELS, -0.5)}
    return weights


def _thinned(shared: SharedTerms, means: Arrays, random: np.random.Generator) -> SharedTerms:
    """Dropout, so that no single habit of a publisher is leaned on."""

    def thinned(mentions: Mentions, mean: Array) -> Mentions:
        kept = random.random(mentions.inputs.shape, np.float32) > DROPOUT
        return replace(mentions, inputs=mean + (mentions.inputs - mean) * kept / (1 - DROPOUT))

    return replace(shared, **{side: thinned(getattr(shared, side), mean) for side, mean in means.items()})


def _loss(grounded: Grounded, at: Array, random: np.random.Generator) -> Tensor:
    """Each screenshot picks its step, and each step its screenshots."""
    kept = random.permutation(len(at))[: max(3, round(len(at) * random.choice([0.7, 1])))]
    scores, steps = grounded.matches(kept)[..., -1], torch.from_numpy(at[kept])
    rows, both = centred(scores)
    picked = both.log_softmax(1)
    picking = rows[:, steps].log_softmax(0).masked_fill(steps[:, None] != steps, -1e9).logsumexp(0)
    return (F.nll_loss(picked, steps, reduction="sum") - picking.sum()) / 16
