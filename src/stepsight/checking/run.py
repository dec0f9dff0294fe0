"""One run of `check`: over each site's files, with the sure repairs made, past the baseline."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from stepsight.checking import fixes
from stepsight.checking.checker import Checker
from stepsight.checking.context import Sites, absolute
from stepsight.checking.decision import DEFAULT_THRESHOLD
from stepsight.checking.findings import CheckResult, CheckSummary, Finding, PassedOver
from stepsight.checking.inventory import Fetch
from stepsight.checking.rules.rule import CheckedSite, Rule
from stepsight.checking.rules.unreadable import is_pointer
from stepsight.checking.site_check import SiteCheck
from stepsight.errors import InputError, OnError, StepsightError
from stepsight.formats.reading import Reader
from stepsight.formats.sites import baseline as baselines
from stepsight.formats.sites.settings import SiteSettings
from stepsight.models.base import AffinityModel

log = logging.getLogger(__name__)

_POINTERS_LISTED = 10
_GUESSES = "Links that may be broken, and fail no run: {:,}. Checking the built site with --built DIR would settle it."

Engine = Callable[[SiteCheck, list[str], OnError], Iterable[CheckResult]]
"""Checks these files, and gives the results in their order."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the caller of `check` asked for. It outranks each site's settings file."""

    model: AffinityModel | None
    model_key: str | None
    built: Path | None
    threshold: float | None
    select: frozenset[str]
    changed_since: str | None
    fix: bool
    baseline: Path | None
    write_baseline: Path | None
    keeps_shards: bool
    fetch: Fetch | None
    on_diff: Callable[[str], None] | None
    on_passed_over: Callable[[PassedOver], None]
    on_error: OnError

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise StepsightError(f"the threshold is {self.threshold}, and must be from 0 to 1")
        if self.changed_since and (self.write_baseline or self.keeps_shards):
            option = "--write-baseline" if self.write_baseline else "--shard-output"
            raise StepsightError(f"{option} records a whole run, so it does not go with --changed-since")


@dataclass
class Run:
    asked: Options
    engine: Engine
    summary: CheckSummary = field(default_factory=CheckSummary)
    recorded: list[baselines.Entry] = field(default_factory=list)
    """For the baseline that is to be written."""
    errors: int = 0
    _nothing_changed: bool = False

    def __post_init__(self) -> None:
        self._sites = Sites(self.asked.changed_since)

    def findings(self, sites: Iterable[tuple[SiteSettings, list[str]]]) -> Iterator[Finding]:
        """Lazily, so that those of millions of guides need not be held. The summary is whole once they end."""
        self.summary.used_model = self.asked.model is not None
        found = (finding for settings, paths in sites for finding in self._past_the_baseline(settings, paths))
        for finding in self._with_pointers_folded(found):
            self.summary.findings += 1
            self.summary.fixable += finding.fixable
            yield finding
        if not self.asked.built and (guesses := sum(doubt.kind == "missing" for doubt in self.summary.doubts)):
            self.summary.notes.append(_GUESSES.format(guesses))
        if self.summary.read_nothing and not (self.errors or self._nothing_changed):
            self._on_error(InputError("no page was read, so nothing was checked; --verbose lists what was passed over"))

    def _on_error(self, error: InputError) -> None:
        self.errors += 1
        self.asked.on_error(error)

    def _past_the_baseline(self, settings: SiteSettings, paths: list[str]) -> Iterator[Finding]:
        asked = self.asked
        baseline = asked.write_baseline or asked.baseline or settings.baseline
        known = baselines.Baseline(baseline) if baseline and not asked.write_baseline else None
        for found in self._of_site(replace(settings, select=settings.select | asked.select), paths):
            key = (found.file or "", found.guide, found.photo, found.kind)
            if known and known.take(*key):
                self.summary.in_baseline += 1
                continue
            self.recorded += [baselines.entry_for(asked.write_baseline, *key)] if asked.write_baseline else []
            yield found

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
        asked, reader = self.asked, Reader(settings, self.asked.built)
        files = reader.files(paths, self._on_error)
        pages = list(filter(reader.is_page, files))
        if asked.keeps_shards and pages:
            raise StepsightError("--shard-output is for guides files: it would not notice that a page's photo changed")
        self._count_files(reader, files, pages)
        threshold = next(t for t in (asked.threshold, settings.threshold, DEFAULT_THRESHOLD) if t is not None)
        checker, changed = Checker(asked.model, threshold, settings, asked.fetch, asked.model_key), self._changed(paths)
        self._warn_of_no_history(checker.rules, paths[0])
        whole_site, shown = [rule.find_in_site for rule in checker.rules if rule.find_in_site], set[str]()
        for result in self.engine(SiteCheck(checker, reader, self._sites, changed), files, self._on_error):
            self._count(result)
            if whole_site:
                meant = (
                    str(absolute(Path(f.likely_file))) for f in (*result.findings, *result.doubts) if f.likely_file
                )
                shown.update(result.files_shown, meant)
            yield from self._unfixed(result.findings, reader)
        for find in whole_site if pages else ():
            yield from find(CheckedSite(paths, reader.site_of(pages[0]), self._sites, settings, shown, changed))

    def _count_files(self, reader: Reader, files: list[str], pages: list[str]) -> None:
        self.summary.files += len(files)
        self.summary.unreadable_pages += len(pages)  # until each is heard of
        self.summary.unread_pages += len(reader.unread)
        self.summary.files_passed_over += len(reader.passed_over) - len(reader.unread)
        for path, why in reader.passed_over:
            self.asked.on_passed_over(PassedOver(str(path), why))

    def _count(self, result: CheckResult) -> None:
        self.summary.add(result)
        for note in result.passed_over:
            self.asked.on_passed_over(note)

    def _unfixed(self, findings: tuple[Finding, ...], reader: Reader) -> Iterable[Finding]:
        """Those of one page."""
        sure = [finding for finding in findings if finding.fixable]
        if not sure or not (self.asked.fix or self.asked.on_diff):
            return findings
        try:
            edit = fixes.relinked(sure, reader.site_of(sure[0].guide))
            if self.asked.on_diff and edit.mended:
                self.asked.on_diff(edit.diff())  # first, so that it can stop the change
            if self.asked.fix:
                edit.save()
        except StepsightError as error:
            self._on_error(InputError(str(error)))
            return findings
        if not self.asked.fix:
            return findings
        self.summary.fixed += len(mended := set(edit.mended))
        return [replace(finding, fixable=False) for finding in findings if finding not in mended]

    def _changed(self, paths: list[str]) -> frozenset[Path] | None:
        if (ref := self.asked.changed_since) is None:
            return None
        histories = {}
        for path in paths:
            if (history := self._sites.history(Path(path))) is None:
                raise StepsightError(f"{path}: lies in no git repository, which --changed-since needs")
            histories[history.top] = history
        changed = frozenset[Path]().union(*(history.changed_since(ref) for history in histories.values()))
        self._nothing_changed |= not changed
        return changed

    def _warn_of_no_history(self, rules: list[Rule], path: str) -> None:
        if kinds := " and ".join(rule.name for rule in rules if rule.needs == "history"):
            history = self._sites.history(Path(path))
            if history is None or history.is_shallow:
                cause = "the clone is shallow" if history else "this is no git repository"
                log.warning("%s: %s pictures are found by their history, and %s", path, kinds, cause)
