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
from stepsight.checking.findings import CheckSummary
from stepsight.errors import StepsightError
from stepsight.formats.confinement import OUTSIDE, lies_in
from stepsight.formats.reading import split_procedure
from stepsight.mcp_server.job import Job
from stepsight.report.jsonl import json_line

Work = Callable[[Job], None]

_FINDING = ("file", "line", "place", "photo", "path", "kind", "confidence", "message", "repair", "evidence", "judged")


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
            def on_summary(summary: CheckSummary) -> None:
                pages = summary.guides + summary.other_pages
                job.outcome.notes += [f"Examined {summary.examined} pictures in {pages} procedures and pages."]
                job.outcome.notes += summary.notes

            shared = self._shared(job, judge)
            found = check(paths, built=built, fix=job.saves, on_summary=on_summary, **options, **shared)
            job.outcome.rows = [{key: value for key, value in _row(one).items() if key in _FINDING} for one in found]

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


def _row(result: Any) -> dict[str, Any]:
    """Without what is empty, but for a placement's step."""
    fields = json.loads(json_line(result))
    return {key: value for key, value in fields.items() if value not in (None, "", []) or key == "step"}
