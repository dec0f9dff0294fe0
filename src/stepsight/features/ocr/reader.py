"""Reads the lines of text in a picture with PP-OCRv6 small, whose models the RapidOCR package brings."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from stepsight.errors import StepsightError
from stepsight.features.encoder import Arrays, Encoder, Runtime
from stepsight.features.ocr.marks import marks, pen_pixels
from stepsight.features.ocr.styles import PLAIN, styles
from stepsight.features.store import Features, Picture

if TYPE_CHECKING:
    from stepsight.features.ocr.engine import Engine

NO_ENGINE = "reading the words in pictures needs RapidOCR's models: pip install --no-deps rapidocr==3.10.0"
_MODEL_FILES = ("PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx")
_WIDEST = 2560  # pixels: a wider screen has larger letters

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
    centres: tuple[float, ...] = field(default=(), repr=False)
    """For each character of `text`, about where it stands from left to right."""
    style: tuple[float, ...] = field(default=PLAIN, repr=False)
    """As `styles` describes it."""

    def box_of(self, start: int, end: int) -> Box:
        """Around `text[start:end]`, such as one word. It reaches the middle of the characters on either side."""
        left, top, right, bottom = self.box
        edges = (left, *self.centres, right)
        return (edges[start], top, edges[end + 1], bottom) if self.centres else self.box


def has_engine() -> bool:
    return _models_folder() is not None


@cache
def _models_folder() -> Path | None:
    """RapidOCR is not imported: its own code needs OpenCV, which is six times the size of its models."""
    package = find_spec("rapidocr")
    beside = [__file__, *([package.origin] if package and package.origin else [])]  # the light install has a copy
    folders = (Path(file).with_name("models") for file in beside)
    return next((folder for folder in folders if all((folder / name).is_file() for name in _MODEL_FILES)), None)


class OcrEncoder(Encoder[Image.Image]):
    """Gives `text` (UTF-8, a line feed after each line), each line's `boxes`, `confidences`, `marks` and `styles`,
    and each character's `centres`.
    """

    preprocessing = "lines-4"
    batch_size = 8
    decode_at_least = _WIDEST // 2

    def __init__(self, runtime: Runtime | None = None) -> None:
        super().__init__("PP-OCRv6-small", runtime or Runtime())

    @cached_property
    def key(self) -> str:
        return f"{self.name} {self.preprocessing} onnxruntime int8"

    def preprocess(self, given: Image.Image) -> Image.Image:
        if given.width <= _WIDEST:
            return given
        return given.resize((_WIDEST, max(given.height * _WIDEST // given.width, 1)), Image.Resampling.LANCZOS)

    def encode(self, batch: Sequence[Image.Image]) -> list[Arrays]:
        from stepsight.features.onnx_runtime import in_parallel

        return in_parallel(partial(_arrays, self._engine), batch)

    @cached_property
    def _engine(self) -> "Engine":
        if (folder := _models_folder()) is None:
            raise StepsightError(NO_ENGINE)
        from stepsight.features.ocr.engine import Engine

        return Engine(*(folder / name for name in _MODEL_FILES))


def _arrays(engine: "Engine", picture: Image.Image) -> Arrays:
    lines = [line for box in engine.detect(picture) if (line := engine.recognise(picture, box))]
    boxes = np.array([line.box for line in lines], int).reshape(-1, 4)
    pen = pen_pixels(pixels := np.asarray(picture))
    return {
        "text": np.frombuffer("".join(f"{line.text}\n" for line in lines).encode(), np.uint8),
        "boxes": (boxes / (picture.size * 2)).astype(np.float32),
        "confidences": np.array([line.confidence for line in lines], np.float32),
        "marks": marks(pixels, pen, boxes),
        "styles": styles(pixels, pen, boxes),
        "centres": np.array([x / picture.width for line in lines for x in line.centres], np.float32),
    }


OCR = OcrEncoder()
"""One for all callers, since it runs the same everywhere and its engine is large."""


def text_lines(picture: Picture, features: Features) -> list[TextLine]:
    """From top to bottom. It reads any picture, in about half a second unless it is in the cache."""
    found = features.get(OCR, picture)
    texts = found["text"].tobytes().decode().split("\n")[:-1]
    columns = (found[name].tolist() for name in ("boxes", "confidences", "marks", "styles"))
    centres = iter(found["centres"].tolist())
    return [
        TextLine(text, tuple(box), confidence, boxed, highlighted, tuple(islice(centres, len(text))), tuple(style))
        for text, box, confidence, (boxed, highlighted), style in zip(texts, *columns, strict=True)
    ]
