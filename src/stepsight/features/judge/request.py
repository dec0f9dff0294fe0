"""What all requests to a judge share. None holds a file's name or date: only words, and pictures under labels."""

import hashlib
import io
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from PIL import Image

from stepsight.errors import JudgeError
from stepsight.features.encoder import Arrays, Encoder, Runtime
from stepsight.features.judge.answer import SENTENCE_CHARACTERS, at, json_object
from stepsight.features.store import Content, Features, Picture

PERCENT = {"type": "integer", "minimum": 0, "maximum": 100}
SENTENCE = {"type": "string", "maxLength": SENTENCE_CHARACTERS}
_JPEG_QUALITY = 88

Item = TypeVar("Item")
Said = TypeVar("Said")


@dataclass(frozen=True, kw_only=True)
class Request(ABC, Generic[Item, Said]):
    """A change to a request's words changes its digest, and so orphans cached and recorded answers."""

    pixels: int
    """No side of a picture is sent longer."""
    essential: ClassVar[tuple[str, type]]
    """The field without which a label counts as unanswered."""

    @property
    @abstractmethod
    def instructions(self) -> str: ...

    @property
    @abstractmethod
    def asked(self) -> Sequence[Item]:
        """What it asks about, in the order of their labels."""

    @abstractmethod
    def _material(self) -> list[Content]: ...

    @abstractmethod
    def _fields(self) -> dict[str, Any]:
        """The schema of each field of an item's entry."""

    @abstractmethod
    def _read_entry(self, entry: Mapping[str, Any]) -> Said: ...

    @cached_property
    def labelled(self) -> dict[str, Item]:
        return {label_of(index): item for index, item in enumerate(self.asked)}

    @cached_property
    def parts(self) -> list[Content]:
        return [*self._material(), f"\nAnswer for {', '.join(self.labelled)}."]

    @property
    def pictures(self) -> list[Picture]:
        return [part for part in self.parts if isinstance(part, Picture)]

    @cached_property
    def digest(self) -> str:
        """Of what is asked, whoever is asked. A picture counts by its file, since JPEG encoders differ."""
        parts = [part if isinstance(part, str) else [part.digest, self.pixels] for part in self.parts]
        return sha256(json.dumps([self.instructions, parts]))[:40]

    @property
    def schema(self) -> dict[str, Any]:
        entries = strict_object(**{label: {"$ref": "#/$defs/entry"} for label in self.labelled})
        return entries | {"$defs": {"entry": strict_object(**self._fields())}}

    def read(self, text: str) -> dict[str, Said]:
        """By label. An item that the judge passed over, or answered senselessly, is left out."""
        entries = {key.rpartition(" ")[2].upper(): entry for key, entry in json_object(text).items()}
        field, kind = self.essential
        answered = [label for label in self.labelled if isinstance(at(entries, label, field), kind)]
        if 2 * len(answered) <= len(self.labelled):
            raise JudgeError("its answer does not have the form that was asked for")
        return {label: self._read_entry(entries[label]) for label in answered}

    def shrunk(self, picture: Picture, features: Features) -> Image.Image:
        photo = features.pixels(picture, self.pixels)
        photo.thumbnail((self.pixels, self.pixels), Image.Resampling.LANCZOS)
        return photo


class _Readable(Encoder[Image.Image]):
    """Only decodes, so that a damaged picture is reported as with any model, and not put into a request."""

    key = "readable 1"
    decode_at_least = 32

    def preprocess(self, given: Image.Image) -> tuple[int, int]:
        return given.size

    def encode(self, batch: Sequence[tuple[int, int]]) -> list[Arrays]:
        return [{"size": np.array(size)} for size in batch]


READABLE = _Readable("decoder", Runtime())


def strict_object(**properties: Any) -> dict[str, Any]:
    """As strict structured output wants it: every key required, and no other allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def quoted(text: str) -> str:
    """A JSON string, so that a page cannot end its step. Without "<", it cannot spell a server's control token."""
    return json.dumps(text.encode(errors="replace").decode(), ensure_ascii=False).replace("<", "\\u003c")


def shortened(text: str, characters: int) -> str:
    half = max(characters // 2 - 2, 1)
    return text if len(text) <= characters else f"{text[:half]} … {text[-half:]}"


def label_of(index: int) -> str:
    """A to Z, then AA. Numbers would be taken for those of steps."""
    return (label_of(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def jpeg(photo: Image.Image, quality: int = _JPEG_QUALITY) -> bytes:
    encoded = io.BytesIO()
    photo.save(encoded, "JPEG", quality=quality, subsampling=0)  # full colour keeps screenshots legible
    return encoded.getvalue()
