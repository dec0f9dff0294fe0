"""Keeps the corrections that the page does not hold, so that the next `serve` of the same files goes on with them."""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from pydantic import TypeAdapter

from stepsight.errors import StepsightError
from stepsight.features.cache import cache_folder
from stepsight.formats.writing import ANYTHING, Writer
from stepsight.web.choices import Choices
from stepsight.web.reading import Known

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kept:
    choices: Choices
    known: Known
    version: Literal[1] = 1


class Recovery:
    def __init__(self, given: Sequence[str]) -> None:
        page, *pictures = map(os.path.realpath, given)
        name = hashlib.sha256(json.dumps([page, sorted(set(pictures))]).encode()).hexdigest()[:24]
        self.file = cache_folder() / "serve" / f"{name}.json"
        self.failure = ""
        """Why the latest corrections could not be kept."""

    def read(self) -> Kept | None:
        try:
            return TypeAdapter(Kept).validate_python(json.loads(self.file.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError):
            log.warning("%s: the corrections of an earlier run cannot be read, so this one starts afresh", self.file)
            return None

    def keep(self, kept: Kept) -> None:
        try:
            with Writer(inputs=()) as writer:
                if kept.choices:
                    writer.file(self.file, ANYTHING).write(json.dumps(asdict(kept)))
                elif self.file.exists():
                    writer.file(self.file, ANYTHING).remove()
            self.failure = ""
        except (StepsightError, OSError) as error:
            self.failure = str(error)
