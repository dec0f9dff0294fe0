"""First weights with which S starts near the cosines of the texts' mean word vectors, for training to refine."""

from collections.abc import Sequence

import torch
from torch import nn

_POSITION_GAIN = 1.5
_INPUT_BIAS, _FORGET_BIAS = -2.0, 5.0


@torch.no_grad()
def start_alike(lstms: Sequence[nn.LSTM], mlps: Sequence[nn.Sequential], word_width: int) -> None:
    """Each LSTM sums its words, under one rotation for all, and the MLPs are copies. Training then parts them.

    A random LSTM forgets half of its state with each word, so that its last state knows only how a step ends.
    """
    hidden = lstms[0].hidden_size
    rotation = nn.init.orthogonal_(torch.empty(hidden, word_width))
    for lstm in lstms:
        _gates(lstm, _INPUT_BIAS, _FORGET_BIAS)[:, :word_width] = rotation
    _near_rotations(mlps[0], hidden)
    for other in mlps[1:]:
        for own, first in zip(other.parameters(), mlps[0].parameters(), strict=True):
            own.copy_(first[..., : own.shape[-1]])


@torch.no_grad()
def start_siamese(lstm: nn.LSTM, mlp: nn.Sequential, positions: int) -> None:
    """For one reader of both, whose states are averaged: each state is then little more than its own word."""
    nn.init.orthogonal_(_gates(lstm, 0, -1))[:, -positions:] *= _POSITION_GAIN
    _near_rotations(mlp, lstm.hidden_size)


def _gates(lstm: nn.LSTM, input_bias: float, forget_bias: float) -> torch.Tensor:
    """Fixes the gates, and gives the cell's weights, which are zeros."""
    for weights in lstm.parameters():
        weights.zero_()
    biases = lstm.get_parameter("bias_ih_l0").chunk(4)
    biases[0].fill_(input_bias), biases[1].fill_(forget_bias)
    return lstm.get_parameter("weight_ih_l0").chunk(4)[2]


def _near_rotations(mlp: nn.Sequential, hidden: int) -> None:
    first, last = (layer for layer in mlp if isinstance(layer, nn.Linear))
    for layer in (first, last):
        nn.init.orthogonal_(layer.weight, gain=2)
        layer.bias.zero_()
    first.weight[:, hidden:] = 0  # the photos and the question
