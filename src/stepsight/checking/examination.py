"""The evidence about one page, or one guide of a guides file, which the rules share. Each part is made on demand."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from stepsight import limits
from stepsight.checking.comparison import Comparison
from stepsight.checking.context import Context
from stepsight.checking.decision import WORTH_A_LOOK
from stepsight.checking.duplicates import find_duplicates
from stepsight.checking.inventory import Inventory
from stepsight.checking.uses import Use, uses_in
from stepsight.features.ocr.reader import OCR, TextLine, has_engine, text_lines
from stepsight.features.store import Features, Picture
from stepsight.formats.sites.remote import is_remote
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel, Model
from stepsight.models.judged.model import JudgedModel, PageJudge
from stepsight.models.ordered.model import Ordered

WRONG_STEP_KINDS = frozenset({"swapped", "misplaced", "foreign"})
NOWHERE = (0.0, 0.0, 0.0, 0.0)
"""The box of a drawing's label, whose place only a renderer knows."""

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
    judge: PageJudge | None = None
    """A page's. In a guides file, the judge is part of `model`."""
    threshold: float
    settings: SiteSettings
    context: Context | None = None
    """None for a guide of a guides file."""
    _lines: dict[Picture, list[TextLine]] = field(default_factory=dict)
    _shared: dict[object, Any] = field(default_factory=dict)

    def shared(self, work: Callable[["Examination"], _Shared]) -> _Shared:
        """Does the work once, for all the rules that ask for it."""
        if work not in self._shared:
            self._shared[work] = work(self)
        return self._shared[work]

    @property
    def least(self) -> float:
        """No finding below this confidence is wanted."""
        return min(self.threshold, WORTH_A_LOOK) if self.context else self.threshold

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
        """Each group of uses that show the same. A drawing is known by its bytes, a remote picture by its address."""
        inventory, same = self.inventory, defaultdict(list)
        for use in self.uses:
            if drawing := inventory.drawings.get(use.photo):
                same[drawing.digest].append(use)
            elif use.photo in inventory.not_examined and is_remote(use.photo.name):
                same[use.photo.name].append(use)
        for group in find_duplicates([inventory.pictures[use.photo] for use in self.readable], self.features):
            uses = [self.readable[n] for n in group]
            # Only first frames are compared, and two films may well start alike.
            are_films = all(use.photo.name.lower().endswith(".gif") for use in uses)
            for use in uses:
                same[inventory.pictures[(use if are_films else uses[0]).photo].digest].append(use)
        return [group for group in same.values() if len(group) > 1]

    @cached_property
    def repeated(self) -> set[Use]:
        """Those whose picture stands at several steps."""
        at_steps = ([use for use in group if not use.is_cover] for group in self.repeats)
        return {use for group in at_steps if len(group) > 1 for use in group}

    @cached_property
    def comparison(self) -> Comparison | None:
        """None where there is nothing to compare. A guides file gives no names, so only its pixels can be."""
        uses = self.uses if self.context else [use for use in self.readable if use not in self.repeated]
        uses = [use for use in uses if use.photo not in self.inventory.broken and not self.why_left_out(use)]
        shown = Comparison.of(self.procedures, uses)
        return shown if uses and 1 < len(shown.places) <= limits.STEPS_PER_GUIDE else None

    def read(self, uses: Sequence[Use]) -> None:
        """Makes ready, in batches, what `lines` will need."""
        icons, pictures = self.inventory.icons, self.inventory.pictures
        wanted = [pictures[use.photo] for use in uses if use.photo in pictures and use.photo not in icons]
        if isinstance(self._local, Ordered):
            self.features.prepare(self._local.affinity_needs((), wanted))
        self.features.prepare((OCR, picture) for picture in wanted if self._is_read(picture))

    def lines(self, use: Use) -> Sequence[TextLine]:
        """The words in a drawing, and in a picture that is read: see `_is_read`."""
        if drawing := self.inventory.drawings.get(use.photo):
            return [TextLine(line, NOWHERE, 1.0) for line in drawing.lines]
        if (picture := self.inventory.pictures.get(use.photo)) is None or use.photo in self.inventory.icons:
            return []
        if picture not in self._lines:
            self._lines[picture] = text_lines(picture, self.features) if self._is_read(picture) else []
        return self._lines[picture]

    def why_not_compared(self, use: Use) -> str:
        """Empty for a picture that is compared with the steps, and for a broken one, which has its finding."""
        if use.photo in self.inventory.broken:
            return ""
        return self.why_left_out(use) or ("" if self.comparison else "its page has a single step, or too many")

    def silenced(self, photo: Photo) -> frozenset[str]:
        return photo.silenced | self.settings.silenced([self.uses[0].guide.file, photo.path])

    def why_left_out(self, use: Use) -> str:
        photo, context = use.photo, self.context
        if any(use.guide is guide for guide in self.rest):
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
        return ""

    @cached_property
    def _is_in_pieces(self) -> bool:
        """What is left is then no fair picture of the page."""
        return 2 * sum(use.photo in self.inventory.broken for use in self.uses) > len(self.uses)

    @property
    def _local(self) -> Model | None:
        return self.model.local if isinstance(self.model, JudgedModel) else self.model

    def _is_read(self, picture: Picture) -> bool:
        """The default model reads screenshots anyway. Without it, reading is what a run would spend its time on."""
        if isinstance(self._local, Ordered):
            return has_engine() and bool(self._local.screens.among([picture], self.features)[0])
        return "outdated" in self.settings.select
