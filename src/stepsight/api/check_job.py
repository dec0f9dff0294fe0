"""`check` as a job for an engine."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from stepsight.api.jobs import model_settings
from stepsight.checking.findings import CheckResult
from stepsight.checking.site_check import SiteCheck
from stepsight.engines.job import Job
from stepsight.errors import OnError
from stepsight.features.store import Features, Need
from stepsight.guide import Guide


@dataclass(frozen=True)
class CheckJob(Job[CheckResult]):
    site: SiteCheck
    model_name: str

    @property
    def settings(self) -> Mapping[str, Any]:
        checker, site = self.site.checker, self.site.checker.settings
        return {
            "job": "check",
            **model_settings(checker.model, self.model_name),
            "threshold": checker.threshold,
            "fetch_remote": bool(checker.fetch),
            "rules": [rule.name for rule in checker.rules],
            "max_kilobytes": site.max_kilobytes,
            "silenced": [sorted(site.ignore), list(site.exclude), [[p, sorted(k)] for p, k in site.ignore_files]],
        }

    @property
    def device(self) -> str:
        model = self.site.checker.model
        return model.options.runtime.device if model else "cpu"

    def read(self, file: str, on_error: OnError) -> Iterable[Guide]:
        return self.site.read(file, on_error)

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return self.site.needs(guide, features)

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[CheckResult]:
        return [self.site.check(guide, features)]

    def from_json(self, fields: dict[str, Any]) -> CheckResult:
        return CheckResult.from_json(fields)
