"""What TMEG's `cpu` preset sees of steps and pictures, as one vector each, for the baselines that have no nodes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Runtime, unit
from stepsight.features.hub import locate
from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.ocr.reader import text_lines
from stepsight.features.store import Content, Features, Picture
from stepsight.models.guide_reader import GuideReader
from stepsight.models.puzzle import Instruction
from stepsight.models.shared_space import SharedSpace
from stepsight.models.trainable import Example

_TEXTS_KEPT = 16_384


class BaselineSpace(SharedSpace):
    """SigLIP 2's shared space, and beside it the mean word piece of a step, or of the words in a screenshot."""

    pieces: Tensor

    def __init__(self, encoder: str, runtime: Runtime, width: int, reader: GuideReader, word_width: int) -> None:
        super().__init__(encoder, runtime, width)
        self._reader, self._word_width = reader, word_width and min(word_width, reader.shape["hidden_size"])
        self.whole_width = self.width + self._word_width
        self._pieces_of = lru_cache(_TEXTS_KEPT)(self._tokenize)
        if word_width:
            self.register_buffer("pieces", torch.zeros(reader.shape["vocab_size"], self._word_width))

    def fit(self, examples: Sequence[Example], features: Features) -> None:
        super().fit(examples, features)
        if self._word_width:
            table = word_piece_table(self._reader)
            rotation = torch.nn.init.orthogonal_(torch.empty(table.shape[1], self._word_width))
            self.pieces.copy_((table - table.mean(0)) @ rotation)

    def steps(self, steps: Sequence[Instruction], features: Features) -> Array:
        own = self.of_steps(self.step_vectors(steps, features))
        return np.hstack([own, [self._words(step.words) for step in steps]]) if self._word_width else own

    def picture(self, picture: Content, features: Features) -> Array:
        [own] = self.of_photos(self.photo_vectors([picture], features))
        if not self._word_width:
            return own
        assert isinstance(picture, Picture)
        lines = text_lines(picture, features) if is_screenshot(picture, features, self.photos) else []
        return np.hstack([own, self._words("\n".join(line.text for line in lines))])

    def _words(self, text: str) -> Array:
        """With entries of about 1; zeros for no words."""
        return unit(self.pieces[self._pieces_of(text)].sum(0).cpu().numpy()) * self._word_width**0.5

    def _tokenize(self, text: str) -> list[int]:
        found = self._reader.tokenizer(text.encode(errors="replace").decode(), add_special_tokens=False)
        return sorted(set(found["input_ids"]))


def word_piece_table(reader: GuideReader) -> Tensor:
    """[vocabulary, width], with entries of about 1."""
    from stepsight.features.torch_runtime import load

    table = load("AutoModel", locate(reader.encoder), use_safetensors=True).get_input_embeddings().weight.detach()
    if table.shape != (reader.shape["vocab_size"], reader.shape["hidden_size"]):
        raise StepsightError(f"{reader.encoder}: not a BERT-shaped text encoder")
    return table / table.std()
