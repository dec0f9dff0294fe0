"""Places the same guides on the local engine and on a local Ray cluster, each with an empty feature cache.

python benchmarks/engines.py DATA/corpus/test/in-order.jsonl
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil

from stepsight.features.cache import MODELS_FOLDER, cache_folder
from stepsight.formats.guides_file import guide_to_json, read_guides_file

SHARDS = 3


def measure(command, cache):
    """Its output, seconds, CPU seconds and peak memory. Ray's processes are sampled, since no parent waits for them."""
    start, cpu, peak = time.perf_counter(), {}, 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, env={**os.environ, "STEPSIGHT_CACHE": str(cache)})
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.25)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        return output.read(), time.perf_counter() - start, sum(cpu.values()), peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--guides", type=int, default=24)
    arguments = parser.parse_args()
    guides = list(islice(read_guides_file(arguments.file.resolve()), arguments.guides))
    models = cache_folder() / MODELS_FOLDER
    if not models.is_dir():
        sys.exit("run `stepsight demo` first, so that the model is converted")
    print(f"{len(guides)} guides, {sum(len(guide.loose_photos) for guide in guides)} photos")
    outputs = []
    with tempfile.TemporaryDirectory() as folder:
        for shard in range(SHARDS):
            lines = [json.dumps(guide_to_json(guide)) for guide in guides[shard::SHARDS]]
            Path(folder, f"{shard}.jsonl").write_text("\n".join(lines))
        for engine, state in (("local", "empty"), ("ray", "empty"), ("local", "full"), ("ray", "full")):
            if not (cache := Path(folder, engine)).exists():
                cache.mkdir()
                (cache / MODELS_FOLDER).symlink_to(models)
            command = [sys.executable, "-m", "stepsight", "place", folder, "--in-order", "--format", "jsonl"]
            output, seconds, cpu, peak = measure([*command, "--engine", engine], cache)
            outputs.append(output)
            print(f"{engine}, cache {state}: {seconds:.1f} s, {cpu:.1f} CPU s, {peak / 1e9:.2f} GB in all processes")
    print(f"outputs are the same byte for byte: {len(set(outputs)) == 1}")


if __name__ == "__main__":
    main()
