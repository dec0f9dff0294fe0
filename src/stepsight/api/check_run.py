"""One run of `check`: over each site's files, through an engine, past the baseline."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from stepsight.api.arguments import Paths
from stepsight.api.check_job import CheckJob
from stepsight.api.judging import may_write, run_judged
from stepsight.api.sites import by_settings
from stepsight.checking import fixes
from stepsight.checking.checker import Checker
from stepsight.checking.faults import DEFAULT_THRESHOLD
from stepsight.checking.findings import CheckSummary, Finding, PassedOver, Verdict
from stepsight.checking.kinds import unused
from stepsight.checking.kinds.broken import is_pointer
from stepsight.checking.surroundings import Sites, absolute
from stepsight.errors import OnError, StepsightError
from stepsight.features.judge.session import Session
from stepsight.formats.reading import Reader, is_page
from stepsight.formats.sites import baseline as baselines
from stepsight.formats.sites.remote import Downloads
from stepsight.formats.sites.settings import SiteSettings
from stepsight.models.base import AffinityModel

log = logging.getLogger(__name__)

_POINTERS_LISTED = 10


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    """What the caller of `check` asked for. It outranks each site's settings file."""

    model: AffinityModel | None
    model_name: str
    model_key: str | None
    judge: Session | None
    threshold: float | None
    select: frozenset[str]
    changed_since: str | None
    fix: bool
    baseline: Path | None
    write_baseline: Path | None
    photos_stand: str | None
    site_root: Path | None
    config: Path | None
    engine: str
    address: str | None
    shard_output: Path | None
    on_diff: Callable[[str], None] | None
    on_passed_over: Callable[[PassedOver], None]
    on_error: OnError

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise StepsightError(f"the threshold is {self.threshold}, and must be from 0 to 1")
        if self.changed_since and (self.write_baseline or self.shard_output):
            option = "--write-baseline" if self.write_baseline else "--shard-output"
            raise StepsightError(f"{option} records a whole run, so it does not go with --changed-since")


@dataclass
class CheckRun:
    asked: CheckSettings
    downloads: Downloads | None
    summary: CheckSummary = field(default_factory=CheckSummary)
    _sites: Sites = field(default_factory=Sites)

    def findings(self, paths: Paths) -> Iterator[Finding]:
        """Lazily, so that those of millions of guides need not be held. The summary is whole once they end."""
        self.summary.used_model = self.asked.model is not None
        self.summary.local_copy = self.downloads.file_of if self.downloads else None
        for finding in self._with_pointers_folded(self._past_the_baseline(paths)):
            self.summary.findings += 1
            self.summary.fixable += finding.fixable
            yield finding

    def _past_the_baseline(self, paths: Paths) -> Iterator[Finding]:
        asked, recorded = self.asked, []
        for settings, group in by_settings(paths, asked.config, asked.site_root, asked.photos_stand):
            baseline = asked.write_baseline or asked.baseline or settings.baseline
            known = baselines.read_baseline(baseline) if baseline and not asked.write_baseline else Counter()
            for found in self._of_site(replace(settings, select=settings.select | asked.select), group):
                entry = baseline and baselines.entry_for(
                    baseline, found.file or "", found.guide, found.photo, found.kind
                )
                if entry and known[entry] > 0:
                    known[entry] -= 1
                    self.summary.in_baseline += 1
                    continue
                recorded += [entry] if entry and asked.write_baseline else []
                yield found
        if asked.write_baseline and may_write(asked.judge, asked.write_baseline):
            baselines.write_baseline(asked.write_baseline, recorded)
            log.info("Recorded in %s. Pass it as --baseline, or name it in the settings.", asked.write_baseline)

    def _with_pointers_folded(self, findings: Iterable[Finding]) -> Iterator[Finding]:
        """A checkout without Git LFS is one fault, however many photos it has."""
        count, held = 0, []
        for finding in findings:
            count += is_pointer(finding)
            if count == 1 or not is_pointer(finding):
                yield finding
            elif count <= _POINTERS_LISTED:
                held.append(finding)
        if count <= _POINTERS_LISTED:
            yield from held
        else:
            self.summary.unlisted_pointers = count - 1

    def _of_site(self, settings: SiteSettings, paths: list[str]) -> Iterator[Finding]:
        asked, reader, summary = self.asked, Reader(settings), self.summary
        files = reader.files(paths, asked.on_error)
        pages = list(filter(is_page, files))
        if asked.shard_output and pages:
            raise StepsightError("--shard-output is for guides files: it would not notice that a page's photo changed")
        summary.files += len(files)
        summary.unreadable_pages += len(pages)  # until each is heard of
        for path, why in reader.passed_over:
            summary.files_passed_over += 1
            asked.on_passed_over(PassedOver(str(path), why))
        changed = self._changed(paths)
        self._warn_of_no_history(settings, paths)
        threshold = next(t for t in (asked.threshold, settings.threshold, DEFAULT_THRESHOLD) if t is not None)
        fetch = self.downloads.fetch if self.downloads else None
        checker = Checker(asked.model, threshold, settings, fetch, asked.model_key)
        job, shown = CheckJob(checker, reader, asked.model_name, changed, self._sites), set[str]()
        for verdict in run_judged(
            job,
            files,
            asked.judge,
            engine=asked.engine,
            address=asked.address,
            output=asked.shard_output,
            on_error=asked.on_error,
        ):
            self._count(verdict)
            shown.update(verdict.files_shown)
            if "unused" in settings.select:  # a file that a link was meant to name is not one to delete
                shown.update(str(absolute(Path(found.likely_file))) for found in verdict.findings if found.likely_file)
            yield from self._unfixed(verdict.findings, reader)
        if "unused" in settings.select and pages:
            yield from unused.find(paths, reader.site_of(pages[0]), self._sites, settings, shown, changed)

    def _count(self, verdict: Verdict) -> None:
        self.summary.add(verdict)
        self.summary.unreadable_pages -= verdict.is_page
        self.summary.doubts += verdict.doubts
        for note in verdict.passed_over:
            self.asked.on_passed_over(note)

    def _unfixed(self, findings: tuple[Finding, ...], reader: Reader) -> Iterable[Finding]:
        """Those of one page."""
        sure = [finding for finding in findings if finding.fixable]
        if not sure or not (self.asked.fix or self.asked.on_diff):
            return findings
        edit = fixes.relinked(sure, reader.site_of(sure[0].guide))
        if self.asked.on_diff and edit.mended:
            self.asked.on_diff(edit.diff())
        if not self.asked.fix or (self.asked.judge and self.asked.judge.judge.dry_run):
            return findings
        edit.save()
        self.summary.fixed += len(edit.mended)
        return [replace(finding, fixable=False) for finding in findings if finding not in edit.mended]

    def _changed(self, paths: list[str]) -> frozenset[Path] | None:
        if self.asked.changed_since is None:
            return None
        histories = {}
        for path in paths:
            if (history := self._sites.history(Path(path))) is None:
                raise StepsightError(f"{path}: lies in no git repository, which --changed-since needs")
            histories[history.top] = history
        return frozenset().union(*(history.changed_since(self.asked.changed_since) for history in histories.values()))

    def _warn_of_no_history(self, settings: SiteSettings, paths: list[str]) -> None:
        if kinds := " and ".join(sorted(settings.select & {"stale", "untranslated"})):
            history = self._sites.history(Path(paths[0]))
            if history is None or history.is_shallow:
                cause = "the clone is shallow" if history else "this is no git repository"
                log.warning("%s: %s pictures are found by their history, and %s", paths[0], kinds, cause)
