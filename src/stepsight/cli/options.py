"""Arguments and options that several commands share."""

import functools
import inspect
import logging
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from stepsight.cli.console import running
from stepsight.errors import InputError, OnError, StepsightError, fail
from stepsight.features.judge.settings import KEY_VARIABLE, Judge
from stepsight.formats.pages.blocks import Stand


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
ThoroughOption = Annotated[
    bool, typer.Option("--thorough", help="Use the best local model: about five times slower, and a 3.5 GB download.")
]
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


# Commands that read whole sites

_PAGES = "Reading pages"

PathsArgument = Annotated[list[str], typer.Argument(help="Pages, folders of pages, or guides files.")]
StandOption = Annotated[
    Stand | None,
    typer.Option(
        "--photos-stand",
        case_sensitive=False,
        help="Whether photos stand after or before their text; else judged page by page.",
        rich_help_panel=_PAGES,
    ),
]
RootOption = Annotated[
    Path | None,
    typer.Option("--site-root", help="The folder that holds the site and all its photos.", rich_help_panel=_PAGES),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", help="Settings, in place of the nearest stepsight.toml.", rich_help_panel=_PAGES),
]


# `place` and `serve`

InOrderOption = Annotated[
    bool, typer.Option("--in-order", help="The photos were taken in step order: by capture time, else by name.")
]
AssetsOption = Annotated[
    Path | None,
    typer.Option("--assets", help="Link to copies made in this folder: upright, resized, without GPS or other data."),
]

VIDEO = "Video"

TranscribeOption = Annotated[
    bool,
    typer.Option("--transcribe", help="Hear the narration with Whisper: a 290 MB download.", rich_help_panel=VIDEO),
]
SpeechModelOption = Annotated[
    str | None,
    typer.Option(
        "--speech-model", metavar="NAME", help="Transcribe with this Whisper, by name or folder.", rich_help_panel=VIDEO
    ),
]


# Commands that can run on a cluster


class Engine(StrEnum):
    LOCAL = "local"
    RAY = "ray"


_MANY = "Many guides"

EngineOption = Annotated[
    Engine,
    typer.Option("--engine", case_sensitive=False, help="In this process, or on Ray.", rich_help_panel=_MANY),
]
AddressOption = Annotated[
    str | None,
    typer.Option("--address", help="HOST:PORT of a Ray cluster; else one is started here.", rich_help_panel=_MANY),
]
ShardsOption = Annotated[
    Path | None,
    typer.Option(
        "--shard-output",
        help="Keep each input file's results in this folder; a re-run does only what is missing.",
        rich_help_panel=_MANY,
    ),
]


# Commands that can ask a judge

JudgeOptions = Judge | None


def _judge_option(flag: str, kind: Any, metavar: str | None, text: str) -> Any:
    return Annotated[kind, typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Asking a judge")]


_JUDGE_OPTIONS = {
    "url": _judge_option(
        "--judge",
        str | None,
        "URL",
        f"Send steps and pictures to a vision-language model at this OpenAI-style base URL. Key: {KEY_VARIABLE}.",
    ),
    "model": _judge_option("--judge-model", str | None, "NAME", "That model's name on the server."),
    "requests": _judge_option(
        "--judge-requests", Path | None, "FILE", "Send nothing; write the unanswered requests as an OpenAI batch."
    ),
    "answers": _judge_option("--judge-answers", list[Path] | None, "FILE", "A batch's results; may be repeated."),
    "dry_run": _judge_option("--dry-run", bool, None, "Send nothing; count the requests, pictures and tokens."),
    "max_requests": _judge_option("--max-requests", int | None, "N", "Send or write at most this many."),
    "pictures": _judge_option("--judge-pictures", int, "N", "The most pictures in one request."),
    "pixels": _judge_option("--judge-pixels", int, "N", "The longest side of a picture as it is sent."),
    "concurrency": _judge_option("--judge-concurrency", int, "N", "The most requests at once."),
    "timeout": _judge_option("--judge-timeout", float, "SECONDS", "How long to wait for one answer."),
}


def with_judge(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the judge's options in the place of a command's parameter `judge`, and hands it them as one `Judge`."""
    defaults = {field: None if field == "answers" else getattr(Judge, field) for field in _JUDGE_OPTIONS}

    @functools.wraps(command)
    def judged(**arguments: Any) -> None:
        given = {field: arguments.pop(f"judge_{field}") for field in _JUDGE_OPTIONS}
        changed = {field: value for field, value in given.items() if value not in (defaults[field], [])}
        with running():
            judge = Judge(**changed) if changed else None
        command(**arguments, judge=judge)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "judge"] + [
        inspect.Parameter(f"judge_{field}", inspect.Parameter.KEYWORD_ONLY, default=defaults[field], annotation=option)
        for field, option in _JUDGE_OPTIONS.items()
    ]
    judged.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    judged.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return judged


# `train` and `study`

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
