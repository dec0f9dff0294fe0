from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import note, print_jsonl, running, show
from stepsight.cli.options import Format


@options.with_judge
def eval(
    questions: Annotated[Path, typer.Argument(help="A question file in RecipeQA's format, or a guides file.")],
    images: options.ImagesOption = None,
    model: options.ModelOption = "ordered",
    compare: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="A second model: the paired difference, and where they disagree."),
    ] = None,
    controls: Annotated[
        bool,
        typer.Option("--controls", help="Score it again: untrained, with another guide's text, with steps shuffled."),
    ] = False,
    text_only: options.TextOnlyOption = False,
    per_question: Annotated[
        Path | None, typer.Option(help="Write each question's outcome here, as JSON Lines.")
    ] = None,
    official: Annotated[Path | None, typer.Option(help="Write the input of RecipeQA's official scorer here.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page here that explains the wrong answers.")
    ] = None,
    output_format: options.FormatOption = Format.TEXT,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
    thorough: options.ThoroughOption = False,
    judge: options.JudgeOptions = None,
) -> None:
    """Score a model on questions with answers, or its placing on guides whose photos are at their steps."""
    from stepsight.api.eval import eval
    from stepsight.report.comparisons import comparison_tables, control_tables, score_table

    with running() as run:
        result = eval(
            questions,
            images=images,
            model=model,
            compare=compare,
            controls=controls,
            text_only=text_only,
            per_question=per_question,
            official=official,
            report=report,
            exact=exact,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            on_error=run.on_error,
            thorough=thorough,
            judge=judge,
        )
        if output_format is Format.JSONL:
            compared = {comparison.task: asdict(comparison) for comparison in result.comparisons}
            for score in result.tasks:
                own = {"controls": [asdict(each) for each in result.controls if each.task is score.task]}
                origin = {"provenance": result.provenance and asdict(result.provenance)}
                print_jsonl([asdict(score) | compared.get(score.task, {}) | (own if controls else {}) | origin])
        else:
            name = result.tasks[0].model if result.tasks else model
            show(score_table(name, result.tasks))
            show(*comparison_tables(name, result.comparisons), *control_tables(result.controls))
        if unanswered := sum(score.unanswered for score in result.tasks):
            things = "placings" if hasattr(result.tasks[0], "exact") else "questions"
            note(f"{unanswered} of {len(result.questions)} {things} got no answer, and count as wrong")
