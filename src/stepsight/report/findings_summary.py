"""The lines that end a run of `check`, which account for every page and photo."""

from collections import Counter
from collections.abc import Iterator

from stepsight.checking.changes import ChangeKind
from stepsight.checking.findings import CheckSummary
from stepsight.report.terminal import one_line

_CHANGES: dict[ChangeKind, str] = {
    "exchanged": "exchanged",
    "replaced": "replaced",
    "reworded": "kept at a reworded step",
    "moved": "moved",
    "added": "added",
    "removed": "removed",
}


def summary_lines(sums: CheckSummary) -> list[str]:
    return list(filter(None, [_headline(sums), _not_seen(sums), _not_listed(sums), _changed(sums), *sums.notes]))


def examined_nothing(sums: CheckSummary) -> bool:
    """Unless that was asked for, as it is where a pull request touches no picture."""
    return not sums.examined and not sums.findings and not sums.untouched


def _headline(sums: CheckSummary) -> str:
    pages = _listed({"guide": sums.guides, "other page": sums.other_pages}, " and ") or "0 guides"
    read = f"{pages} ({counted(sums.files, 'file')} read)"
    if examined_nothing(sums):
        return f"warning: NO PHOTO WAS EXAMINED in {read}, so this run proves nothing. --verbose says why."
    found = counted(sums.findings, "finding") if sums.findings else "No findings"
    headline = f"{found} among {counted(sums.examined, 'photo')} in {read}."
    if not sums.used_model:
        return f"{headline} Without a model, only names, alt texts and drawings are compared with the steps."
    if sums.compared == sums.examined:
        return headline
    others = sums.examined - sums.compared
    return f"{headline} Compared with their steps: {sums.compared:,}. Checked as files only: {others:,}."


def _not_seen(sums: CheckSummary) -> str:
    photos = {"SVG drawing": sums.drawings, "remote photo": sums.remote, "computed address": sums.embedded}
    return _sentences(
        {
            "Not examined": _listed(photos),
            "Could not be read": _listed({"page": sums.unreadable_pages}),
            "Look like pages, but were not read (--verbose says why)": _listed({"file": sums.unread_pages}),
            "Files and folders passed over": sums.files_passed_over,
            "Pages and guides that did not change": sums.untouched,
        }
    )


def _not_listed(sums: CheckSummary) -> str:
    pointers = f"{sums.unlisted_pointers + 1:,} photos are Git LFS pointers, and only the first is listed. "
    return (pointers * bool(sums.unlisted_pointers)) + _sentences(
        {
            "Fixed": sums.fixed,
            "Sure enough for --fix": sums.fixable,
            "Worth a look, in the HTML report": len(sums.doubts),
            "Silenced": sums.silenced,
            "In the baseline": sums.in_baseline,
        }
    )


def _changed(sums: CheckSummary) -> str:
    kinds = Counter(change.kind for change in sums.changes)
    return _sentences({f"Pictures {words}": kinds[kind] for kind, words in _CHANGES.items()})


def change_lines(sums: CheckSummary) -> Iterator[str]:
    """For the terminal: the changes that are easy to miss in a diff."""
    for change in sums.changes:
        if change.kind in ("exchanged", "reworded"):
            shown = change.latest
            where = f"{change.file} ({shown.place})" if shown.place else f"{change.file}:{shown.line}"
            what = f"exchanged its contents with {change.partner}" if change.partner else "stayed, and its step changed"
            yield one_line(f"to review: {where}: {shown.photo} {what}")


def _sentences(facts: dict[str, str | int]) -> str:
    return " ".join(
        f"{label}: {fact if isinstance(fact, str) else f'{fact:,}'}." for label, fact in facts.items() if fact
    )


def _listed(counts: dict[str, int], separator: str = ", ") -> str:
    return separator.join(counted(count, thing) for thing, count in counts.items() if count)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{('es' if thing.endswith('s') else 's') * (count != 1)}"
