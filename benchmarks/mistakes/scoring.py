"""`stepsight.check` on the checked-out pages, counted against the lists."""

from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

import stepsight
from benchmarks.mistakes import listing
from benchmarks.mistakes.listing import KINDS, Row
from stepsight.research.evaluation import interval_95

_BROKEN = ("missing", "unreadable")
_WRONG = (*KINDS, "wrong")
_NEAR = 3  # lines: a tag or a directive may span several


def run(folder: Path, places: list[Row], options: dict[str, Any]) -> list[Row]:
    """A row for each picture that a finding names. The two of a repeat or a swap share their `number`."""
    pages: dict[Path, list[Row]] = defaultdict(list)
    for place in places:
        pages[(listing.work_tree(folder, place) / place["page"]).resolve()].append(place)
    found = stepsight.check(list(pages), on_error=lambda error: print(f"not checked: {error}"), **options)
    rows = []
    for number, finding in enumerate(found, 1):
        on_page = pages.get(Path(finding.file or "").resolve())
        if on_page and finding.kind not in _BROKEN:
            named = [finding, finding.other] if finding.other and finding.other.photo else [finding]
            told = {"number": str(number), "finding": finding.kind, "confidence": f"{finding.confidence:.2f}"}
            rows += [
                _at(on_page, own.line, own.path or own.photo) | told | {"message": finding.message} for own in named
            ]
    print(f"{sum(finding.kind in _BROKEN for finding in found)} findings of broken links are left out")
    return rows


def _at(on_page: list[Row], line: int | None, picture: str) -> Row:
    """A picture that the lists do not know, such as a remote one, is presumed right."""
    namesakes = [place for place in on_page if Path(place["picture"]).name == Path(picture).name]
    nearest = min(namesakes, key=lambda place: abs(int(place["line"]) - (line or 0)), default=None)
    if nearest and line and abs(int(nearest["line"]) - line) <= _NEAR:
        return nearest
    name = Path(picture).name.replace(" ", "%20")
    return on_page[0] | {"line": f"{line}?", "picture": name, "same": name, "standing": "right", "mended": ""}


def summary(places: list[Row], findings: list[Row], mistakes: list[Row]) -> str:
    """The standings are those of `places`, so that findings can be counted again after a look."""
    standings = {listing.where(place): place["standing"] for place in places}
    findings = [row | {"standing": standings.get(listing.where(row), "right")} for row in findings]
    counted = [row for row in mistakes if standings.get(listing.where(row)) in KINDS]
    return "\n".join([*_caught(counted, findings), *_real(places, findings)])


def _caught(mistakes: list[Row], findings: list[Row]) -> list[str]:
    named = {listing.where(row) for row in findings}
    hits, repositories = [listing.where(row) in named for row in mistakes], [row["repository"] for row in mistakes]
    lines = [f"{len(mistakes)} mistakes from {len(set(repositories))} repositories"]
    lines[0] += f", {sum(not row['second_look'] for row in mistakes)} of them without a second look"
    for column in ("kind", "found"):
        for value, total in Counter(row[column] for row in mistakes).most_common():
            some = sum(hit for hit, row in zip(hits, mistakes, strict=True) if row[column] == value)
            lines.append(f"  {column} {value:<18} {_share(some, total)}")
    low, high = interval_95(hits, repositories) if hits else (0, 100)
    return [*lines, f"caught: {_share(sum(hits), len(hits))}; {low:.0f} to {high:.0f}% over resampled repositories"]


def _real(places: list[Row], findings: list[Row]) -> list[str]:
    """A repeat or a swap is real if either of its pictures is wrong."""
    by_finding = groupby(findings, key=lambda row: row["number"])
    blamed = [min(named, key=lambda row: row["standing"] not in _WRONG) for _, named in by_finding]
    real, false, right = _distinct(blamed, *_WRONG), _distinct(blamed, "right"), _distinct(places, "right")
    mended = [_distinct([row for row in rows if row["mended"]], "right") for rows in (blamed, places)]
    files = len({place["same"].split()[0] for place in places if place["standing"] == "right"})
    lines = [
        f"findings that are real: {_share(real, real + false)}, and {_distinct(blamed, 'open')} on open pictures",
        f"false findings per 1,000 pictures: {1000 * false / max(right, 1):.1f} ({false} on {right}; {files} files)",
        f"mended pictures with a finding: {_share(*mended)}",
    ]
    for kind in sorted({row["finding"] for row in blamed}):
        some = [row for row in blamed if row["finding"] == kind]
        lines.append(f"  finding {kind:<15} {_distinct(some, *_WRONG)} real, {_distinct(some, 'right')} false")
    return lines


def _distinct(rows: list[Row], *standings: str) -> int:
    """A picture that stands in several versions of a page counts once, and so do the findings on it."""
    return len({listing.file_on_page(row) for row in rows if row["standing"] in standings})


def _share(some: int, total: int) -> str:
    return f"{some} of {total}" + (f" ({some / total:.0%})" if total else "")
