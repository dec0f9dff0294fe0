from typing import Annotated

import typer

from stepsight.cli import options
from stepsight.cli.console import print_jsonl, running, show
from stepsight.cli.options import Format
from stepsight.limits import MEGABYTE
from stepsight.report.terminal import one_line, table


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Empty it first.")] = False,
    output_format: options.FormatOption = Format.TEXT,
) -> None:
    """Show or clear the feature cache. STEPSIGHT_CACHE moves it, and STEPSIGHT_CACHE_GB caps it."""
    from stepsight.api.cache import cache

    with running():
        held = cache(clear=clear)
        if output_format is Format.JSONL:
            print_jsonl(held.features)
            return
        if held.features:
            rows = [(use.encoder, f"{use.entries:,}", f"{use.bytes / MEGABYTE:,.1f}") for use in held.features]
            show(table(["Encoder", ">Entries", ">MB"], rows))
        used, cap, models = (
            f"{size / MEGABYTE:,.0f} MB"
            for size in (sum(use.bytes for use in held.features), held.cap_bytes, held.model_bytes)
        )
        print(one_line(f"{held.folder}: {used} of features (at most {cap}), {models} of converted models"))
