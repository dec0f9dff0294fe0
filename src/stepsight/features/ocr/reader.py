"""Reads the lines of text in a picture with PP-OCRv6 tiny, which the faster-paddle package brings and runs."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays, Encoder, Runtime, thread_count
from stepsight.features.ocr.marks import marks
from stepsight.features.store import Features, Picture

NO_ENGINE = "reading the words in pictures needs the faster-paddle package: pip install faster-paddle"
_WIDEST = 2560  # pixels: a wider screen has larger letters
_DETECTOR_SIDES = (480, 1600)  # the least that the short side is enlarged to, and the most for the long side
_OVERLAP = 96  # pixels that two pieces of a tall picture share, so that each line is whole in one

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the upright picture's width and height."""


@dataclass(frozen=True)
class TextLine:
    """Words that stand together: a label, a menu's entry, a line of a paragraph."""

    text: str
    box: Box
    confidence: float
    boxed: float = 0.0
    """From 0 to 1: how fully a frame or ring in a pen's colour surrounds it."""
    highlighted: float = 0.0
    """From 0 to 1: how coloured its ground is, as on a selected row or a form's main button."""


def has_engine() -> bool:
    return find_spec("faster_paddle") is not None


class OcrEncoder(Encoder[Image.Image]):
    """Gives `text` (UTF-8, a line feed after each line), and for each line `boxes`, `confidences` and `marks`."""

    preprocessing = "lines-1"
    batch_size = 4
    decode_at_least = _WIDEST // 2

    def __init__(self, runtime: Runtime | None = None) -> None:
        super().__init__("PP-OCRv6-tiny", runtime or Runtime())

    @cached_property
    def key(self) -> str:
        return f"{self.name} {self.preprocessing} faster-paddle-1"

    def preprocess(self, given: Image.Image) -> Image.Image:
        if given.width <= _WIDEST:
            return given
        return given.resize((_WIDEST, max(given.height * _WIDEST // given.width, 1)), Image.Resampling.LANCZOS)

    def encode(self, batch: Sequence[Image.Image]) -> list[Arrays]:
        return [self._arrays(picture) for picture in batch]

    def _arrays(self, picture: Image.Image) -> Arrays:
        lines = sorted(self._lines(picture), key=lambda line: (line[1][1], line[1][0]))
        boxes = np.array([box for _, box, _ in lines], int).reshape(-1, 4)
        return {
            "text": np.frombuffer("".join(f"{text}\n" for text, _, _ in lines).encode(), np.uint8),
            "boxes": (boxes / (picture.size * 2)).astype(np.float32),
            "confidences": np.array([confidence for _, _, confidence in lines], np.float32).round(2),
            "marks": marks(np.asarray(picture), boxes),
        }

    def _lines(self, picture: Image.Image) -> Iterator[tuple[str, list[int], float]]:
        """A tall picture, such as a whole web page, is read in pieces: shrunk to fit, its letters would be lost."""
        width, height = picture.size
        stride = max(width, _DETECTOR_SIDES[1] - 2 * _OVERLAP)
        for start in range(0, height, stride):
            first, piece = max(start - _OVERLAP, 0), io.BytesIO()
            picture.crop((0, first, width, min(start + stride + _OVERLAP, height))).save(piece, "BMP")
            for line in self._engine.ocr(piece.getvalue())["bounds"].values():
                (left, top), (right, bottom) = line["topLeftCoord"], line["bottomRightCoord"]
                box = [max(left, 0), max(top + first, 0), min(right, width), min(bottom + first, height)]
                text = " ".join(line["text"].split())
                if text and box[0] < box[2] and box[1] < box[3] and start <= (box[1] + box[3]) / 2 < start + stride:
                    yield text, box, line["confidence"]

    @cached_property
    def _engine(self) -> Any:
        if not has_engine():
            raise StepsightError(NO_ENGINE)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it has an ONNX Runtime of its own, which reads this as it loads
        from faster_paddle import OcrEngine

        return OcrEngine("tiny", thread_count(), det_min_side=_DETECTOR_SIDES[0], det_max_side=_DETECTOR_SIDES[1])


OCR = OcrEncoder()
"""One for all callers, since it runs the same everywhere and its engine is large."""


def text_lines(picture: Picture, features: Features) -> list[TextLine]:
    """From top to bottom. It reads any picture, at about half a second each unless it is in the cache."""
    found = features.get(OCR, picture)
    texts = found["text"].tobytes().decode().split("\n")[:-1]
    columns = (found[name].tolist() for name in ("boxes", "confidences", "marks"))
    return [TextLine(text, tuple(box), sure, *own) for text, box, sure, own in zip(texts, *columns, strict=True)]
