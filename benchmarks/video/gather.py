"""Makes the real films of `films.jsonl` from their publishers' repositories, with each one's steps and true times.

python benchmarks/video/gather.py FILMS [--clones DIR]

The list holds only pointers and labels. Where a guide has a clip for each step, the clips are joined into one film.
DIR holds a clone of each repository as `owner+name`; those that it lacks are fetched.
"""

import argparse
import json
import re
import subprocess
from fractions import Fraction
from pathlib import Path

import av
from PIL import ImageOps

from stepsight.formats.media.video import Clip

RATE, WIDEST = 5, 1280
MARKUP = re.compile(r"<button.*?</button>|!\[[^\]]*\]\([^)]*\)|(?<=\])\([^)]*\)|<[^>]*>|\{[:%][^}]*\}|[\[\]]")
MARKER = re.compile(r"^\s*(?:[-*]|\d+\.)\s+")


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], check=True, stdout=subprocess.PIPE).stdout


def clone_of(film, clones):
    clone = clones / film["repo"].replace("/", "+")
    if not clone.exists():
        git(".", "clone", "--bare", "--filter=blob:none", f"https://github.com/{film['repo']}", clone)
    return clone


def join(clips, file):
    """Gives the second at which each clip starts, and then the end."""
    with av.open(str(file), "w") as container:
        stream, count, starts = (
            container.add_stream("libx264", RATE, options={"preset": "ultrafast", "crf": "20"}),
            0,
            [],
        )
        stream.thread_count = 1
        for clip in map(Clip, map(str, clips)):
            starts.append(count / RATE)
            for picture in clip.frames_at((tick / RATE for tick in range(round(clip.length * RATE))), WIDEST):
                if not count:
                    stream.width, stream.height = (side // 2 * 2 for side in picture.size)
                frame = av.VideoFrame.from_image(ImageOps.pad(picture, (stream.width, stream.height)))
                frame.pts, frame.time_base, count = count, Fraction(1, RATE), count + 1
                container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return [*starts, count / RATE]


def make(film, clone, folder):
    def copied(path, name):
        (file := folder / f"{name}{Path(path).suffix}").write_bytes(git(clone, "show", f"{film['commit']}:{path}"))
        return file

    folder.mkdir(parents=True, exist_ok=True)
    lines, steps = git(clone, "show", f"{film['commit']}:{film['page']}").decode().split("\n"), film["steps"]
    for step in steps:
        own = (MARKER.sub("", line) for line in lines[step["lines"][0] - 1 : step["lines"][1]])
        step["text"] = " ".join(MARKUP.sub("", " ".join(own)).split())
    if "video" in film:
        file = copied(film["video"], "film")
    else:
        paths = [path for step in steps for path in step["clips"]]
        times = join([copied(path, f"clip{n:02}") for n, path in enumerate(paths)], file := folder / "film.mp4")
        for step in steps:
            first = paths.index(step["clips"][0])
            step["start"], step["end"] = times[first], times[first + len(step["clips"])]
    (folder / "truth.json").write_text(json.dumps(film | {"file": file.name}))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clones", type=Path)
    arguments = parser.parse_args()
    for film in map(json.loads, Path(__file__).with_name("films.jsonl").read_text().splitlines()):
        if not (arguments.folder / film["id"] / "truth.json").exists():
            make(film, clone_of(film, arguments.clones or arguments.folder / "clones"), arguments.folder / film["id"])


if __name__ == "__main__":
    main()
