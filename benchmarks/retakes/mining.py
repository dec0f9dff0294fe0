"""Finds retakes in git history: a commit gave a picture's file new pixels, and left the words of its step alone."""

import io
import random
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.retakes.history import PICTURES, Repository, Tree

_PAIRS_PER_REPOSITORY, _PAIRS_PER_PAGE, _PAGES_PER_COMMIT, _COMMITS = 12, 6, 2, 12
_PICTURES_IN_A_PAGE = range(5, 15)
_HOUSEKEEPING = re.compile(r"optimi[sz]|compress|imgbot|resiz|shrink|\blfs\b|renumber|reorder", re.IGNORECASE)
_SAME_PIXELS = 2.0  # of 255, between thumbnails: such a pair would be too easy


def pairs_in(repository: Repository) -> Iterator[tuple[str, str, str]]:
    """Commit, page and picture. Each page comes once."""
    patterns = [f":(icase)*{suffix}" for suffix in PICTURES]
    options = ("--no-merges", "--no-renames", "--diff-filter=M", "--name-only", "--format=%x00%H %s")
    log = repository.git("log", *options, "HEAD", "--", *patterns).decode(errors="replace")
    commits = [entry.split("\n") for entry in log.split("\0")[1:]]
    random.Random(0).shuffle(commits)
    # A commit that retakes several pictures is the case that matters, and is found with the least reading.
    commits.sort(key=lambda entry: sum(map(bool, entry[1:])) < 3)
    pages, count = set[str](), 0
    for head, *changed in [entry for entry in commits if not _HOUSEKEEPING.search(entry[0])][:_COMMITS]:
        before, after = Tree(repository, f"{head[:40]}^"), Tree(repository, head[:40])
        known = set(before.blobs.values())  # a file that only took another's number is no retake
        new = {path for path in changed if path in after.blobs and after.blobs[path] not in known}
        for page in [page for page in _pages_naming(before, new) if page not in pages][:_PAGES_PER_COMMIT]:
            pages.add(page)
            for picture in islice(_retaken(before, after, page, new), _PAIRS_PER_PAGE):
                yield after.commit, page, picture
                count += 1
            if count >= _PAIRS_PER_REPOSITORY:
                return


def _pages_naming(tree: Tree, pictures: set[str]) -> list[str]:
    """Those that name the most come first."""
    names, counts = {Path(path).stem.encode() for path in pictures}, {}
    for page, blob in tree.blobs.items() if names else ():
        if page.endswith((".md", ".rst", ".adoc")):
            named = _named_in(tree.repository, blob)
            if len(named) in _PICTURES_IN_A_PAGE and named & names:
                counts[page] = len(named & names)
    return sorted(counts, key=lambda page: -counts[page])


@cache
def _named_in(repository: Repository, blob: str) -> set[bytes]:
    text = repository.blob(blob)
    starts = (
        text[max(0, found.start() - 100) : found.start()] for found in re.finditer(rb"\.(?i:png|jpe?g|\*\s)", text)
    )
    return {re.split(rb"[\s/(\"':]", start)[-1] for start in starts}


def _retaken(before: Tree, after: Tree, page: str, changed: set[str]) -> Iterator[str]:
    def words(tree: Tree) -> dict[str, tuple[str, str]]:
        steps = (step for guide in tree.guides(page, with_data=False) for step in guide.steps)
        return {photo.name: (step.title, step.text) for step in steps for photo in step.photos}

    old = words(before)
    if len(old) in _PICTURES_IN_A_PAGE:
        new = old if before.blobs[page] == after.blobs.get(page) else words(after)
        for picture in old:
            if picture in changed and new.get(picture) == old[picture]:
                yield from [picture] * _differ(before.read(picture), after.read(picture))


def _differ(one: bytes, other: bytes) -> bool:
    try:
        a, b = (np.asarray(Image.open(io.BytesIO(data)).convert("L").resize((64, 64)), float) for data in (one, other))
    except OSError:
        return False
    return bool(np.abs(a - b).mean() > _SAME_PIXELS)
