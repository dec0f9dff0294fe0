"""Which pages take in the text of which others. The paths in such a part count from the page that shows it."""

import re
from collections import defaultdict
from pathlib import Path

from stepsight.formats.sites.generators.config import text_of
from stepsight.formats.sites.walking import walk

_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rst", ".adoc", ".asciidoc", ".html")
_INCLUDE = re.compile(r"(?:includ|transclud|snippet|partial|readfile|child|--8<--|:\[|!\[\[|\{!)[^\n]{0,300}", re.I)
_PAGE_NAME = re.compile(rf"(?<![\w.-])[\w.-]+(?:{'|'.join(map(re.escape, _SUFFIXES))})\b")


class Includes:
    """It goes by the files' names alone. It reads every page, so it is made only when a link or a page needs it."""

    def __init__(self, top: Path) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for page in map(Path, walk(str(top), lambda folder: _SUFFIXES, lambda error: None)):
            for name in {name for line in _INCLUDE.findall(text_of(page)) for name in _PAGE_NAME.findall(line)}:
                self._by_name[name].append(page)

    def showing(self, part: Path) -> list[Path]:
        """Also through other parts."""
        pages, seen = [part], {part}
        for page in pages:
            pages += [other for other in self._by_name.get(page.name, ()) if other not in seen]
            seen.update(self._by_name.get(page.name, ()))
        return pages[1:]
