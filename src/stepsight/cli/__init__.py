"""The `stepsight` command. A command imports the library only when it runs, so `--help` answers at once."""

import gc
import importlib
import os
import pkgutil
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from stepsight.cli import commands
from stepsight.cli.failures import explained
from stepsight.cli.help import name_values
from stepsight.machine import core_quota


class _Program(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        name_values(self, ctx)
        super().format_help(ctx, formatter)


class _Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        name_values(self, ctx)
        super().format_help(ctx, formatter)

    def invoke(self, ctx: Any) -> Any:
        with explained():
            return super().invoke(ctx)


app = typer.Typer(cls=_Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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
    app.command(cls=_Command)(getattr(importlib.import_module(f"{commands.__name__}.{_module.name}"), _module.name))


def main() -> None:
    gc.set_threshold(50_000)  # importing and parsing make many small objects, and little garbage
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if quota := core_quota():
        os.environ.setdefault("OMP_NUM_THREADS", str(quota))  # NumPy and PyTorch read it as they load
    # Like Ctrl-C, a polite kill then removes what is half written.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app()
