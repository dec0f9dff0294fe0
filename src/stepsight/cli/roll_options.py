"""The options that `place` and `serve` share."""

from pathlib import Path
from typing import Annotated

import typer

InOrderOption = Annotated[
    bool, typer.Option("--in-order", help="The photos were taken in step order: by capture time, else by name.")
]
AssetsOption = Annotated[
    Path | None,
    typer.Option("--assets", help="Link to copies made in this folder: upright, resized, without GPS or other data."),
]
