"""What `check` says about a guide."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Counterpart:
    """The other place that a finding speaks of: the repeated photo, a swap's partner, or the step to move to."""

    step: int
    instruction: str
    photo: str | None = None
    line: int | None = None
    path: str | None = None


@dataclass(frozen=True)
class Finding:
    """One photo at fault."""

    guide: str
    step: int
    """From 1."""
    photo: str
    """As the page names it."""
    kind: str
    """missing, unreadable, duplicate, swapped, misplaced or foreign."""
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


@dataclass(frozen=True)
class Verdict:
    """A guide's findings, and how much of it was looked at."""

    findings: tuple[Finding, ...]
    examined: int
    drawings: int
    remote: int
    embedded: int
    """Photos inside the page, or whose address only the site's build works out."""
    silenced: int

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Verdict":
        found = (Finding(**{**f, "other": f["other"] and Counterpart(**f["other"])}) for f in fields["findings"])
        return cls(**{**fields, "findings": tuple(found)})


@dataclass
class CheckSummary:
    """The sums over a run of `check`."""

    files: int = 0
    guides: int = 0
    examined: int = 0
    drawings: int = 0
    remote: int = 0
    embedded: int = 0
    silenced: int = 0
    in_baseline: int = 0
    findings: int = 0
    used_model: bool = False
    local_copy: Callable[[str], Path] | None = None
    """Where a fetched remote photo lies, until `check` returns."""

    def add(self, verdict: Verdict) -> None:
        self.guides += 1
        self.examined += verdict.examined
        self.drawings += verdict.drawings
        self.remote += verdict.remote
        self.embedded += verdict.embedded
        self.silenced += verdict.silenced
