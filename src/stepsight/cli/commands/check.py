import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from stepsight.cli import options
from stepsight.cli.console import note, running
from stepsight.errors import InputError

_ADOPTING = "Adopting it on an old site"


class Report(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"
    GITHUB = "github"
    SARIF = "sarif"
    HTML = "html"


def check(
    paths: options.PathsArgument,
    model: options.ModelOption = "ordered",
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Only missing, unreadable and duplicate photos: quick, no download.")
    ] = False,
    threshold: Annotated[
        float | None, typer.Option("--threshold", help="The least confidence to report, from 0 to 1. Lower is keener.")
    ] = None,
    output_format: Annotated[
        Report, typer.Option("--format", case_sensitive=False, help="For people, programs, GitHub or a browser.")
    ] = Report.TEXT,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write the findings to this file.")] = None,
    fetch_remote: Annotated[bool, typer.Option("--fetch-remote", help="Download and check remote photos.")] = False,
    baseline: Annotated[
        Path | None, typer.Option("--baseline", help="Leave out the findings in this file.", rich_help_panel=_ADOPTING)
    ] = None,
    write_baseline: Annotated[
        Path | None,
        typer.Option("--write-baseline", help="Record today's findings in this file.", rich_help_panel=_ADOPTING),
    ] = None,
    photos_stand: options.StandOption = None,
    site_root: options.RootOption = None,
    config: options.ConfigOption = None,
    engine: options.EngineOption = options.Engine.LOCAL,
    address: options.AddressOption = None,
    shard_output: options.ShardsOption = None,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
) -> None:
    """Find missing, unreadable, duplicate, swapped, misplaced and foreign photos. Exits with 1 if there are any."""
    from stepsight.api.arguments import model_options
    from stepsight.api.check import CheckRun, downloading
    from stepsight.api.jobs import affinity_model
    from stepsight.api.sites import by_settings
    from stepsight.report import findings as lines
    from stepsight.report.jsonl import json_line

    errors: list[str] = []
    with running() as run, downloading(fetch_remote) as downloads:

        def on_error(error: InputError) -> None:
            errors.append(str(error))
            run.on_error(error)

        scorer = None if no_model else affinity_model(model, model_options(exact, device, photo_encoder, text_encoder))
        checking = CheckRun(scorer, "" if no_model else model, threshold, baseline, write_baseline, downloads)
        sites = by_settings(paths, config, site_root, photos_stand)
        findings = checking.findings(sites, engine, address, shard_output, on_error)
        if output_format is Report.SARIF:
            from stepsight.report.sarif import sarif_log

            _write([sarif_log(list(findings), errors)], output)
        elif output_format is Report.HTML:
            from stepsight.report.findings_page import findings_page

            found = list(findings)
            _write([findings_page(found, lines.summary(checking.tally, not no_model), errors, downloads)], output)
        else:
            line_of = {Report.JSONL: json_line, Report.GITHUB: lines.github_annotation}.get(output_format)
            _write(map(line_of or lines.terminal_text, findings), output)
        note(lines.summary(checking.tally, not no_model))
        if write_baseline:
            note(f"Recorded in {write_baseline}. Pass it as --baseline, or name it in the settings.")
    if checking.tally.findings and not write_baseline:
        raise typer.Exit(1)


def _write(texts: Iterable[Any], output: Path | None) -> None:
    from stepsight.formats.files import write_atomically

    if output:
        write_atomically(output, "".join(f"{text}\n" for text in texts))
        return
    for text in texts:
        if isinstance(text, str) or not sys.stdout.isatty():
            print(text, flush=True)
        else:
            from rich.console import Console

            Console(highlight=False, soft_wrap=True).print(text)
