"""What a user has said about a proposal: by pinning photos, and by leaving the others where they were."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stepsight.placing.placer import Proposal
from stepsight.placing.roll import Pins, Roll, Solution

# A photo stays while its step has this share of its best step's chance. Chosen on the training guides: a pin says
# much about its neighbours in an ordered roll, and little about anything in a shuffled one.
_STAYS_IN_ORDER = 0.4
_STAYS_SHUFFLED = 0.15


@dataclass(frozen=True)
class Corrections:
    """Following every small change of the odds would move more right photos than wrong ones.

    So a photo leaves its step only for a far likelier one. It keeps the confidence that the solver gives the step
    where it stays, and with it its mark of doubt.
    """

    pins: Pins = field(default_factory=dict)
    shown: Mapping[int, int | None] = field(default_factory=dict)
    """The step at which the user last saw each photo."""
    is_firm: bool = False
    """Nothing was learned since then, so every photo stays."""

    def with_pin(self, roll: Roll, photo: int, step: int | None) -> "Corrections":
        shown = {index: said.step for index, said in enumerate(self.solve(roll).proposals)}
        return Corrections({**self.pins, photo: step}, shown)

    def solve(self, roll: Roll) -> Solution:
        solution, share = roll.solve(self.pins), _STAYS_IN_ORDER if roll.in_order else _STAYS_SHUFFLED
        return replace(solution, proposals=[self._kept(*each, share) for each in enumerate(solution.proposals)])

    def _kept(self, photo: int, said: Proposal, share: float) -> Proposal:
        step = self.shown.get(photo, said.step)
        if step == said.step or said.chances is None:
            return said
        chance = float(said.chances[-1 if step is None else step])
        stays = self.is_firm or chance >= share * said.confidence
        return Proposal(step, chance, said.step, said.confidence) if stays else said
