"""A site's settings: stepsight.toml, or [tool.stepsight] in pyproject.toml."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH113

import os
import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepsight import limits
from stepsight.errors import InputError, StepsightError
from stepsight.formats.confinement import is_allowed
from stepsight.formats.files import read_text
from stepsight.formats.pages.blocks import Stand
from stepsight.formats.records import Record
from stepsight.guide import FINDING_KINDS

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

VERSION = 1
_MARKUPS = ("markdown", "rst", "asciidoc", "html")
_KEYS = (
    "version",
    "threshold",
    "exclude",
    "ignore",
    "ignore-files",
    "baseline",
    "site-root",
    "photos-stand",
    "select",
    "max-kilobytes",
    "page-endings",
)


@dataclass(frozen=True)
class SiteSettings:
    """Patterns are those of .gitignore. They and the paths count from `folder`, where the settings lie."""

    folder: Path = Path()
    threshold: float | None = None
    exclude: tuple[str, ...] = ()
    ignore: frozenset[str] = frozenset()
    ignore_files: tuple[tuple[str, frozenset[str]], ...] = ()
    baseline: Path | None = None
    site_root: Path | None = None
    photos_stand: Stand | None = None
    select: frozenset[str] = frozenset()
    """The kinds of finding that are looked for besides the default ones."""
    max_kilobytes: int = 1000
    page_endings: tuple[tuple[str, str], ...] = ()
    """Further ones, each with the name of its reader."""

    def excludes(self, path: str) -> bool:
        return bool(self.exclude) and _patterns(self.exclude).match_file(self._relative(path))

    def silenced(self, files: Iterable[Path | None]) -> frozenset[str]:
        """The kinds of finding that are not wanted for a page and a photo."""
        if not self.ignore_files and not self.exclude:
            return self.ignore
        names = [self._relative(os.path.abspath(file)) for file in files if file]
        rules = [*(((pattern,), kinds) for pattern, kinds in self.ignore_files), (self.exclude, FINDING_KINDS)]
        return self.ignore.union(*(kinds for lines, kinds in rules if any(map(_patterns(lines).match_file, names))))

    def _relative(self, path: str) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix() + "/" * path.endswith("/")


@cache
def _patterns(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)


def settings_near(folder: Path) -> SiteSettings:
    """The nearest in this folder or above it, up to the top of the repository."""
    for above in (folder, *folder.parents):
        for file in (above / "stepsight.toml", above / "pyproject.toml"):
            if os.path.isfile(file) and is_allowed(file) and (settings := _read(file)):
                return settings
        if os.path.lexists(above / ".git"):
            break
    return SiteSettings()


def read_settings(file: Path) -> SiteSettings:
    if settings := _read(file):
        return settings
    raise StepsightError(f"{file}: has no [tool.stepsight]")


def _read(file: Path) -> SiteSettings | None:
    is_shared = file.name == "pyproject.toml"
    if is_shared and b"stepsight" not in file.read_bytes():
        return None
    try:
        table = tomllib.loads(read_text(file, limits.PAGE_BYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: broken TOML: {error}") from error
    own = Record(table.get("tool", {}), f"{file}: [tool]").get("stepsight")
    if own is None and is_shared:
        return None
    return _settings(table if own is None else own, file)


def _settings(table: Any, file: Path) -> SiteSettings:
    where, folder = str(file), Path(os.path.abspath(file.parent))
    record = Record({key.replace("_", "-"): value for key, value in Record(table, where).others().items()}, where)
    record.require_version("version", VERSION)
    if unknown := record.others(*_KEYS):
        raise InputError(f"{file}: unknown setting {next(iter(unknown))!r}: use {', '.join(_KEYS)}")
    threshold, stand = record.get("threshold"), record.text("photos-stand").lower()
    if threshold is not None and (type(threshold) not in (int, float) or not 0 <= threshold <= 1):
        raise InputError(f'{file}: "threshold" must be a number from 0 to 1')
    if stand and stand not in list(Stand):
        raise InputError(f'{file}: "photos-stand" must be one of {", ".join(Stand)}')
    kilobytes = record.get("max-kilobytes")
    if kilobytes is not None and (type(kilobytes) is not int or kilobytes < 1):
        raise InputError(f'{file}: "max-kilobytes" must be a whole number above 0')
    by_pattern = Record(record.get("ignore-files") or {}, f'{file}: "ignore-files"')
    settings = SiteSettings(
        folder=folder,
        threshold=threshold,
        exclude=tuple(record.texts("exclude")),
        ignore=kinds_named(record.texts("ignore"), file),
        ignore_files=tuple((pattern, kinds_named(by_pattern.texts(pattern), file)) for pattern in by_pattern.others()),
        baseline=folder / record.text("baseline") if record.text("baseline") else None,
        site_root=folder / record.text("site-root") if record.text("site-root") else None,
        photos_stand=Stand(stand) if stand else None,
        select=kinds_named(record.texts("select"), file),
        max_kilobytes=kilobytes or SiteSettings.max_kilobytes,
        page_endings=_page_endings(Record(record.get("page-endings") or {}, f'{file}: "page-endings"')),
    )
    try:
        settings.silenced([file])
    except (ValueError, re.error) as error:
        raise InputError(f"{file}: a bad pattern: {error}") from error
    return settings


def _page_endings(table: Record) -> tuple[tuple[str, str], ...]:
    named = {f".{ending.lower().lstrip('*.')}": table.text(ending).lower() for ending in table.others()}
    for ending, name in named.items():
        if name not in _MARKUPS:
            raise InputError(f"{table.where}: {ending} is given as {name!r}: use {', '.join(_MARKUPS)}")
    return tuple(named.items())


def kinds_named(names: Iterable[str], where: object) -> frozenset[str]:
    kinds = frozenset(name.strip().lower().replace("_", "-") for name in names)
    if unknown := sorted(kinds - {*FINDING_KINDS, "all"}):
        raise InputError(f"{where}: unknown kind of finding {unknown[0]!r}: use {', '.join(FINDING_KINDS)} or all")
    return frozenset(FINDING_KINDS) if "all" in kinds else kinds
