"""`check` as a job for an engine."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from stepsight.checking.checker import Checker
from stepsight.checking.findings import Verdict
from stepsight.checking.parts import WholePage
from stepsight.checking.surroundings import Sites, Surroundings, absolute
from stepsight.engines.job import Job
from stepsight.errors import OnError
from stepsight.features.store import Features, Need
from stepsight.formats.reading import Reader, is_page
from stepsight.guide import Guide


@dataclass(frozen=True)
class CheckJob(Job[Verdict]):
    checker: Checker
    reader: Reader
    model_name: str
    changed: frozenset[Path] | None = None
    """With these, only the pages and guides that they touch are checked."""
    sites: Sites = field(default_factory=Sites)

    @property
    def settings(self) -> Mapping[str, Any]:
        checker, site = self.checker, self.checker.settings
        added = {"select": sorted(site.select), "max_kilobytes": site.max_kilobytes} if site.select else {}
        return added | {
            "job": "check",
            "model": self.model_name,
            "options": checker.model and checker.model.options,
            "threshold": checker.threshold,
            "fetch_remote": bool(checker.fetch),
            "silenced": [sorted(site.ignore), list(site.exclude), [[p, sorted(k)] for p, k in site.ignore_files]],
        }

    @property
    def device(self) -> str:
        return self.checker.model.options.runtime.device if self.checker.model else "cpu"

    def read(self, file: str, on_error: OnError) -> Iterator[Guide]:
        if is_page(file):
            yield WholePage.of(Surroundings(self.reader.page(file, on_error), self.reader.site_of(file), self.sites))
        else:
            yield from self.reader.guides(file, on_error)

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return self.checker.needs(guide, features) if self._is_touched(guide) else ()

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[Verdict]:
        if not self._is_touched(guide):
            return [Verdict(guides=0, untouched=1, is_page=isinstance(guide, WholePage))]
        return [self.checker.verdict(guide, features)]

    def from_json(self, fields: dict[str, Any]) -> Verdict:
        return Verdict.from_json(fields)

    @cached_property
    def _changed_names(self) -> set[str]:
        return {file.name for file in self.changed or ()}

    def _is_touched(self, guide: Guide) -> bool:
        if self.changed is None or (guide.file and absolute(guide.file) in self.changed):
            return True
        # A deleted photo may have lain at another of the places where its link was looked for.
        files = [absolute(photo.path) for _, photo in guide.placed_photos if photo.path]
        return any(file in self.changed or (file.name in self._changed_names and not file.exists()) for file in files)
