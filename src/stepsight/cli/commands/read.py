from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.report.terminal import shorten, table


def read(
    paths: options.PathsArgument,
    output_format: options.FormatOption = Format.TEXT,
    model: options.ModelOption = "ordered",
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Go by the markup alone, even where it leaves a photo's step open.")
    ] = False,
    photos_stand: options.StandOption = None,
    site_root: options.RootOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Show the steps and photos of guides, as stepsight understands them."""
    from stepsight.api.read import read
    from stepsight.formats.guides_file import guide_to_json

    with running() as run:
        for guide in read(
            paths,
            model=None if no_model else model,
            photos_stand=photos_stand,
            site_root=site_root,
            config=config,
            on_error=run.on_error,
        ):
            if output_format is Format.JSONL:
                print_jsonl([guide_to_json(guide)])
                continue
            rows = [
                (
                    number,
                    step.line or "",
                    shorten(": ".join(filter(None, (step.title, step.text))), 80),
                    ", ".join(shorten(photo.name, 200) for photo in step.photos),
                )
                for number, step in enumerate(guide.steps, 1)
            ]
            show(table([">Step", ">Line", "Text", "Photos"], rows, f"{guide.id}  {guide.title}"))
