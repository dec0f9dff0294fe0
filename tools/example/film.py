"""Films the example's drawings into the package: python tools/example/film.py"""

from pathlib import Path

import av
import numpy as np
from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "src/stepsight/example"
RATE, SIZE = 10, (480, 360)
# The seconds of each. The cactus is an interruption, and the melting of the butter is not filmed.
STAYS = {
    "photos/photo-e.jpg": 6,
    "photos/photo-b.jpg": 3,
    "photos/photo-h.jpg": 8,
    "others/cactus.jpg": 4,
    "photos/photo-g.jpg": 3,
    "photos/photo-c.jpg": 5,
    "photos/photo-f.jpg": 4,
}


def frames():
    last = None
    for name, seconds in STAYS.items():
        picture, before = Image.open(EXAMPLE / name), last
        for number in range(seconds * RATE):
            margin = np.array(picture.size) * 0.05 * max(1 - number / (0.6 * seconds * RATE), 0) ** 2
            last = picture.resize(SIZE, Image.Resampling.LANCZOS, (*margin, *(picture.size - margin)))
            yield Image.blend(before, last, (number + 1) / 5) if before and number < 4 else last


def main():
    with av.open(EXAMPLE / "pancakes.mp4", "w", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", RATE, options={"crf": "29", "preset": "slow"})
        stream.width, stream.height = SIZE
        for frame in frames():
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())


if __name__ == "__main__":
    main()
