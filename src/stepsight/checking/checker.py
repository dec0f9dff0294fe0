"""Looks for each kind of finding in a page or a guide, and keeps those that are sure enough and not silenced."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module

from stepsight.checking.duplicates import SKETCH
from stepsight.checking.examination import WRONG_STEP_KINDS, Examination, Suspicion
from stepsight.checking.findings import Finding, PassedOver, Verdict
from stepsight.checking.inventory import Fetch, Inventory
from stepsight.checking.kinds import across_procedures, broken, duplicate, wrong_step
from stepsight.checking.parts import WholePage
from stepsight.checking.quiet_pages import QuietPage
from stepsight.checking.readings import best_reading
from stepsight.checking.surroundings import absolute
from stepsight.features.store import Features, Need
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import OPT_IN_KINDS, Guide, Photo
from stepsight.models.base import AffinityModel

WORTH_A_LOOK = 0.05
_WHY_NOT_EXAMINED = {
    "drawings": "an SVG drawing: only its file was checked",
    "remote": "a remote photo: --fetch-remote examines it",
    "embedded": "only the site's build works out its address",
}


@dataclass(frozen=True)
class Checker:
    model: AffinityModel | None
    threshold: float
    settings: SiteSettings
    fetch: Fetch | None = None
    model_key: str | None = None
    """All that decides the model's scores, besides this package. None where that is not known, as of a plug-in."""

    def needs(self, guide: Guide, features: Features) -> Iterator[Need]:
        """A page's are left to its own turn, when it is known whether it changed and which photos a model is shown."""
        if isinstance(guide, WholePage):
            return
        inventory = Inventory(guide, features)
        yield from ((SKETCH, picture) for picture in inventory.pictures.values())
        if self.model:
            exam = Examination(guide, inventory, features, self.model, self.threshold, self.settings)
            shown = inventory.comparison(guide, lambda placed: exam.silenced(placed[1]) >= WRONG_STEP_KINDS)
            if len(shown.steps) > 1 and shown.placed:
                yield from self.model.affinity_needs(shown.steps, [picture for _, picture in shown.placed])

    def verdict(self, guide: Guide, features: Features) -> Verdict:
        inventory = Inventory(guide, features, self.fetch)
        quiet = self._as_quiet_page(guide, inventory, features)
        if quiet and (known := quiet.recall()):
            return known
        exams = self.examinations(guide, features, inventory)
        suspicions, counts = list(self._suspicions(exams)), self._account(guide, exams)
        if quiet and not suspicions:
            quiet.remember(counts)
        findings: list[Finding] = []
        doubts: list[Finding] = []
        silenced = 0
        for finding, photos in suspicions:
            is_sure = finding.confidence >= self.threshold
            if any(finding.kind in exams[0].silenced(photo) for photo in photos):
                silenced += is_sure
            elif is_sure or (isinstance(guide, WholePage) and _is_worth_a_look(finding)):
                (findings if is_sure else doubts).append(finding)
        return replace(counts, findings=_in_order(findings), doubts=_in_order(doubts), silenced=silenced)

    def examinations(self, guide: Guide, features: Features, inventory: Inventory | None = None) -> list[Examination]:
        """One for a guide, and one for each part of a page."""
        inventory = inventory or Inventory(guide, features, self.fetch)
        inventory.decode()
        page = guide if isinstance(guide, WholePage) else None
        around, is_guide = page.around if page else None, not page or page.around.page.is_guide
        parts = page.sections() if page else [guide]
        if self.model and is_guide and not (around and around.follows_original):
            parts = [best_reading(part, inventory, self.model, features) for part in parts]
        least = min(self.threshold, WORTH_A_LOOK) if page else self.threshold
        return [
            Examination(part, inventory, features, self.model, least, self.settings, around, is_procedure)
            for group, is_procedure in ((parts, is_guide), (page.rest(parts) if page else [], False))
            for part in group
        ]

    def _as_quiet_page(self, guide: Guide, inventory: Inventory, features: Features) -> QuietPage | None:
        looks_further = not self.settings.select.isdisjoint(OPT_IN_KINDS)
        if not isinstance(guide, WholePage) or self.model_key is None or looks_further or not inventory.pictures:
            return None
        silenced = [sorted(self.settings.silenced([guide.file, photo.path])) for _, photo in guide.placed_photos]
        return QuietPage.of(guide.around, inventory, (self.model_key, self.threshold, silenced), features.cache)

    def _suspicions(self, exams: list[Examination]) -> Iterator[Suspicion]:
        selected = [kind for kind in OPT_IN_KINDS if kind in self.settings.select and kind != "unused"]
        opted_in = [import_module(f"{__package__}.kinds.{kind.replace('-', '_')}") for kind in selected]
        within = [found for exam in exams for kind in (broken, wrong_step, *opted_in) for found in kind.find(exam)]
        yield from _with_swaps(within, list(across_procedures.find(exams)))
        yield from duplicate.find(exams)

    def _account(self, guide: Guide, exams: list[Examination]) -> Verdict:
        """What became of each photo."""
        photos = [photo for exam in exams for _, photo in exam.guide.placed_photos]
        not_examined = exams[0].inventory.not_examined if exams else {}
        unseen = Counter(not_examined[photo] for photo in photos if photo in not_examined)
        compared = [photo for exam in exams if self.model and exam.shown for _, photo in exam.shown.photos]
        counts = Verdict(
            examined=len(photos) - unseen.total(),
            compared=len(compared),
            drawings=unseen["drawings"],
            remote=unseen["remote"],
            embedded=unseen["embedded"],
        )
        if not isinstance(guide, WholePage):
            return counts
        page = guide.around.page
        notes = [] if page.is_guide else [PassedOver(page.name, f"no guide: {page.why_no_guide}")]
        for exam in exams:
            for _, photo in exam.guide.placed_photos:
                if photo in not_examined:
                    notes.append(_note(page.name, photo, f"not examined: {_WHY_NOT_EXAMINED[not_examined[photo]]}"))
                elif self.model and page.is_guide and (why := exam.why_not_shown(photo)):
                    notes.append(_note(page.name, photo, f"not compared with the steps: {why}"))
        files = [str(absolute(photo.path)) for photo in photos if photo.path and "unused" in self.settings.select]
        guides = sum(exam.is_procedure for exam in exams)
        return replace(
            counts,
            is_page=True,
            guides=guides,
            other_pages=int(not guides),
            passed_over=tuple(notes),
            files_shown=tuple(files),
        )


def _with_swaps(within: list[Suspicion], swaps: list[Suspicion]) -> list[Suspicion]:
    """A picture gets one reason for being at the wrong step: the surer."""
    doubted = {photos[0]: finding.confidence for finding, photos in within if finding.kind in WRONG_STEP_KINDS}
    surer = [swap for swap in swaps if all(swap.finding.confidence > doubted.get(photo, 0) for photo in swap.photos)]
    explained = {swap.photos[0] for swap in surer}
    return surer + [one for one in within if one.finding.kind not in WRONG_STEP_KINDS or one.photos[0] not in explained]


def _is_worth_a_look(finding: Finding) -> bool:
    return finding.confidence > duplicate.MEANT if finding.kind == "duplicate" else finding.confidence >= WORTH_A_LOOK


def _note(page: str, photo: Photo, why: str) -> PassedOver:
    return PassedOver(f"{page}:{photo.place or photo.line}: {photo.label}", why)


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.line or 0, finding.step)))
