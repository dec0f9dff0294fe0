"""`unused`: a picture file that nothing in the site names."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from stepsight.checking.findings import Finding
from stepsight.checking.surroundings import Sites, absolute
from stepsight.formats.sites.settings import SiteSettings
from stepsight.formats.sites.site import Site

_CONFIDENCE = 0.9  # a template may put its name together, and other sites may link to it
_TAKEN_BY_THEIR_NAMES = ("favicon", "apple-touch-icon", "android-chrome", "mstile", "safari-pinned-tab", "featured")


def find(
    paths: Sequence[str],
    site: Site,
    sites: Sites,
    settings: SiteSettings,
    shown: Collection[str],
    changed: Collection[Path] | None,
) -> Iterator[Finding]:
    """In the folders among `paths`. `shown` are the files that the pages' readers found, in whatever way."""
    seen = {Path(file) for file in shown}
    for given in filter(os.path.isdir, paths):
        folder = absolute(Path(given))
        usage = sites.usage(site.top(folder) or folder)
        for file in usage.pictures:
            if not file.is_relative_to(folder) or file in seen or (changed is not None and file not in changed):
                continue
            seen.add(file)
            is_wanted = usage.is_used(file) or file.name.lower().startswith(_TAKEN_BY_THEIR_NAMES)
            if not is_wanted and "unused" not in settings.silenced([file]):
                name = Path(given, file.relative_to(folder)).as_posix()
                message = f"{file.name} is named by no page, setting, style sheet or script of the site."
                repair = "Delete it, or show it where it belongs."
                yield Finding(name, 1, file.name, "unused", _CONFIDENCE, message, repair, file=name, path=name)
