"""The findings of `check` as lines: for the terminal, and as GitHub's annotations."""

import os
from pathlib import Path

from rich.text import Text

from stepsight.checking.findings import CheckSummary, Finding
from stepsight.report.terminal import one_line

CERTAIN_KINDS = ("missing", "unreadable")


def terminal_text(finding: Finding) -> Text:
    """It starts with `file:line:`, which editors and terminals make a link."""
    where = ":".join(str(part) for part in (finding.file, finding.line) if part)
    where = f"./{where}" if where.lstrip().startswith("::") else where  # or a CI runner would take it for a command
    is_page = Path(finding.guide).as_posix().startswith(finding.file or "")
    return Text.assemble(
        (one_line(f"{where}: " if is_page else f"{where}: guide {finding.guide}, step {finding.step}: "), "bold"),
        (finding.kind, "bold red" if finding.kind in CERTAIN_KINDS else "bold yellow"),
        one_line(f" ({percent(finding)}): {finding.message}"),
        ("\n    " + one_line(finding.repair), "dim"),
    )


def github_annotation(finding: Finding) -> str:
    def escaped(text: object, also: str = "") -> str:
        return one_line(text).translate({ord(character): f"%{ord(character):02X}" for character in f"%{also}"})

    title = f"stepsight: {finding.kind} photo ({percent(finding)})"
    fields = {"file": from_working_folder(finding.file or ""), "line": finding.line, "title": title}
    properties = ",".join(f"{name}={escaped(value, ':,')}" for name, value in fields.items() if value)
    return f"::{level(finding)} {properties}::{escaped(finding.message)}%0A{escaped(finding.repair)}"


def percent(finding: Finding) -> str:
    """A judgement is never rounded up to certainty."""
    return f"{finding.confidence if finding.kind in CERTAIN_KINDS else min(finding.confidence, 0.99):.0%}"


def level(finding: Finding) -> str:
    return "error" if finding.kind in CERTAIN_KINDS else "warning"


def from_working_folder(file: str) -> str:
    """Code hosts know a file only by its path in the repository."""
    path = Path(os.path.abspath(file))  # noqa: PTH100 - a link goes by its own name
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def summary(tally: CheckSummary) -> str:
    found = counted(tally.findings, "finding") if tally.findings else "No findings"
    sentences = [
        f"{found} among {counted(tally.examined, 'photo')} in {counted(tally.guides, 'guide')} "
        f"({counted(tally.files, 'file')} read)."
    ]
    unseen = {"SVG drawing": tally.drawings, "remote photo": tally.remote, "embedded or computed photo": tally.embedded}
    if any(unseen.values()):
        sentences.append(f"Not examined: {', '.join(counted(n, thing) for thing, n in unseen.items() if n)}.")
    if tally.silenced:
        sentences.append(f"Silenced: {tally.silenced:,}.")
    if tally.in_baseline:
        sentences.append(f"In the baseline: {tally.in_baseline:,}.")
    if not tally.used_model:
        sentences.append("Without a model, swapped, misplaced and foreign photos are not looked for.")
    return " ".join(sentences)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
