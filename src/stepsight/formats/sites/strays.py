"""The files that a walk takes for pages, and that are no pages of the site."""

import os
import re
from collections import Counter
from pathlib import Path

from stepsight.formats.sites.generators.config import text_of
from stepsight.formats.sites.site import Site

_SHARE_OF_A_STRAY_FORMAT = 0.1
_SEVERAL_SOURCES = 3
_SET_ASIDE = re.compile(
    r"(?:^|/)_?(?:vendor|third[-_]?party|bower_components|archived?|fixtures|testdata)/"
    r"|(?:^|/)_?(?:templates?|layouts?|views|themes?)/.*\.html?$",
    re.I,
)
_OPENING = 5000
_GENERATED = re.compile(r"""<meta\s[^<>]*name=["']?generator""", re.I)
_WHOLE_PAGE = re.compile(r"\A\s*(?:---|\+\+\+)|<(?:!doctype|html|body|main|h[12])\b", re.I)


def strays_among(files: list[str], site: Site, folder: str) -> set[str]:
    """Beside a generator's pages, those that it does not build. Without one, by their folder, format and make."""
    set_aside = {file for file in files if _SET_ASIDE.search(Path(os.path.relpath(file, folder)).as_posix())}
    set_aside = set_aside if 2 * len(set_aside) < len(files) else set()
    readmes = {file for file in files if Path(file).stem.upper().startswith("README")} - set_aside
    generated = {file for file in files if site.is_generated(Path(file))}
    if generated:
        return set(files) - generated - readmes
    formats = {file: reader.name if (reader := site.reader_of(Path(file))) else "" for file in files}
    counts = Counter(formats.values())
    rare = {name for name in ("html", "linked_data") if counts[name] < _SHARE_OF_A_STRAY_FORMAT * len(files)}
    rare |= {"word"} if 2 * counts["word"] <= len(files) else set()
    strays = {file for file in files if formats[file] in rare} | set_aside
    sources = sum(formats[file] != "html" for file in set(files) - strays - readmes)
    if sources >= max(_SEVERAL_SOURCES, _SHARE_OF_A_STRAY_FORMAT * counts["html"]):
        strays.update(file for file in files if formats[file] == "html" and _is_output_or_part(Path(file)))
    return strays


def _is_output_or_part(file: Path) -> bool:
    """A committed build keeps pages whose sources are long gone."""
    opening = text_of(file)[:_OPENING]
    return bool(_GENERATED.search(opening)) or not _WHOLE_PAGE.search(opening)
