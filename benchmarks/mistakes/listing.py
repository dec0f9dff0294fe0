"""The committed lists, and the standing that they give to each picture on the benchmark's pages."""

import csv
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.mistakes.clones import Clone

Row = dict[str, str]
MISTAKES = Path(__file__).with_name("mistakes.tsv")
OTHERS = Path(__file__).with_name("others.tsv")
FURTHER_PAGES = Path(__file__).with_name("pages.tsv")
PLACES = "places.tsv"
KINDS = ("outdated", "repeat", "swapped", "misplaced", "foreign")
WHERE = ("repository", "commit", "page", "line")


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as listed:
        return list(csv.DictReader(listed, delimiter="\t"))


def write_rows(path: Path, rows: list[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as listed:
        writer = csv.DictWriter(listed, list(rows[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def where(row: Row) -> tuple[str, ...]:
    return tuple(row[column] for column in WHERE)


def work_tree(folder: Path, row: Row) -> Path:
    return folder / row["part"] / row["repository"].replace("/", "+") / row["commit"][:10]


def places(clone: Clone, mistakes: list[Row], others: list[Row]) -> Iterator[Row]:
    """Every picture on one repository's pages.

    `same` is equal for one picture under the same words in several versions of a page. `touched` marks what the
    commit that revealed a mistake changed as well, which is therefore not presumed right.
    """
    touched: dict[tuple[str, str], set[str]] = defaultdict(set)
    for row in (row for row in mistakes if row["compared_with"]):
        now, other = (dict(_same(clone, row[at], row["page"])) for at in ("commit", "compared_with"))
        touched[row["commit"], row["page"]] |= {*now.values()} - {*other.values()}
    pages = {(row["commit"], row["page"]) for row in mistakes + others}
    pages |= {(row["compared_with"], row["page"]) for row in mistakes if row["mended_line"]}
    doubted = {(page, same) for (_, page), some in touched.items() for same in some}
    for commit, page in sorted(pages):
        for (line, picture), same in _same(clone, commit, page):
            values = (clone.repository, commit, page, str(line))
            yield {
                "part": (mistakes + others)[0]["part"],
                **dict(zip(WHERE, values, strict=True)),
                "picture": picture,
                "same": same,
                "touched": "yes" if (page, same) in doubted else "",
            }


def _same(clone: Clone, commit: str, page: str) -> Iterator[tuple[tuple[int, str], str]]:
    for shown in clone.shown(clone.blob(commit, page)):
        picture, blob = clone.picture(commit, page, shown.link)
        if blob:
            yield (shown.line, picture), f"{blob[:12]} {zlib.crc32(shown.step.encode()):08x}"


def file_on_page(place: Row) -> tuple[str, ...]:
    """What counts as one picture, in however many versions of its page it stands."""
    return place["repository"], place["page"], place["same"].split()[0]


def standings(listed: Iterable[Row], mistakes: list[Row], others: list[Row]) -> list[Row]:
    """The places, each with its `standing`: a kind of mistake, "wrong" (but not to be caught), "right" or "open"."""
    by_place = {where(place): place for place in listed}
    mended = {(row["repository"], row["compared_with"], row["page"], row["mended_line"]) for row in mistakes}
    verdicts = {where(row): row["verdict"].replace("unsure", "open") for row in others}
    verdicts |= {where(row): row["kind"] if row["second_look"] in ("", "wrong") else "open" for row in mistakes}
    seen = [(by_place[at], verdict) for at, verdict in verdicts.items() if at in by_place]
    unchanged = {(place["page"], place["same"]): "wrong" if verdict in KINDS else verdict for place, verdict in seen}
    stale = {file_on_page(place) for place, verdict in seen if verdict not in ("right", "repeat")}
    rows = []
    for at, place in by_place.items():
        is_open = place["touched"] or (file_on_page(place) in stale and at not in mended)
        standing = verdicts.get(at) or unchanged.get((place["page"], place["same"]), "open" if is_open else "right")
        rows.append(place | {"standing": standing, "mended": "yes" if at in mended else ""})
    return rows


def read_places(folder: Path, part: str | None = None, settled: bool = True) -> list[Row]:
    """Without `settled`, the looks that a finding prompted are left out."""
    parts = [part] if part else ["develop", "report"]
    listed = [place for name in parts for place in read_rows(folder / name / PLACES)]
    others = [row for row in read_rows(OTHERS) if settled or row["why"] != "finding"]
    return standings(listed, read_rows(MISTAKES), others)
