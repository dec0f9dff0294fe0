"""A Jupyter notebook to blocks. The lines of its cells are counted through, and each knows its place in the file."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stepsight import limits
from stepsight.errors import InputError
from stepsight.formats.media.photos import data_url_bytes
from stepsight.formats.pages.blocks import Document, Shown
from stepsight.formats.pages.builder import Builder
from stepsight.formats.pages.located_json import Text, parse_located
from stepsight.formats.pages.markdown import read_markdown

_PICTURE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def parse_notebook(text: str, file: Path) -> Document:
    try:
        notebook = parse_located(text, 1)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: broken JSON: {error.msg.removesuffix(' at')}") from error
    except ValueError as error:
        raise InputError(f"{file}: broken JSON: {error}") from error
    cells = _field(notebook, "cells")
    if not isinstance(cells, list) or not all(isinstance(cell, dict) for cell in cells):
        raise InputError(f"{file}: not a notebook of format 4; open it in Jupyter and save it again")
    builder = Builder(file)
    document, characters = builder.document, 0
    for number, cell in enumerate(cells, 1):
        kind = cell.get("cell_type")
        parts = _texts(cell.get("source")) if kind == "markdown" else _texts(cell.get("source"))[:1]
        source, lines = _joined(parts, getattr(kind, "line", 1))
        builder.line = builder.end = len(document.places) + 1
        document.places += [(line, f"cell {number}") for line in lines]
        limits.enforce(file, characters := characters + len(source), limits.PAGE_BYTES, "characters of text")
        limits.enforce(file, len(document.places), limits.PAGE_LINES, "lines of text")
        if kind == "markdown":
            _read_markdown(source, cell.get("attachments"), builder)
        elif kind == "code":
            builder.code(source)
            _read_outputs(cell.get("outputs"), f"output of cell {number}", builder)
        elif kind != "raw":
            document.problems.append((builder.line, f"the type of cell {number} is not markdown, code or raw"))
    return builder.finish()


def _read_markdown(source: str, attachments: Any, builder: Builder) -> None:
    pictures, known = builder.document.pictures, len(builder.document.pictures)
    builder.open("cell")
    read_markdown(source, builder, first_line=builder.line)
    builder.close("cell")
    for block in pictures[known:]:
        if (name := block.shown.source.removeprefix("attachment:")) != block.shown.source:
            bundle = _field(attachments, unquote(name)) or _field(attachments, name)
            if isinstance(bundle, dict) and bundle:
                block.shown = replace(block.shown, data=_bytes(next(iter(bundle.values()))))


def _read_outputs(outputs: Any, name: str, builder: Builder) -> None:
    for output in outputs if isinstance(outputs, list) else ():
        if encoded := next(filter(None, (_field(_field(output, "data"), kind) for kind in _PICTURE_TYPES)), None):
            builder.photo(Shown(name, ornament="output", data=_bytes(encoded)))


def _joined(parts: list[Text], line_of_cell: int) -> tuple[str, list[int]]:
    """A cell's text, and the file's line for each of its lines and for a gap below."""
    lines = [parts[0].line if parts else line_of_cell]
    texts = [part.replace("\r\n", "\n").replace("\r", "\n") for part in parts]
    for part, text in zip(parts, texts, strict=True):
        lines[-1:] = [part.line] * (text.count("\n") + 1)
    return "".join(texts), [*lines, lines[-1]]


def _field(holder: Any, key: str) -> Any:
    return holder.get(key) if isinstance(holder, dict) else None


def _texts(value: Any) -> list[Text]:
    """A notebook keeps a text whole, or as a list of its lines."""
    return [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, Text)]


def _bytes(encoded: Any) -> bytes:
    text = "".join(_texts(encoded))
    return text.encode() if text.lstrip().startswith("<") else data_url_bytes(f"data:;base64,{text}")
