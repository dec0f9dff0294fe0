"""Finds the photos of a guide that are missing, unreadable, repeated, or at the wrong step."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from stepsight.checking.duplicates import SKETCH, find_duplicates
from stepsight.checking.faults import find_faults
from stepsight.checking.findings import Finding, Verdict
from stepsight.checking.inventory import Fetch, Inventory, Placed, covers
from stepsight.checking.messages import Messages
from stepsight.checking.readings import best_reading
from stepsight.errors import MissingPhotoError
from stepsight.features.store import Features, Need
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel

_NEED_A_MODEL = frozenset({"swapped", "misplaced", "foreign"})
_REPEATED_BY_MISTAKE, _REPEATED_ON_PURPOSE = 0.95, 0.1  # the confidences of a duplicate: set by rule, not measured
_USES_OF_A_SYMBOL = 4
_WORDS_OF_A_REPEATED_STEP = 12
_DOES_IT_AGAIN = re.compile(r"\b(?:repeat|as before|as in step|do the same|same (?:way|steps?|process))\b", re.I)
_FOR_REFERENCE = re.compile(r"overview|diagram|schematic|pinout|layout", re.I)
_MOSTLY_A_JOKE_OR_A_FILM = re.compile(r"\.gif(?:$|[?#])", re.I)  # of which only the first frame is seen
_PREVIEW = re.compile(r"\bwill (?:\w+ )?look like\b|\bend result\b", re.I)


@dataclass(frozen=True)
class Checker:
    model: AffinityModel | None
    threshold: float
    settings: SiteSettings
    fetch: Fetch | None = None

    def needs(self, guide: Guide, features: Features) -> Iterator[Need]:
        inventory = Inventory(guide, features)
        yield from ((SKETCH, picture) for picture in inventory.pictures.values())
        shown = inventory.comparison(guide, lambda placed: self._silenced(guide, placed[1]) >= _NEED_A_MODEL)
        if self.model and len(shown.steps) > 1 and shown.placed:
            yield from self.model.affinity_needs(shown.steps, [picture for _, picture in shown.placed])

    def verdict(self, guide: Guide, features: Features) -> Verdict:
        inventory = Inventory(guide, features, self.fetch)
        inventory.decode()
        guide = best_reading(guide, inventory, self.model, features) if self.model else guide
        say = Messages(guide)
        photos = [placed for placed in guide.placed_photos if placed[1] in inventory.pictures]
        groups = [[photos[n] for n in g] for g in find_duplicates([inventory.pictures[p] for _, p in photos], features)]
        found = [
            *_broken(guide, inventory, say),
            *_duplicates(guide, groups, inventory, say),
            *self._faults(guide, groups, inventory, features, say),
        ]
        sure = [(finding, photos) for finding, photos in found if finding.confidence >= self.threshold]
        wanted = [f for f, photos in sure if not any(f.kind in self._silenced(guide, photo) for photo in photos)]
        wanted.sort(key=lambda finding: (finding.line or 0, finding.step))
        unseen = [inventory.not_examined[why] for why in ("drawings", "remote", "embedded")]
        examined = len(guide.placed_photos) - sum(unseen)
        return Verdict(tuple(wanted), examined, unseen[0], unseen[1], unseen[2], len(sure) - len(wanted))

    def _silenced(self, guide: Guide, photo: Photo) -> frozenset[str]:
        return photo.silenced | self.settings.silenced([guide.file, photo.path])

    def _faults(
        self, guide: Guide, groups: list[list[Placed]], inventory: Inventory, features: Features, say: Messages
    ) -> Iterator["_Found"]:
        # With most photos broken, what is left is no fair picture of the guide.
        if self.model is None or len(inventory.broken) > len(inventory.pictures):
            return
        on_top = set(covers(guide))
        at_steps = ([placed for placed in group if placed not in on_top] for group in groups)
        # Which of two copies is the wrong one is the duplicate's business.
        unfit = inventory.icons() | {photo for group in at_steps if len(group) > 1 for _, photo in group}
        shown = inventory.comparison(guide, lambda p: p[1] in unfit or self._silenced(guide, p[1]) >= _NEED_A_MODEL)
        if len(shown.steps) < 2 or not shown.placed:
            return
        features.prepare(self.model.affinity_needs(shown.steps, [picture for _, picture in shown.placed]))
        for fault in find_faults(shown.steps, shown.placed, self.model, features, self.threshold):
            placed = shown.photos[fault.photo]
            if fault.other is not None:
                other = shown.photos[fault.other]
                yield say.swapped(placed, other, fault.confidence), [placed[1], other[1]]
            elif fault.step is not None:
                yield say.misplaced(placed, shown.step_indices[fault.step], fault.confidence), [placed[1]]
            elif not _MOSTLY_A_JOKE_OR_A_FILM.search(placed[1].name):
                yield say.foreign(placed, fault.confidence), [placed[1]]


_Found = tuple[Finding, list[Photo]]
"""With the photos that it is about. Silencing one of them silences it."""


def _broken(guide: Guide, inventory: Inventory, say: Messages) -> Iterator[_Found]:
    for placed in guide.placed_photos:
        if error := inventory.broken.get(photo := placed[1]):
            sentence = say.missing if isinstance(error, MissingPhotoError) else say.unreadable
            yield sentence(placed, inventory.cause(photo)), [photo]


def _duplicates(guide: Guide, groups: list[list[Placed]], inventory: Inventory, say: Messages) -> Iterator[_Found]:
    on_top, icons = set(covers(guide)), inventory.icons()
    for group in groups:
        first, *repeats = sorted(group, key=lambda placed: placed in on_top)
        is_symbol = len(group) >= _USES_OF_A_SYMBOL - (first[1] in icons)
        for repeat in repeats:
            on_purpose = is_symbol or repeat in on_top or _has_reason(guide, first, repeat)
            is_exact = inventory.pictures[first[1]] == inventory.pictures[repeat[1]]
            confidence = _REPEATED_ON_PURPOSE if on_purpose else _REPEATED_BY_MISTAKE
            yield say.duplicate(repeat, first, is_exact, confidence), [repeat[1], first[1]]


def _has_reason(guide: Guide, first: Placed, repeat: Placed) -> bool:
    """The later step does the same again, or the photo is one to refer back to. A copied line lands nearby."""
    if first[0] == repeat[0]:
        return False
    earlier, later = guide.steps[first[0]], guide.steps[repeat[0]]
    words = [set(step.text.lower().split()) for step in (earlier, later)]
    shared = len(words[0] & words[1])
    if _DOES_IT_AGAIN.search(f"{later.title} {later.text}"):
        return True
    if earlier.title == later.title and shared >= max(_WORDS_OF_A_REPEATED_STEP, 0.6 * len(words[0] | words[1])):
        return True
    is_reference = _FOR_REFERENCE.search(first[1].name.rpartition("/")[2]) or _PREVIEW.search(earlier.text)
    return repeat[0] - first[0] > 2 and bool(is_reference)
