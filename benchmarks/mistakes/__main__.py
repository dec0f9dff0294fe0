"""Real mistakes in real guides, and how many of them `check` catches. README.md in this folder has the method."""

import argparse
import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.mistakes import checkout, listing, looking, mining, sheets
from benchmarks.mistakes.clones import Clone

_PARTS = ("develop", "report")


def _mine(given: argparse.Namespace) -> None:
    with Clone(given.clones, given.repository) as clone:
        chosen = mining.shortlist(mining.mine(clone), given.most)
        panels = (sheets.candidate_panel(clone, candidate, number) for number, candidate in enumerate(chosen, 1))
        print(*sheets.write_sheets(panels, given.out, "candidates"), sep="\n")
    if chosen:
        rows = [{"number": number} | asdict(candidate) for number, candidate in enumerate(chosen, 1)]
        listing.write_rows(given.out / "candidates.tsv", rows)


def _check_out(given: argparse.Namespace) -> None:
    for part in [given.part] if given.part else _PARTS:
        checkout.check_out(given.clones, given.folder, part)
    _count(given)


def _count(given: argparse.Namespace) -> None:
    for part in [given.part] if given.part else _PARTS:
        places = listing.read_places(given.folder, part)
        mistakes = [place for place in places if place["standing"] in listing.KINDS]
        right = [place for place in places if place["standing"] == "right"]
        print(f"{part}: {len(mistakes)} mistakes from {len({place['repository'] for place in mistakes})} repositories")
        print("  kinds:", dict(Counter(place["standing"] for place in mistakes)))
        print(f"  right: {len({listing.file_on_page(place) for place in right})} pictures")
        for name, some in ("right", right), ("all", places):
            print(f"  distinct files, {name}: {len({place['same'].split()[0] for place in some})}")
        seconds = Counter(
            row["second_look"] or "none" for row in listing.read_rows(listing.MISTAKES) if row["part"] == part
        )
        print("  second look:", dict(seconds))
        looks = Counter(
            (row["why"], row["verdict"]) for row in listing.read_rows(listing.OTHERS) if row["part"] == part
        )
        print(
            "  other looks:", ", ".join(f"{why}: {count} {verdict}" for (why, verdict), count in sorted(looks.items()))
        )


def _score(given: argparse.Namespace) -> None:
    import stepsight
    from benchmarks.mistakes import scoring

    options = dict(given.option) | ({"judge": stepsight.Judge(**dict(given.judge))} if given.judge else {})
    findings = scoring.run(given.folder, _chosen_places(given, settled=True), options)
    if given.findings and findings:
        listing.write_rows(given.findings, findings)
    _tally(given, findings)


def _tally(given: argparse.Namespace, findings: list[listing.Row]) -> None:
    from benchmarks.mistakes import scoring

    mistakes = listing.read_rows(listing.MISTAKES)
    before, after = (
        scoring.summary(_chosen_places(given, settled), findings, mistakes).splitlines() for settled in (False, True)
    )
    print(*before, sep="\n")
    if after != before:
        print("With the looks that findings prompted:", *(line for line in after if line not in before), sep="\n")


def _chosen_places(given: argparse.Namespace, settled: bool) -> list[listing.Row]:
    places = listing.read_places(given.folder, given.part, settled)
    return [place for place in places if any(name in place["repository"] for name in given.only)]


def _keyword(text: str) -> tuple[str, Any]:
    name, value = text.split("=", 1)
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    def command(name: str, about: str, run: Any, *paths: str) -> argparse.ArgumentParser:
        own = commands.add_parser(name, help=about, description=about)
        for path in paths:
            own.add_argument(path, type=Path)
        own.set_defaults(run=run)
        return own

    mine = command("mine", "Sheets of a repository's likeliest candidates.", _mine, "clones", "out")
    mine.add_argument("repository", metavar="OWNER/NAME")
    mine.add_argument("--most", type=int, default=30)
    check_out = command("checkout", "The listed pages, each at its commit.", _check_out, "clones", "folder")
    count = command("count", "What the benchmark holds.", _count, "folder")
    look = command(
        "look",
        "Sheets for a blind look.",
        lambda given: looking.print_sheets(given.folder, given.out, given.part, given.right, given.findings),
        "folder",
        "out",
    )
    look.add_argument("--right", type=int, default=100, help="How many pictures that are presumed right to mix in.")
    look.add_argument("--findings", type=Path, help="Show these findings of `score`, in place of the mistakes.")
    for own in (check_out, count, look):
        own.add_argument("--part", choices=_PARTS)
    command(
        "enlarge",
        "Some pictures of a look, twice as large.",
        lambda given: looking.enlarge(given.folder, given.out, given.numbers),
        "folder",
        "out",
    ).add_argument("numbers", type=int, nargs="+")
    command(
        "record",
        "Writes a look's answers into the lists.",
        lambda g: looking.record(g.out, g.answers),
        "out",
        "answers",
    )
    score = command("score", "Runs `stepsight.check` on a part.", _score, "folder")
    tally = command(
        "tally",
        "Counts saved findings again.",
        lambda given: _tally(given, listing.read_rows(given.findings)),
        "folder",
    )
    for own in (score, tally):
        own.add_argument("part", choices=_PARTS)
        own.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="Parts of the repositories' names.")
    tally.add_argument("findings", type=Path)
    score.add_argument("--findings", type=Path, help="Write each finding and its standing to this file.")
    for name, example in ("--option", "`check`, such as model=null"), ("--judge", "`Judge`, such as answers=a.jsonl"):
        score.add_argument(
            name, type=_keyword, action="append", default=[], metavar="NAME=VALUE", help=f"For {example}."
        )
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
