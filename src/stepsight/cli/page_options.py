"""The arguments and options of the commands that read whole sites."""

from pathlib import Path
from typing import Annotated

import typer

from stepsight.formats.pages.blocks import Stand

_PANEL = "Reading pages"

PathsArgument = Annotated[list[str], typer.Argument(help="Pages, folders of pages, or guides files.")]
StandOption = Annotated[
    Stand | None,
    typer.Option(
        "--photos-stand",
        case_sensitive=False,
        help="Whether photos stand after or before their text; else judged page by page.",
        rich_help_panel=_PANEL,
    ),
]
RootOption = Annotated[
    Path | None,
    typer.Option("--site-root", help="The folder that holds the site and all its photos.", rich_help_panel=_PANEL),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", help="Settings, in place of the nearest stepsight.toml.", rich_help_panel=_PANEL),
]
