"""What a rule consists of."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from stepsight.checking.context import Sites
from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.formats.sites.settings import SiteSettings
from stepsight.formats.sites.site import Site


@dataclass(frozen=True)
class CheckedSite:
    """A site once all its pages are checked."""

    paths: Sequence[str]
    """As the user gave them."""
    site: Site
    sites: Sites
    settings: SiteSettings
    shown: Collection[str]
    """The absolute paths of the files that its pages show, or were meant to."""
    changed: Collection[Path] | None


@dataclass(frozen=True)
class Sample:
    """A picture of an example: a screen with these lines of text, else a plain colour, else a scene of its own."""

    lines: tuple[str, ...] = ()
    colour: str = ""
    has_position: bool = False
    copy_of: str = ""
    """It is the scene of that file, at half the size."""


Files = Mapping[str, str | Sample]


@dataclass(frozen=True)
class Example:
    """A small site, which the tests build and check."""

    files: Files
    earlier: Files = field(default_factory=dict)
    """What was committed before `files` were."""
    judge_says: str = ""
    """The contradiction that a judge sees in every picture."""


def steps(*pairs: tuple[str, str]) -> str:
    """The page of an example, from each step's text and picture."""
    return "# Shelf\n\n" + "".join(f"{n}. {text}\n\n   ![]({file})\n\n" for n, (text, file) in enumerate(pairs, 1))


def painting(*shown: str) -> Example:
    """Its steps ask for red, green, blue, yellow and purple. Its pictures have the colours `shown`."""
    asked = ("red", "green", "blue", "yellow", "purple")
    pairs = ((f"Paint it {step}.", f"{colour}.png") for step, colour in zip(asked, shown, strict=False))
    return Example({"p.md": steps(*pairs)} | {f"{colour}.png": Sample(colour=colour) for colour in shown})


@dataclass(frozen=True, kw_only=True)
class Rule:
    name: str
    summary: str
    """One sentence, for SARIF and the manual's table."""
    details: str = ""
    """More for that table, in Markdown: what counts, and what it cannot see."""
    is_default: bool = False
    needs: Literal["", "model", "judge", "words", "history"] = ""
    """One that reads the "words" in pictures is slow, so `--no-model` leaves it out unless it is selected."""
    level: Literal["error", "warning"] = "warning"
    is_certain: bool = False
    """It can be sure, where others judge."""
    options: Mapping[str, str] = field(default_factory=dict)
    """The keys of the settings that it reads, each with its meaning."""
    find: Callable[[Examination], Iterable[Finding]] = lambda exam: ()
    find_in_site: Callable[[CheckedSite], Iterable[Finding]] | None = None
    failing: Sequence[Example]
    passing: Sequence[Example]
