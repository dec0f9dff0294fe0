"""A look: sheets that do not tell which pictures are listed as mistakes, and the record of the answers."""

import random
import re
from pathlib import Path

from PIL import Image

from benchmarks.mistakes import listing
from benchmarks.mistakes.clones import shown_in
from benchmarks.mistakes.listing import KINDS, Row
from benchmarks.mistakes.sheets import SIDE, panel, write_sheets

_KEY = ".key.tsv"
_ANSWER = re.compile(r"#?(\d+)\s+(wrong|right|unsure)\b\s*(.*)")


def print_sheets(folder: Path, out: Path, part: str | None, right: int, findings: Path | None) -> None:
    """The mistakes that lack a second look, or else the findings on pictures that nobody has seen, and some others."""
    places = listing.read_places(folder, part)
    seen = {listing.where(row) for row in listing.read_rows(listing.OTHERS)}
    mistakes = {listing.where(row): row for row in listing.read_rows(listing.MISTAKES)}
    wanted = {at for at, row in mistakes.items() if not row["second_look"]}
    claims = {listing.where(row): row["message"] for row in listing.read_rows(findings)} if findings else {}
    if findings:
        wanted = _unsettled(listing.read_rows(findings), places) - seen - set(mistakes)
    why = "finding" if findings else "second look"
    asked = [place | {"why": why} for place in places if listing.where(place) in wanted]
    asked = list({(place["page"], place["same"]): place for place in asked}.values()) if findings else asked
    unseen = (p for p in places if p["standing"] == "right" and listing.where(p) not in seen | wanted)
    presumed = list({listing.file_on_page(place): place for place in unseen}.values())
    dice = random.Random(0)
    asked += [place | {"why": "sample"} for place in dice.sample(presumed, min(right, len(presumed)))]
    if not asked:
        raise SystemExit("There is nothing left to look at.")
    dice.shuffle(asked)
    for place in asked:
        own = listing.file_on_page(place), place["commit"]
        lines = {other["line"] for other in places if (listing.file_on_page(other), other["commit"]) == own}
        place["claim"] = claims.get(listing.where(place), "")
        place["twins"] = " ".join(sorted(lines - {place["line"]}))
    panels = (_panel(folder, place, number) for number, place in enumerate(asked, 1))
    sheets = list(write_sheets(panels, out, "sheet"))
    listing.write_rows(out / _KEY, asked)
    print(f"{len(asked)} pictures on {len(sheets)} sheets in {out}")


def _unsettled(findings: list[Row], places: list[Row]) -> set[tuple[str, ...]]:
    """The places named by findings that name no wrong picture."""
    wrong = {listing.where(place) for place in places if place["standing"] not in ("right", "open")}
    real = {row["number"] for row in findings if listing.where(row) in wrong}
    return {listing.where(row) for row in findings if row["number"] not in real}


def enlarge(folder: Path, out: Path, numbers: list[int]) -> None:
    key = listing.read_rows(out / _KEY)
    panels = (_panel(folder, key[number - 1], number, SIDE) for number in numbers)
    print(*write_sheets(panels, out, "large"))


def _panel(folder: Path, place: Row, number: int, width: int = SIDE // 2) -> Image.Image:
    top = listing.work_tree(folder, place)
    page = shown_in((top / place["page"]).read_bytes().decode(errors="replace"))
    shown = next(shown for shown in page if shown.line == int(place["line"]))
    earlier = [other.step for other in page if other.line < shown.line and other.step][-1:]
    twins = [other for other in page if str(other.line) in place["twins"].split()]
    words = [(f"BEFORE THE LAST PICTURE: {step[-200:]}", "grey") for step in earlier if len(shown.step) < 100]
    words += [(shown.step, "black"), (f"AFTER IT: {shown.following}", "grey")]
    words += [(f"ALSO STANDS AFTER: {twin.step[-120:]}", "green") for twin in twins[:1]]
    return panel(
        f"#{number} {place['claim']}", words, [((top / place["picture"]).read_bytes(), width * 7 // 10)], width
    )


def record(out: Path, answers: Path) -> None:
    """An answer is a line such as "12 wrong the step says 3.7, the picture 3.6", "13 right" or "14 unsure"."""
    key = listing.read_rows(out / _KEY)
    mistakes, others = ({listing.where(r): r for r in listing.read_rows(p)} for p in (listing.MISTAKES, listing.OTHERS))
    for line in filter(str.strip, answers.read_text(encoding="utf-8-sig").splitlines()):
        answer = _ANSWER.fullmatch(line.strip())
        if not answer or not 1 <= int(answer[1]) <= len(key):
            raise SystemExit(f"{answers}: {line!r} is not a picture's number and wrong, right or unsure")
        place = key[int(answer[1]) - 1]
        if place["standing"] in KINDS:
            mistakes[listing.where(place)]["second_look"] = answer[2]
        else:
            kept = {column: place[column] for column in ("part", *listing.WHERE, "picture", "why")}
            others[listing.where(place)] = kept | {"verdict": answer[2], "reason": answer[3]}
    listing.write_rows(listing.MISTAKES, list(mistakes.values()))
    if others:
        listing.write_rows(listing.OTHERS, list(others.values()))
