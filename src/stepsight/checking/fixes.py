"""Makes the sure repairs: each points a link at the file that was meant."""

import difflib
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stepsight import limits
from stepsight.checking.context import absolute
from stepsight.checking.findings import Finding
from stepsight.errors import InputError
from stepsight.formats.files import read_bytes
from stepsight.formats.pages.page import read_page
from stepsight.formats.sites.site import Site
from stepsight.formats.writers import links
from stepsight.formats.writing import Writer
from stepsight.guide import Photo

log = logging.getLogger(__name__)


@dataclass
class Edit:
    file: Path
    before: str
    after: str
    mended: list[Finding] = field(default_factory=list)

    def diff(self) -> str:
        """As `git apply` and `patch -p1` take it."""
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (self.before, self.after))
        name = self.file.as_posix().lstrip("/")
        lines = difflib.unified_diff(before, after, f"a/{name}", f"b/{name}")
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def save(self) -> None:
        if self.mended:
            with Writer(inputs=[self.file]) as writer:
                writer.edit(self.file, self.before.encode()).write(self.after)


def relinked(findings: Sequence[Finding], site: Site) -> Edit:
    """The findings are one page's. An edit counts only if the page, read again, differs in that picture alone."""
    file = Path(findings[0].file or "")
    try:
        text = read_bytes(file, limits.PAGE_BYTES).decode()
    except UnicodeDecodeError:
        log.warning("%s: not fixed, since it is not UTF-8 text", file)
        return Edit(file, "", "")
    pictures = _pictures(file, text, site)
    # Of two on one line, the second is the repeat.
    indices = {(photo.name, photo.line): index for index, photo in enumerate(pictures)}
    wanted = {}
    for finding in findings:
        if (index := indices.get((finding.photo, finding.line))) is not None:
            meant, photo = absolute(Path(finding.likely_file or "")), pictures[index]
            spellings = dict.fromkeys([photo.repair, site.link_to(file, meant, photo) or ""])
            wanted[index] = links.NewLink(meant, list(filter(None, spellings)))
    after, done = links.relinked(text, pictures, wanted, lambda text: _pictures(file, text, site))
    edit = Edit(file, text, after)
    for finding in findings:
        if indices.get((finding.photo, finding.line)) in done:
            edit.mended.append(finding)
        else:
            log.warning("%s:%s: %s could not be fixed: change it by hand", file, finding.line, finding.photo)
    return edit


def _pictures(file: Path, text: str, site: Site) -> tuple[Photo, ...]:
    try:
        return read_page(str(file), lambda error: None, site, text=text).pictures
    except InputError:
        return ()
