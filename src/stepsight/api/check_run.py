"""One run of `check`: over each site's files, through an engine, past the baseline."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stepsight.api.arguments import Paths
from stepsight.api.sites import by_settings
from stepsight.checking.checker import Checker
from stepsight.checking.faults import DEFAULT_THRESHOLD
from stepsight.checking.findings import CheckSummary, Finding, Verdict
from stepsight.engines import run_job
from stepsight.engines.job import Job
from stepsight.errors import OnError, StepsightError
from stepsight.features.store import Features, Need
from stepsight.formats.pages import page
from stepsight.formats.reading import Reader
from stepsight.formats.sites import baseline as baselines
from stepsight.formats.sites.remote import Downloads
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide
from stepsight.models.base import AffinityModel


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    """What the caller of `check` asked for. It outranks each site's settings file."""

    model: AffinityModel | None
    model_name: str
    threshold: float | None
    baseline: Path | None
    write_baseline: Path | None
    photos_stand: str | None
    site_root: Path | None
    config: Path | None
    engine: str
    address: str | None
    shard_output: Path | None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise StepsightError(f"the threshold is {self.threshold}, and must be from 0 to 1")


@dataclass
class CheckRun:
    asked: CheckSettings
    downloads: Downloads | None
    on_error: OnError
    summary: CheckSummary = field(default_factory=CheckSummary)

    def findings(self, paths: Paths) -> Iterator[Finding]:
        """Lazily, so that those of millions of guides need not be held. The summary is whole once they end."""
        asked, recorded = self.asked, []
        for settings, group in by_settings(paths, asked.config, asked.site_root, asked.photos_stand):
            baseline = asked.write_baseline or asked.baseline or settings.baseline
            known = baselines.read_baseline(baseline) if baseline and not asked.write_baseline else Counter()
            for found in self._of_site(settings, group):
                entry = baseline and baselines.entry_for(
                    baseline, found.file or "", found.guide, found.photo, found.kind
                )
                if entry and known[entry] > 0:
                    known[entry] -= 1
                    self.summary.in_baseline += 1
                    continue
                recorded += [entry] if entry and asked.write_baseline else []
                self.summary.findings += 1
                yield found
        if asked.write_baseline:
            baselines.write_baseline(asked.write_baseline, recorded)
        self.summary.used_model = asked.model is not None
        self.summary.local_copy = self.downloads.file_of if self.downloads else None

    def _of_site(self, settings: SiteSettings, paths: list[str]) -> Iterator[Finding]:
        asked, reader = self.asked, Reader(settings)
        files = reader.files(paths, self.on_error)
        if asked.shard_output and any(Path(file).suffix.lower() in page.SUFFIXES for file in files):
            raise StepsightError("--shard-output is for guides files: it would not notice that a page's photo changed")
        threshold = next(t for t in (asked.threshold, settings.threshold, DEFAULT_THRESHOLD) if t is not None)
        checker = Checker(asked.model, threshold, settings, self.downloads.fetch if self.downloads else None)
        self.summary.files += len(files)
        job = _Checking(checker, reader, asked.model_name)
        for verdict in run_job(
            job, files, engine=asked.engine, address=asked.address, output=asked.shard_output, on_error=self.on_error
        ):
            self.summary.add(verdict)
            yield from verdict.findings


@dataclass(frozen=True)
class _Checking(Job[Verdict]):
    checker: Checker
    reader: Reader
    model_name: str

    @property
    def settings(self) -> Mapping[str, Any]:
        checker, site = self.checker, self.checker.settings
        return {
            "job": "check",
            "model": self.model_name,
            "options": checker.model and checker.model.options,
            "threshold": checker.threshold,
            "fetch_remote": bool(checker.fetch),
            "silenced": [sorted(site.ignore), list(site.exclude), [[p, sorted(k)] for p, k in site.ignore_files]],
        }

    def read(self, file: str, on_error: OnError) -> Iterable[Guide]:
        return self.reader.guides(file, on_error)

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return self.checker.needs(guide, features)

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[Verdict]:
        return [self.checker.verdict(guide, features)]

    def from_json(self, fields: dict[str, Any]) -> Verdict:
        return Verdict.from_json(fields)
