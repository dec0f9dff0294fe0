"""A new Markdown page, with a section and a picture for each step."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from stepsight.formats.writers.photo_markup import as_text

GAP = "TODO"
_NO_BACKSLASH_ESCAPES = re.compile(r"[<>{}|$~]|&(?=\S)")  # in Python-Markdown, or in a template that runs first
_MARKUP = re.compile(r"[\\`*_\[\]]|(?<!&)#|^[-+=]")
_COUNT = re.compile(r"^(\d+)([.)])(?= |$)")


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    picture: Path
    to_do: str
    """What the author still has to do here. It may be empty."""


def draft_page(sections: Iterable[Section], page: Path) -> str:
    blocks = [f"# {GAP}: name this guide"]
    for number, section in enumerate(sections, 1):
        blocks += [f"## {number}. {plain(section.title) or GAP}", plain(section.text)]
        blocks += [f"{GAP}: {section.to_do}" * bool(section.to_do)]
        blocks += [f"![{as_text(section.title or f'Step {number}')}]({link_to(section.picture, page)})"]
    return "\n\n".join(filter(None, blocks)) + "\n"


def plain(words: str) -> str:
    """One line that reads as it is written."""
    return escaped(" ".join("".join(letter if letter.isprintable() else " " for letter in words).split()))


def escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", _NO_BACKSLASH_ESCAPES.sub(lambda found: f"&#{ord(found[0])};", text))
    return _COUNT.sub(r"\1\\\2", text)


def link_to(file: Path, page: Path) -> str:
    path = Path(os.path.relpath(os.path.realpath(file), Path(os.path.realpath(page)).parent)).as_posix()
    return re.sub(r"[^\w./-]", lambda found: quote(os.fsencode(found[0])), path)
