"""Remembers each page's result, so that an unchanged site is only read.

A page is known by all that its result came from: what the reader made of it, its pictures' bytes, the settings and the
code. Its past stays as it is, once the clone has it. The folders that were searched for a better file, as for a repeat,
are searched again. A page with a broken link depends on all the site's files, and is never kept.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from stepsight.checking.context import Context
from stepsight.checking.findings import CheckResult
from stepsight.checking.inventory import Inventory
from stepsight.features.cache import FeatureCache
from stepsight.features.ocr.reader import has_engine

_IN_THE_CACHE = "quiet pages"
_DECIDING_CODE = ("align", "checking", "features", "formats/media", "models/ordered")


@dataclass(frozen=True)
class QuietPage:
    key: str
    cache: FeatureCache
    context: Context

    @classmethod
    def of(cls, context: Context, inventory: Inventory, settings: object, cache: FeatureCache) -> "QuietPage":
        page, original = context.page, context.original
        known = {**inventory.not_examined, **inventory.drawings, **inventory.pictures}
        history = context.history and (context.history.is_shallow, context.sites.exchanges(context.history)[1])
        pictures = [known.get(photo) for photo in page.pictures]
        causes = (
            _code_digest(),
            has_engine(),
            settings,
            page,
            _digest(context.file.read_bytes()),
            pictures,
            original,
            history,
        )
        return cls(_digest(ascii(causes).encode()), cache, context)

    def recall(self) -> CheckResult | None:
        checksum, _, stored = (self.cache.get(_IN_THE_CACHE, self.key) or b"").partition(b" ")
        if checksum != _digest(stored).encode():
            return None
        folders, result = json.loads(stored)
        return CheckResult.from_json(result) if folders == self._states(map(Path, folders)) else None

    def remember(self, result: CheckResult) -> None:
        stored = json.dumps([self._states(self.context.searched), asdict(result)]).encode()
        self.cache.put(_IN_THE_CACHE, {self.key: f"{_digest(stored)} ".encode() + stored})

    def _states(self, folders: Iterable[Path]) -> dict[str, str]:
        usage = self.context.usage
        return {str(folder): self.context.sites.state(usage, folder) if usage else "" for folder in folders}


@cache
def _code_digest() -> str:
    """With the shipped weights. A version number would be the same for many commits."""
    package = Path(__file__).parents[1]
    files = [*package.glob("models/*.py"), *(file for part in _DECIDING_CODE for file in (package / part).rglob("*"))]
    return _digest(
        b"".join(file.read_bytes() for file in sorted(files) if file.suffix in (".py", ".json", ".safetensors"))
    )


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
