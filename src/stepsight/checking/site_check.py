"""Checking one site's files, a page or a guide at a time. An engine may run this in several processes."""

import os
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stepsight.checking.changes import PictureChange
from stepsight.checking.checker import Checker
from stepsight.checking.context import Context, Sites, absolute
from stepsight.checking.findings import CheckResult, Finding
from stepsight.checking.parts import WholePage
from stepsight.checking.review import Review
from stepsight.checking.rules import private
from stepsight.checking.rules.missing import GUESS
from stepsight.errors import InputError, OnError, StepsightError
from stepsight.features.store import Features, Need
from stepsight.formats.pages.page import NOT_READABLE
from stepsight.formats.reading import Reader
from stepsight.guide import Guide


@dataclass(frozen=True)
class SiteCheck:
    checker: Checker
    reader: Reader
    sites: Sites
    changed: frozenset[Path] | None = None
    """With these, only the pages and guides that they touch are checked."""

    def read(self, file: str, on_error: OnError) -> Iterator[Guide]:
        with _contained(file):
            if self.reader.is_page(file):
                yield WholePage.of(Context(self.reader.page(file, on_error), self.reader.site_of(file), self.sites))
            else:
                yield from self.reader.guides(file, on_error)

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        with _contained(guide.where):
            return list(self.checker.needs(guide, features)) if self._is_touched(guide) else ()

    def check(self, guide: Guide, features: Features) -> CheckResult:
        with _contained(guide.where):
            if not self._is_touched(guide):
                return CheckResult(guides=0, untouched=1, is_page=isinstance(guide, WholePage))
            if not (isinstance(guide, WholePage) and self.reader.is_stray(guide.id)):
                return replace(self.checker.check(guide, features), changes=self._changes(guide, features))
            if guide.context.page.why_no_guide == NOT_READABLE:
                return CheckResult(guides=0, unread_pages=1, is_page=True)
            result = self.checker.check(guide, features)
            return replace(result, findings=(), doubts=(*map(_of_a_stray, result.findings), *result.doubts))

    def _changes(self, guide: Guide, features: Features) -> tuple[PictureChange, ...]:
        if not (self.changed and isinstance(guide, WholePage) and (history := guide.context.history)):
            return ()
        reads_words = features if private.RULE in self.checker.rules else None
        return tuple(
            Review(guide.context, history, self.changed, self.reader.settings.photos_stand, reads_words).changes()
        )

    @cached_property
    def _changed_names(self) -> set[str]:
        return {file.name for file in self.changed or ()}

    def _is_touched(self, guide: Guide) -> bool:
        if self.changed is None or (guide.file and absolute(guide.file) in self.changed):
            return True
        if isinstance(guide, WholePage) and guide.context.site.is_affected(guide.context.file, self.changed):
            return True
        # A deleted photo may have lain at another of the places where its link was looked for.
        files = [absolute(photo.path) for _, photo in guide.placed_photos if photo.path]
        return any(file in self.changed or (file.name in self._changed_names and not file.exists()) for file in files)


def _of_a_stray(finding: Finding) -> Finding:
    evidence = (*finding.evidence, "This file seems to be no page of the site.")
    return replace(finding, confidence=min(finding.confidence, GUESS), evidence=evidence, fixable=False)


@contextmanager
def _contained(where: str) -> Iterator[None]:
    """A bug that one page meets is that page's error, and the others are still checked."""
    try:
        yield
    except (StepsightError, ImportError, MemoryError, BrokenPipeError):
        raise
    except Exception as error:
        if os.environ.get("STEPSIGHT_DEBUG"):
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        what = (
            f"{type(error).__name__}: {' '.join(str(error).split())[:300]} ({Path(frame.filename).name}:{frame.lineno})"
        )
        raise InputError(f"{where}: not checked: unexpected {what}; STEPSIGHT_DEBUG=1 shows the traceback") from error
