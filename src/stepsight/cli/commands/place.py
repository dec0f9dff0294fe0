import sys
from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.errors import StepsightError

RedactOption = Annotated[
    bool, typer.Option("--redact", help="Cover e-mail addresses, keys and IP addresses in the pictures' copies.")
]


@options.with_judge
def place(
    guide: Annotated[str, typer.Argument(help="A page; or a guides file, or a folder of them, that lists photos.")],
    photos: Annotated[
        list[str] | None, typer.Argument(help="Photos, folders of them, or videos.", show_default=False)
    ] = None,
    in_order: options.InOrderOption = False,
    model: options.ModelOption = "ordered",
    write: Annotated[bool, typer.Option("--write", help="Put the photos into the page.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print what --write changes; alone, write nothing.")] = False,
    assets: options.AssetsOption = None,
    redact: RedactOption = False,
    transcribe: options.TranscribeOption = False,
    speech_model: options.SpeechModelOption = None,
    chapters: Annotated[
        Path | None, typer.Option(help="Write the steps' times to this WebVTT file.", rich_help_panel=options.VIDEO)
    ] = None,
    output_format: options.FormatOption = Format.TEXT,
    engine: options.EngineOption = options.Engine.LOCAL,
    address: options.AddressOption = None,
    shard_output: options.ShardsOption = None,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
    thorough: options.ThoroughOption = False,
    judge: options.JudgeOptions = None,
) -> None:
    """Propose a step for each photo, or a video's still for each step, and put them into the page."""
    from stepsight import Placement, place
    from stepsight.report.placements import placement_tables

    waiting: list[Placement] = []

    def show_waiting() -> None:
        show(*placement_tables(waiting))
        waiting.clear()

    def report(said: Placement) -> None:
        if output_format is Format.JSONL:
            print_jsonl([said])
        elif not diff:
            if waiting and waiting[0].guide != said.guide:
                show_waiting()
            waiting.append(said)

    def print_patch(patch: bytes) -> None:
        sys.stdout.buffer.write(patch)

    with running() as run:
        if diff and output_format is Format.JSONL:
            raise StepsightError("--diff prints a patch, and cannot go with --format jsonl")
        place(
            guide,
            photos or (),
            in_order=in_order,
            model=model,
            write=write,
            assets=assets,
            redact=redact,
            transcribe=speech_model or transcribe,
            chapters=chapters,
            engine=engine,
            address=address,
            shard_output=shard_output,
            exact=exact,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            thorough=thorough,
            judge=judge,
            on_placement=report,
            on_diff=print_patch if diff else None,
            on_error=run.on_error,
        )
        show_waiting()
