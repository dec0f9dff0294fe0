"""One of our additions: the weights that `ordered` has learned for the terms that a screenshot and a step share.

Shapes: P pictures of a question, T steps.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from stepsight.align.arrays import centred, log_normalised
from stepsight.features.encoder import Array
from stepsight.features.ocr.reader import TextLine
from stepsight.models.ordered.columns import weights_for
from stepsight.models.ordered.grounding import CHANNELS, Grounding
from stepsight.models.ordered.model import shipped_weights
from stepsight.models.puzzle import Instruction

WEIGHTS = 3 + CHANNELS
"""The fit, less the screenshot's mean and the step's; that as a chance; the fit's chance alone; and each channel."""


class LearnedGrounding(nn.Module):
    """It is frozen. A checkpoint holds its own copy, and so keeps its answers when `ordered` is trained anew."""

    def __init__(self) -> None:
        super().__init__()
        for name, array in weights_for(Grounding.name, shipped_weights()).items():
            self.register_buffer(name, torch.tensor(array))
        self.register_load_state_dict_pre_hook(self._take_shapes)
        self._grounding: Grounding | None = None

    def weights(self, pictures: Sequence[Sequence[TextLine]], steps: Sequence[Instruction]) -> Array:
        """[P, T, WEIGHTS]. Those of a picture without lines are 0."""
        weights = np.zeros((len(pictures), len(steps), WEIGHTS), np.float32)
        if not (read := [number for number, lines in enumerate(pictures) if lines]):
            return weights
        self._grounding = self._grounding or Grounding({name: own.cpu().numpy() for name, own in self.named_buffers()})
        matches = self._grounding.of([pictures[number] for number in read], steps).matches(np.arange(len(read)))
        rows, both = centred(matches[..., -1])
        weights[read] = np.dstack([both, *(np.exp(log_normalised(own)) for own in (both, rows)), matches[..., :-1]])
        return weights

    @staticmethod
    def _take_shapes(module: "LearnedGrounding", stored: dict[str, torch.Tensor], prefix: str, *_: object) -> None:
        """A stored vocabulary has its own length."""
        module._grounding = None
        for name in ("vocabulary", "frequencies"):
            if prefix + name in stored:
                module.register_buffer(name, stored[prefix + name].clone())
