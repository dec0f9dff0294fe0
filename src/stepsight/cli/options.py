"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Format(StrEnum):
    TEXT = "text"
    JSONL = "jsonl"


_ENCODERS = "Encoders"

FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="For people, or for programs.")]
QuestionsArgument = Annotated[Path, typer.Argument(help="A question file in RecipeQA's format.")]
ImagesOption = Annotated[
    Path | None, typer.Option("--images", help="The photos' folder, if not beside the file, in images/ or images-qa/.")
]
ModelOption = Annotated[str, typer.Option("--model", help="A model's name, a checkpoint folder or module:Class.")]
TextOnlyOption = Annotated[bool, typer.Option("--text-only", help="Ignore the steps' own photos in textual cloze.")]
ExactOption = Annotated[
    bool,
    typer.Option("--exact", help="Encode in float32 with transformers: the slow reference.", rich_help_panel=_ENCODERS),
]
DeviceOption = Annotated[str, typer.Option("--device", help="auto, cpu, cuda or cuda:N.", rich_help_panel=_ENCODERS)]
PhotoEncoderOption = Annotated[
    str | None, typer.Option("--photo-encoder", help="A name on Hugging Face, or a folder.", rich_help_panel=_ENCODERS)
]
TextEncoderOption = Annotated[
    str | None, typer.Option("--text-encoder", help="The same, for headings.", rich_help_panel=_ENCODERS)
]
