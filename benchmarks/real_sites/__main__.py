"""`check` on public sites.

python -m benchmarks.real_sites findings SITES report    every finding, counted by its label in labels.tsv
python -m benchmarks.real_sites fit CLONES PAGES         writes the decision's weights, and tries them on held-out pages

SITES/SPLIT/OWNER+NAME is a clone of each repository in sites.tsv at its commit. CLONES and PAGES are as for
`python -m benchmarks.mistakes checkout`, which must have run. CLONES holds the repositories of pages.tsv too.
"""

import argparse
import json
from pathlib import Path

from benchmarks.mistakes.listing import read_rows
from benchmarks.real_sites import examples, findings, fitting, material
from stepsight.checking.decision import WEIGHTS_FILE
from stepsight.models import DEFAULT_MODEL


def _findings(given: argparse.Namespace) -> None:
    names = [
        row["repository"] for row in read_rows(Path(__file__).with_name("sites.tsv")) if row["split"] == given.split
    ]
    wanted = [name for name in names if any(part in name for part in given.only)]
    sites = [(given.sites / given.split / name.replace("/", "+")).absolute() for name in wanted]
    findings.main(sites, None if given.no_model else DEFAULT_MODEL)


def _fit(given: argparse.Namespace) -> None:
    source, pages = material.Material(), material.listed_pages(given.clones, given.pages.absolute())
    cases = [*examples.example_cases(), *(case for page in pages for case in source.cases(page))]
    WEIGHTS_FILE.write_text(json.dumps(fitting.fitted(cases), indent=1) + "\n", encoding="utf-8")
    print(fitting.held_out_report(cases))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    count, fit = commands.add_parser("findings"), commands.add_parser("fit")
    count.add_argument("sites", type=Path)
    count.add_argument("split", choices=["develop", "report"])
    count.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="Parts of the repositories' names.")
    count.add_argument("--no-model", action="store_true")
    count.set_defaults(run=_findings)
    fit.add_argument("clones", type=Path)
    fit.add_argument("pages", type=Path)
    fit.set_defaults(run=_fit)
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
