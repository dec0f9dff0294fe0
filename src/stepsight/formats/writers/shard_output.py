"""One shard's results as JSON Lines, and beside them a receipt that is written last and says what they came from."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import InputError, JudgeError
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.records import Record
from stepsight.formats.writing import ANYTHING, Writer

VERSION_KEY = "stepsight_format"
VERSION = 1


class ShardOutput:
    def __init__(self, file: Path) -> None:
        self.file, self.receipt = file, file.with_suffix(".done")

    def is_made_from(self, source: Mapping[str, Any]) -> bool:
        if not (self.file.is_file() and self.receipt.is_file()):
            return False
        try:
            receipt = self._read_receipt()
        except InputError:
            return False
        receipt.require_version(VERSION_KEY, VERSION)
        whole = receipt.get("bytes") == self.file.stat().st_size and not receipt.get("retry")
        return whole and receipt.get("made_from") == json.loads(json.dumps(source, default=str))

    def write(self, items: Iterable[Any], source: Mapping[str, Any]) -> None:
        """`items` are results, which are dataclasses, and errors."""
        errors: list[InputError] = []
        with Writer(inputs=[source["input"]]) as writer:
            # The names hold a digest of the input's path, so whatever has them is an earlier output, if a damaged one.
            results, receipt = writer.file(self.file, ANYTHING), writer.file(self.receipt, ANYTHING)
            receipt.remove()  # first, or a kill between the two files could leave it beside the new results
            with results.stream() as stream:
                for item in items:
                    if isinstance(item, InputError):
                        errors.append(item)
                    else:
                        stream.write(json.dumps(asdict(item), default=str).encode() + b"\n")
                size = stream.tell()
            fields = {VERSION_KEY: VERSION, "made_from": source, "bytes": size, "errors": list(map(str, errors))}
            fields["retry"] = any(isinstance(error, JudgeError) for error in errors)
            writer.commit()
            receipt.write(json.dumps(fields, indent=1, default=str) + "\n")

    def results(self) -> Iterator[dict[str, Any]]:
        with self.file.open(encoding="ascii", errors="replace") as stream:
            for number, line in enumerate(stream, 1):
                yield parse_json(line, self.file, number)

    def errors(self) -> list[InputError]:
        return [InputError(message) for message in self._read_receipt().texts("errors")]

    def _read_receipt(self) -> Record:
        return Record(parse_json(read_text(self.receipt, limits.QUESTIONS_BYTES), self.receipt), str(self.receipt))
