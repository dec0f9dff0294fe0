from pathlib import Path
from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import note, running


def explain(
    source: Annotated[str, typer.Argument(help="A question file, a page or a guides file.")],
    photos: Annotated[
        list[str] | None, typer.Argument(help="A guide's loose photos, their folders, or videos.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The page to write.")] = Path("explanation.html"),
    subject: Annotated[
        str | None,
        typer.Option("--id", help="The question's qid or the guide's id; else the first that fits."),
    ] = None,
    images: options.ImagesOption = None,
    model: options.ModelOption = "ordered",
    in_order: Annotated[bool, typer.Option("--in-order", help="The loose photos were taken in step order.")] = False,
    no_graph: Annotated[bool, typer.Option("--no-graph", help="Leave out the entity graph and its detector.")] = False,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Write a page that shows what a model saw in a question or a guide: similarities and the entity graph."""
    from stepsight.api.explain import explain

    with running() as run:
        page = explain(
            source,
            photos or (),
            output=output,
            id=subject,
            images=images,
            model=model,
            in_order=in_order,
            graph=not no_graph,
            exact=exact,
            device=device,
            on_error=run.on_error,
        )
        note(f"Wrote {page}")
