"""Node construction (TMEG, section 3.2): from a guide's text and a question's pictures to nodes and groundings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np
from torch import nn

from stepsight.features.detector import Detector
from stepsight.features.encoder import Array, Arrays, Runtime
from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.ocr.reader import OCR, text_lines
from stepsight.features.siglip import PhotoEncoder
from stepsight.features.store import Content, Features, Need, Picture
from stepsight.models.guide_reader import GuideReader, PhraseReader, texts_of
from stepsight.models.puzzle import Instruction
from stepsight.models.tmeg.config import FusionConfig
from stepsight.models.tmeg.fusion.batches import QuestionNodes, visual_inputs
from stepsight.models.tmeg.graph.objects import Objects, ground, ground_in_lines
from stepsight.models.tmeg.graph.screens import Screen, groundings
from stepsight.models.tmeg.graph.selection import chosen_lines, surest_first
from stepsight.models.tmeg.graph.text import TextNodes
from stepsight.models.trainable import Example

KEPT = 8192  # guides or pictures, in memory


class Nodes(nn.Module, ABC):
    """A subclass says what each node starts from, and its `forward` encodes them (section 3.4.1)."""

    reader: GuideReader | PhraseReader
    shape: dict[str, Any]
    """Of the fusion layers, in the words of BERT's config.json."""

    def __init__(self, config: FusionConfig, runtime: Runtime, grounded: bool) -> None:
        """Only a model with a graph has its phrases `grounded` by the detector."""
        super().__init__()
        self.config, self.photos = config, PhotoEncoder(config.shared_encoder, runtime)
        self.detector = Detector(config.detector, runtime, config.photo_size) if config.detector else None
        self._grounder = self.detector.phrases if self.detector and grounded else None
        self._screen = lru_cache(KEPT)(self._read_screen)

    def needs(self, steps: tuple[Instruction, ...], photos: Sequence[Content]) -> Iterator[Need]:
        phrases = self.reader.read(steps).phrases  # so that the whole run's guides are counted before the first batch
        if self.config.lines_per_screenshot or not self.detector:
            yield from ((self.photos, photo) for photo in photos)
        if self.detector:
            yield from ((self.detector, photo) for photo in photos)
        if self._grounder:
            yield from ((self._grounder, phrase.words) for phrase in phrases)

    def read(
        self, steps: tuple[Instruction, ...], photos: Sequence[Content], sequences: list[list[int]], features: Features
    ) -> QuestionNodes:
        screens = self._screens(photos, features)
        read = [screen for screen in screens if screen]
        found = [groundings(texts_of(steps), screen) for screen in read]
        text = self.reader.read(steps, surest_first(found))
        lines = zip(found, chosen_lines(read, found, text.mentions, self.config.lines_per_screenshot), strict=True)
        phrases = self.detector_vectors(text, features)
        objects, named = [], []
        for photo, screen in zip(photos, screens, strict=True):
            if screen:
                grounded, chosen = next(lines)
                objects.append(Objects.of_lines(screen, chosen))
                named.append(ground_in_lines(text.mentions, grounded, chosen))
            else:
                objects.append(self._objects(photo, features))
                named.append(ground(phrases, objects[-1], self.config))
        inputs = [visual_inputs(own, self.contents(p, own, features)) for p, own in zip(photos, objects, strict=True)]
        return QuestionNodes(text, objects, named, screens, sequences, self.text_inputs(steps, text, features), inputs)

    def detector_vectors(self, text: TextNodes, features: Features) -> Array:
        if not self._grounder:
            return np.zeros((len(text.mentions), 0), np.float32)
        return np.array([features.get(self._grounder, phrase.words)["vector"] for phrase in text.phrases], np.float32)

    @abstractmethod
    def scene(self, photo: Content, features: Features) -> Array:
        """The picture as a whole, of length 1."""

    @abstractmethod
    def text_inputs(self, steps: tuple[Instruction, ...], text: TextNodes, features: Features) -> Arrays: ...

    @abstractmethod
    def contents(self, photo: Content, objects: Objects, features: Features) -> Array:
        """A row for the picture's [CLS], and one for each object."""

    @abstractmethod
    def initialize(self, examples: Sequence[Example], features: Features, layers: Sequence[Any]) -> None: ...

    def pretrained(self, layers: nn.Module) -> list[nn.Parameter]:
        return []

    def _objects(self, photo: Content, features: Features) -> Objects:
        scene = self.scene(photo, features)
        if self.detector:
            return Objects.detected(features.get(self.detector, photo), self.config, scene)
        return Objects.whole(scene)

    def _screens(self, photos: Sequence[Content], features: Features) -> list[Screen | None]:
        if not self.config.lines_per_screenshot:
            return [None] * len(photos)
        pictures = cast(Sequence[Picture], photos)
        features.prepare((OCR, own) for own in pictures if is_screenshot(own, features, self.photos))  # side by side
        return [self._screen(picture, features) for picture in pictures]

    def _read_screen(self, picture: Picture, features: Features) -> Screen | None:
        """A screenshot without words is taken as a photo."""
        screen = Screen.of(text_lines(picture, features) if is_screenshot(picture, features, self.photos) else ())
        return screen if screen.lines else None


def new_shape(config: FusionConfig) -> dict[str, Any]:
    return {"hidden_size": config.width, "intermediate_size": 2 * config.width, "num_attention_heads": config.heads}
