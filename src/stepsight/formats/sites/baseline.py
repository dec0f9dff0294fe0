"""The baseline file: the findings that a site had when it took up `check`, which later runs leave out."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind
from stepsight.guide import FINDING_KINDS

VERSION_KEY = "stepsight_baseline"
VERSION = 1
BASELINE = Kind("a baseline", rb'.*"stepsight_baseline"')


class Entry(NamedTuple):
    """It has no line or step, so that it outlives edits to the rest of the page."""

    file: str
    guide: str
    """Empty for a page, whose id only repeats the path as it was typed."""
    photo: str
    kind: str


def entry_for(baseline: Path, file: str, guide: str, photo: str, kind: str) -> Entry:
    """Paths count from the baseline's folder, so that it holds wherever `check` is run from."""
    relative = Path(os.path.relpath(Path(file).parent.resolve() / Path(file).name, baseline.parent.resolve()))
    return Entry(relative.as_posix(), "" if Path(guide).as_posix().startswith(file) else guide, photo, kind)


class Baseline:
    """Each entry excuses one finding. Those of a page that is gone follow it to its new name."""

    def __init__(self, file: Path) -> None:
        self._file, self._entries = file, read_baseline(file)
        self._pages = {entry.file for entry in self._entries}
        gone = {page for page in self._pages if not os.path.lexists(file.parent / page)}
        self._orphans: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in self._entries:
            self._orphans[_name(entry.photo), entry.kind] += [entry] * (entry.file in gone)

    def take(self, file: str, guide: str, photo: str, kind: str) -> bool:
        """Whether the finding is a known one."""
        own = entry_for(self._file, file, guide, photo, kind)
        orphans = [] if own.file in self._pages else self._orphans.get((_name(photo), kind), [])
        # A page that moves to another folder keeps its name, and one that stays keeps its links.
        earlier = (e for e in orphans if e.guide == own.guide and (e.photo == photo or _name(e.file) == _name(file)))
        if entry := next((entry for entry in chain([own], earlier) if self._entries[entry] > 0), None):
            self._entries[entry] -= 1
        return entry is not None


def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def read_baseline(file: Path) -> Counter[Entry]:
    record = Record(parse_json(read_text(file, limits.QUESTIONS_BYTES), file), str(file))
    if record.get(VERSION_KEY) is None:
        raise InputError(f"{file}: not a baseline; make one with `stepsight check --write-baseline`")
    record.require_version(VERSION_KEY, VERSION)
    rows = (Record(row, f"{file}: finding {n}") for n, row in enumerate(record.items("findings"), 1))
    return Counter(map(_entry, rows))


def _entry(row: Record) -> Entry:
    entry = Entry(*map(row.text, Entry._fields))
    if entry.kind not in FINDING_KINDS:
        raise InputError(f'{row.where}: "kind" is {entry.kind!r}, and must be one of {", ".join(FINDING_KINDS)}')
    return entry


def baseline_text(entries: Iterable[Entry]) -> str:
    """Sorted, a finding a line, so that its changes are easy to review."""
    rows = ",\n".join(f"  {json.dumps({k: v for k, v in entry._asdict().items() if v})}" for entry in sorted(entries))
    return f'{{"{VERSION_KEY}": {VERSION}, "findings": [\n{rows}\n]}}\n'
