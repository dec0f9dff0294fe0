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
from stepsight.checking.rules import RULES
from stepsight.report.findings import from_repository, level
from stepsight.report.terminal import one_line


def sarif_log(findings: Sequence[Finding], errors: Sequence[str]) -> str:
    """`errors` are the inputs that could not be read. The run went on without them, so it did not fail."""
    rules = [
        {"id": rule.name, "shortDescription": {"text": rule.summary}, "defaultConfiguration": {"level": rule.level}}
        for rule in RULES.values()
    ]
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
        "ruleIndex": list(RULES).index(finding.kind),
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
