"""The baseline file: the findings that a site had when it took up `check`, which later runs leave out."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import parse_json, read_text, write_atomically
from stepsight.formats.records import Record
from stepsight.guide import FINDING_KINDS

VERSION_KEY = "stepsight_baseline"
VERSION = 1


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


def write_baseline(file: Path, entries: Iterable[Entry]) -> None:
    """Sorted, a finding a line, so that its changes are easy to review."""
    rows = ",\n".join(f"  {json.dumps({k: v for k, v in entry._asdict().items() if v})}" for entry in sorted(entries))
    write_atomically(file, f'{{"{VERSION_KEY}": {VERSION}, "findings": [\n{rows}\n]}}\n')
