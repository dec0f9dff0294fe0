"""Runs PP-OCR's two networks on level text, which is what screens have: one finds the lines, and one reads each."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from stepsight.features.encoder import Array
from stepsight.features.ocr.networks import detector_graph, recogniser_graph
from stepsight.features.ocr.regions import regions
from stepsight.features.onnx_runtime import open_session

_GRID = 32  # the detector takes sides that are multiples of this
_STRIP, _MARGIN = 320, 16  # rows at a time, so that memory does not grow with a page's length
_DETECTOR_AREA = 360_000  # pixels of a usual screen that the detector looks at
_SCALES = (0.4, 1.1)
_IS_TEXT, _IS_LINE = 0.2, 0.45  # least score of a pixel, and of a region's mean
_UNCLIP = 1.5  # the detector marks only a line's core (Liao et al. 2020, eq. 10)
# The recogniser learned on 48 rows. It reads 32 as well once the margins are cut, and the time goes with the area.
_HEIGHT, _MARGIN_CUT = 32, 0.08
_FRAME = 8  # the columns of its input that give one output
_COLUMNS_PER_HEIGHT = 44  # for a stretch as wide as the line is tall; with fewer, letters are dropped
_IS_INK = 0.2  # a row's share of the edges in the line's busiest row
_LINE_PER_INK = 1.8  # the height of a well-fitted box, over that of its rows of ink
_LINES_REMEMBERED = 1024
_LONGEST = 3200
_LEGIBLE = 0.5
_BICUBIC = Image.Resampling.BICUBIC


@dataclass(frozen=True)
class Line:
    """In pixels."""

    text: str
    box: list[int]
    confidence: float
    centres: list[float]


class Engine:
    def __init__(self, detector: Path, recogniser: Path) -> None:
        self._detector = open_session(detector_graph(detector))
        self._recogniser = open_session(recogniser_graph(recogniser, _HEIGHT))
        self._read = lru_cache(_LINES_REMEMBERED)(self._decode)  # menus and labels recur, pixel for pixel
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *characters.removesuffix("\n").split("\n"), " "]

    def detect(self, picture: Image.Image) -> list[list[int]]:
        """Each line's left, top, right and bottom, from the top down."""
        screen = picture.width * min(picture.height, picture.width * 2)  # a long page's letters are no larger
        scale = float(np.clip((_DETECTOR_AREA / screen) ** 0.5, *_SCALES))
        size = [max(round(side * scale), 1) for side in picture.size]
        scores, found = self._text_scores(np.asarray(picture.resize((size[0], size[1]), _BICUBIC))), []
        for left, top, right, bottom in regions(scores > _IS_TEXT):
            width, height = right - left, bottom - top
            # What is no wider than tall is nearly always an icon.
            if height >= 2 and width > 1.3 * height and scores[top:bottom, left:right].mean() > _IS_LINE:
                grown = _UNCLIP * width * height / (2 * (width + height))
                box = np.array([left - grown, top - grown, right + grown, bottom + grown]) / (size * 2)
                found.append(np.rint(box.clip(0, 1) * (picture.size * 2)).astype(int).tolist())
        return [box for box in found if box[0] < box[2] and box[1] < box[3]]

    def recognise(self, picture: Image.Image, box: list[int]) -> Line | None:
        """None where there is nothing legible."""
        left, _, right, _ = box
        top, bottom = _fitted_rows(picture, box)
        width, height = right - left, bottom - top
        frames = int(np.clip(_COLUMNS_PER_HEIGHT * width / height, _HEIGHT, _LONGEST)) // _FRAME
        core = (0, _MARGIN_CUT * height, width, (1 - _MARGIN_CUT) * height)
        line = picture.crop((left, top, right, bottom)).resize((frames * _FRAME, _HEIGHT), _BICUBIC, core)
        text, confidence, centres = self._read(line.tobytes())
        return Line(text, box, confidence, [left + x * width for x in centres]) if confidence >= _LEGIBLE else None

    def _decode(self, pixels: bytes) -> tuple[str, float, list[float]]:
        """Greedy CTC decoding: the text, its confidence, and each character's place from 0 to 1."""
        line = np.frombuffer(pixels, np.uint8).reshape(_HEIGHT, -1, 3)
        [[logits]] = self._recogniser.run(None, {"x": _normalised(line)})
        best = logits.argmax(1)
        kept = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
        letters = [frame for frame in kept if self._characters[best[frame]].strip()]
        if not letters:
            return "", 0, []
        read = [
            (character, f) for f in kept if letters[0] <= f <= letters[-1] for character in self._characters[best[f]]
        ]
        centres = [float(frame + 0.5) / len(best) for _, frame in read]
        chances = 1 / np.exp(logits[letters] - logits[letters, best[letters], None]).sum(1)
        return "".join(character for character, _ in read), float(chances.mean()), centres

    def _text_scores(self, pixels: Array) -> Array:
        height, width = pixels.shape[:2]
        margins = ((_MARGIN, _MARGIN + -height % _GRID), (0, -width % _GRID), (0, 0))
        padded = np.pad(pixels, margins, "edge")
        strips = (_normalised(padded[top : top + _STRIP + 2 * _MARGIN]) for top in range(0, height, _STRIP))
        scores = [self._detector.run(None, {"x": strip})[0][0, 0, _MARGIN:-_MARGIN] for strip in strips]
        return np.concatenate(scores)[:height, :width]


def _fitted_rows(picture: Image.Image, box: list[int]) -> tuple[int, int]:
    """Top and bottom. The detector's box is loose around small letters, which would then get too few columns."""
    _, top, _, bottom = box
    grey = np.asarray(picture.crop((box[0], top, box[2], bottom)).convert("L"), np.int16)
    edges, middle = abs(np.diff(grey)).sum(1), len(grey) // 2
    blank = np.flatnonzero(edges <= _IS_INK * edges.max())
    first, last = blank[blank <= middle].max(initial=-1) + 1, blank[blank >= middle].min(initial=len(grey))
    height, centre = (last - first) * _LINE_PER_INK, top + (first + last) / 2
    if not len(grey) / 2 <= height < len(grey):
        return top, bottom
    return max(round(centre - height / 2), 0), min(round(centre + height / 2), picture.height)


def _normalised(pixels: Array) -> Array:
    """[1, 3, height, width], blue first, from -1 to 1."""
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None, ::-1], np.float32) / 127.5 - 1
