from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from stepsight.cli import options
from stepsight.cli.console import note, print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.report.terminal import one_line, table


def study(
    name: Annotated[
        str,
        typer.Argument(
            help="latent-alignment, latent-ladder, tmeg, ladder, entity-edges, ablations, balance, transfer, or all."
        ),
    ],
    dataset: Annotated[Path, typer.Argument(help="A folder with train.json, val.json and test.json.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="For tables, plots and runs. Studies in one folder share runs.")
    ] = Path("studies"),
    other: Annotated[Path | None, typer.Option(help="The second data set, for transfer.")] = None,
    preset: options.PresetOption = "cpu",
    assignments: options.SetOption = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many times each row is trained, with seeds from 0.")] = 1,
    model: Annotated[list[str] | None, typer.Option(help="Only the rows of this model; may be repeated.")] = None,
    add: Annotated[
        list[str] | None,
        typer.Option(metavar="MODEL", help="A further row: a checkpoint or module:Class; may be repeated."),
    ] = None,
    controls: Annotated[bool, typer.Option(help="Test each run again: untrained, and with its text spoilt.")] = True,
    split: Annotated[str, typer.Option(help="What is scored: test, or val while you still choose settings.")] = "test",
    test_on: Annotated[
        Path | None, typer.Option(metavar="DATASET", help="Score this data set instead, with the same runs.")
    ] = None,
    download: Annotated[bool, typer.Option("--download", help="First download RecipeQA into DATASET.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the data and count the runs; do none.")] = False,
    skip_bad: options.SkipBadOption = False,
    output_format: options.FormatOption = Format.TEXT,
    device: options.DeviceOption = "auto",
) -> None:
    """Reproduce a table of the papers, with intervals. The same command resumes a study that was stopped."""
    from stepsight.api.study import study
    from stepsight.report.studies import notes, sections

    with running() as run:
        tables = study(
            name,
            dataset,
            output,
            other=other,
            preset=preset,
            settings=options.settings_of(assignments),
            seeds=seeds,
            models=model or (),
            add=add or (),
            controls=controls,
            split=split,
            test_on=test_on,
            download=download,
            dry_run=dry_run,
            device=device,
            on_error=options.on_bad_input(skip_bad),
            on_failure=run.on_error,
        )
        for done in tables:
            if output_format is Format.JSONL:
                print_jsonl({"study": done.study, **asdict(row)} for row in done.rows)
            else:
                for title, headers, rows in sections(done):
                    stacked = [[Text(one_line(cell).replace(" (", "\n(")) for cell in row] for row in rows]
                    show(table(headers, stacked, title))
                show(*map(one_line, notes(done)), "")
            note(f"Wrote {output / done.study}.md, .csv, .tex, .json and .png")
