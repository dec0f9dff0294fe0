"""Feeds seeded, damaged files to the project's readers.

A reader may refuse an input with a `StepsightError`. It fails if it raises anything else, or if what it returns
lacks something that a plain parse of the same bytes finds. The inputs and those checks are in tools/fuzzing/.
"""

import argparse
import random
import sys
import tempfile
import traceback
from collections import Counter
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from unittest.mock import patch

import fuzzing

from stepsight import limits
from stepsight.errors import StepsightError

MODULES = {found.name: import_module(f"fuzzing.{found.name}") for found in iter_modules(fuzzing.__path__)}
FAMILIES = {name: module.READERS for name, module in MODULES.items() if hasattr(module, "READERS")}
READERS = {name: reader for family in FAMILIES.values() for name, reader in family.items()}


def fuzz(name: str, inputs: int, seed: int, folder: Path) -> tuple[Counter[str], dict[str, bytes]]:
    """How many inputs were read, refused and failed on, and an input for each way of failing."""
    counts, failures, file = Counter(read=0, refused=0, failed=0), {}, folder / name
    with patch.object(limits, "PHOTO_PIXELS", 1_000_000):  # a changed header may claim any size
        for number in range(inputs):
            file.write_bytes(data := READERS[name].make(random.Random(f"{name} {seed} {number}")))
            try:
                READERS[name].read(file)
                counts["read"] += 1
            except StepsightError:
                counts["refused"] += 1
            except Exception as error:
                counts["failed"] += 1
                frame = traceback.extract_tb(error.__traceback__)[-1]
                failures.setdefault(f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}", data)
    return counts, failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; by default all")
    parser.add_argument("--inputs", type=int, default=20_000, help="in all, shared evenly among the readers")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that fail")
    arguments, failed = parser.parse_args(), False
    if unknown := set(arguments.families) - FAMILIES.keys():
        parser.error(f"no such family: {', '.join(unknown)}")
    names = [name for family in arguments.families or FAMILIES for name in FAMILIES[family]]
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            counts, failures = fuzz(name, -(-arguments.inputs // len(names)), arguments.seed, Path(scratch))
        print(f"{name}: {', '.join(f'{count:,} {outcome}' for outcome, count in counts.items())}", flush=True)
        for number, (failure, data) in enumerate(failures.items()):
            failed = True
            print(f"  {number}: {failure}")
            if arguments.keep:
                arguments.keep.mkdir(parents=True, exist_ok=True)
                (arguments.keep / f"{number}-{name}").write_bytes(data)
    sys.exit(failed)


if __name__ == "__main__":
    main()
