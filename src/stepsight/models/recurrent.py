"""Runs recurrent layers over sequences of very different lengths, with little padding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from stepsight.features.encoder import Array

Summary = Literal["last", "mean"]

_PADDING_ALLOWED = 1.5  # the longest of a group, over its shortest
_SHORT = 12  # padding up to this length costs less than another pass


@dataclass(frozen=True)
class Ragged:
    """Sequences laid end to end: `values` [sum of lengths, width] and `lengths` [sequences]."""

    values: Tensor
    lengths: Tensor

    def padded(self, chosen: Tensor) -> tuple[Tensor, Tensor]:
        """[chosen, longest, width] with zeros after each, and the mask of what is real. At least 1 long."""
        lengths, starts = self.lengths[chosen], (self.lengths.cumsum(0) - self.lengths)[chosen]
        places = torch.arange(max(1, int(lengths.max())), device=lengths.device)
        mask = places < lengths[:, None]
        values = self.values.new_zeros(*mask.shape, self.values.shape[1])
        values[mask] = self.values[(starts[:, None] + places)[mask]]
        return values, mask


def end_to_end(sequences: Sequence[Array], width: int) -> tuple[Tensor, Tensor]:
    """The fields of a `Ragged`."""
    values = np.concatenate([np.reshape(sequence, (-1, width)) for sequence in sequences], dtype=np.float32)
    return torch.from_numpy(values), torch.tensor([len(sequence) for sequence in sequences])


def in_like_lengths(lengths: Tensor, read: Callable[[Tensor], Tensor]) -> Tensor:
    """Calls `read` on the indices of each group of similar lengths, and puts its rows back in order."""
    sizes = lengths.clamp(min=_SHORT).div(_SHORT).log().div(np.log(_PADDING_ALLOWED)).ceil()
    groups = [(sizes == size).nonzero()[:, 0] for size in sizes.unique()]
    return torch.cat([read(group) for group in groups])[torch.cat(groups).argsort()]


def summarize(lstm: nn.LSTM, values: Tensor, mask: Tensor, summary: Summary = "last") -> Tensor:
    """[sequences, hidden]: the last state or the mean of all; zeros for an empty sequence.

    The LSTM reads forwards only, so padding at the end cannot reach a state that is kept.
    """
    counts = mask.sum(1, keepdim=True)
    weights = mask / counts.clamp(min=1) if summary == "mean" else mask & (mask.cumsum(1) == counts)
    return (lstm(values)[0] * weights[..., None]).sum(1)


def mlp(widths: Sequence[int], dropout: float = 0.0) -> nn.Sequential:
    """Linear layers with tanh between them."""
    layers = [part for pair in pairwise(widths) for part in (nn.Dropout(dropout), nn.Linear(*pair), nn.Tanh())]
    return nn.Sequential(*layers[:-1])
