"""A study's NAME.json: its conditions, and its table with the runs of each row."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind
from stepsight.research.studies.rows import Study, Variant
from stepsight.research.studies.tables import StudyTable

_VERSION_KEY = "stepsight_study"
_VERSION = 1
RECORD = Kind("a study's results", rb'\s*\{\s*"stepsight_study"', "name another folder")


def record_text(table: StudyTable, conditions: Mapping[str, Any]) -> str:
    return json.dumps({_VERSION_KEY: _VERSION, **conditions, **asdict(table)}, indent=1, default=str) + "\n"


def recorded_runs(folder: Path, study: Study, row: Variant, preset: str, settings: Mapping[str, Any]) -> list[Path]:
    """Those that the same command trained for a row. It keeps them, whatever the preset has become since."""
    file = folder / f"{study.name}.json"
    if not (file.is_file() and file.stat().st_size and RECORD.holds(file)):
        return []
    record = Record(parse_json(read_text(file, limits.QUESTIONS_BYTES), file), str(file))
    record.require_version(_VERSION_KEY, _VERSION)
    if (record.text("preset"), _as_typed(record.get("settings") or {})) != (preset, _as_typed(settings)):
        return []
    rows = (Record(own, str(file)) for own in record.items("rows"))
    same = (own for own in rows if (own.text("label"), own.text("model")) == (row.label, row.model))
    return [folder / name for own in same for name in own.texts("checkpoints")]


def _as_typed(settings: Mapping[str, Any]) -> dict[str, str]:
    return {key: str(value) for key, value in settings.items()}
