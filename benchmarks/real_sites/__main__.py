"""Fits the weights of `check`'s decision, writes them, and tries them on publishers that were held out.

    python -m benchmarks.real_sites fit CLONES PAGES

CLONES and PAGES are as for `python -m benchmarks.mistakes checkout`, which must have run. CLONES holds the
repositories of pages.tsv too.
"""

import argparse
import json
from pathlib import Path

from benchmarks.real_sites import examples, fitting, material
from stepsight.checking.decision import WEIGHTS_FILE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["fit"])
    parser.add_argument("clones", type=Path)
    parser.add_argument("pages", type=Path)
    given = parser.parse_args()
    source, pages = material.Material(), material.listed_pages(given.clones, given.pages.absolute())
    cases = [*examples.example_cases(), *(case for page in pages for case in source.cases(page))]
    WEIGHTS_FILE.write_text(json.dumps(fitting.fitted(cases), indent=1) + "\n", encoding="utf-8")
    print(fitting.held_out_report(cases))


if __name__ == "__main__":
    main()
