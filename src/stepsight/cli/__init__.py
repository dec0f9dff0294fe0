"""The `stepsight` command. A command imports the library only when it runs, so `--help` answers at once."""

import importlib
import os
import pkgutil
import sys
from typing import Annotated

import typer

from stepsight.cli import commands

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"stepsight {version('stepsight')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Understand step-by-step guides with photos: place photos, catch wrong ones, answer questions."""


for _module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app()
