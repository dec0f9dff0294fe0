"""The findings of `check` as lines: for the terminal, and as GitHub's annotations."""

import os
from pathlib import Path

from rich.text import Text

from stepsight.checking.findings import Finding
from stepsight.checking.rules import RULES
from stepsight.formats.sites.history import repository_of
from stepsight.formats.writing import Kind
from stepsight.report.terminal import one_line

FINDINGS = Kind(
    "an output of `check`",
    rb'[^\n]*: [a-z-]+ \(\d+%[^\n]*\): |\{"guide": [^\n]*"kind": |::(?:error|warning) [^\n]*title=stepsight|--- a/'
    rb'|\{\s*"\$schema": "[^"]*sarif.*"name": "stepsight"|\s*<!doctype html>.*<title>stepsight check</title>'
    rb'|<!-- stepsight: ignore-page -- a report of|<\?xml [^>]*>\s*<testsuites name="stepsight"',
)


def terminal_text(finding: Finding) -> Text:
    """It starts with `file:line:`, which editors and terminals make a link."""
    where = ":".join(str(part) for part in (finding.file, finding.line) if part)
    where = f"./{where}" if where.lstrip().startswith("::") else where  # or a CI runner would take it for a command
    where = f"{where} ({finding.place})" if finding.place else where
    is_page = Path(finding.guide).as_posix().startswith(finding.file or "")
    return Text.assemble(
        (one_line(f"{where}: " if is_page else f"{where}: guide {finding.guide}, step {finding.step}: "), "bold"),
        (finding.kind, "bold red" if level(finding) == "error" else "bold yellow"),
        one_line(f" ({percent(finding)}{', local model alone' * (finding.judged is False)}): {finding.message}"),
        *(("\n    " + one_line(line), "dim") for line in (*finding.evidence, finding.repair)),
    )


def github_annotation(finding: Finding) -> str:
    def escaped(text: object, also: str = "") -> str:
        return one_line(text).translate({ord(character): f"%{ord(character):02X}" for character in f"%{also}"})

    title = f"stepsight: {finding.kind} photo ({percent(finding)})"
    fields = {"file": from_repository(finding.file or ""), "line": finding.line, "title": title}
    properties = ",".join(f"{name}={escaped(value, ':,')}" for name, value in fields.items() if value)
    where = ":".join(str(part) for part in (fields["file"], finding.place or finding.line) if part)  # for the log
    lines = map(escaped, (f"{where}: {finding.message}", *finding.evidence, finding.repair))
    return f"::{level(finding)} {properties}::{'%0A'.join(lines)}"


def percent(finding: Finding) -> str:
    """A judgement is never rounded up to certainty."""
    return f"{finding.confidence if RULES[finding.kind].is_certain else min(finding.confidence, 0.99):.0%}"


def level(finding: Finding) -> str:
    return RULES[finding.kind].level


def from_repository(file: str) -> str:
    """Code hosts know a file only by its path from the top of the repository, wherever the command ran."""
    path = Path(os.path.abspath(file))  # noqa: PTH100 - a link goes by its own name
    outer = repository_of(Path.cwd())  # a submodule's files go by their paths in the repository around it
    top = outer if outer and path.is_relative_to(outer) else repository_of(path) or Path.cwd()
    return (path.relative_to(top) if path.is_relative_to(top) else path).as_posix()
