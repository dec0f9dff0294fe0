"""Which settings hold for the paths that `read` and `check` are given."""

import os
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from stepsight.api.arguments import Paths, StrPath, each_path
from stepsight.errors import StepsightError
from stepsight.formats.pages.blocks import Stand
from stepsight.formats.sites.settings import SiteSettings, read_settings, settings_near


def by_settings(
    paths: Paths, config: StrPath | None, site_root: StrPath | None, photos_stand: str | None
) -> list[tuple[SiteSettings, list[str]]]:
    """Each path has the settings file nearest to it. What the caller gives outranks that."""
    if photos_stand is not None and photos_stand not in list(Stand):
        raise StepsightError(f"photos cannot stand {photos_stand!r}: use {', '.join(Stand)}")
    if site_root is not None and not Path(site_root).is_dir():
        raise StepsightError(f"{site_root}: the site's root must be a folder")
    given = read_settings(Path(config)) if config else None
    by_folder: dict[Path, SiteSettings] = {}

    def settings_of(path: str) -> SiteSettings:
        absolute = Path(os.path.abspath(path))  # noqa: PTH100 - a linked page belongs to the site of the link
        folder = absolute if os.path.isdir(path) else absolute.parent  # noqa: PTH112
        if folder not in by_folder:
            found = given or settings_near(folder)
            by_folder[folder] = replace(
                found,
                site_root=Path(site_root) if site_root else found.site_root,
                photos_stand=Stand(photos_stand) if photos_stand else found.photos_stand,
            )
        return by_folder[folder]

    return [(settings, list(group)) for settings, group in groupby(each_path(paths), settings_of)]
