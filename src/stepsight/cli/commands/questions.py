from pathlib import Path
from typing import Annotated, Literal

import typer

from stepsight.cli import options
from stepsight.cli.console import note, print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.question import Task
from stepsight.report.terminal import table


def questions(
    guides: Annotated[list[str], typer.Argument(help="Pages, folders of pages, or guides files.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The data set's folder.")],
    seed: Annotated[int, typer.Option(help="The same seed and guides give the same files.")] = 0,
    task: Annotated[list[str] | None, typer.Option(help="Make only this task; may be repeated.")] = None,
    split_by: Annotated[str, typer.Option(help="guide, or a key of the guides, such as source.")] = "guide",
    val: Annotated[float, typer.Option(help="The share of guides for validation.")] = 0.1,
    test: Annotated[float, typer.Option(help="The share of guides for the test.")] = 0.1,
    per_guide: Annotated[
        int | None, typer.Option(help="Questions of each task; by default 8, and fewer from 500 guides up.")
    ] = None,
    min_photos: Annotated[int, typer.Option(help="Leave out guides with fewer, unless all have fewer.")] = 3,
    distractors: Annotated[
        Literal["nearest", "same-guide", "mixed"],
        typer.Option(case_sensitive=False, help="Wrong choices: look-alikes from other guides, other steps, or both."),
    ] = "nearest",
    neighbours: Annotated[int, typer.Option(help="How many look-alikes the wrong choices are drawn from.")] = 20,
    output_format: options.FormatOption = Format.TEXT,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
) -> None:
    """Make a benchmark in RecipeQA's layout from your own guides."""
    from stepsight.api.questions import questions

    with running() as run:
        splits = questions(
            guides,
            output,
            seed=seed,
            tasks=task or (),
            split_by=split_by,
            val=val,
            test=test,
            per_guide=per_guide,
            min_photos=min_photos,
            distractors=distractors,
            neighbours=neighbours,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            on_error=run.on_error,
        )
        if output_format is Format.JSONL:
            print_jsonl({"split": s.split, "task": name, "n": n} for s in splits for name, n in s.questions.items())
            return
        made = [name for name in Task if any(name in split.questions for split in splits)]
        rows = [
            ["Guides", *(f"{split.guides:,}" for split in splits)],
            ["Steps a guide", *(f"{split.steps:.2f}" for split in splits)],
            ["Words a guide", *(f"{split.words:.2f}" for split in splits)],
            ["Photos a guide", *(f"{split.photos:.2f}" for split in splits)],
            *([name, *(f"{split.questions.get(name, 0):,}" for split in splits)] for name in made),
        ]
        show(table(["", *(f">{split.split}" for split in splits)], rows, str(output)))
        note(f"`stepsight audit {output}` says how far these can be answered without understanding")
