from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stepsight.api.arguments import (
    ModelLike,
    Paths,
    StrPath,
    model_name,
    model_options,
    optional_path,
)
from stepsight.api.jobs import affinity_model
from stepsight.api.sites import by_settings
from stepsight.checking.checker import Checker
from stepsight.checking.faults import DEFAULT_THRESHOLD
from stepsight.checking.findings import Finding, Tally, Verdict
from stepsight.engines import run_job
from stepsight.engines.job import Job
from stepsight.errors import OnError, StepsightError, fail
from stepsight.features.store import Features, Need
from stepsight.formats.pages import page
from stepsight.formats.reading import Reader
from stepsight.formats.sites import baseline as baselines
from stepsight.formats.sites.remote import Downloads
from stepsight.formats.sites.settings import SiteSettings
from stepsight.guide import Guide
from stepsight.models import DEFAULT_MODEL
from stepsight.models.base import AffinityModel


def check(
    paths: Paths,
    *,
    model: ModelLike | None = DEFAULT_MODEL,
    threshold: float | None = None,
    baseline: StrPath | None = None,
    write_baseline: StrPath | None = None,
    fetch_remote: bool = False,
    photos_stand: str | None = None,
    site_root: StrPath | None = None,
    config: StrPath | None = None,
    engine: str = "local",
    address: str | None = None,
    shard_output: StrPath | None = None,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
) -> list[Finding]:
    """The photos at fault in pages, folders of pages and guides files.

    `model=None` finds only missing, unreadable and duplicate photos, and downloads nothing. A lower `threshold`, from
    0 to 1, is keener. `write_baseline` records all findings in that file, and `baseline` leaves those out.
    """
    options = model_options(exact, device, photo_encoder, text_encoder)
    with downloading(fetch_remote) as downloads:
        run = CheckRun(
            None if model is None else affinity_model(model, options),
            "" if model is None else model_name(model),
            threshold,
            optional_path(baseline),
            optional_path(write_baseline),
            downloads,
        )
        sites = by_settings(paths, config, site_root, photos_stand)
        return list(run.findings(sites, engine, address, optional_path(shard_output), on_error))


@contextmanager
def downloading(wanted: bool) -> Iterator[Downloads | None]:
    if not wanted:
        yield None
        return
    with TemporaryDirectory(prefix="stepsight-") as folder, closing(Downloads(Path(folder))) as downloads:
        yield downloads


@dataclass
class CheckRun:
    model: AffinityModel | None
    model_name: str
    threshold: float | None
    baseline: Path | None
    new_baseline: Path | None
    downloads: Downloads | None
    tally: Tally = field(default_factory=Tally)

    def findings(
        self,
        sites: list[tuple[SiteSettings, list[str]]],
        engine: str,
        address: str | None,
        shard_output: Path | None,
        on_error: OnError,
    ) -> Iterator[Finding]:
        """Lazily, so that those of millions of guides need not be held. The tally is whole once they end."""
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise StepsightError(f"the threshold is {self.threshold}, and must be from 0 to 1")
        recorded = []
        for settings, paths in sites:
            baseline = self.new_baseline or self.baseline or settings.baseline
            known = baselines.read_baseline(baseline) if baseline and not self.new_baseline else Counter()
            for found in self._of_site(settings, paths, engine, address, shard_output, on_error):
                entry = baseline and baselines.entry_for(
                    baseline, found.file or "", found.guide, found.photo, found.kind
                )
                if entry and known[entry] > 0:
                    known[entry] -= 1
                    self.tally.in_baseline += 1
                    continue
                recorded += [entry] if entry and self.new_baseline else []
                self.tally.findings += 1
                yield found
        if self.new_baseline:
            baselines.write_baseline(self.new_baseline, recorded)

    def _of_site(
        self,
        settings: SiteSettings,
        paths: list[str],
        engine: str,
        address: str | None,
        shard_output: Path | None,
        on_error: OnError,
    ) -> Iterator[Finding]:
        reader = Reader(settings)
        files = reader.files(paths, on_error)
        if shard_output and any(Path(file).suffix.lower() in page.SUFFIXES for file in files):
            raise StepsightError("--shard-output is for guides files: it would not notice that a page's photo changed")
        threshold = next(t for t in (self.threshold, settings.threshold, DEFAULT_THRESHOLD) if t is not None)
        checker = Checker(self.model, threshold, settings, self.downloads.fetch if self.downloads else None)
        self.tally.files += len(files)
        job = _Checking(checker, reader, self.model_name)
        for verdict in run_job(job, files, engine=engine, address=address, output=shard_output, on_error=on_error):
            self.tally.add(verdict)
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
