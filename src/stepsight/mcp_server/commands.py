"""The public functions as a job's work. Each is run to propose, and once more to save what was proposed."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepsight.api.arguments import ModelLike
from stepsight.api.check import check
from stepsight.api.draft import draft
from stepsight.api.place import place
from stepsight.checking.findings import CheckSummary, Finding, PassedOver
from stepsight.errors import StepsightError
from stepsight.formats.confinement import OUTSIDE, lies_in
from stepsight.formats.reading import split_procedure
from stepsight.mcp_server.job import Job
from stepsight.report.jsonl import json_line

Work = Callable[[Job], None]

_FINDING = ("file", "line", "place", "photo", "path", "kind", "confidence", "message", "repair", "evidence", "judged")
_MOST_PASSED_OVER = 20


@dataclass(frozen=True)
class Commands:
    """`judge` is the name of the agent's model, or None for the local model alone."""

    folders: Sequence[Path]
    model: ModelLike
    exact: bool
    device: str

    def check(self, paths: list[str], built: str | None, judge: str | None, **options: Any) -> Work:
        self._require_inside(*paths, built)

        def work(job: Job) -> None:
            summaries, passed_over = list[CheckSummary](), list[PassedOver]()
            told: dict[str, Any] = {"on_summary": summaries.append, "on_passed_over": passed_over.append}
            found = check(paths, built=built, fix=job.saves, **options, **told, **self._shared(job, judge))
            [summary], outcome = summaries, job.outcome
            outcome.rows, outcome.doubts = _findings(found), _findings(summary.doubts)
            outcome.notes += [f"Files: {summary.files}. Pictures examined: {summary.examined}.", *summary.notes]
            outcome.notes += [f"{where}: {why}" for where, why in passed_over[:_MOST_PASSED_OVER]]
            if len(passed_over) > _MOST_PASSED_OVER:
                outcome.notes.append(f"And {len(passed_over) - _MOST_PASSED_OVER} more such notes.")
            if any(not finding.fixable for finding in found):
                outcome.notes.append("A patch only mends links whose file is certain. Other repairs need an edit.")

        return work

    def place(self, page: str, pictures: list[str], assets: str | None, judge: str | None, **options: Any) -> Work:
        self._require_inside(split_procedure(page)[0], *pictures, assets)

        def work(job: Job) -> None:
            placed = place(page, pictures, assets=assets, write=job.saves, **options, **self._shared(job, judge))
            job.outcome.rows = list(map(_row, placed))

        return work

    def draft(self, sources: list[str], page: str, judge: str | None, **options: Any) -> Work:
        self._require_inside(*sources, page)

        def work(job: Job) -> None:
            drafted = draft(sources, page, write=job.saves, **options, **self._shared(job, judge))
            job.outcome.rows = list(map(_row, drafted))

        return work

    def _shared(self, job: Job, judge: str | None) -> dict[str, Any]:
        local = {"model": self.model, "exact": self.exact, "device": self.device}
        return local | {"judge": judge and job.judge(judge), "on_diff": job.on_diff, "on_error": job.on_error}

    def _require_inside(self, *paths: str | None) -> None:
        """Said at once. What a page links to is held to the same folders as it is read."""
        for path in filter(None, paths):
            if "\0" in path or not lies_in(Path(path), self.folders):
                raise StepsightError(f"{path}: {OUTSIDE}: {', '.join(map(str, self.folders))}")


def _findings(findings: Sequence[Finding]) -> list[dict[str, Any]]:
    return [{key: value for key, value in _row(finding).items() if key in _FINDING} for finding in findings]


def _row(result: Any) -> dict[str, Any]:
    """Without what is empty, but for a placement's step."""
    fields = json.loads(json_line(result))
    return {key: value for key, value in fields.items() if value not in (None, "", []) or key == "step"}
