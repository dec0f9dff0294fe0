"""What a maintainer gets from `stepsight check . --no-model` on a site that stepsight was not developed on.

SITES/OWNER+NAME is a clone of each repository in sites.tsv, at its commit. Findings are counted by their labels in
labels.tsv, and those without one are printed. A round's first run was made with the commit that sites.tsv names:
to repeat it, give a checkout of that commit as --code.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import unquote

_KEY = ("repository", "file", "photo", "kind")
_MOST_FALSE = 2  # per 1,000 pictures


def rows_of(name):
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as listed:
        return list(csv.DictReader(listed, delimiter="\t", quoting=csv.QUOTE_NONE))


def git(clone, *arguments):
    return subprocess.run(["git", *arguments], cwd=clone, capture_output=True, text=True, check=True).stdout


def run_check(clone, code):
    """Its findings, the number of pictures that it examined, and its exit status."""
    command = [sys.executable, "-m", "stepsight", "check", ".", "--no-model", "--format", "jsonl"]
    environment = os.environ | {"PYTHONPATH": str(code.resolve() / "src")}
    done = subprocess.run(command, cwd=clone, env=environment, capture_output=True, encoding="utf-8")
    if done.returncode not in (0, 1):
        print(done.stderr[-1000:], file=sys.stderr)
    examined = re.search(r"among ([\d,]+) photo", done.stderr)
    findings = [json.loads(line) for line in done.stdout.split("\n") if line]
    return findings, int(examined[1].replace(",", "")) if examined else 0, done.returncode


def measure(site, folder, code, labels):
    """A partial clone lacks large files and those in Git LFS. Findings on them are left out, with their pictures."""
    clone = folder / site["repository"].replace("/", "+")
    if git(clone, "rev-parse", "HEAD").strip() != site["commit"]:
        sys.exit(f"{clone} is not at {site['commit']}")
    absent = {Path(name).name for name in git(clone, "ls-files", "-dz").split("\0")}
    findings, pictures, status = run_check(clone, code)
    counts = Counter(pictures=pictures, failed=status not in (0, 1))
    for finding in findings:
        name = unquote(re.split("[?#]", finding["photo"])[0].rpartition("/")[2])
        if (finding["kind"] == "missing" and name in absent) or "Git LFS" in finding["message"]:
            counts["pictures"] -= 1
            continue
        key = (site["repository"], *(finding[column] for column in _KEY[1:]))
        counts["findings"] += 1
        counts["false"] += labels.get(key) != "real"
        if key not in labels:
            print(*key, f"no label; line {finding['line']}: {finding['message']}", sep="\t", file=sys.stderr)
    cells = (site["repository"], site["generator"], counts["pictures"], counts["findings"], counts["false"], status)
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="SITES")
    parser.add_argument("rounds", nargs="*", metavar="ROUND", help="1, 2 and so on. The default is all.")
    parser.add_argument("--code", type=Path, default=Path(__file__).parents[2], help="A checkout of stepsight.")
    given = parser.parse_args()
    if not (sites := [site for site in rows_of("sites.tsv") if site["round"] in given.rounds or not given.rounds]):
        parser.error("sites.tsv has no such round")
    labels = {tuple(row[column] for column in _KEY): row["label"] for row in rows_of("labels.tsv")}
    print("| Site | Generator | Pictures | Findings | False | Status |\n|---|---|--:|--:|--:|--:|")
    sums = sum((measure(site, given.folder, given.code, labels) for site in sites), Counter())
    rate = 1000 * sums["false"] / max(1, sums["pictures"])
    print(f"{sums['findings']} findings among {sums['pictures']:,} pictures; {sums['false']} not known to be real,")
    print(f"which is {rate:.1f} per 1,000. Runs that ended with an error: {sums['failed']}.")
    sys.exit(rate > _MOST_FALSE or bool(sums["failed"]))


if __name__ == "__main__":
    main()
