import shlex
from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import note, print_jsonl, running, show
from stepsight.cli.options import Format


def demo(
    copy_to: Annotated[Path | None, typer.Option(help="Also copy the example to this new folder.")] = None,
    model: options.ModelOption = "ordered",
    output_format: options.FormatOption = Format.TEXT,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Place the pictures of an example guide, find its steps in a video, and answer a question of each kind."""
    from stepsight.api.demo import GUIDE, demo
    from stepsight.report.demo import answer_table
    from stepsight.report.placements import placement_tables

    with running():
        result = demo(copy_to=copy_to, model=model, exact=exact, device=device)
        if output_format is Format.JSONL:
            print_jsonl([*result.placements, *result.answers, *result.stills])
            return
        show("A recipe of seven steps, and eight loose pictures in no order. One of them shows a bicycle.\n")
        show(*placement_tables(result.placements))
        if result.stills:
            show("The same recipe as a video, in which the butter was not filmed and a cactus gets in the way.\n")
        show(*placement_tables(result.stills), answer_table(result.questions, result.answers))
        if copy_to:
            note(f"Next: stepsight serve {shlex.join([str(copy_to / GUIDE), str(copy_to / 'photos')])}")
        else:
            note("To try the other commands on this example: stepsight demo --copy-to example")
