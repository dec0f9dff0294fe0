"""`place --replace` on real retakes. CLONES/OWNER+NAME is a clone of each repository in repositories.tsv.

python -m benchmarks.retakes mine CLONES       prints pairs.tsv
python -m benchmarks.retakes fit CLONES        the weights of placing/retakes.py, from the `train` publishers
python -m benchmarks.retakes report CLONES     how many retakes of the `test` publishers find their picture
"""

import argparse
import csv
from pathlib import Path

from benchmarks.retakes.history import Repository
from benchmarks.retakes.mining import pairs_in


def listed(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["mine", "fit", "report"])
    parser.add_argument("clones", type=Path)
    given = parser.parse_args()
    if given.command == "mine":
        print("split", "repository", "commit", "page", "picture", sep="\t")
        for row in listed("repositories.tsv"):
            for pair in pairs_in(Repository(given.clones, row["repository"])):
                print(row["split"], row["repository"], *pair, sep="\t", flush=True)
    else:
        from benchmarks.retakes import measuring

        split, run = {"fit": ("train", measuring.fit), "report": ("test", measuring.report)}[given.command]
        run(measuring.cases(given.clones, [row for row in listed("pairs.tsv") if row["split"] == split]))


if __name__ == "__main__":
    main()
