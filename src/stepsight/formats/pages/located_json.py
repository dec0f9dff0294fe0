"""JSON whose strings know their lines."""

import json
import json.scanner
import re
from bisect import bisect
from typing import Any


class Text(str):
    line = 1


def parse_located(text: str, first_line: int) -> Any:
    line_starts = [found.end() for found in re.finditer("\n", text)]

    def parse_string(source: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = json.decoder.scanstring(source, start, strict)  # type: ignore[attr-defined]
        located = Text(value.encode(errors="replace").decode())  # JSON can spell half a surrogate pair
        located.line = first_line + bisect(line_starts, start)
        return located, end

    decoder: Any = json.JSONDecoder(strict=False)  # sites leave raw line ends in their strings
    decoder.parse_string = parse_string
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    return decoder.decode(text)
