"""The settings of site generators. Whatever they hold, each picture of a page beside them must be read."""

import json
import logging
from pathlib import Path
from typing import Any
from unittest.mock import patch

from fuzzing.damage import Reader, text_file
from stepsight.errors import InputError
from stepsight.formats import reading

LANGUAGES = [{"locale": "en", "default": True}, {"locale": "fi"}]
MKDOCS = {
    "docs_dir": "docs",
    "site_url": "https://example.org/a/",
    "INHERIT": "base.yml",
    "exclude_docs": "old/",
    "use_directory_urls": True,
    "theme": {"custom_dir": "theme"},
    "plugins": ["offline", {"i18n": {"docs_structure": "suffix", "languages": LANGUAGES}}],
}
HUGO = {
    "baseURL": "https://example.org/a/",
    "contentDir": "docs",
    "theme": ["a"],
    "staticDir": ["docs"],
    "uglyURLs": False,
    "defaultContentLanguage": "en",
    "languages": {"en": {}, "fi": {"contentDir": "docs"}},
    "module": {"mounts": [{"source": "docs", "target": "static/a"}], "imports": [{"path": "b"}]},
}
JEKYLL = {
    "source": ".",
    "baseurl": "/a",
    "permalink": "pretty",
    "collections": {"docs": {}},
    "include": ["_a"],
    "exclude": ["b"],
    "defaults": [{"values": {"layout": "a"}}],
}
SPHINX = {
    "project": "a",
    "extensions": ["myst_parser"],
    "html_static_path": ["docs"],
    "html_baseurl": "https://example.org/a/",
    "exclude_patterns": ["old/**"],
}
PAGE = '---\nslug: b\n---\nCut it. ![](a.png) ![](/a/A.png) <img src="../a.png"> ![](.) ![](/) ![](../../b.png)'


def as_python(settings: Any) -> str:
    return "\n".join(f"{key} = {value!a}" for key, value in settings.items()) if isinstance(settings, dict) else "1"


def read(file: Path) -> None:
    """Settings that are not understood get a warning, which counts as a refusal here."""
    page = file.parent / "docs/a.md"
    if not page.exists():
        page.parent.mkdir()
        page.write_text(PAGE)
        page.with_suffix(".png").touch()
    with patch.object(logging.Logger, "warning") as warning:
        reader = reading.Reader()
        assert str(page) in reader.files([str(file.parent)], lambda error: None) or reader.passed_over
        assert len(reader.page(str(page), lambda error: None).pictures) == 6
    if warning.called:
        raise InputError(f"{file}: not understood")


READERS = {
    "mkdocs.yml": Reader(text_file(MKDOCS, json.dumps), read),
    "hugo.json": Reader(text_file(HUGO, json.dumps), read),
    "_config.yml": Reader(text_file(JEKYLL, json.dumps), read),
    "conf.py": Reader(text_file(SPHINX, as_python), read),
}
