"""Looks for each kind of finding in a guide, and keeps those that are sure enough and not silenced."""

from collections.abc import Iterator
from dataclasses import dataclass

from stepsight.checking.duplicates import SKETCH
from stepsight.checking.examination import Examination
from stepsight.checking.findings import Verdict
from stepsight.checking.inventory import Fetch, Inventory
from stepsight.checking.kinds import broken, duplicate, wrong_step
from stepsight.checking.readings import best_reading
from stepsight.features.store import Features, Need
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel


@dataclass(frozen=True)
class Checker:
    model: AffinityModel | None
    threshold: float
    settings: SiteSettings
    fetch: Fetch | None = None

    def needs(self, guide: Guide, features: Features) -> Iterator[Need]:
        inventory = Inventory(guide, features)
        yield from ((SKETCH, picture) for picture in inventory.pictures.values())
        exam = Examination(guide, inventory, features, self.model, self.threshold, self.settings)
        shown = inventory.comparison(guide, lambda placed: exam.silenced(placed[1]) >= wrong_step.KINDS)
        if self.model and len(shown.steps) > 1 and shown.placed:
            yield from self.model.affinity_needs(shown.steps, [picture for _, picture in shown.placed])

    def verdict(self, guide: Guide, features: Features) -> Verdict:
        inventory = Inventory(guide, features, self.fetch)
        inventory.decode()
        guide = best_reading(guide, inventory, self.model, features) if self.model else guide
        exam = Examination(guide, inventory, features, self.model, self.threshold, self.settings)
        found = [suspicion for kind in (broken, duplicate, wrong_step) for suspicion in kind.find(exam)]
        sure = [suspicion for suspicion in found if suspicion.finding.confidence >= self.threshold]
        wanted = [f for f, photos in sure if not any(f.kind in exam.silenced(photo) for photo in photos)]
        wanted.sort(key=lambda finding: (finding.line or 0, finding.step))
        unseen = [inventory.not_examined[why] for why in ("drawings", "remote", "embedded")]
        examined = len(guide.placed_photos) - sum(unseen)
        return Verdict(tuple(wanted), examined, unseen[0], unseen[1], unseen[2], len(sure) - len(wanted))
