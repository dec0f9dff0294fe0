"""`check` on whole public sites. SITES/SPLIT/OWNER+NAME is a clone of each repository in sites.tsv, at its commit.

python -m benchmarks.real_sites findings SITES report     every finding, counted by its label in labels.tsv
python -m benchmarks.real_sites planted SITES report      how many planted faults are caught
python -m benchmarks.real_sites fit SITES develop         the weights of checking/calibration.py
"""

import argparse
import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.real_sites import findings, fitting, planting


def main() -> None:
    commands: dict[str, Callable[[list[Path]], None]] = {
        "findings": findings.main,
        "planted": planting.main,
        "fit": fitting.main,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=commands)
    parser.add_argument("folder", type=Path)
    parser.add_argument("split", choices=["develop", "report"])
    parser.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="Parts of the repositories' names.")
    parser.add_argument("--no-model", action="store_true", help="For `findings`: only broken pictures and repeats.")
    given = parser.parse_args()
    if given.no_model:
        if given.command != "findings":
            parser.error(f"{given.command} needs the model")
        commands["findings"] = partial(findings.main, model=None)
    with Path(__file__).with_name("sites.tsv").open(encoding="utf-8") as listed:
        names = [row["repository"] for row in csv.DictReader(listed, delimiter="\t") if row["split"] == given.split]
    wanted = [name for name in names if any(part in name for part in given.only)]
    commands[given.command]([(given.folder / given.split / name.replace("/", "+")).absolute() for name in wanted])


if __name__ == "__main__":
    main()
