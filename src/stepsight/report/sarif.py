"""The findings of `check` in SARIF 2.1.0, which code scanning services read."""

import json
import os
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stepsight.checking.findings import Finding
from stepsight.report.findings import from_repository, level
from stepsight.report.terminal import one_line

_RULES = {
    "missing": "The page names a photo that its readers will not get.",
    "unreadable": "The file cannot be opened as a photo.",
    "duplicate": "The guide shows the same photo twice.",
    "swapped": "Two photos seem to stand at each other's steps.",
    "misplaced": "The photo seems to show another step.",
    "foreign": "The photo seems to come from another guide.",
    "contradicts": "The photo shows something else than its step says.",
    "unused": "Nothing in the site names this picture file.",
    "no-alt": "The picture has no alt text.",
    "oversized": "The picture's file is larger than the site allows.",
    "location": "The photo holds the GPS position at which it was taken.",
    "private": "The picture seems to show private data.",
    "stale": "The step was rewritten after its picture last changed.",
    "outdated": "The step names a control that its screenshot calls otherwise.",
    "untranslated": "The original page's picture changed, and this translation's did not.",
}


def sarif_log(findings: Sequence[Finding], errors: Sequence[str]) -> str:
    """`errors` are the inputs that could not be read. The run went on without them, so it did not fail."""
    rules = [{"id": kind, "shortDescription": {"text": text}} for kind, text in _RULES.items()]
    notifications = [{"level": "warning", "message": _message(error)} for error in errors]
    run = {
        "tool": {"driver": {"name": "stepsight", "version": version("stepsight"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(finding) for finding in findings],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2)


def _result(finding: Finding) -> dict[str, Any]:
    result = {
        "ruleId": finding.kind,
        "ruleIndex": list(_RULES).index(finding.kind),
        "level": level(finding),
        "message": _message(" ".join((finding.message, *finding.evidence, finding.repair))),
        "locations": [_location(finding.file, finding.line)],
        "properties": {name: getattr(finding, name) for name in ("guide", "step", "photo", "confidence")},
    }
    if finding.other:
        related = _location(finding.file, finding.other.line) | {"id": 1, "message": _message("The other step.")}
        result["relatedLocations"] = [related]
    return result


def _location(file: str | None, line: int | None) -> dict[str, Any]:
    path = from_repository(file or "")
    uri = Path(path).as_uri() if Path(path).is_absolute() else quote(os.fsencode(path))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}}


def _message(text: str) -> dict[str, str]:
    """In SARIF, square brackets make a link and braces a placeholder."""
    return {"text": re.sub(r"([\\\[\]])", r"\\\1", re.sub(r"([{}])", r"\1\1", one_line(text)))}
