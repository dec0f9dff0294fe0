from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running
from stepsight.cli.options import Format


def encode(
    guides: Annotated[list[str], typer.Argument(help="Guides files, folders of them, or pages.")],
    model: options.ModelOption = "ordered",
    output_format: options.FormatOption = Format.TEXT,
    engine: options.EngineOption = options.Engine.LOCAL,
    address: options.AddressOption = None,
    shard_output: options.ShardsOption = None,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
) -> None:
    """Extract the features of guides into the cache; --format jsonl prints each photo's."""
    from stepsight.api.encode import encode

    with running() as run:
        results = encode(
            guides,
            model=model,
            engine=engine,
            address=address,
            shard_output=shard_output,
            exact=exact,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            on_error=run.on_error,
        )
        if output_format is Format.JSONL:
            print_jsonl(results)
        else:
            print(f"Sets of photo features: {sum(1 for _ in results):,}")
