import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import note, print_jsonl, running
from stepsight.cli.options import Format

if TYPE_CHECKING:
    from stepsight.research.training.state import Epoch


def train(
    model: Annotated[str, typer.Argument(help="A model's name, or module:Class.")],
    dataset: Annotated[Path, typer.Argument(help="A folder with train.json and val.json.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The checkpoint's folder.")],
    preset: options.PresetOption = "cpu",
    assignments: options.SetOption = None,
    task: Annotated[list[str] | None, typer.Option(help="Train on this task only; may be repeated.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32, help="Of the first weights, the order and dropout.")] = 0,
    track: Annotated[
        list[str] | None, typer.Option(metavar="TRACKER", help="Log to tensorboard, or another tracker of Accelerate.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=0, help="Processes that make batches; by default some on a GPU.")
    ] = None,
    precision: Annotated[str, typer.Option(help="float32 or bfloat16; auto takes bfloat16 on a GPU.")] = "auto",
    skip_bad: options.SkipBadOption = False,
    output_format: options.FormatOption = Format.TEXT,
    device: options.DeviceOption = "auto",
) -> None:
    """Train a model. The same command resumes a run that was stopped."""
    from stepsight.api.train import train
    from stepsight.research.training.run import is_first_process

    def report(epoch: "Epoch") -> None:
        if not is_first_process():
            return
        if output_format is Format.JSONL:
            print_jsonl([epoch])
        else:
            print(f"epoch {epoch.epoch:3}  loss {epoch.loss:.4f}  validation {epoch.val_accuracy:5.1f}%", flush=True)

    with running():
        if not is_first_process():
            logging.getLogger("stepsight").setLevel(logging.ERROR)
        done = train(
            model,
            dataset,
            output,
            preset=preset,
            settings=options.settings_of(assignments),
            tasks=task or (),
            seed=seed,
            device=device,
            on_epoch=report,
            workers=workers,
            precision=precision,
            trackers=track or (),
            on_error=options.on_bad_input(skip_bad),
        )
        if is_first_process():
            note(f"{output} holds epoch {done.best.epoch}, at {done.best.val_accuracy:.1f}% in validation")
