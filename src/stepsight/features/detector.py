"""Objects in photos, and the vectors that ground phrases to them, from OWL-ViT (Minderer et al. 2022).

Another detector can take its place by giving the same arrays.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from PIL.Image import Image

from stepsight.errors import StepsightError
from stepsight.features.boxes import suppress_overlaps
from stepsight.features.encoder import Array, Arrays, Encoder, Runtime, unit
from stepsight.features.hub import Pretrained
from stepsight.features.pixels import PixelRecipe
from stepsight.features.vocabulary import VOCABULARY

OWL_VIT = "google/owlvit-base-patch32"
SMALL_SIZE, FULL_SIZE = 288, 768
PROMPT = "a photo of a {}"  # it raises every score about threefold, so thresholds go with it
MOST_OBJECTS = 36
_MOST_OVERLAP = 0.6


class PhraseEncoder(Encoder[str]):
    """Gives `vector`, of length 1, in the space of the objects' `classes`."""

    preprocessing = "phrase-2"
    batch_size = 128

    def encode(self, batch: Sequence[str]) -> list[Arrays]:
        from stepsight.features.torch_runtime import to_array, to_device

        towers = _load(self.pretrained, self.runtime).owlvit
        room = towers.config.text_config.max_position_embeddings
        tokens = self._tokenizer(list(batch), truncation=True, max_length=room)["input_ids"]
        vectors: dict[int, Array] = {}
        by_length = sorted(range(len(batch)), key=lambda n: len(tokens[n]))
        for _, group in groupby(by_length, key=lambda n: len(tokens[n])):  # padding would be most of the work
            members = list(group)
            pooled = towers.text_model(to_device(np.array([tokens[n] for n in members]), self.runtime)).pooler_output
            vectors.update(zip(members, unit(to_array(towers.text_projection(pooled))), strict=True))
        return [{"vector": vectors[n]} for n in range(len(batch))]

    @cached_property
    def _tokenizer(self) -> Any:
        from stepsight.features.torch_runtime import load

        return load("AutoTokenizer", self.pretrained)


class Detector(Encoder[Image]):
    """Gives up to 36 objects, the surest first, and a `vector` for the whole photo.

    For each object: its `boxes` row, its `scores` entry from 0 to 1, its unit vector in `classes`, and in
    `calibration` the shift and scale with which (class . phrase + shift) * scale is the logit that it is that phrase.
    """

    batch_size = 8

    def __init__(self, name: str, runtime: Runtime, size: int) -> None:
        super().__init__(name, runtime)
        self.size = self.decode_at_least = size
        self.preprocessing = f"objects-3 {size}px"
        self.phrases = PhraseEncoder(name, runtime)

    @cached_property
    def widths(self) -> tuple[int, int]:
        """Of a row of `classes`, and of `vector`."""
        settings = self.pretrained.settings("config.json")
        if settings.get("model_type") != "owlvit":
            raise StepsightError(f"{self.name}: not an OWL-ViT detector")
        text, vision = settings.get("text_config", {}), settings.get("vision_config", {})
        return text.get("hidden_size", 512), vision.get("hidden_size", 768)

    def preprocess(self, given: Image) -> Array:
        return self._recipe.apply(given)

    def encode(self, batch: Sequence[Array]) -> list[Arrays]:
        import torch

        from stepsight.features.torch_runtime import to_array, to_device

        model = _load(self.pretrained, self.runtime)
        tower, head = model.owlvit.vision_model, model.class_head
        full, side = model.num_patches_width, self.size // tower.embeddings.patch_size
        if not 1 <= side <= full or self.size % tower.embeddings.patch_size:
            step = tower.embeddings.patch_size
            raise StepsightError(f"{self.name}: takes a multiple of {step} px up to {full * step}, not {self.size}")

        # A smaller photo takes the top left corner of the position grid, as the padded photos of OWL-ViT's training
        # did. Interpolating the grid instead loses the objects below 384 px.
        def corner(grid: torch.Tensor) -> torch.Tensor:
            return grid.unflatten(0, (full, full))[:side, :side].flatten(0, 1)

        positions = tower.embeddings.position_embedding.weight
        patches = tower.embeddings.patch_embedding(to_device(np.stack(batch), self.runtime)).flatten(2).mT
        first = (tower.embeddings.class_embedding + positions[0]).expand(len(batch), 1, -1)
        states = tower.pre_layernorm(torch.cat([first, patches + corner(positions[1:])], 1))
        for depth, layer in enumerate(tower.encoder.layers):
            if depth == len(tower.encoder.layers) // 2:
                halfway = states[:, 1:].mean(1)  # colour and texture, which the last layers discard
            states = layer(states, None)
        states = tower.post_layernorm(states)
        regions = model.layer_norm(states[:, 1:] * states[:, :1])

        centred = to_array((model.box_head(regions) + corner(model.box_bias)).sigmoid()) * full / side
        centres, halves = centred[..., :2], centred[..., 2:] / 2
        boxes = np.concatenate([centres - halves, centres + halves], -1).clip(0, 1)
        classes = unit(to_array(head.dense0(regions)))
        calibration = to_array(torch.cat([head.logit_shift(regions), head.elu(head.logit_scale(regions)) + 1], -1))
        wholes = unit(to_array(halfway))
        return [self._best(*photo) for photo in zip(boxes, classes, calibration, wholes, strict=True)]

    def _best(self, boxes: Array, classes: Array, calibration: Array, whole: Array) -> Arrays:
        scores = phrase_scores(self._vocabulary, classes, calibration).max(0)
        kept = suppress_overlaps(boxes, scores, _MOST_OVERLAP, MOST_OBJECTS)
        return {
            "boxes": boxes[kept],
            "scores": scores[kept],
            "classes": classes[kept].astype(np.float16),
            "calibration": calibration[kept],
            "vector": whole,
        }

    @cached_property
    def _recipe(self) -> PixelRecipe:
        return replace(PixelRecipe.of(self.pretrained), size=self.size)

    @cached_property
    def _vocabulary(self) -> Array:
        return np.stack([found["vector"] for found in self.phrases.encode([PROMPT.format(n) for n in VOCABULARY])])


def phrase_scores(phrases: Array, classes: Array, calibration: Array) -> Array:
    """[phrases, objects], from 0 to 1: how sure the detector is that the object is what the phrase names."""
    logits = (phrases @ classes.astype(np.float32).T + calibration[:, 0]) * calibration[:, 1]
    return (1 + np.tanh(logits / 2)) / 2


@lru_cache(maxsize=1)
def _load(pretrained: Pretrained, runtime: Runtime) -> Any:
    """Photos and phrases share one copy of the weights."""
    from stepsight.features.torch_runtime import load_frozen

    return load_frozen(pretrained, runtime, "OwlViTForObjectDetection")
