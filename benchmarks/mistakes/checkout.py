"""Work trees of the listed pages, each at its commit, with the history up to there."""

import os
import posixpath
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

from benchmarks.mistakes import listing
from benchmarks.mistakes.clones import PAGES, PICTURES, Clone
from benchmarks.mistakes.listing import Row

_SETTINGS = (".yml", ".yaml", ".toml", ".json", ".js", ".ts", ".mjs", "conf.py", ".html")


def check_out(clones: Path, folder: Path, part: str) -> None:
    mistakes, others, further = (
        [row for row in listing.read_rows(path) if row["part"] == part]
        for path in (listing.MISTAKES, listing.OTHERS, listing.FURTHER_PAGES)
    )
    places: list[Row] = []
    for repository in sorted({row["repository"] for row in mistakes + others + further}):
        with Clone(clones, repository) as clone:
            rows = ([row for row in some if row["repository"] == repository] for some in (mistakes, others + further))
            own = list(listing.places(clone, *rows))
            by_commit = defaultdict(list)
            for place in own:
                by_commit[place["commit"]].append(place)
            for some in by_commit.values():
                write_tree(clone, some, listing.work_tree(folder, some[0]), folder / ".blobs")
        places += own
    listing.write_rows(folder / part / listing.PLACES, places)
    listing.write_rows(folder / part / listing.MISTAKES.name, mistakes)  # to be read without seeing the other part
    pages = dict.fromkeys(listing.work_tree(folder.absolute(), place) / place["page"] for place in places)
    (folder / part / "pages.txt").write_text("".join(f"{page}\n" for page in pages), encoding="utf-8")


def write_tree(clone: Clone, places: list[Row], top: Path, blobs: Path) -> None:
    """All pages, the settings above ours, and the folders of our pictures. Equal files are hard links: edit none."""
    if all((top / place[column]).exists() for place in places for column in ("page", "picture")):
        return
    commit = places[0]["commit"]
    tree = clone.tree(commit)
    albums = {posixpath.dirname(place["picture"]) for place in places}
    above = {parent.as_posix() for place in places for parent in Path(place["page"]).parents}
    _write_history(clone, commit, top)
    blobs.mkdir(exist_ok=True)
    for path, blob in tree.items():
        folder, name = posixpath.dirname(path), path.lower()
        is_setting = name.endswith(_SETTINGS) and (folder or ".") in above
        if not (name.endswith(PAGES) or is_setting or (name.endswith(PICTURES) and folder in albums)):
            continue
        if not (blobs / blob).exists():
            (blobs / blob).write_bytes(clone.read(blob))
        if not (top / path).exists():
            (top / folder).mkdir(parents=True, exist_ok=True)
            os.link(blobs / blob, top / path)


def _write_history(clone: Clone, commit: str, top: Path) -> None:
    """The objects are the clone's, and the only reference is HEAD, so that no later commit is reached."""

    def git(*arguments: str, given: bytes = b"") -> bytes:
        return subprocess.run(["git", "-C", top, *arguments], input=given, check=True, capture_output=True).stdout

    top.mkdir(parents=True, exist_ok=True)
    git("init", "--template=")
    (top / ".git/objects/info/alternates").write_text(f"{clone.folder / 'objects'}\n")
    (top / ".git/HEAD").write_text(f"{commit}\n")
    if (clone.folder / "shallow").exists():
        shutil.copyfile(clone.folder / "shallow", top / ".git/shallow")
    git("read-tree", "HEAD")
    git("update-index", "--skip-worktree", "-z", "--stdin", given=git("ls-files", "-z"))
