"""Finds photos that are copies of each other, also resized or saved again. It needs no model.

Photos of neighbouring steps are often alike but for one screw. So a small sketch only names the candidates, and
what decides is the largest difference at any one spot, not the mean over the photo.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image

from stepsight.features.encoder import Array, Arrays, Encoder, Runtime
from stepsight.features.store import Features, Picture

_ASPECT_TOLERANCE = 0.03
_SKETCH_TOLERANCE = 5  # root mean square, of 255
_SPOT_TOLERANCE = 20
_CANDIDATES = 3
_EDGE, _SAVING_NOISE = 16, 8  # in grey levels
_EXACT_SHARE = 0.7


class Thumbnail(Encoder[Image.Image]):
    """Gives `pixels`, squeezed into a square, and `size`, which is the photo's own up to 256 pixels at least."""

    decode_at_least = 256
    batch_size = 64

    def __init__(self, side: int, mode: str) -> None:
        super().__init__("thumbnail", Runtime())
        self.side, self.mode, self.key = side, mode, f"thumbnail-1 {mode} {side}"

    def preprocess(self, given: Image.Image) -> Arrays:
        square = given.convert(self.mode).resize((self.side, self.side), Image.Resampling.BICUBIC)
        return {"pixels": np.asarray(square), "size": np.array(given.size)}

    def encode(self, batch: Sequence[Arrays]) -> list[Arrays]:
        return list(batch)


SKETCH, _DETAIL = Thumbnail(16, "RGB"), Thumbnail(256, "L")


def find_duplicates(pictures: Sequence[Picture], features: Features) -> Iterator[list[int]]:
    """The indices of each group of two or more that show the same, in their order."""
    if len(pictures) < 2:
        return
    sketches = [features.get(SKETCH, picture) for picture in pictures]
    pixels = np.stack([sketch["pixels"].ravel() for sketch in sketches]).astype(float)
    aspects = np.log([sketch["size"][0] / sketch["size"][1] for sketch in sketches])
    squares = (pixels**2).sum(1)
    distances = (squares[:, None] + squares - 2 * pixels @ pixels.T) / pixels.shape[1]
    distances[np.abs(aspects[:, None] - aspects) > _ASPECT_TOLERANCE] = np.inf
    groups: dict[Picture, list[int]] = {}
    for index, picture in enumerate(pictures):
        if picture not in groups:
            nearest = np.argsort(distances[index, :index], kind="stable")[:_CANDIDATES]
            alike = (pictures[n] for n in nearest if distances[index, n] <= _SKETCH_TOLERANCE**2)
            same = (other for other in alike if _show_the_same(picture, other, features))
            groups[picture] = next((groups[other] for other in same), [])
        groups[picture].append(index)
    yield from {group[0]: group for group in groups.values() if len(group) > 1}.values()


def _show_the_same(first: Picture, second: Picture, features: Features) -> bool:
    if spot_difference(first, second, features) > _SPOT_TOLERANCE:
        return False
    # Saving again disturbs every edge a little. Two shots of one screen are exactly alike but for a tick or a row.
    one, other = (features.get(_DETAIL, picture)["pixels"].astype(int) for picture in (first, second))
    difference, edges = np.abs(one - other), np.abs(np.diff(one, append=one[:, -1:])) > _EDGE
    return not (difference.max() > _SAVING_NOISE and (difference[edges] == 0).sum() > _EXACT_SHARE * edges.sum())


def spot_difference(first: Picture, second: Picture, features: Features) -> int:
    """In grey levels, at a size that the smaller of the two still shows well."""
    details = [features.get(_DETAIL, picture) for picture in (first, second)]
    size = np.clip(np.minimum(details[0]["size"], details[1]["size"]) // 3, 8, _DETAIL.side // 2)

    def reduced(pixels: Array) -> Array:
        return np.asarray(Image.fromarray(pixels).resize((size[0], size[1]), Image.Resampling.BILINEAR), dtype=int)

    return int(np.abs(reduced(details[0]["pixels"]) - reduced(details[1]["pixels"])).max())
