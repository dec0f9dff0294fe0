from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.commands.place import RedactOption
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format


@options.with_judge
def draft(
    source: Annotated[list[str], typer.Argument(help="Videos in order; or pictures or their folder; or a .docx.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The Markdown page to write.")],
    assets: Annotated[Path | None, typer.Option(help="The folder for its pictures; else PAGE-images.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the page if it exists.")] = False,
    redact: RedactOption = False,
    steps: Annotated[
        int | None, typer.Option(help="About how many steps the video shows.", rich_help_panel=options.VIDEO)
    ] = None,
    transcribe: options.TranscribeOption = False,
    speech_model: options.SpeechModelOption = None,
    model: options.ModelOption = "ordered",
    output_format: options.FormatOption = Format.TEXT,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    judge: options.JudgeOptions = None,
) -> None:
    """Start a Markdown page from a video, a folder of pictures or a Word file."""
    from rich.text import Text

    from stepsight import draft
    from stepsight.report.terminal import one_line, shorten, table

    with running() as run:
        drafted = draft(
            source,
            output,
            assets=assets,
            steps=steps,
            overwrite=overwrite,
            redact=redact,
            transcribe=speech_model or transcribe,
            judge=judge,
            model=model,
            exact=exact,
            device=device,
            on_error=run.on_error,
        )
        if output_format is Format.JSONL:
            print_jsonl(drafted)
        elif drafted:
            rows = [
                (own.step, shorten(own.title, 50) or "-", own.words_from or "-", own.photo or "-") for own in drafted
            ]
            show(table([">Step", "Title", "Words from", "Picture"], [[Text(one_line(c)) for c in row] for row in rows]))
