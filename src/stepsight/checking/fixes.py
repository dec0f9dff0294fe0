"""Makes the sure repairs: each points a link at the file that was meant."""

import difflib
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from stepsight import limits
from stepsight.checking.context import absolute
from stepsight.checking.findings import Finding
from stepsight.errors import InputError
from stepsight.formats.files import read_bytes, write_atomically
from stepsight.formats.pages.page import read_page
from stepsight.formats.sites.site import Site
from stepsight.guide import Photo

log = logging.getLogger(__name__)

_ATTEMPTS = 12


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
            write_atomically(self.file, self.after.encode())


def relinked(findings: Sequence[Finding], site: Site) -> Edit:
    """The findings are one page's. An edit counts only if the page, read again, differs in that picture alone."""
    file = Path(findings[0].file or "")
    try:
        text = read_bytes(file, limits.PAGE_BYTES).decode()
    except UnicodeDecodeError:
        log.warning("%s: not fixed, since it is not UTF-8 text", file)
        return Edit(file, "", "")
    edit = Edit(file, text, text)
    for finding in findings:
        if (mended := _mended(edit.after, finding, site)) is None:
            log.warning("%s:%s: %s could not be fixed: change it by hand", file, finding.line, finding.photo)
        else:
            edit.after = mended
            edit.mended.append(finding)
    return edit


def _mended(text: str, finding: Finding, site: Site) -> str | None:
    file, meant = Path(finding.file or ""), absolute(Path(finding.likely_file or ""))
    before = _pictures(file, text, site)
    alike = [n for n, photo in enumerate(before) if (photo.name, photo.line) == (finding.photo, finding.line)]
    if not alike:
        return None
    index = alike[-1]  # of two on one line, the second is the repeat
    for link in filter(None, dict.fromkeys([before[index].repair, site.link_to(file, meant, before[index])])):
        for attempt in islice(_replacements(text, before[index], link), _ATTEMPTS):
            after = _pictures(file, attempt, site)
            if len(after) == len(before) and after[:index] + after[index + 1 :] == before[:index] + before[index + 1 :]:
                photo = after[index]
                if photo.path and absolute(photo.path) == meant and not photo.flaw:
                    return attempt
    return None


def _replacements(text: str, photo: Photo, link: str) -> Iterator[str]:
    """First all on the photo's line, since a link around it names the same file. Then each alone, the nearest first."""
    spans = [found.span() for found in re.finditer(rf"(?<![\w./-]){re.escape(photo.name)}(?![\w-])", text)]
    distances = {span: abs(text.count("\n", 0, span[0]) + 1 - (photo.line or 0)) for span in spans}
    on_its_line = [span for span in spans if not distances[span]]
    alone = [[span] for span in sorted(spans, key=distances.__getitem__)]
    for chosen in [on_its_line, *alone] if len(on_its_line) > 1 else alone:
        changed = text
        for start, end in reversed(chosen):
            changed = changed[:start] + link + changed[end:]
        yield changed


def _pictures(file: Path, text: str, site: Site) -> tuple[Photo, ...]:
    try:
        return read_page(str(file), lambda error: None, site, text=text).pictures
    except InputError:
        return ()
