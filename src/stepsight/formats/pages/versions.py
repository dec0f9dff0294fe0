"""A page as a commit has it."""

from contextlib import suppress
from pathlib import Path

from stepsight.errors import InputError
from stepsight.formats.pages import source
from stepsight.formats.pages.blocks import Stand
from stepsight.formats.pages.page import Page, page_of
from stepsight.formats.pages.readers import ANY_TEXT
from stepsight.formats.sites.history import History, repository_of
from stepsight.formats.sites.site import Site


def page_at(file: Path, commit: str, site: Site, stand: Stand | None = None) -> Page | None:
    """With no commit, as it lies on disk. Its links are followed in today's files. None if it cannot be read."""
    reader, top = site.reader_of(file) or ANY_TEXT, repository_of(file)
    with suppress(InputError):
        if not commit:
            document = source.read(file, reader)
        elif top and (data := History(top).data_at(file, commit)) is not None:
            document = source.parse(data if reader.takes_bytes else source.text_of_page(data, file), file, reader)
        else:
            return None
        return page_of(document, str(file), lambda error: None, site.apart(), stand)
    return None
