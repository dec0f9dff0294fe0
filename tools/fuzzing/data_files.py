"""Guides files, questions, settings and baselines."""

import copy
import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from fuzzing.damage import Reader, text_file
from stepsight.errors import InputError
from stepsight.formats.datasets.recipeqa import read_entries
from stepsight.formats.guides_file import guide_to_json, read_guides_file
from stepsight.formats.media.photos import content_digest
from stepsight.formats.sites.baseline import read_baseline
from stepsight.formats.sites.settings import read_settings
from stepsight.guide import Photo
from stepsight.question import Question

QUESTIONS = Path(__file__).parents[2] / "src/stepsight/example/questions.json"
GUIDE = {
    "id": "tea",
    "title": "Thé",
    "steps": [{"title": "Boil", "text": "Boil the water.", "images": ["a.jpg", "data:image/png;base64,AAAA"]}, {}],
    "photos": ["roll/b.jpg", "https://example.org/c.jpg"],
    "stepsight_format": 1,
    "source": "mine",
}
SETTINGS = {
    "version": 1,
    "threshold": 0.5,
    "exclude": ["drafts/", "*.tmp.md"],
    "ignore": ["foreign"],
    "ignore-files": {"old/**": ["all"]},
    "baseline": "known.json",
    "site-root": "docs",
    "photos-stand": "after",
}
BASELINE = {
    "stepsight_baseline": 1,
    "findings": [{"file": "a.md", "photo": "a.jpg", "kind": "missing"}, {"guide": "tea", "kind": "swapped"}],
}


def as_toml(value: Any, between: str = "\n") -> str:
    if isinstance(value, dict):
        pairs = between.join(f"{json.dumps(key)} = {as_toml(item, ', ')}" for key, item in value.items())
        return pairs if between == "\n" else f"{{{pairs}}}"
    if isinstance(value, list):
        return f"[{', '.join(as_toml(item, ', ') for item in value)}]"
    return repr(value) if isinstance(value, float) else json.dumps("" if value is None else value)


def as_lines(guides: Any) -> str:
    return "\n".join(map(json.dumps, guides if isinstance(guides, list) else [guides]))


def text_of(file: Path) -> str:
    data = file.read_bytes()
    return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")


def field(record: Any, key: str) -> list[Any]:
    return {name.lower(): value for name, value in record.items()}.get(key) or []


def open_all(photos: Any) -> None:
    for photo in photos:
        if isinstance(photo, Photo) and photo.source:
            with suppress(InputError):
                content_digest(photo.source)


def read_guides(file: Path) -> None:
    errors: list[InputError] = []
    guides = list(read_guides_file(file, errors.append))
    lines = re.split(r"\r\n|\r|\n", text_of(file))
    if any(re.search("holds no guide|indented JSON|jsonl: UTF-16 without", str(error)) for error in errors):
        raise errors[-1]
    assert len(guides) + len(errors) == sum(bool(line.removeprefix("\ufeff").strip()) for line in lines)
    for guide in guides:
        steps = field(json.loads(lines[guide.line - 1].removeprefix("\ufeff").strip()), "steps")
        names = [[name for name in field(step, "images") if name is not None and str(name).strip()] for step in steps]
        assert [len(step.photos) for step in guide.steps] == list(map(len, names))
        assert all(step.text or not field(given, "text") for step, given in zip(guide.steps, steps, strict=True))
        json.dumps(guide_to_json(guide))
        open_all([*guide.loose_photos, *(photo for _, photo in guide.placed_photos)])
    if errors:
        raise errors[0]


def read_questions(file: Path) -> None:
    entries, document = read_entries(file), json.loads(text_of(file))
    for entry, record in zip(entries, document if isinstance(document, list) else field(document, "data"), strict=True):
        if isinstance(entry, Question):
            assert len(entry.steps) == len(field(record, "context"))
            assert len(entry.choices) == len(field(record, "choice_list"))
            open_all([*entry.items, *(item for choice in entry.choices for item in choice)])
    for error in (entry for entry in entries if isinstance(entry, InputError)):
        raise error


def read_site_settings(file: Path) -> None:
    settings, table = read_settings(file), tomllib.loads(text_of(file))
    assert len(settings.exclude) == len(field(table, "exclude"))
    assert len(settings.ignore_files) == len(field(table, "ignore-files"))
    assert (settings.threshold or []) == field(table, "threshold")
    settings.excludes(str(file))
    settings.silenced([file])


def read_known_findings(file: Path) -> None:
    assert read_baseline(file).total() == len(field(json.loads(text_of(file)), "findings"))


READERS = {
    "guides.jsonl": Reader(text_file([GUIDE, copy.deepcopy(GUIDE)], as_lines), read_guides),
    "questions.json": Reader(text_file(json.loads(QUESTIONS.read_bytes()), json.dumps), read_questions),
    "stepsight.toml": Reader(text_file(SETTINGS, as_toml), read_site_settings),
    "baseline.json": Reader(text_file(BASELINE, json.dumps), read_known_findings),
}
