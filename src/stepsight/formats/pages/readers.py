"""The readers of pages. Each declares its endings and its libraries, and is imported only when a page needs it."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from stepsight.formats.pages.blocks import Document


@dataclass(frozen=True)
class PageReader:
    name: str
    """Its module, which has `parse_NAME(content, file)`."""
    title: str
    endings: tuple[str, ...]
    libraries: tuple[str, ...] = ()
    """As they are imported."""
    takes_bytes: bool = False

    @cached_property
    def is_available(self) -> bool:
        return all(map(find_spec, self.libraries))

    def parse(self, content: str | bytes, file: Path) -> Document:
        module = importlib.import_module(f"{__package__}.{self.name}")
        parse: Callable[[Any, Path], Document] = getattr(module, f"parse_{self.name}")
        return parse(content, file)


_MARKDOWN = (".md", ".markdown", ".mdx", ".mdown", ".mdwn", ".mkd", ".mkdn", ".mdoc", ".qmd", ".rmd", ".rmarkdown")
READERS = {
    reader.name: reader
    for reader in (
        PageReader("markdown", "Markdown", _MARKDOWN, ("markdown_it", "yaml")),
        PageReader("html", "HTML", (".html", ".htm", ".xhtml"), ("justhtml", "w3lib")),
        PageReader("rst", "reStructuredText", (".rst", ".rest"), ("docutils",)),
        PageReader("asciidoc", "AsciiDoc", (".adoc", ".asciidoc")),
        PageReader("linked_data", "JSON-LD", (".jsonld", ".json")),
        PageReader("notebook", "Jupyter", (".ipynb",), ("markdown_it",)),
        PageReader("word", "Word", (".docx",), takes_bytes=True),
    )
}
ANY_TEXT = PageReader("any_text", "any text", ())
"""For the source of a built page."""
BY_ENDING = {ending: reader for reader in READERS.values() for ending in reader.endings}

_SAVE_AS_WORD = "this format is not read; save it as .docx"
_TAKE_THE_BUILD = "this format is not read; --built takes the HTML that is made of it"
DOCUMENTS_NOT_READ = {
    ".pdf": "a PDF is not read; give the file that it was made from, or open it in Word and save it as .docx",
    **dict.fromkeys((".doc", ".odt", ".rtf", ".pages"), _SAVE_AS_WORD),
    ".gdoc": "only a link to Google Docs; download the document as .docx",
}
_OTHER_MARKUP = """.astro .creole .dbk .dita .djot .docbook .ejs .erb .haml .hbs .jinja .liquid .livemd .mediawiki
.njk .org .page .php .pod .ptx .pug .rdoc .rnw .svx .tex .texi .textile .topic .typ .wiki .xml"""
MARKUP_NOT_READ = dict.fromkeys(_OTHER_MARKUP.split(), _TAKE_THE_BUILD)
"""A file of these is taken for a page if it names a picture."""
