from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.report.terminal import table


@options.with_judge
def answer(
    questions: options.QuestionsArgument,
    images: options.ImagesOption = None,
    model: options.ModelOption = "ordered",
    text_only: options.TextOnlyOption = False,
    official: Annotated[Path | None, typer.Option(help="Write the input of RecipeQA's official scorer here.")] = None,
    output_format: options.FormatOption = Format.TEXT,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
    thorough: options.ThoroughOption = False,
    judge: options.JudgeOptions = None,
) -> None:
    """Answer cloze, coherence and ordering questions. Choices count from 0."""
    from stepsight.api.answer import answer

    with running() as run:
        answers = answer(
            questions,
            images=images,
            model=model,
            text_only=text_only,
            official=official,
            exact=exact,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            on_error=run.on_error,
            thorough=thorough,
            judge=judge,
        )
        if output_format is Format.JSONL:
            print_jsonl(answers)
        elif answers:
            rows = [(said.qid, said.answer, "  ".join(f"{score:6.2f}" for score in said.scores)) for said in answers]
            show(table(["Question", ">Answer", "Scores"], rows))
