from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.report.terminal import shorten, table

if TYPE_CHECKING:
    from stepsight.research.audit import Shortcut


def audit(
    questions: Annotated[Path, typer.Argument(help="A data set's folder, or one question file.")],
    images: options.ImagesOption = None,
    output_format: options.FormatOption = Format.TEXT,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
) -> None:
    """Say how far questions can be answered without understanding, and what their splits share."""
    from stepsight.api.audit import audit

    with running() as run:
        result = audit(
            questions,
            images=images,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            on_error=run.on_error,
        )
        if output_format is Format.JSONL:
            print_jsonl([*result.shortcuts, *result.overlaps])
            return
        names, rows = list(dict.fromkeys(found.shortcut for found in result.shortcuts)), []
        for known, own in groupby(result.shortcuts, lambda s: (s.split, s.task, f"{s.n:,}", f"{s.chance:.1f}")):
            cells = {found.shortcut: _cell(found) for found in own}
            rows.append([*known, *(cells.get(name, "") for name in names)])
        headers = ["Split", "Task", ">Questions", ">Chance", *(name[0].upper() + name[1:] for name in names)]
        show(table(headers, rows, "Accuracy without understanding, in percent"), "* The 95% interval is above chance.")
        if result.overlaps:
            shared = [
                (" and ".join(o.splits), len(o.guides), o.photos, shorten(", ".join(o.guides), 60))
                for o in result.overlaps
            ]
            show("", table(["Splits", ">Guides", ">Photos", ""], shared, "Shared between splits"))


def _cell(found: "Shortcut") -> str:
    return f"{found.accuracy:.1f} ({found.ci95[0]:.0f} to {found.ci95[1]:.0f}){' *' if found.above_chance else ''}"
