"""Runs the rules over a page or a guide, and keeps the findings that are sure enough and not silenced."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from stepsight.checking.comparison import Comparison
from stepsight.checking.context import absolute
from stepsight.checking.duplicates import SKETCH
from stepsight.checking.examination import WRONG_STEP_KINDS, Examination
from stepsight.checking.findings import CheckResult, Finding, PassedOver
from stepsight.checking.inventory import Fetch, Inventory
from stepsight.checking.judged_findings import with_verdicts
from stepsight.checking.parts import WholePage
from stepsight.checking.quiet_pages import QuietPage
from stepsight.checking.readings import best_reading
from stepsight.checking.rules import private, rules_for
from stepsight.checking.rules.rule import Rule
from stepsight.checking.uses import uses_in
from stepsight.features.store import Features, Need
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide, Photo
from stepsight.models.base import AffinityModel
from stepsight.models.judged.model import apart

_WHY_NOT_EXAMINED = {
    "drawings": "a drawing without words: only its file and its name were checked",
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

    @property
    def rules(self) -> list[Rule]:
        return rules_for(self.settings, self.model is not None)

    def needs(self, guide: Guide, features: Features) -> Iterator[Need]:
        """A page's are left to its own turn, when it is known whether it changed and which photos a model is shown."""
        if isinstance(guide, WholePage):
            return
        pictures = Inventory(guide, features).pictures
        yield from ((SKETCH, picture) for picture in pictures.values())
        uses = [use for use in uses_in(guide) if use.photo in pictures and not use.is_cover]
        uses = [use for use in uses if not self.settings.silenced([guide.file, use.photo.path]) >= WRONG_STEP_KINDS]
        if self.model and uses and len(steps := Comparison.of([guide], uses).steps) > 1:
            yield from self.model.affinity_needs(steps, [pictures[use.photo] for use in uses])

    def check(self, guide: Guide, features: Features) -> CheckResult:
        inventory = Inventory(guide, features, self.fetch)
        quiet = self._as_quiet_page(guide, inventory, features)
        if quiet and (known := quiet.recall()):
            return known
        exam = self.examination(guide, features, inventory)
        found = with_verdicts([finding for rule in self.rules for finding in rule.find(exam)], exam)
        wanted = _not_silenced(found, exam)
        sure = [finding for finding in wanted if finding.confidence >= self.threshold]
        doubts = [f for f in wanted if exam.least <= f.confidence < self.threshold]
        result = replace(
            self._account(exam),
            findings=_in_order(sure),
            doubts=_in_order(doubts),
            silenced=sum(finding.confidence >= self.threshold for finding in found) - len(sure),
            private_files=tuple(f.path or f.photo for f in found if f.kind == private.RULE.name),
        )
        if quiet and not inventory.broken:
            quiet.remember(result)
        return result

    def examination(self, guide: Guide, features: Features, inventory: Inventory | None = None) -> Examination:
        inventory = inventory or Inventory(guide, features, self.fetch)
        inventory.decode()
        page = guide if isinstance(guide, WholePage) else None
        context, procedures = page.context if page else None, page.sections() if page else [guide]
        model, judge = apart(self.model) if page else (self.model, None)
        if model and not (context and context.follows_original):
            procedures = [best_reading(part, inventory, model, features) for part in procedures]
        return Examination(
            procedures=procedures,
            rest=page.rest(procedures) if page else [],
            inventory=inventory,
            features=features,
            model=model,
            judge=judge,
            threshold=self.threshold,
            settings=self.settings,
            context=context,
        )

    @cached_property
    def _runs_only_defaults(self) -> bool:
        return all(rule.is_default for rule in self.rules)

    def _as_quiet_page(self, guide: Guide, inventory: Inventory, features: Features) -> QuietPage | None:
        if not (isinstance(guide, WholePage) and self.model_key and self._runs_only_defaults and inventory.pictures):
            return None
        silenced = [sorted(self.settings.silenced([guide.file, photo.path])) for _, photo in guide.placed_photos]
        causes = (self.model_key, self.threshold, silenced, [rule.name for rule in self.rules])
        return QuietPage.of(guide.context, inventory, causes, features.cache)

    def _account(self, exam: Examination) -> CheckResult:
        """What became of each photo."""
        not_examined = exam.inventory.not_examined
        unseen = Counter(not_examined[use.photo] for use in exam.uses if use.photo in not_examined)
        counts = CheckResult(
            examined=len(exam.uses) - unseen.total(),
            compared=sum(use.photo not in not_examined for use in exam.comparison.uses)
            if self.model and exam.comparison
            else 0,
            drawings=unseen["drawings"],
            remote=unseen["remote"],
            embedded=unseen["embedded"],
        )
        if not exam.context:
            return counts
        page = exam.context.page
        notes = [] if page.is_guide else [PassedOver(page.name, f"no guide: {page.why_no_guide}")]
        for use in exam.uses:
            if (photo := use.photo) in not_examined:
                notes.append(_note(page.name, photo, f"not examined: {_WHY_NOT_EXAMINED[not_examined[photo]]}"))
            elif self.model and (why := exam.why_not_compared(use)):
                notes.append(_note(page.name, photo, f"not compared with the steps: {why}"))
        wants_files = any(rule.find_in_site for rule in self.rules)
        guides = len(exam.procedures) * page.is_guide
        return replace(
            counts,
            is_page=True,
            guides=guides,
            other_pages=int(not guides),
            passed_over=tuple(notes),
            files_shown=tuple(str(absolute(use.photo.path)) for use in exam.uses if wants_files and use.photo.path),
        )


def _not_silenced(findings: list[Finding], exam: Examination) -> list[Finding]:
    """Silencing one picture of a pair silences the pair."""
    silenced: dict[tuple[str | None, int | None], set[str]] = defaultdict(set)
    for use in exam.uses if findings else ():
        silenced[use.photo.label, use.photo.line] |= exam.silenced(use.photo)
    return [f for f in findings if not any(f.kind in silenced[one.photo, one.line] for one in (f, f.other) if one)]


def _note(page: str, photo: Photo, why: str) -> PassedOver:
    return PassedOver(f"{page}:{photo.place or photo.line}: {photo.label}", why)


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.line or 0, finding.step)))
