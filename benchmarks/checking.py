"""Times `stepsight check` from outside, start-up included.

python benchmarks/checking.py growth                       with --no-model, on sites of 500 and 5,000 pages
python benchmarks/checking.py again DATA/corpus/train      cold, unchanged, and after one photo changed
python benchmarks/checking.py unchanged DATA/corpus/train  a site of 2,000 photos, with its features in your cache
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from stepsight.features.cache import MODELS_FOLDER, FeatureCache, cache_folder
from stepsight.formats.guides_file import read_guides_file

STEPS_A_PAGE = 4
WARM_RUNS = 5
MODEL_RUNTIMES = ("onnxruntime", "torch")


def check(site, cache, *options, python=()):
    """Seconds on the clock, seconds of processor time, and what it wrote to standard error."""
    command = [sys.executable, *python, "-m", "stepsight", "check", str(site), *options]
    start, before = time.perf_counter(), os.times()
    done = subprocess.run(command, env=os.environ | {"STEPSIGHT_CACHE": str(cache)}, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]), done.stderr


def write_page(file, steps):
    sections = (
        f"## {title or f'Step {n}'}\n\n{text}\n\n" + "".join(f"![](/img/{p})\n\n" for p in photos)
        for n, (title, text, photos) in enumerate(steps, 1)
    )
    file.write_text(f"---\ntitle: {file.stem}\n---\n\n{''.join(sections)}", encoding="utf-8")


def growth(scratch, sizes):
    """All pages lie in one folder, and all photos in another: the hardest case for looking files up."""
    chance = np.random.default_rng(0)
    write_page(scratch / "first.md", [("", "Compile the modules.", ["none.jpg"])])
    check(scratch / "first.md", scratch / "cache", "--no-model")
    print("pages  seconds  processor seconds  processor ms a page")
    for pages in sizes:
        site = scratch / str(pages)
        (site / "img").mkdir(parents=True)
        for page in range(pages):
            names = [f"{page}-{step}.jpg" for step in range(STEPS_A_PAGE)]
            for name in names:
                Image.fromarray(chance.integers(256, size=(48, 64, 3), dtype=np.uint8)).save(site / "img" / name)
            write_page(
                site / f"{page}.md",
                [("", f"Fit part {name}, and tighten its **two** screws.", [name]) for name in names],
            )
        clock, processor, said = check(site, scratch / f"cache-{pages}", "--no-model")
        assert f"{pages * STEPS_A_PAGE:,} photos in {pages:,} guides" in said, said
        print(f"{pages:5}  {clock:7.1f}  {processor:17.1f}  {1000 * processor / pages:19.1f}")


def write_site(site, splits, photos):
    """A page for each guide, until the site has so many photos."""
    (site / "img").mkdir(parents=True)
    guides = (guide for split in splits for guide in read_guides_file(split / "guides.jsonl"))
    for number, guide in enumerate(guides):
        if photos <= 0:
            return
        photos -= len(guide.placed_photos)
        for _, photo in guide.placed_photos:
            shutil.copy(photo.path, site / "img")
        steps = [(step.title, step.text, [photo.path.name for photo in step.photos]) for step in guide.steps]
        write_page(site / f"{number}.md", steps)


def unchanged(site, splits, photos):
    write_site(site, splits, photos)
    print(check(site, cache_folder())[2].splitlines()[-2:])
    for options in ([], ["--no-model"]):
        clock, processor = np.median([check(site, cache_folder(), *options)[:2] for _ in range(WARM_RUNS)], axis=0)
        print(f"{' '.join(options) or 'with the model'}: {clock:.2f} s, {processor:.2f} processor s")


def again(scratch, splits, photos):
    site, cache = scratch / "site", scratch / "cache"
    write_site(site, splits, photos)
    check(site / "0.md", cache_folder())  # so that the model is downloaded and converted
    cache.mkdir()
    (cache / MODELS_FOLDER).symlink_to(cache_folder().absolute() / MODELS_FOLDER)

    def entries():
        return sum(use.entries for use in FeatureCache(cache).contents() if "siglip" in use.encoder)

    cold = check(site, cache)
    warm = np.median([check(site, cache)[:2] for _ in range(WARM_RUNS)], axis=0)
    imports = check(site, cache, python=["-X", "importtime"])[2]
    before, changed = entries(), min((site / "img").iterdir())
    ImageOps.mirror(Image.open(changed).convert("RGB")).save(changed)
    after = check(site, cache)
    print(cold[2].splitlines()[-1])
    print(f"cold: {cold[0]:.1f} s, {cold[1]:.1f} processor s")
    print(
        f"unchanged: {warm[0]:.2f} s (1/{cold[0] / warm[0]:.0f}), {warm[1]:.2f} processor s (1/{cold[1] / warm[1]:.0f})"
    )
    print(f"model runtimes imported when unchanged: {[name for name in MODEL_RUNTIMES if f' {name}' in imports]}")
    print(f"one photo changed: {after[0]:.1f} s, {after[1]:.1f} processor s, {entries() - before} encoded")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    cases = parser.add_subparsers(dest="case", required=True)
    cases.add_parser("growth").add_argument("--pages", type=int, nargs="+", default=[500, 5000])
    for name, photos in {"again": 250, "unchanged": 2000}.items():
        repeated = cases.add_parser(name)
        repeated.add_argument("splits", type=Path, nargs="+")
        repeated.add_argument("--photos", type=int, default=photos)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # An installed package has its bytecode, which a checkout may be set up not to keep.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        if arguments.case == "growth":
            growth(Path(scratch), arguments.pages)
        else:
            {"again": again, "unchanged": unchanged}[arguments.case](Path(scratch), arguments.splits, arguments.photos)


if __name__ == "__main__":
    main()
