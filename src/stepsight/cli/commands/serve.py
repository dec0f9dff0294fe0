from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.commands.place import RedactOption, ReplaceOption
from stepsight.cli.console import running


@options.with_judge
def serve(
    guide: Annotated[str, typer.Argument(help="A page in Markdown, reStructuredText, AsciiDoc or HTML.")],
    photos: Annotated[list[str] | None, typer.Argument(help="New photos, folders of them, or videos.")] = None,
    in_order: options.InOrderOption = False,
    model: options.ModelOption = "ordered",
    replace: ReplaceOption = False,
    assets: options.AssetsOption = None,
    redact: RedactOption = False,
    transcribe: options.TranscribeOption = False,
    speech_model: options.SpeechModelOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    exact: options.ExactOption = False,
    device: options.DeviceOption = "auto",
    photo_encoder: options.PhotoEncoderOption = None,
    text_encoder: options.TextEncoderOption = None,
    thorough: options.ThoroughOption = False,
    judge: options.JudgeOptions = None,
) -> None:
    """Place, move, replace and retouch a guide's pictures in the browser."""
    from stepsight import serve

    with running() as run:
        serve(
            guide,
            photos or [],
            in_order=in_order,
            model=model,
            replace=replace,
            assets=assets,
            redact=redact,
            transcribe=speech_model or transcribe,
            port=port,
            open_browser=browser,
            exact=exact,
            device=device,
            photo_encoder=photo_encoder,
            text_encoder=text_encoder,
            thorough=thorough,
            judge=judge,
            on_error=run.on_error,
        )
