"""The options of the commands that can run on a cluster."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Engine(StrEnum):
    LOCAL = "local"
    RAY = "ray"


_PANEL = "Many guides"

EngineOption = Annotated[
    Engine,
    typer.Option("--engine", case_sensitive=False, help="In this process, or on Ray.", rich_help_panel=_PANEL),
]
AddressOption = Annotated[
    str | None,
    typer.Option("--address", help="HOST:PORT of a Ray cluster; else one is started here.", rich_help_panel=_PANEL),
]
ShardsOption = Annotated[
    Path | None,
    typer.Option(
        "--shard-output",
        help="Keep each input file's results in this folder; a re-run does only what is missing.",
        rich_help_panel=_PANEL,
    ),
]
