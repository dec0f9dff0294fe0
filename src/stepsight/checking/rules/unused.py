"""`unused`: a picture file that nothing in the site names."""

import os
from collections.abc import Iterator
from pathlib import Path

from stepsight.checking.context import absolute
from stepsight.checking.findings import Finding
from stepsight.checking.rules.rule import CheckedSite, Example, Rule, Sample

_CONFIDENCE = 0.9  # a template may put its name together, and other sites may link to it
_TAKEN_BY_THEIR_NAMES = ("favicon", "apple-touch-icon", "android-chrome", "mstile", "safari-pinned-tab", "featured")


def find_in_site(checked: CheckedSite) -> Iterator[Finding]:
    """In the folders among the paths that the user gave."""
    paths, site, sites, settings, changed = (
        checked.paths,
        checked.site,
        checked.sites,
        checked.settings,
        checked.changed,
    )
    seen = {Path(file) for file in checked.shown}
    for given in filter(os.path.isdir, paths):
        folder = absolute(Path(given))
        usage = sites.usage(site.top(folder) or folder)
        for file in usage.pictures:
            if not file.is_relative_to(folder) or file in seen or (changed is not None and file not in changed):
                continue
            seen.add(file)
            is_wanted = usage.is_used(file) or file.name.lower().startswith(_TAKEN_BY_THEIR_NAMES)
            if not is_wanted and "unused" not in settings.silenced([file]) and not site.is_built_output(file):
                name = Path(given, file.relative_to(folder)).as_posix()
                message = f"{file.name} is named by no page or other text file of the site."
                repair = "Delete it, or show it where it belongs."
                yield Finding(name, 1, file.name, "unused", _CONFIDENCE, message, repair, file=name, path=name)


RULE = Rule(
    name="unused",
    summary="Nothing in the site names this picture file.",
    details="Only in the folders that are checked. "
    "A name that a template puts together, or another site's link, is not seen.",
    find_in_site=find_in_site,
    failing=[Example({"p.md": "![](a.png)", "a.png": Sample(), "b.png": Sample()})],
    passing=[Example({"p.md": "![](a.png)", "a.png": Sample(), "b.png": Sample(), "site.yml": "cover: b.png"})],
)
