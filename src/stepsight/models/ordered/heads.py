"""The learned part: three small networks that weigh the inputs. It runs on NumPy, and on PyTorch in training."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stepsight.align.arrays import NEVER, Numbers, joined, library, like, log_normalised, softplus
from stepsight.align.chain import log_partition
from stepsight.features.encoder import Array
from stepsight.models.base import Evidence, Reading
from stepsight.models.ordered.head_inputs import Table, fit_inputs, foreign_inputs, pair_inputs
from stepsight.question import Task

READINGS = list(Reading)
RELATIONS = 4
"""Two items stand 0, 1, 2 or more steps apart."""
_SAME_STEP = -8.0  # a question's items share a step only if the guide has too few
_INPUT_RANGE = 6  # standard deviations: what lies beyond was never trained on

HeadInputs = Mapping[str, Numbers]


def roll_inputs(table: Table, sets: Array) -> dict[str, Array]:
    return {"fit": fit_inputs(table, sets), "pair": pair_inputs(table, sets), "foreign": foreign_inputs(table, sets)}


def question_inputs(task: Task, table: Table, sequences: Array, shown: Array, subjects: Array) -> dict[str, Array]:
    """For each choice: the items in step order if it is right, and the item that it is about among those `shown`."""
    inputs = {"fit": fit_inputs(table, sequences), "pair": pair_inputs(table, sequences)}
    if task is not Task.VISUAL_ORDERING:
        about = np.take_along_axis(foreign_inputs(table, shown), subjects[..., None, None], -2)
        inputs["intruder" if task is Task.VISUAL_COHERENCE else "candidate"] = about[..., 0, :]
    return inputs


@dataclass(frozen=True)
class Heads:
    weights: Mapping[str, Numbers]

    def evidence(self, inputs: HeadInputs, reading: Reading) -> Evidence:
        fit = log_normalised(self._network("fit", inputs["fit"], reading)[..., 0])
        pairs = self._network("pair", inputs["pair"], reading)
        crowding = max(1, fit.shape[-2] / fit.shape[-1])
        return Evidence(
            joined(fit, self._network("foreign", inputs["foreign"], reading)),
            self._gaps(pairs, reading),
            _links(pairs) / crowding,
            softplus(self.weights["cover"][READINGS.index(reading)]),
        )

    def alignment(self, inputs: HeadInputs) -> tuple[Numbers, Numbers]:
        """`fit` and `gaps` for a question's sequence, in which no item is foreign."""
        fit = log_normalised(self._network("fit", inputs["fit"], Reading.QUESTION)[..., 0])
        gaps = self._gaps(self._network("pair", inputs["pair"], Reading.QUESTION), Reading.QUESTION)
        xp = library(fit)
        return joined(fit, xp.full_like(fit[..., :1], NEVER)), joined(
            xp.full_like(gaps[..., :1], _SAME_STEP), gaps[..., 1:]
        )

    def choice_scores(self, inputs: HeadInputs) -> Numbers:
        scores = log_partition(*self.alignment(inputs))
        if "candidate" in inputs:  # once it surely belongs to the guide, only the alignment decides
            return scores - softplus(self._network("foreign", inputs["candidate"], Reading.QUESTION)[..., 0])
        if "intruder" in inputs:
            return scores + self._network("foreign", inputs["intruder"], Reading.QUESTION)[..., 0]
        return scores

    def _network(self, name: str, inputs: Numbers, reading: Reading) -> Numbers:
        """A linear layer beside one hidden layer. The readings share the last row, and each adds its own."""
        own = {part: self.weights[f"{name}_{part}"] for part in ("mean", "scale", "hidden", "shift", "out", "bias")}
        standard = ((inputs - own["mean"]) * own["scale"]).clip(-_INPUT_RANGE, _INPUT_RANGE)
        hidden = library(inputs).tanh(standard @ own["hidden"] + own["shift"])
        out = own["out"][READINGS.index(reading)] + own["out"][-1]
        return (
            standard @ out[: inputs.shape[-1]] + hidden @ out[inputs.shape[-1] :] + own["bias"][READINGS.index(reading)]
        )

    def _gaps(self, pairs: Numbers, reading: Reading) -> Numbers:
        xp, index = library(pairs), np.arange(pairs.shape[-2])
        ends = self.weights["ends"][READINGS.index(reading)] + xp.zeros_like(pairs[..., :1, 0, :])
        return xp.concatenate([ends[..., :1, :], pairs[..., index[:-1], index[1:], :], ends[..., 1:, :]], -2)


def blended(first: Evidence, second: Evidence, takes_second: Array) -> Evidence:
    """For a set with items of two kinds: each item, and each pair, is weighed by the heads of its kind."""

    def between(one: Array, other: Array, share: Array) -> Array:
        return one + (other - one) * share.astype(one.dtype)

    share = takes_second.astype(np.float32)
    ends = np.pad(share, 1, "edge")
    return Evidence(
        between(first.fit, second.fit, share[:, None]),
        between(first.gaps, second.gaps, (ends[:-1] * ends[1:])[:, None]),
        between(first.links, second.links, share[:, None] * share),
        between(first.cover, second.cover, share.mean()),
    )


def _links(pairs: Numbers) -> Numbers:
    """The same from both ends of a pair. Items far apart have no link, so a long guide adds no weight."""
    xp = library(pairs)
    near = (pairs[..., :-1] - pairs[..., -1:]) * like(1 - np.eye(pairs.shape[-2])[..., None], pairs)
    same, *ahead = (near[..., gap] for gap in range(RELATIONS - 1))
    behind = [xp.swapaxes(link, -1, -2) for link in reversed(ahead)]
    far = xp.zeros_like(same)
    return xp.stack([far, *behind, (same + xp.swapaxes(same, -1, -2)) / 2, *ahead, far], -3)
