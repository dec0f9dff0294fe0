"""What `train` and `study` share."""

import logging
from typing import Annotated

import typer

from stepsight.errors import InputError, OnError, StepsightError, fail

PresetOption = Annotated[str, typer.Option("--preset", help="cpu: small and quick; paper: the published sizes.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting; may be repeated.")
]
SkipBadOption = Annotated[
    bool, typer.Option("--skip-bad", help="Warn of a bad question or photo and leave it out, instead of stopping.")
]


def settings_of(assignments: list[str] | None) -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise StepsightError(f"--set {assignment}: expected KEY=VALUE")
        settings[key] = value
    return settings


def on_bad_input(skip_bad: bool) -> OnError:
    def warn(error: InputError) -> None:
        logging.getLogger("stepsight").warning("%s", error)

    return warn if skip_bad else fail
