"""Between a batch's flat list of S candidates and its B questions of up to C choices."""

from torch import Tensor

from stepsight.models.trainable import Batch


def by_question(scores: Tensor, batch: Batch) -> Tensor:
    """[B, C] from the scores of the sequences [S]."""
    return scores.new_zeros(batch["is_choice"].shape).masked_scatter(batch["is_choice"], scores)


def question_of(batch: Batch) -> Tensor:
    """[S]: the question that each candidate belongs to."""
    return batch["is_choice"].nonzero()[:, 0]


def mean_of(states: Tensor, real: Tensor) -> Tensor:
    """[rows, width] from [rows, places, width], leaving out the padding."""
    return (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)
