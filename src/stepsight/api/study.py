import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stepsight.api.arguments import StrPath, optional_path
from stepsight.api.download import download as download_dataset
from stepsight.errors import OnError, StepsightError, fail
from stepsight.features.encoder import Runtime
from stepsight.formats.files import write_atomically
from stepsight.report.plots import study_png
from stepsight.report.studies import markdown
from stepsight.research.studies.catalogue import studies_named
from stepsight.research.studies.study import Conditions, StudyRunner, narrowed
from stepsight.research.studies.tables import StudyTable

_VERSION = {"stepsight_study": 1}


def study(
    name: str,
    dataset: StrPath,
    output: StrPath = "studies",
    *,
    other: StrPath | None = None,
    preset: str = "cpu",
    settings: Mapping[str, Any] | None = None,
    seeds: int = 1,
    models: Iterable[str] = (),
    download: bool = False,
    dry_run: bool = False,
    device: str = "auto",
    on_error: OnError = fail,
    on_failure: OnError = lambda error: None,
) -> list[StudyTable]:
    """Runs a study, or `all`, and writes NAME.md, NAME.json and NAME.png into `output`. Called again, it resumes.

    A run that fails leaves its row a `problem` and is told to `on_failure`; the others go on.
    """
    if seeds < 1:
        raise StepsightError("a study needs at least 1 seed")
    runtime, folder = Runtime(device=device), Path(output)
    conditions = Conditions(
        dataset=Path(dataset), other=optional_path(other), preset=preset, settings=settings or {}, seeds=[*range(seeds)]
    )
    chosen = {model.lower() for model in ([models] if isinstance(models, str) else models)}
    studies = narrowed(studies_named(name), chosen, conditions)
    if download:
        download_dataset("recipeqa", dataset)
    runner = StudyRunner(studies, conditions, folder, runtime, on_error)
    if dry_run:
        return []
    folder.mkdir(parents=True, exist_ok=True)
    tables = []
    for table in runner.tables(on_failure):
        record = _VERSION | asdict(conditions) | asdict(table)
        write_atomically(folder / f"{table.study}.json", json.dumps(record, indent=1, default=str) + "\n")
        write_atomically(folder / f"{table.study}.md", markdown(table, asdict(conditions)))
        write_atomically(folder / f"{table.study}.png", study_png(table))
        tables.append(table)
    return tables
