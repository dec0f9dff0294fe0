"""Results as JSON Lines."""

import json
from dataclasses import asdict, is_dataclass
from typing import Any


def json_line(result: Any) -> str:
    """A result object or a dict. ASCII only, so that it survives any console and any way of splitting lines."""
    return json.dumps(asdict(result) if is_dataclass(result) and not isinstance(result, type) else result, default=str)
