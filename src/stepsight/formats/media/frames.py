"""A decoded frame as a player shows it: upright, with square pixels, and in ordinary colours."""

from fractions import Fraction
from typing import Any

import av
from PIL import Image

from stepsight.errors import InputError
from stepsight.formats.media.colour_modes import rgb_on_white
from stepsight.formats.media.hdr import HDR_TRANSFERS, tone_mapped

_TURNS = {90: Image.Transpose.ROTATE_90, 180: Image.Transpose.ROTATE_180, 270: Image.Transpose.ROTATE_270}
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
        picture = picture if picture.mode == "RGB" else rgb_on_white(picture)
        turn = _TURNS.get(frame.rotation % 360)
        return picture if turn is None else picture.transpose(turn)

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
