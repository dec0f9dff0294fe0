import sys
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.errors import StepsightError


def place(
    guide: Annotated[str, typer.Argument(help="A page; or a guides file, or a folder of them, that lists photos.")],
    photos: Annotated[list[str] | None, typer.Argument(help="Photos, or folders of them.", show_default=False)] = None,
    in_order: options.InOrderOption = False,
    model: options.ModelOption = "ordered",
    write: Annotated[bool, typer.Option("--write", help="Put the photos into the Markdown page.")] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Print what --write changes; alone, write nothing.")] = False,
    assets: options.AssetsOption = None,
    output_format: options.FormatOption = Format.TEXT,
    engine: options.EngineOption = options.Engine.LOCAL,
    address: options.AddressOption = None,
    shard_output: options.ShardsOption = None,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
) -> None:
    """Propose a step for each loose photo, and put them into the page."""
    from stepsight.api.arguments import model_options
    from stepsight.api.jobs import affinity_model
    from stepsight.api.place import Placing
    from stepsight.report.placements import placement_tables

    with running() as run:
        scorer = affinity_model(model, model_options(exact, device, photo_encoder, text_encoder))
        placing, given = Placing(scorer, model, in_order, assets), [guide, *(photos or ())]
        if diff:
            if output_format is Format.JSONL:
                raise StepsightError("--diff prints a patch, and cannot go with --format jsonl")
            draft = placing.draft(given, run.on_error, writable=write)
            solution = draft.roll.settle()
            sys.stdout.buffer.write(draft.diff(solution))
            if write:
                draft.save(solution)
            return
        results = placing.placements(given, write, engine, address, shard_output, run.on_error)
        if output_format is Format.JSONL:
            print_jsonl(results)
        else:
            for drawn in placement_tables(results):
                show(drawn)
