"""A page as one piece of work for an engine, and the parts of it that are examined."""

from dataclasses import dataclass, field
from pathlib import Path

from stepsight.checking.surroundings import Surroundings
from stepsight.errors import InputError
from stepsight.guide import Guide, Step


@dataclass(frozen=True)
class WholePage(Guide):
    """Its one step holds every picture of the page."""

    around: Surroundings = field(kw_only=True, compare=False)

    @classmethod
    def of(cls, around: Surroundings) -> "WholePage":
        name = around.page.name
        return cls(name, "", (Step(photos=around.page.pictures),), file=Path(name), around=around)

    def sections(self) -> list[Guide]:
        """Its procedures. A page that is no guide has them too, and they say what text stands by each picture."""
        try:
            return self.around.page.guides
        except InputError:
            if self.around.page.is_guide:
                raise
            return []

    def rest(self, sections: list[Guide]) -> list[Guide]:
        """The pictures that stand at no step, such as icons and badges."""
        at_steps = {photo for section in sections for _, photo in section.placed_photos}
        others = tuple(photo for photo in self.around.page.pictures if photo not in at_steps)
        return [Guide(self.id, "", (Step(photos=others, aside=True),), file=self.file)] if others else []
