from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import running


def mcp(
    folders: Annotated[list[Path], typer.Argument(help="All that the agent may reach. Paths count from the first.")],
    model: options.ModelOption = "ordered",
    thorough: options.ThoroughOption = False,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Let your own coding agent be the judge: a Model Context Protocol server on standard input and output."""
    from stepsight import mcp

    with running():
        mcp(folders, model=model, thorough=thorough, exact=exact, device=device)
