"""The evidence about one page, or one guide of a guides file, which the rules share. Each part is made on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from stepsight import limits
from stepsight.checking.comparison import Comparison
from stepsight.checking.context import Context
from stepsight.checking.duplicates import find_duplicates
from stepsight.checking.inventory import Inventory
from stepsight.checking.uses import Use, uses_in
from stepsight.features.store import Features
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel

WRONG_STEP_KINDS = frozenset({"swapped", "misplaced", "foreign"})

_Shared = TypeVar("_Shared")


@dataclass(frozen=True, kw_only=True)
class Examination:
    procedures: Sequence[Guide]
    """A page that is no guide has them too: they say what text stands by each picture."""
    rest: Sequence[Guide] = ()
    """Holds the pictures that stand by no text, such as icons and badges."""
    inventory: Inventory
    features: Features
    model: AffinityModel | None
    least: float
    """No finding below this confidence is wanted."""
    settings: SiteSettings
    context: Context | None = None
    """None for a guide of a guides file."""
    _shared: dict[object, Any] = field(default_factory=dict)

    def shared(self, work: Callable[["Examination"], _Shared]) -> _Shared:
        """Does the work once, for all the rules that ask for it."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return self._shared[work]  # type: ignore[no-any-return]

    @property
    def is_guide(self) -> bool:
        return not self.context or self.context.page.is_guide

    @cached_property
    def uses(self) -> list[Use]:
        return [use for guide in (*self.procedures, *self.rest) for use in uses_in(guide)]

    @cached_property
    def readable(self) -> list[Use]:
        return [use for use in self.uses if use.photo in self.inventory.pictures]

    @cached_property
    def repeats(self) -> list[list[Use]]:
        """Each group of uses that show the same."""
        groups = find_duplicates([self.inventory.pictures[use.photo] for use in self.readable], self.features)
        return [[self.readable[index] for index in group] for group in groups]

    @cached_property
    def comparison(self) -> Comparison | None:
        """None where there is nothing to compare."""
        uses = [use for use in self.readable if not self._why_left_out(use)]
        shown = Comparison.of(self.procedures, uses)
        return shown if uses and 1 < len(shown.places) <= limits.STEPS_PER_GUIDE else None

    def why_not_compared(self, use: Use) -> str:
        """Empty for a picture that is compared with the steps, and for a broken one, which has its finding."""
        if use.photo in self.inventory.broken:
            return ""
        return self._why_left_out(use) or ("" if self.comparison else "its page has a single step, or too many")

    def silenced(self, photo: Photo) -> frozenset[str]:
        return photo.silenced | self.settings.silenced([self.uses[0].guide.file, photo.path])

    def _why_left_out(self, use: Use) -> str:
        photo, context = use.photo, self.context
        if not self.is_guide or any(use.guide is guide for guide in self.rest):
            return f"it stands at no step ({photo.ornament})" if photo.ornament else "it stands at no step"
        if context and context.original and context.follows_original:
            return f"it is compared in {context.original.name}, which this page translates"
        if self._is_in_pieces:
            return "most photos of its page are broken"
        if photo.unconfirmed:
            return "its place is not confirmed"
        if use.is_cover:
            return "it is a cover, or stands in an introduction or a list of parts"
        if photo in self.inventory.icons:
            return "it is an icon"
        if self.silenced(photo) >= WRONG_STEP_KINDS:
            return "it is silenced"
        return "its page repeats it" if use in self._repeated else ""

    @cached_property
    def _is_in_pieces(self) -> bool:
        """What is left is then no fair picture of the page."""
        return sum(use.photo in self.inventory.broken for use in self.uses) > len(self.readable)

    @cached_property
    def _repeated(self) -> set[Use]:
        at_steps = ([use for use in group if not use.is_cover] for group in self.repeats)
        return {use for group in at_steps if len(group) > 1 for use in group}
