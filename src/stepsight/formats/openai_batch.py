"""OpenAI's Batch files: JSON Lines of requests, and of their results, joined by `custom_id`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.files import decode, parse_json
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind

MOST_BYTES, MOST_REQUESTS = 200 * limits.MEGABYTE, 50_000  # that OpenAI takes in one file
REQUESTS = Kind("a file of requests", rb'\{"custom_id": "[^"]*", "method": "POST"')


def request_line(custom_id: str, body: dict[str, Any]) -> str:
    return json.dumps({"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}) + "\n"


class BatchResults:
    """Holds only where each result lies, so that those of millions of guides fit in memory."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._places: dict[str, list[tuple[Path, int, int]]] = defaultdict(list)
        for file in files:
            try:
                self._index(file)
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from error

    def of(self, custom_id: str) -> Iterator[tuple[int | None, Any]]:
        """The status and the body of each result for this request, the last first. One that never ran has no status."""
        for file, offset, line in reversed(self._places.get(custom_id, [])):
            with file.open("rb") as stream:
                stream.seek(offset)
                result = _record(stream.readline(), file, line)
            response = Record(result.get("response") or {}, f'{result.where}: "response"')
            yield response.get("status_code"), response.get("body") or {"error": result.get("error")}

    def _index(self, file: Path) -> None:
        with file.open("rb") as stream:
            offset = 0
            for line, data in enumerate(iter(lambda: stream.readline(limits.GUIDE_BYTES + 1), b""), 1):
                limits.enforce(f"{file}:{line}", len(data), limits.GUIDE_BYTES, "bytes or more in a line")
                if decode(data, file, line).strip():
                    result = _record(data, file, line)
                    if not result.text("custom_id") or not (result.get("response") or result.get("error")):
                        kind = "a request, not its result" if result.get("body") else "no result of a batch"
                        raise InputError(f'{result.where}: {kind}; expected "custom_id", and "response" or "error"')
                    self._places[result.text("custom_id")].append((file, offset, line))
                offset = stream.tell()


def _record(data: bytes, file: Path, line: int) -> Record:
    return Record(parse_json(decode(data, file, line).strip(), file, line), f"{file}:{line}")
