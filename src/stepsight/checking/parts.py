"""A page as one piece of work for an engine, and the parts of it that are examined."""

from dataclasses import dataclass, field
from pathlib import Path

from stepsight.checking.context import Context
from stepsight.errors import InputError
from stepsight.guide import Guide, Step


@dataclass(frozen=True)
class WholePage(Guide):
    """Its one step holds every picture of the page."""

    context: Context = field(kw_only=True, compare=False)

    @classmethod
    def of(cls, context: Context) -> "WholePage":
        name = context.page.name
        return cls(name, "", (Step(photos=context.page.pictures),), file=Path(name), context=context)

    def sections(self) -> list[Guide]:
        """Its procedures. A page that is no guide has them too, and they say what text stands by each picture."""
        try:
            return self.context.page.guides
        except InputError:
            if self.context.page.is_guide:
                raise
            return []

    def rest(self, sections: list[Guide]) -> list[Guide]:
        """The pictures that stand at no step, such as icons and badges."""
        at_steps = {photo for section in sections for _, photo in section.placed_photos}
        others = tuple(photo for photo in self.context.page.pictures if photo not in at_steps)
        return [Guide(self.id, "", (Step(photos=others, aside=True),), file=self.file)] if others else []
