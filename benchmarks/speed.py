"""Times `place` as a whole process, beside the baseline, with the same threads.

python -m benchmarks.speed DATA/corpus/train
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from stepsight.api.demo import EXAMPLE
from stepsight.features.cache import FILE_NAME

STEPSIGHT = [sys.executable, "-m", "stepsight"]
BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]
TWELVE_MEGAPIXELS = (4000, 3000)


@dataclass(frozen=True)
class Timing:
    seconds: float
    processor_seconds: float
    megabytes: float
    output: str


def peak_megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def timed(*command: object, variables: Mapping[str, str] | None = None) -> Timing:
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL, env=variables)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 1):  # 1: `check` found something
            raise SystemExit(f"{command} ended with status {process.returncode}")
        output.seek(0)
        return Timing(seconds, usage.ru_utime + usage.ru_stime, peak_megabytes(usage), output.read())


class Bench:
    def __init__(self, split: Path, scratch: Path, count: int) -> None:
        self.scratch, self.count = scratch, count
        shutil.copytree(split / "images", scratch / "images")
        self.published = {guide["id"]: guide for guide in _rows((split / "guides.jsonl").read_text())}
        self.rolls = random.Random(0).sample(_rows((split / "shuffled.jsonl").read_text()), 10 * count)
        os.environ["STEPSIGHT_CACHE"] = str(scratch / "cache")
        converting = timed(*STEPSIGHT, "place", EXAMPLE / "pancakes.md", EXAMPLE / "photos")
        print(f"First run, which converts the model: {converting.seconds:.1f} s, {converting.megabytes:.0f} MB\n")

    def place(self) -> None:
        print("| Case | Run | Seconds | Times as fast | Peak MB | Placed right, % |\n|---|---|--:|--:|--:|--:|")
        few = self.rolls[: self.count]
        with ProcessPoolExecutor(1) as apart:  # on Linux a child's peak memory starts from its parent's
            large = apart.submit(self._enlarged, few).result()
        for case, guides in {"corpus photos": few, "12 megapixels": large}.items():
            file = self._write(guides)
            baseline = timed(*BASELINE, file)
            self._row(case, "baseline", baseline, baseline)
            self._forget_features()
            for run in ("cold", "warm"):
                self._row(case, run, timed(*STEPSIGHT, "place", file, "--format", "jsonl"), baseline)
        self._forget_features()
        self._row(
            "10 times the guides", "cold", timed(*STEPSIGHT, "place", self._write(self.rolls), "--format", "jsonl")
        )

    def _row(self, case: str, run: str, timing: Timing, baseline: Timing | None = None) -> None:
        def right(row: dict) -> bool:
            shown = self.published[row["guide"]]["steps"][row["step"] - 1]["images"] if row["step"] else []
            return row["photo"].replace("large/", "images/") in shown

        placed, ratio = _rows(timing.output), f"{baseline.seconds / timing.seconds:.1f}" if baseline else ""
        accuracy = 100 * np.mean(list(map(right, placed)))
        cells = [f"{case} ({len(placed)})", run, f"{timing.seconds:.1f}", ratio, f"{timing.megabytes:.0f}"]
        print(f"| {' | '.join(cells)} | {accuracy:.1f} |", flush=True)

    def _enlarged(self, rolls: list[dict]) -> list[dict]:
        """With sensor noise, so that the files are as large and as slow to decode as a phone's."""
        (self.scratch / "large").mkdir()
        noise = Image.effect_noise(TWELVE_MEGAPIXELS, 60).convert("RGB")
        for name in {photo for roll in rolls for photo in roll["photos"]}:
            large = Image.open(self.scratch / name).convert("RGB").resize(TWELVE_MEGAPIXELS, Image.Resampling.BILINEAR)
            Image.blend(large, noise, 0.08).save(self.scratch / "large" / Path(name).name, quality=90)
        return [roll | {"photos": [f"large/{Path(name).name}" for name in roll["photos"]]} for roll in rolls]

    def _write(self, guides: list[dict]) -> Path:
        (file := self.scratch / "guides.jsonl").write_text("".join(json.dumps(guide) + "\n" for guide in guides))
        return file

    def _forget_features(self) -> None:
        for file in (self.scratch / "cache").glob(f"{FILE_NAME}*"):
            file.unlink()


def _rows(text: str) -> list[dict]:
    return [json.loads(line) for line in text.split("\n") if line]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("--guides", type=int, default=12)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Bench(arguments.split, Path(scratch), arguments.guides).place()


if __name__ == "__main__":
    main()
