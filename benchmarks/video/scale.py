"""Times `stepsight place` on long 1080p films, with an empty feature cache, and takes its peak memory.

python benchmarks/video/scale.py DATA/corpus/test DATA/screens/test [--only phone hour]

Encoding such a film would take far longer than placing it. So each scene is encoded as one key frame, and the frames
that follow it are encoded once and used after every key frame. They decode as any others do.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from stepsight.features.cache import cache_folder
from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.media.photos import load_photo

SIZE, RATE, GROUP = (1920, 1080), 30, 120
SCENES, STEPS = 150, 20  # as many scenes as are ever looked at
# Minutes, and frames from one key frame to the next.
FILMS = {"phone": (10, 30), "edited": (10, GROUP), "screen": (10, GROUP), "hour": (60, 30)}


def encoder(container, options):
    stream = container.add_stream("libx264", RATE, options={"preset": "superfast", "qp": "27", "g": "999", **options})
    stream.width, stream.height = SIZE
    return stream


def pieces(photos, is_screen, file):
    """Writes a key frame for each photo, and then a whole group of frames: shaking and grainy, unless of a screen."""
    chance = np.random.default_rng(0)
    grain = chance.integers(-7, 8, (SIZE[1] + 64, SIZE[0] + 64, 1), np.int16) * (not is_screen)

    def frame(pixels, number, is_key):
        x, y = chance.integers(0, 64, 2)
        moved = np.roll(pixels, 0 if is_screen else number % 4 - 2, 1) + grain[y : y + SIZE[1], x : x + SIZE[0]]
        made = av.VideoFrame.from_ndarray(moved.clip(0, 255).astype(np.uint8))
        made.pict_type = av.video.frame.PictureType.I if is_key else av.video.frame.PictureType.NONE
        return made

    with av.open(str(file), "w") as container:
        stream = encoder(container, {"forced-idr": "1", "sc_threshold": "0", "x264-params": "b-adapt=0:bframes=2"})
        for photo in photos:
            pixels = np.asarray(ImageOps.fit(load_photo(photo.source), SIZE, Image.Resampling.BILINEAR))
            container.mux(stream.encode(frame(pixels, 0, True)))
        for number in range(1, GROUP + 1):
            container.mux(stream.encode(frame(pixels, number, False)))
        container.mux(stream.encode())


def splice(source, file, minutes, group):
    with av.open(str(source)) as given, av.open(str(file), "w") as container:
        stream = container.add_stream_from_template(given.streams[0])
        packets = [(bytes(p), round(p.pts * p.time_base * RATE)) for p in given.demux() if p.size]
        tail = [(data, shown - SCENES + 1) for data, shown in packets[SCENES : SCENES + group]]
        groups = minutes * 60 * RATE // (group + 1)
        for number in range(groups):
            for decoded, (data, shown) in enumerate([(packets[number * SCENES // groups][0], 0), *tail]):
                packet, first = av.Packet(data), number * (group + 1)
                packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, RATE), not decoded
                packet.pts, packet.dts, packet.duration = first + shown, first + decoded - 2, 1
                container.mux(packet)


def measure(guide, video, folder):
    with tempfile.TemporaryDirectory(dir=folder) as cache:
        Path(cache, "models").symlink_to(cache_folder() / "models")  # converted once, when the model is downloaded
        command = [sys.executable, "-m", "stepsight", "place", guide, video, "--write", "--assets", Path(cache, "img")]
        start = time.monotonic()
        process = subprocess.Popen(command, env=os.environ | {"STEPSIGHT_CACHE": cache}, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("screens", type=Path)
    parser.add_argument("--only", nargs="+", choices=FILMS, default=list(FILMS))
    parser.add_argument("--keep", type=Path, help="a folder that keeps the encoded pieces for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only:
            split = arguments.screens if name == "screen" else arguments.photos
            steps = [step for guide in read_guides_file(split / "guides.jsonl") for step in guide.steps]
            source = Path(arguments.keep or folder, f"{'screens' if name == 'screen' else 'photos'}.mp4")
            if not source.exists():
                pieces([photo for step in steps for photo in step.photos][:SCENES], name == "screen", source)
            guide, video = Path(folder, "guide.md"), Path(folder, "film.mp4")
            guide.write_text(
                "".join(f"## Step {n}\n\n{json.dumps(s.text)}\n\n" for n, s in enumerate(steps[:STEPS], 1))
            )
            splice(source, video, *FILMS[name])
            wall, processor, megabytes = measure(guide, video, folder)
            rate = video.stat().st_size * 8 / FILMS[name][0] / 60e6
            print(
                f"{name}: {rate:.1f} Mbit/s, {wall:.0f} s, {processor:.0f} processor s, {megabytes:.0f} MB", flush=True
            )


if __name__ == "__main__":
    main()
