"""What `check` says about a guide."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from stepsight.checking.changes import PictureChange


@dataclass(frozen=True)
class Counterpart:
    """The other place that a finding speaks of: the repeated photo, a swap's partner, or the step to move to."""

    step: int
    instruction: str
    photo: str | None = None
    line: int | None = None
    path: str | None = None
    guide: str = ""
    """The procedure that `step` counts in, which may be another of the same page."""
    heading: str = ""
    alt: str | None = None
    place: str | None = None


@dataclass(frozen=True)
class Finding:
    """One photo at fault."""

    guide: str
    step: int
    """From 1. It is 1 also for a photo that stands at no step."""
    photo: str
    """As the page names it."""
    kind: str
    """The name of its rule, such as "missing" or "outdated"."""
    confidence: float
    message: str
    repair: str
    file: str | None = None
    line: int | None = None
    path: str | None = None
    """Where the photo lies, or should, if it is a local file."""
    instruction: str = ""
    """The start of the step's title and text."""
    other: Counterpart | None = None
    place: str | None = None
    """Where the photo stands in a file that people do not read by lines, such as "cell 4"."""
    evidence: tuple[str, ...] = ()
    """Why it is believed, a sentence for each reason."""
    likely_file: str | None = None
    """The file that was probably meant."""
    fixable: bool = False
    """That file is so sure that `--fix` links it."""
    judged: bool | None = None
    """Whether the judge answered. None where none was named."""
    heading: str = ""
    """The step's title, else that of its procedure."""
    alt: str | None = None
    """The picture's alt text, else its caption."""
    says: str | None = None
    """The words of the step that the picture is at odds with."""
    shows: str | None = None
    """What the picture has in their place."""
    boxes: tuple[tuple[float, ...], ...] = ()
    """Around the words that it is about: left, top, right and bottom, as shares of the picture's width and height."""


class PassedOver(NamedTuple):
    """A file or photo that was not looked at, or not compared with its steps."""

    where: str
    why: str


@dataclass(frozen=True)
class CheckResult:
    """The findings of a page or a guide, and how much of it was looked at. The counts are `CheckSummary`'s."""

    findings: tuple[Finding, ...] = ()
    examined: int = 0
    drawings: int = 0
    remote: int = 0
    embedded: int = 0
    silenced: int = 0
    guides: int = 1
    other_pages: int = 0
    unread_pages: int = 0
    untouched: int = 0
    compared: int = 0
    is_page: bool = False
    doubts: tuple[Finding, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()
    files_shown: tuple[str, ...] = ()
    """Filled only where a rule looks at the whole site."""
    private_files: tuple[str, ...] = ()
    """Those that seem to show private data, also where the finding is silenced."""
    changes: tuple[PictureChange, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "CheckResult":
        lists: dict[str, Any] = {
            "findings": tuple(map(_finding, stored["findings"])),
            "doubts": tuple(map(_finding, stored.get("doubts", ()))),
            "passed_over": tuple(PassedOver(*row) for row in stored.get("passed_over", ())),
            "files_shown": tuple(stored.get("files_shown", ())),
            "private_files": tuple(stored.get("private_files", ())),
            "changes": tuple(map(PictureChange.from_json, stored.get("changes", ()))),
        }
        return cls(**stored | lists)


def _finding(stored: dict[str, Any]) -> Finding:
    other, evidence = stored["other"] and Counterpart(**stored["other"]), tuple(stored.get("evidence", ()))
    return replace(Finding(**stored), other=other, evidence=evidence, boxes=tuple(map(tuple, stored.get("boxes", ()))))


@dataclass
class CheckSummary:
    """The sums over a run of `check`. Every photo is examined, or counted under one of the three reasons why not."""

    files: int = 0
    guides: int = 0
    other_pages: int = 0
    """They give no instructions, so their photos are not compared with steps."""
    unreadable_pages: int = 0
    untouched: int = 0
    """Pages and guides that `changed_since` left out."""
    files_passed_over: int = 0
    examined: int = 0
    compared: int = 0
    """Of the examined photos, those that the model compared with their steps."""
    drawings: int = 0
    remote: int = 0
    embedded: int = 0
    """Photos whose address only the site's build works out."""
    silenced: int = 0
    in_baseline: int = 0
    findings: int = 0
    fixed: int = 0
    fixable: int = 0
    unlisted_pointers: int = 0
    """Git LFS pointers, where there are so many that only the first is a finding."""
    doubts: list[Finding] = field(default_factory=list)
    """Too weak to be findings, but worth a look."""
    used_model: bool = False
    local_copy: Callable[[str], Path] | None = None
    """Where a fetched remote photo lies, until `check` returns."""
    private_files: set[str] = field(default_factory=set)
    """The paths and addresses of the pictures that seem to show private data. No report shows those."""
    notes: list[str] = field(default_factory=list)
    """What else the user should know of this run, a sentence each."""
    unread_pages: int = 0
    """Files that look like pages, and that no reader was given."""
    changes: list[PictureChange] = field(default_factory=list)
    """What was done to the pictures of pages after `changed_since`."""

    @property
    def read_nothing(self) -> bool:
        return not (self.guides or self.other_pages or self.untouched)

    def add(self, result: CheckResult) -> None:
        for name in _COUNTS:
            setattr(self, name, getattr(self, name) + getattr(result, name))
        self.unreadable_pages -= result.is_page
        self.doubts += result.doubts
        self.changes += result.changes
        self.private_files.update(result.private_files)


_COUNTS = [own.name for own in fields(CheckResult) if own.type is int]
