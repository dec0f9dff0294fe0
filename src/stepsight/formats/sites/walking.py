"""The files below a folder, as git sees them."""
# Unlike pathlib, os.path neither follows links in `abspath` nor raises on a name that is too long.
# ruff: noqa: PTH100, PTH112, PTH113, PTH118, PTH122

import os
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from stepsight import limits
from stepsight.errors import InputError, OnError
from stepsight.formats.files import read_bytes
from stepsight.formats.sites.disk import NEVER_THE_SITES
from stepsight.formats.sites.generators.config import patterns
from stepsight.formats.sites.git import paths_from

_Rules = tuple[tuple[str, GitIgnoreSpec], ...]
_patterns = lru_cache(maxsize=64)(patterns)


def walk(
    top: str,
    suffixes: Callable[[Path], Container[str]],
    on_error: OnError,
    boundary: Path | None = None,
    is_excluded: Callable[[str], bool] = lambda path: False,
    on_passed_over: Callable[[str, str], None] = lambda path, reason: None,
) -> Iterator[str]:
    """In the order of their names. Hidden folders are left out, and what a .gitignore names unless git tracks it.

    `suffixes` gives those that are wanted in a folder. Links are followed as far as `boundary`, a folder around
    `top`. `is_excluded` gets absolute paths, a folder's with a slash at its end. `on_passed_over` hears of what is
    ignored or excluded.
    """
    links = _Links(Path(os.path.realpath(top)), Path(os.path.realpath(boundary or top)), on_error)
    waiting = [(top, _inherited_rules(Path(os.path.abspath(top)), on_error), False)]
    tracked = cache(lambda: _tracked_though_ignored(Path(os.path.abspath(top))))
    while waiting:
        folder, rules, in_ignored = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            on_error(InputError(f"{folder}: {error.strerror}"))
            continue
        rules += _rules_of(Path(os.path.abspath(folder)), on_error)
        below, wanted = [], suffixes(Path(os.path.abspath(folder)))
        for entry in entries:
            path = entry.name if folder == "." else entry.path
            is_folder = os.path.isdir(path) if entry.is_symlink() else entry.is_dir()
            if not is_folder and os.path.splitext(entry.name)[1].lower() not in wanted:
                continue
            absolute = os.path.abspath(path) + "/" * is_folder
            if entry.name.startswith(".") or entry.name in NEVER_THE_SITES:
                continue
            is_named = in_ignored or _is_ignored(absolute, rules)
            if (ignored := is_named and Path(absolute) not in tracked()) or is_excluded(absolute):
                on_passed_over(path, "ignored by git" if ignored else "excluded")
                continue
            if entry.is_symlink() and not links.follow(path):
                continue
            if is_folder:
                below.append((path, rules, is_named))
            elif entry.is_file():
                yield path
        waiting += reversed(below)


def is_ignored(file: Path, top: Path) -> bool:
    """By the .gitignore files from `top` down. The file need not be there."""
    rules: _Rules = ()
    for folder in reversed([above for above in file.parents if above.is_relative_to(top)]):
        if _is_ignored(f"{folder}/", rules):
            return True
        rules += _rules_of(folder, lambda error: None)
    return _is_ignored(str(file), rules)


def _tracked_though_ignored(folder: Path) -> set[Path]:
    """With the folders that hold them."""
    files = paths_from(folder, "ls-files", "--cached", "--ignored", "--exclude-standard", "-z")
    return {path for file in files for path in (file, *file.parents)}


class LinkError(InputError):
    """A link that a walk does not follow."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"{path}: {problem}")
        self.path, self.problem = path, problem


@dataclass
class _Links:
    top: Path
    boundary: Path
    on_error: OnError
    _followed: set[Path] = field(default_factory=set)

    def follow(self, path: str) -> bool:
        """Not to what is found under its own name anyway, and to nothing twice."""
        try:
            target = Path(os.path.realpath(path, strict=True))
        except OSError as error:
            problem = f"a link that leads nowhere: {error.strerror}"
        else:
            if Path(os.path.realpath(Path(path).parent)).is_relative_to(target):
                problem = "a link that loops back to a folder above it; not followed"
            elif not target.is_relative_to(self.boundary):
                problem = "a link that leaves the site; not followed"
            else:
                is_new = not target.is_relative_to(self.top) and target not in self._followed
                self._followed.add(target)
                return is_new
        self.on_error(LinkError(path, problem))
        return False


def _inherited_rules(folder: Path, on_error: OnError) -> _Rules:
    """Those of the folders above, up to the repository's top. A folder that they ignore was asked for by name."""
    rules: _Rules = ()
    for above in () if (folder / ".git").exists() else folder.parents:
        rules = _rules_of(above, on_error) + rules
        if (above / ".git").exists():
            return () if _is_ignored(f"{folder}/", rules) else rules
    return ()


def _rules_of(folder: Path, on_error: OnError) -> _Rules:
    file = folder / ".gitignore"
    if not os.path.isfile(file):
        return ()
    try:
        lines = read_bytes(file, limits.PAGE_BYTES).decode("utf-8-sig", "surrogateescape").splitlines()
        return ((os.path.join(folder, ""), _patterns(tuple(lines))),)
    except InputError as error:
        on_error(error)
        return ()


def _is_ignored(path: str, rules: _Rules) -> bool:
    verdicts = (spec.check_file(path.removeprefix(base)).include for base, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
