"""All the steps of a page and the pictures that stand at them, as one table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stepsight.checking.uses import Place, Use
from stepsight.features.encoder import Array
from stepsight.guide import Guide
from stepsight.models.puzzle import Instruction, instructions


@dataclass(frozen=True)
class Comparison:
    places: Sequence[Place]
    """The columns."""
    uses: Sequence[Use]
    """The rows."""
    at: Array
    """[rows]: the column that each stands at."""

    @classmethod
    def of(cls, procedures: Iterable[Guide], uses: Sequence[Use]) -> "Comparison":
        """A step none of whose pictures is among `uses` is left out, or it would seem to wait for one."""
        taken = {(id(use.guide), use.index) for use in uses}
        places = [
            Place(guide, index)
            for guide in procedures
            for index, step in enumerate(guide.steps)
            if (id(guide), index) in taken or not (step.photos or step.aside)
        ]
        columns = {(id(place.guide), place.index): column for column, place in enumerate(places)}
        return cls(places, uses, np.array([columns[id(use.guide), use.index] for use in uses], int))

    @cached_property
    def steps(self) -> tuple[Instruction, ...]:
        return instructions(place.step for place in self.places)
