"""Runs PP-OCR's two networks on level text, which is what screens have: one finds the lines, and one reads each."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from PIL import Image

from stepsight.features.encoder import Array
from stepsight.features.ocr.regions import regions
from stepsight.features.onnx_runtime import open_session

_GRID = 32  # the detector takes sides that are multiples of this
_STRIP, _MARGIN = 320, 16  # rows at a time, so that memory does not grow with a page's length
_DETECTOR_AREA = 600_000  # pixels of a usual screen that the detector looks at
_SCALES = (0.5, 1.5)
_IS_TEXT, _IS_LINE = 0.2, 0.45  # least score of a pixel, and of a region's mean
_UNCLIP = 1.5  # the detector marks only a line's core (Liao et al. 2020, eq. 10)
_HEIGHT, _FRAME = 48, 8  # the recogniser's input, and the columns of it that give one output
_SQUEEZE = 0.8  # letters narrowed this far are read as well, and the time goes with the width
_LONGEST = 3200
_LEGIBLE = 0.5
_NEGLIGIBLE = 1e-15


@dataclass(frozen=True)
class Line:
    """In pixels."""

    text: str
    box: list[int]
    confidence: float
    centres: list[float]


class Engine:
    def __init__(self, detector: Path, recogniser: Path) -> None:
        self._detector, self._recogniser = open_session(_without_subnormals(detector)), open_session(recogniser)
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._characters = ["", *characters.removesuffix("\n").split("\n"), " "]

    def detect(self, picture: Image.Image) -> list[list[int]]:
        """Each line's left, top, right and bottom, from the top down."""
        screen = picture.width * min(picture.height, picture.width * 2)  # a long page's letters are no larger
        scale = float(np.clip((_DETECTOR_AREA / screen) ** 0.5, *_SCALES))
        size = [max(round(side * scale), 1) for side in picture.size]
        scores, found = self._text_scores(np.asarray(picture.resize((size[0], size[1]), Image.Resampling.BICUBIC))), []
        for left, top, right, bottom in regions(scores > _IS_TEXT):
            width, height = right - left, bottom - top
            # What is no wider than tall is nearly always an icon.
            if height >= 2 and width > 1.3 * height and scores[top:bottom, left:right].mean() > _IS_LINE:
                grown = _UNCLIP * width * height / (2 * (width + height))
                box = np.array([left - grown, top - grown, right + grown, bottom + grown]) / (size * 2)
                found.append(np.rint(box.clip(0, 1) * (picture.size * 2)).astype(int).tolist())
        return [box for box in found if box[0] < box[2] and box[1] < box[3]]

    def recognise(self, picture: Image.Image, box: list[int]) -> Line | None:
        """Greedy CTC decoding. None where there is nothing legible."""
        left, top, right, bottom = box
        frames = int(np.clip(_SQUEEZE * _HEIGHT * (right - left) / (bottom - top), _HEIGHT, _LONGEST)) // _FRAME
        crop = picture.crop((left, top, right, bottom)).resize((frames * _FRAME, _HEIGHT), Image.Resampling.BICUBIC)
        [[chances]] = self._recogniser.run(None, {"x": _normalised(np.asarray(crop))})
        best = chances.argmax(1)
        kept = np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0))
        letters = [frame for frame in kept if self._characters[best[frame]].strip()]
        if not letters or (confidence := float(chances[letters, best[letters]].mean())) < _LEGIBLE:
            return None
        read = [
            (character, f) for f in kept if letters[0] <= f <= letters[-1] for character in self._characters[best[f]]
        ]
        centres = [left + float(frame + 0.5) / len(best) * (right - left) for _, frame in read]
        return Line("".join(character for character, _ in read), box, confidence, centres)

    def _text_scores(self, pixels: Array) -> Array:
        height, width = pixels.shape[:2]
        margins = ((_MARGIN, _MARGIN + -height % _GRID), (0, -width % _GRID), (0, 0))
        padded = np.pad(pixels, margins, "edge")
        strips = (_normalised(padded[top : top + _STRIP + 2 * _MARGIN]) for top in range(0, height, _STRIP))
        scores = [self._detector.run(None, {"x": strip})[0][0, 0, _MARGIN:-_MARGIN] for strip in strips]
        return np.concatenate(scores)[:height, :width]


def _without_subnormals(model: Path) -> bytes:
    """A tenth of the detector's weights have decayed to subnormal floats, which make it three times slower on Intel."""
    loaded = onnx.load(model)
    for tensor in loaded.graph.initializer:
        weights = numpy_helper.to_array(tensor)
        tensor.CopyFrom(numpy_helper.from_array(np.where(abs(weights) < _NEGLIGIBLE, 0, weights), tensor.name))
    return loaded.SerializeToString()


def _normalised(pixels: Array) -> Array:
    """[1, 3, height, width], blue first, from -1 to 1."""
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None, ::-1], np.float32) / 127.5 - 1
