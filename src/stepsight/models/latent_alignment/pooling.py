"""From the similarity matrix to scores and losses: section 2 of the paper.

Shapes: B questions, C choices, S steps. Cosines are from -1 to 1; padded choices and steps hold `ABSENT`.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

ABSENT = -2.0
MARGIN = 0.1


def row_maxima(similarity: Tensor) -> Tensor:
    """[B, C]: each choice's best step, whether or not another has it too."""
    return similarity.argmax(2)


@torch.no_grad()
def constrained_steps(similarity: Tensor) -> Tensor:
    """[B, C]: Figure 3. Takes the largest entry, strikes out its row and column, and repeats.

    Choices that tie exactly take their steps in the same round, so the order of the choices changes nothing.
    A choice that is left without a step takes its row's maximum.
    """
    steps, left = row_maxima(similarity), similarity.clone()
    for _ in range(similarity.shape[1]):
        best, step = left.max(2)
        wins = (best == best.amax(1, keepdim=True)) & (best > ABSENT)
        steps = torch.where(wins, step, steps)
        taken = (F.one_hot(step, left.shape[2]).bool() & wins[..., None]).any(1)
        left.masked_fill_(wins[:, :, None] | taken[:, None, :], ABSENT)
    return steps


def pooled(similarity: Tensor, steps: Tensor) -> Tensor:
    """[B, C]: the paper's m. As in any max-pooling, gradients flow to the entries that were picked."""
    return similarity.gather(2, steps[..., None])[..., 0]


def objective_1(similarity: Tensor, steps: Tensor, answer: Tensor, rival: Tensor) -> Tensor:
    """[B]: equation 1. `rival` is the paper's r, a wrong choice."""
    rows, scores = torch.arange(len(answer), device=answer.device), pooled(similarity, steps)
    right = scores[rows, answer]  # S[a, i_a]
    column = similarity[rows, :, steps[rows, answer]]  # S[c, i_a]
    crowding = F.relu(column - right[:, None] + MARGIN).scatter(1, answer[:, None], 0)
    return F.relu(scores[rows, rival] - right + MARGIN) + crowding.sum(1)


def objective_2(similarity: Tensor, steps: Tensor, answer: Tensor) -> Tensor:
    """[B]: equation 2."""
    scores = pooled(similarity, steps)
    wrong = F.relu(scores - MARGIN).scatter(1, answer[:, None], 0)
    return 1 - scores.gather(1, answer[:, None])[:, 0] + wrong.sum(1)
