"""What a low-rank update of SigLIP's last two photo layers is worth, on publishers that it never saw.

python -m benchmarks.low_rank SET [--guides N]

The update learns to tell the steps of a guide apart. Each validation picture is then placed among all steps that have
one: by the cosine alone, and by the default model with a share of what the update has changed.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight.align.arrays import centred, log_normalised
from stepsight.align.assignment import log_assignment
from stepsight.features.encoder import Array, Runtime, unit
from stepsight.features.pixels import PixelRecipe
from stepsight.features.siglip import SIGLIP_2, TextEncoder
from stepsight.features.store import Features
from stepsight.features.torch_runtime import load_frozen
from stepsight.formats.guides_file import read_guides_file
from stepsight.guide import Guide
from stepsight.models.base import Evidence, Reading
from stepsight.models.ordered.model import Ordered
from stepsight.models.puzzle import instructions
from tools.train_ordered import only_pictured_steps

TUNED_LAYERS, RANK, RATE, BATCH = 2, 8, 1e-3, 4
SCALE = 50  # from a cosine to a logit
SHARES = (0, 0.25, 0.5, 1)


class LowRank(nn.Module):
    """It runs beside the layer: added to bfloat16 weights, a small update would be rounded away."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(layer.in_features, RANK) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(RANK, layer.out_features))
        layer.register_forward_hook(lambda _, given, output: output + self(*given).to(output.dtype))

    def forward(self, states: Tensor) -> Tensor:
        return states.float() @ self.down @ self.up


@dataclass(frozen=True)
class Encoded:
    tokens: Tensor
    """[pictures, tokens, width], as they enter the tuned layers."""
    steps: Tensor
    at: Array
    evidence: Evidence | None


class Tower:
    def __init__(self) -> None:
        self.features, self.default, self.text = Features(), Ordered(), TextEncoder(SIGLIP_2, Runtime())
        self.recipe = PixelRecipe.of(self.text.pretrained)
        self.model = load_frozen(self.text.pretrained, Runtime(device="cpu")).vision_model.bfloat16()
        self.update = nn.ModuleList(
            LowRank(linear)
            for layer in self.model.encoder.layers[-TUNED_LAYERS:]
            for linear in (layer.self_attn.q_proj, layer.self_attn.v_proj, layer.mlp.fc2)
        )

    @torch.no_grad()
    def encoded(self, guide: Guide, with_default: bool) -> Encoded:
        at, photos = zip(*guide.placed_photos, strict=True)
        steps, pictures = instructions(guide.steps), list(map(self.features.picture, photos))
        pixels = np.stack([self.recipe.apply(self.features.pixels(own, 2 * self.recipe.size)) for own in pictures])
        tokens = self.model.embeddings(torch.from_numpy(pixels).bfloat16())
        for layer in self.model.encoder.layers[:-TUNED_LAYERS]:
            tokens = layer(tokens, None)
        texts = unit(np.stack([self.features.get(self.text, step.words)["vectors"].mean(0) for step in steps]))
        evidence = self.default.evidence(steps, pictures, self.features, Reading.SHUFFLED) if with_default else None
        return Encoded(tokens, torch.from_numpy(texts), np.array(at), evidence)

    def logits(self, guide: Encoded) -> Tensor:
        """[pictures, steps], less the means of rows and columns."""
        tokens = guide.tokens
        for layer in self.model.encoder.layers[-TUNED_LAYERS:]:
            tokens = layer(tokens, None)
        cosines = F.normalize(self.model.head(self.model.post_layernorm(tokens)).float()) @ guide.steps.T
        _, both = centred(cosines)
        return SCALE * both

    def learn(self, guides: Sequence[Encoded]) -> None:
        """For one epoch."""
        optimizer = torch.optim.AdamW(self.update.parameters(), RATE)
        for count, index in enumerate(torch.randperm(len(guides)).tolist(), 1):
            F.cross_entropy(self.logits(guides[index]), torch.from_numpy(guides[index].at)).backward()
            if not count % BATCH:
                optimizer.param_groups[0]["lr"] = RATE * (1 - (count - BATCH) / len(guides))
                optimizer.step()
                optimizer.zero_grad()


def placed(guides: Sequence[Encoded], logits: Sequence[Array], with_default: bool) -> str:
    right = []
    for guide, own in zip(guides, logits, strict=True):
        said = guide.evidence
        fit = np.column_stack([log_normalised(said.fit[:, :-1] * with_default + own), said.fit[:, -1]])
        right += list(log_assignment(fit, said.cover, said.links * with_default).argmax(1) == guide.at)
    return f"{100 * np.mean(right):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--guides", type=int, help="train on only so many guides of each kind")
    given = parser.parse_args()
    torch.manual_seed(0)
    tower = Tower()

    def encoded(kind: str, split: str, most: int | None = None) -> list[Encoded]:
        guides = islice(read_guides_file(given.set / kind / f"{split}.jsonl"), most)
        return [tower.encoded(only_pictured_steps(guide), split == "val") for guide in guides]

    @torch.no_grad()
    def logits() -> dict[str, list[Array]]:
        return {kind: [tower.logits(guide).numpy() for guide in own] for kind, own in validation.items()}

    validation = {kind: encoded(kind, "val") for kind in ("screens", "photos")}
    training, frozen = [own for kind in validation for own in encoded(kind, "train", given.guides)], logits()
    tower.learn(training)
    print(f"trained on {sum(len(guide.at) for guide in training)} pictures")
    for kind, tuned in logits().items():
        guides, changes = validation[kind], [new - old for new, old in zip(tuned, frozen[kind], strict=True)]
        print(
            f"{kind}, cosine alone: frozen {placed(guides, frozen[kind], False)}, tuned {placed(guides, tuned, False)}"
        )
        shares = (f"{share}: {placed(guides, [share * own for own in changes], True)}" for share in SHARES)
        print(f"{kind}, the default with a share of the change:", *shares, sep="  ")


if __name__ == "__main__":
    main()
