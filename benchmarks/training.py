"""Questions a second and peak memory of `stepsight train`, from cached features.

    python benchmarks/training.py DATASET [--model latent-alignment] [--preset cpu] [--set KEY=VALUE ...]

`--questions N` repeats or cuts the training questions to N. With 29657, as many as RecipeQA has, it shows the memory
that a large set takes; with `--preset paper --questions 1 --set epochs=1`, one training step at the paper's size.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from safetensors import safe_open

from stepsight.formats.datasets.folder import split_file


def resized(dataset: Path, folder: Path, count: int) -> Path:
    folder.mkdir()
    for entry in dataset.resolve().iterdir():
        if entry.is_dir():
            (folder / entry.name).symlink_to(entry)
    for split in ("train", "val"):
        records = json.loads(split_file(dataset, split).read_text())["data"]
        kept = islice(cycle(records), count) if split == "train" else records[:count]
        with (folder / f"{split}.json").open("w") as stream:
            json.dump({"data": list(kept)}, stream)
    return folder


def train(arguments: list[str], output: Path) -> dict[str, float]:
    started = time.monotonic()
    command = [sys.executable, "-m", "stepsight", "train", *arguments, "-o", str(output), "--format", "jsonl"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    epochs = [json.loads(line) for line in process.stdout]
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("training failed")
    questions, processor = sum(epoch["examples"] for epoch in epochs), usage.ru_utime + usage.ru_stime
    with safe_open(output / "model.safetensors", "numpy") as weights:
        parameters = sum(weights.get_tensor(name).size for name in weights.keys())  # noqa: SIM118
    return {
        "parameters": parameters,
        "epochs": len(epochs),
        "last_loss": epochs[-1]["loss"],
        "questions": questions,
        "questions_per_second": round(questions / sum(epoch["seconds"] for epoch in epochs), 2),
        "questions_per_processor_second": round(questions / processor, 2),
        "seconds": round(time.monotonic() - started),
        "processor_seconds": round(processor),
        "peak_megabytes": round(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--model", default="latent-alignment")
    parser.add_argument("--questions", type=int)
    parser.add_argument("--cached", action="store_true", help="skip the short first run that fills the cache")
    given, passed_on = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as work:
        dataset = resized(given.dataset, Path(work, "data"), given.questions) if given.questions else given.dataset
        arguments = [given.model, str(dataset), *passed_on]
        if not given.cached:
            train([*arguments, "--set", "cpu_minutes=1e-9"], Path(work, "first"))
        print(json.dumps(train(arguments, Path(work, "run"))))
