from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.report.terminal import shorten, table


def read(
    paths: Annotated[list[str], typer.Argument(help="Pages, folders of pages, or guides files.")],
    output_format: options.FormatOption = Format.TEXT,
) -> None:
    """Show the steps and photos of guides, as stepsight understands them."""
    from stepsight.api.read import read
    from stepsight.formats.guides_file import guide_to_json

    with running() as run:
        for guide in read(paths, on_error=run.on_error):
            if output_format is Format.JSONL:
                print_jsonl([guide_to_json(guide)])
                continue
            rows = [
                (
                    number,
                    step.line or "",
                    shorten(f"{step.title} {step.text}", 80),
                    ", ".join(shorten(p.name, 200) for p in step.photos),
                )
                for number, step in enumerate(guide.steps, 1)
            ]
            show(table([">Step", ">Line", "Text", "Photos"], rows, f"{guide.id}  {guide.title}"))
