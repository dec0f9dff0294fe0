from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running
from stepsight.cli.options import Format
from stepsight.report.terminal import one_line


def download(
    name: Annotated[str, typer.Argument(help="The data set: recipeqa (2.5 GB).")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Its folder; by default its name.")] = None,
    mirror: Annotated[str | None, typer.Option(metavar="URL", help="A server that has the same files.")] = None,
    photos: Annotated[bool, typer.Option(help="Without them, only text models can be trained.")] = True,
    verify: Annotated[bool, typer.Option(help="Compare sizes and SHA-256 hashes with the known ones.")] = True,
    output_format: options.FormatOption = Format.TEXT,
) -> None:
    """Fetch, verify and unpack a data set. The same command resumes a download that broke off."""
    from stepsight.api.download import download

    with running():
        folder = download(name, output, mirror=mirror, photos=photos, verify=verify)
        if output_format is Format.JSONL:
            print_jsonl([{"dataset": str(folder)}])
        else:
            print(one_line(folder))
