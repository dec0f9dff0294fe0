"""What the defaults report on each site, and how much of it is real."""

import csv
import subprocess
from collections import Counter
from pathlib import Path

from stepsight import CheckSummary, Finding, check
from stepsight.models import DEFAULT_MODEL

Key = tuple[str, ...]
_KEY = ("site", "file", "photo", "kind")


def main(sites: list[Path], model: str | None = DEFAULT_MODEL) -> None:
    with Path(__file__).with_name("labels.tsv").open(encoding="utf-8") as listed:
        rows = csv.DictReader(listed, delimiter="\t", quoting=csv.QUOTE_NONE)
        labels = {tuple(row[name] for name in _KEY): row["label"] for row in rows}
    by_kind: Counter[tuple[str, str]] = Counter()
    pictures = 0
    for site in sites:
        summaries: list[CheckSummary] = []
        errors: list[Exception] = []
        absent, counts = _not_in_the_copy(site), Counter[str]()
        for finding in check(site, model=model, on_summary=summaries.append, on_error=errors.append):
            if _is_among(finding, absent):
                counts["not in the copy"] += 1
                continue
            label = labels.get(key := _key(site, finding), "unlabelled")
            counts[label] += 1
            by_kind[finding.kind, label] += 1
            if label == "unlabelled":
                print(*key, f"line {finding.line}, {finding.confidence}: {finding.message}", sep="\t")
        [sums] = summaries
        pictures += (examined := sums.examined - counts["not in the copy"])
        print(
            f"{site.name}: {sums.files} pages, {len(errors)} errors, {examined} pictures, {sums.compared} compared, "
            f"{len(sums.doubts)} worth a look, findings {dict(counts)}",
            flush=True,
        )
    for (kind, label), count in sorted(by_kind.items()):
        print(f"{kind}, {label}: {count}")
    not_real = sum(count for (_, label), count in by_kind.items() if label != "real")
    print(f"{not_real} not known to be real among {pictures} pictures: {1000 * not_real / pictures:.1f} per 1,000")


def _key(site: Path, finding: Finding) -> Key:
    return site.name, Path(finding.file or "").relative_to(site).as_posix(), finding.photo, finding.kind


def _is_among(finding: Finding, files: set[str]) -> bool:
    """A missing file's path is a guess where a component works it out, so its link's ending counts too."""
    ending = f"/{finding.photo.lstrip('./')}"
    return finding.kind == "missing" and any(file == finding.path or file.endswith(ending) for file in files)


def _not_in_the_copy(site: Path) -> set[str]:
    """Files that the repository has, and a partial copy of it lacks."""
    names = subprocess.run(["git", "ls-files", "-dz"], cwd=site, capture_output=True, text=True, check=True).stdout
    return {(site / name).as_posix() for name in names.split("\0") if name}
