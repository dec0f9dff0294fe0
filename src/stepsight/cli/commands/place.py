import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import note, print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.errors import StepsightError

_TRY_A_JUDGE = "A judge places far more: your own coding agent through `stepsight mcp`, or a server with --judge URL."

RedactOption = Annotated[
    bool, typer.Option("--redact", help="Cover e-mail addresses, keys and IP addresses in the pictures' copies.")
]
ReplaceOption = Annotated[
    bool, typer.Option("--replace", help="Put each picture in the place of the page's old one that it retakes.")
]
CropOption = Annotated[bool, typer.Option("--crop", help="Crop the copies to the controls that their step names.")]
BoxOption = Annotated[bool, typer.Option("--box", help="In the copies, box the controls that their step names.")]
CoverOption = Annotated[
    list[str] | None,
    typer.Option("--cover", metavar="L,T,R,B", help="Paint over this region of every copy, in pixels. Repeatable."),
]


def regions(typed: list[str] | None) -> list[list[int]]:
    from stepsight.placing.assets import REGION_FORM

    for text in typed or ():
        if not all(part.strip().isdecimal() for part in text.split(",")):
            raise StepsightError(f"--cover {text}: {REGION_FORM}")
    return [[int(part) for part in text.split(",")] for text in typed or ()]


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
    replace: ReplaceOption = False,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="With --replace: also in the site's other pages and translations.")
    ] = False,
    assets: options.AssetsOption = None,
    redact: RedactOption = False,
    crop: CropOption = False,
    box: BoxOption = False,
    cover: CoverOption = None,
    transcribe: options.TranscribeOption = False,
    speech_model: options.SpeechModelOption = None,
    chapters: Annotated[
        Path | None, typer.Option(help="Write the steps' times to this WebVTT file.", rich_help_panel=options.VIDEO)
    ] = None,
    loops: Annotated[
        bool,
        typer.Option("--loops", help="A short loop, where a step is a movement.", rich_help_panel=options.VIDEO),
    ] = False,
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
    from stepsight.placing.roll import SURE
    from stepsight.report.placements import placement_tables

    waiting: list[Placement] = []
    is_doubtful: Counter[bool] = Counter()

    def show_waiting() -> None:
        show(*placement_tables(waiting))
        waiting.clear()

    def report(said: Placement) -> None:
        is_doubtful[said.confidence < SURE] += not (said.repeats or said.in_guide)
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
            replace=replace,
            everywhere=everywhere,
            crop=crop,
            box=box,
            cover=regions(cover),
            transcribe=speech_model or transcribe,
            chapters=chapters,
            loops=loops,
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
        if not judge and is_doubtful[True] > is_doubtful[False]:
            note(f"{is_doubtful[True]:,} of {is_doubtful.total():,} are doubtful. {_TRY_A_JUDGE}")
