"""A decoded frame as a player shows it: upright, with square pixels, and in ordinary colours."""

import struct
from fractions import Fraction
from typing import Any

import av
from PIL import Image

from stepsight.errors import InputError
from stepsight.formats.media.colour_modes import rgb_on_white
from stepsight.formats.media.hdr import HDR_TRANSFERS, tone_mapped

_WIDEST_PIXEL = 4


class Painter:
    """Keeps FFmpeg's filters from frame to frame."""

    def __init__(self, longest_side: int | None) -> None:
        self._longest_side = longest_side
        self._made_for: object = None

    def picture(self, frame: Any, pixel_shape: Fraction | None) -> Image.Image:
        kind = (frame.width, frame.height, frame.format.name, frame.color_trc, frame.interlaced_frame)
        try:
            if kind != self._made_for:
                self._made_for, self._graph = kind, self._filters(frame, pixel_shape)
            self._graph.vpush(frame)
            pixels = self._graph.vpull().to_ndarray()
        except av.FFmpegError as error:
            raise InputError(f"its frames ({frame.format.name}) cannot be converted: {error.strerror}") from error
        picture = Image.fromarray(tone_mapped(pixels, frame.color_trc) if frame.color_trc in HDR_TRANSFERS else pixels)
        return _as_displayed(picture if picture.mode == "RGB" else rgb_on_white(picture), frame)

    def _filters(self, frame: Any, pixel_shape: Fraction | None) -> Any:
        shape = pixel_shape if pixel_shape and 1 / _WIDEST_PIXEL <= pixel_shape <= _WIDEST_PIXEL else 1
        size = (float(frame.width * shape), frame.height)
        scale = min(1, self._longest_side / max(size)) if self._longest_side else 1
        width, height = (max(round(side * scale), 1) for side in size)
        flags = "area" if scale < 1 else "bicubic+accurate_rnd+full_chroma_int"
        is_hdr, is_clear = frame.color_trc in HDR_TRANSFERS, any(part.is_alpha for part in frame.format.components)
        graph = av.filter.Graph()
        graph.threads = 1
        graph.link_nodes(
            graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base),
            *([graph.add("field")] if frame.interlaced_frame else []),  # the two fields show different moments
            graph.add("scale", f"{width}:{height}:flags={flags}"),
            graph.add("format", "rgb48le" if is_hdr else "rgba" if is_clear else "rgb24"),
            graph.add("buffersink"),
        ).configure()
        return graph


def _as_displayed(picture: Image.Image, frame: Any) -> Image.Image:
    """A track's matrix may mirror as well as turn, so its angle alone does not say which way is up."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return picture
    x_from_x, y_from_x, _, x_from_y, y_from_y = struct.unpack_from("5i", bytes(matrix))
    if abs(y_from_x) > abs(x_from_x):
        picture, x_from_x, y_from_y = picture.transpose(Image.Transpose.TRANSPOSE), x_from_y, y_from_x
    picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if x_from_x < 0 else picture
    return picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if y_from_y < 0 else picture
