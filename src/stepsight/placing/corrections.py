"""What a user has said about a proposal: by pinning photos, and by passing over others."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stepsight.placing.placer import Proposal
from stepsight.placing.roll import Pins, Roll, Solution

# Chosen on the training guides. Less helps a user who works from the top a little more, and costs one who does not.
_STILL_PLAUSIBLE = 0.3


@dataclass(frozen=True)
class Corrections:
    """Whoever corrects a photo of an ordered roll has probably found the earlier ones right.

    So those stay where they were, as long as that is their second choice and not far behind the first. They keep
    the confidence that the solver gives that step, and with it their mark of doubt.
    """

    pins: Pins = field(default_factory=dict)
    passed: Mapping[int, int | None] = field(default_factory=dict)

    def with_pin(self, roll: Roll, photo: int, step: int | None) -> "Corrections":
        earlier = self.solve(roll).proposals[:photo] if roll.in_order else []
        return Corrections({**self.pins, photo: step}, {index: said.step for index, said in enumerate(earlier)})

    def without_pin(self, photo: int) -> "Corrections":
        return replace(self, pins={index: step for index, step in self.pins.items() if index != photo})

    def solve(self, roll: Roll) -> Solution:
        solution = roll.solve(self.pins)
        return replace(solution, proposals=[self._kept(*each) for each in enumerate(solution.proposals)])

    def _kept(self, photo: int, said: Proposal) -> Proposal:
        was_there = photo in self.passed and self.passed[photo] == said.runner_up
        if was_there and said.runner_up_confidence >= _STILL_PLAUSIBLE * said.confidence:
            return Proposal(said.runner_up, said.runner_up_confidence, said.step, said.confidence)
        return said
