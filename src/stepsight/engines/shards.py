"""Each input file's results in a file of their own, so that a later run does only what is missing."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Generic

from stepsight.engines.job import Job, Outcome, Result
from stepsight.errors import InputError, StepsightError
from stepsight.formats.writers.shard_output import ShardOutput


class Shard(Generic[Result]):
    def __init__(self, job: Job[Result], file: str, folder: Path, settings: Mapping[str, Any]) -> None:
        """`settings` are the job's, which take a while to compute."""
        source = Path(os.path.abspath(file))  # noqa: PTH100 - a link's own name is the one that its photos go by
        if source.parent.resolve() == folder.resolve():
            raise StepsightError(f"{folder}: holds the input; give --shard-output a folder of its own")
        self.job, self.file = job, file
        unique = hashlib.sha256(os.fsencode(source)).hexdigest()[:8]
        self._output = ShardOutput(folder / f"{source.stem[:60]}-{unique}.jsonl")
        content = _digest(source)
        self._made_from = {"input": file, "sha256": content, "stepsight": _own_code(), **settings}
        self.done = content is not None and self._output.is_made_from(self._made_from)

    def store(self, outcomes: Iterable[Outcome[Result]]) -> None:
        self._output.write((item for outcome in outcomes for item in outcome), self._made_from)

    def stored(self) -> Iterator[Result | InputError]:
        yield from self._output.errors()
        yield from map(self.job.from_json, self._output.results())


@cache
def _own_code() -> str:
    """A digest of the package with the weights that ship in it. A version number stays while either changes."""
    package, whole = Path(__file__).parents[1], hashlib.sha256()
    for file in sorted(package.rglob("*")):
        if file.suffix in (".py", ".json", ".safetensors"):
            whole.update(f"{file.relative_to(package).as_posix()} {_digest(file)}".encode())
    return whole.hexdigest()


def _digest(file: Path) -> str | None:
    """None where the file cannot be read, which its reader will report, or is a pipe, which can be read only once."""
    if not (file.is_file() and os.access(file, os.R_OK)):
        return None
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
