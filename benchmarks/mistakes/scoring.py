"""`stepsight.check` on the checked-out pages, counted against the lists."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import stepsight
from benchmarks.mistakes import listing
from benchmarks.mistakes.listing import KINDS, Row

_BROKEN = ("missing", "unreadable")
_NEAR = 3  # lines: a tag or a directive may span several


def run(folder: Path, places: list[Row], options: dict[str, Any]) -> list[Row]:
    """Each finding, at the place that it names and with that place's standing."""
    pages: dict[Path, list[Row]] = defaultdict(list)
    for place in places:
        pages[(listing.work_tree(folder, place) / place["page"]).resolve()].append(place)
    found = stepsight.check(list(pages), on_error=lambda error: print(f"not checked: {error}"), **options)
    rows = []
    for finding in found:
        on_page = pages.get(Path(finding.file or "").resolve())
        if on_page and finding.kind not in _BROKEN:
            named = [_at(on_page, line) for line in (finding.line, finding.other and finding.other.line)]
            if not (finding.other and finding.other.photo):
                named.pop()
            rows += _rows(finding, [place for place in named if place], on_page[0])
    print(f"{sum(finding.kind in _BROKEN for finding in found)} findings of broken links are left out")
    return rows


def _at(on_page: list[Row], line: int | None) -> Row | None:
    nearest = min(on_page, key=lambda place: abs(int(place["line"]) - (line or 0)))
    return nearest if line and abs(int(nearest["line"]) - line) <= _NEAR else None


def _rows(finding: stepsight.Finding, named: list[Row], neighbour: Row) -> list[Row]:
    """A repeat or a swap names two pictures, and is real if either is wrong."""
    unknown = neighbour | {"line": str(finding.line), "picture": finding.photo, "same": finding.photo}
    wrong = [place for place in named if place["standing"] in (*KINDS, "wrong")]
    told = {"finding": finding.kind, "confidence": f"{finding.confidence:.2f}", "message": finding.message}
    first, *second = wrong or named[:1] or [unknown | {"standing": "right", "mended": ""}]
    return [first | told | {"partner": ""}] + [place | told | {"partner": "yes"} for place in second]


def summary(places: list[Row], findings: list[Row], mistakes: list[Row]) -> str:
    """A picture that stands in several versions of a page counts once, and so do the findings on it."""

    def distinct(rows: list[Row], *standings: str) -> int:
        return len({listing.file_on_page(row) for row in rows if row["standing"] in standings})

    def share(some: int, total: int) -> str:
        return f"{some} of {total}" + (f" ({some / total:.0%})" if total else "")

    caught = {listing.where(row) for row in findings}
    standing = {listing.where(place) for place in places if place["standing"] in KINDS}
    counted = [row for row in mistakes if listing.where(row) in standing]
    lines = [f"{len(counted)} mistakes from {len({row['repository'] for row in counted})} repositories"]
    lines[0] += f", {sum(not row['second_look'] for row in counted)} of them without a second look"
    for column in ("kind", "found"):
        for value, total in Counter(row[column] for row in counted).most_common():
            hits = sum(row[column] == value and listing.where(row) in caught for row in counted)
            lines.append(f"  {column} {value:<18} {share(hits, total)}")
    own = [row for row in findings if not row["partner"]]
    real, false, right = distinct(own, *KINDS, "wrong"), distinct(own, "right"), distinct(places, "right")
    mended = [[row for row in rows if row["mended"]] for rows in (own, places)]
    files = len({place["same"].split()[0] for place in places if place["standing"] == "right"})
    lines += [
        f"caught: {share(len(standing & caught), len(standing))}",
        f"findings that are real: {share(real, real + false)}, and {distinct(own, 'open')} on open pictures",
        f"false findings per 1,000 pictures: {1000 * false / max(right, 1):.1f} ({false} on {right}; {files} files)",
        f"mended pictures with a finding: {share(*(distinct(rows, 'right') for rows in mended))}",
    ]
    for kind in sorted({row["finding"] for row in own}):
        some = [row for row in own if row["finding"] == kind]
        lines.append(f"  finding {kind:<15} {distinct(some, *KINDS, 'wrong')} real, {distinct(some, 'right')} false")
    return "\n".join(lines)
