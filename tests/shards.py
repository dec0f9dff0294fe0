"""Guides files for the engines' tests, and a job that lets a test kill its worker."""

import json
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from fakes import colour_photo

from stepsight.api.place import Placing


def write_shards(folder, sizes):
    for colour in ("red", "green"):
        colour_photo(folder / f"{colour}.png", colour)
    files = []
    for shard, size in enumerate(sizes):
        steps = [{"text": "Paint it red."}, {"text": "Paint it green."}]
        guides = [{"id": f"{shard}-{n}", "steps": steps, "photos": ["green.png", "red.png"]} for n in range(size)]
        files.append(folder / f"shard-{shard}.jsonl")
        files[-1].write_text("".join(json.dumps(guide) + "\n" for guide in guides))
    return [str(file) for file in files]


@dataclass(frozen=True)
class Logged(Placing):
    """Notes each guide that it starts, and dies the first `deaths` times that it meets the guide `fatal`."""

    log: Path = Path()
    fatal: str = ""
    deaths: int = 0

    def run(self, guide, features, on_error):
        with self.log.open("a") as stream:
            print(guide.id, file=stream)
        if guide.id == self.fatal and self.started().count(guide.id) <= self.deaths:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().run(guide, features, on_error)

    def started(self):
        return self.log.read_text().split() if self.log.exists() else []


@dataclass(frozen=True)
class StuckOn(Placing):
    """On the Ray node `node` it notes its first guide and gets no further. Other nodes wait for that."""

    log: Path = Path()
    node: str = ""

    def run(self, guide, features, on_error):
        import ray

        if ray.get_runtime_context().get_node_id() == self.node:
            self.log.touch()
            time.sleep(120)
            raise TimeoutError("nothing killed this node")
        self.wait_until_stuck()
        return super().run(guide, features, on_error)

    def wait_until_stuck(self):
        deadline = time.monotonic() + 180
        while not self.log.exists():
            assert time.monotonic() < deadline, "the other node never got a guide"
            time.sleep(0.05)
