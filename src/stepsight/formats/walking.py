"""The files below a folder, as git sees them."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from stepsight import limits
from stepsight.errors import InputError, OnError
from stepsight.formats.files import read_bytes

_Rules = tuple[tuple[str, GitIgnoreSpec], ...]
_NEVER_PAGES = frozenset({"node_modules", "site-packages", "__pycache__"})


def walk(top: str, suffixes: Collection[str], on_error: OnError) -> Iterator[str]:
    """In the order of their names. Hidden folders and what a .gitignore names are left out."""
    real_top = os.path.realpath(top)
    waiting = [(top, _inherited_rules(Path(os.path.abspath(top)), on_error))]
    while waiting:
        folder, rules = waiting.pop()
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            on_error(InputError(f"{folder}: {error.strerror}"))
            continue
        rules += _rules_of(Path(os.path.abspath(folder)), on_error)
        below = []
        for entry in entries:
            path = entry.name if folder == "." else entry.path
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = is_folder or Path(entry.name).suffix.lower() in suffixes
            if entry.name.startswith(".") or entry.name in _NEVER_PAGES or not (wanted or entry.is_symlink()):
                continue
            if _is_ignored(os.path.abspath(path) + "/" * is_folder, rules):
                continue
            if is_folder:
                below.append((path, rules))
            elif entry.is_symlink():
                if problem := _problem_of_link(path, real_top, wanted):
                    on_error(InputError(f"{path}: {problem}"))
            elif entry.is_file():
                yield path
        waiting += reversed(below)


def _problem_of_link(path: str, real_top: str, is_page: bool) -> str | None:
    """No link is followed: what it leads to is either found under its own name, or not part of the folder."""
    try:
        target = Path(os.path.realpath(path, strict=True))
    except OSError as error:
        return f"a link that leads nowhere: {error.strerror}" if is_page else None
    if target.is_dir() and Path(os.path.realpath(Path(path).parent)).is_relative_to(target):
        return "a link that loops back to a folder above it; not followed"
    if (is_page or target.is_dir()) and not target.is_relative_to(real_top):
        return "a link that leaves the folder; not followed"
    return None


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
        return ((os.path.join(folder, ""), GitIgnoreSpec.from_lines(lines)),)
    except (InputError, ValueError) as error:
        on_error(error if isinstance(error, InputError) else InputError(f"{file}: {error}"))
        return ()


def _is_ignored(path: str, rules: _Rules) -> bool:
    verdicts = (spec.check_file(path.removeprefix(base)).include for base, spec in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
