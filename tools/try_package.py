"""Installs stepsight from a built wheel and from this repository's git URL, and runs the demo from each.

Each copy goes into a folder of its own, and borrows the dependencies of the Python that runs this.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]


def python(*arguments: object, **options: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, **options)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        python("-m", "build", "--outdir", scratch, REPOSITORY, stdout=subprocess.DEVNULL)
        for name, source in {"wheel": next(Path(scratch).glob("*.whl")), "git": f"git+{REPOSITORY.as_uri()}"}.items():
            target = Path(scratch, name)
            python("-m", "pip", "install", "--quiet", "--no-deps", "--target", target, source)
            elsewhere = {"cwd": scratch, "env": os.environ | {"PYTHONPATH": str(target)}}
            python("-c", f"import stepsight; assert stepsight.__file__.startswith({str(target)!r})", **elsewhere)
            python(target / "bin" / "stepsight", "demo", **elsewhere)


if __name__ == "__main__":
    main()
