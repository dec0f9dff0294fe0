from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stepsight.api.arguments import Paths, StrPath, each_path, optional_path
from stepsight.api.download import download as download_dataset
from stepsight.errors import OnError, StepsightError, fail
from stepsight.features.encoder import Runtime
from stepsight.formats.writing import Output, Writer
from stepsight.report import study_files
from stepsight.report.plots import PLOT, study_png
from stepsight.research.studies.catalogue import studies_named
from stepsight.research.studies.record import RECORD, record_text
from stepsight.research.studies.study import Conditions, StudyRunner, narrowed
from stepsight.research.studies.tables import StudyTable
from stepsight.research.training.plan import canonical

_KINDS = {"json": RECORD, "md": study_files.MARKDOWN, "csv": study_files.CSV, "tex": study_files.LATEX, "png": PLOT}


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
    add: Paths = (),
    controls: bool = True,
    split: str = "test",
    test_on: StrPath | None = None,
) -> list[StudyTable]:
    """Runs a study, or `all`, and writes NAME.md, .csv, .tex, .json and .png into `output`. Called again, it resumes.

    `add` gives further models a row: a checkpoint is tested as it is, and a trainable class is trained like the rest.
    `test_on` is a data set to score in place of `dataset`; the runs are the same.
    A run that fails leaves its row a `problem` and is told to `on_failure`; the others go on.
    """
    if seeds < 1:
        raise StepsightError("a study needs at least 1 seed")
    if split not in ("test", "val"):
        raise StepsightError(f"unknown split {split!r}: use test or val")
    runtime, folder = Runtime(device=device), Path(output)
    conditions = Conditions(
        dataset=Path(dataset),
        other=optional_path(other),
        preset=preset,
        settings=settings or {},
        seeds=[*range(seeds)],
        controls=controls,
        split=split,
        test_on=optional_path(test_on),
    )
    chosen = set(map(canonical, [models] if isinstance(models, str) else models))
    studies = narrowed(studies_named(name), chosen, list(map(canonical, each_path(add))), conditions)
    if download:
        download_dataset("recipeqa", dataset)
    runner, tables = StudyRunner(studies, conditions, folder, runtime, on_error), []

    def claimed(writer: Writer, name: str) -> dict[str, Output]:
        return {suffix: writer.file(folder / f"{name}.{suffix}", kind) for suffix, kind in _KINDS.items()}

    for name in runner.names:  # before hours of training; other processes may write the same tables meanwhile
        claimed(Writer(inputs=[dataset, other, test_on]), name)
    for table in () if dry_run else runner.tables(on_failure):
        with Writer(inputs=[dataset, other, test_on]) as writer:
            files = claimed(writer, table.study)
            files["json"].write(record_text(table, asdict(conditions)))
            files["md"].write(study_files.markdown(table, asdict(conditions)))
            files["csv"].write(study_files.csv_text(table))
            files["tex"].write(study_files.latex(table))
            files["png"].write(study_png(table))
        tables.append(table)
    return tables
