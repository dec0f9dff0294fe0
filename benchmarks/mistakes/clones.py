"""Reading a clone's history, and the pictures of a page in it, without a work tree and without stepsight."""

import posixpath
import re
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

PAGES = (".md", ".mdx", ".markdown", ".rst", ".adoc")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")
_LINK = re.compile(
    r"""!\[[^\]\n]*\]\(\s*<?([^)"\n>]+?)>?(?:\s+["'][^\n]*?["'])?\s*\)"""
    r"""|<img\s[^>]*?src=["']([^"']+)["'][^>]*>"""
    r"""|\.\. (?:image|figure):: *(\S+)(?:\r?\n[ \t]+:\w+:.*)*"""
    r"""|image::([^\[\s]+)\[.*\]"""
)
_HEADING = re.compile(r"^(?:#+ |=+ |[-=~^*]{4,}\s*$)", re.MULTILINE)
_LONGEST_STEP = 500


class Shown(NamedTuple):
    """One place where a page shows a picture."""

    line: int
    link: str
    step: str
    """The words before it, back to the last picture or heading."""
    following: str


class Commit(NamedTuple):
    name: str
    parent: str
    time: int
    subject: str
    files: dict[str, tuple[str, str]]
    """The old and new blob of each page and picture that it changed. An absent one is empty."""


def shown_in(text: str) -> list[Shown]:
    shown, start, line = [], 0, 1
    for match in _LINK.finditer(text):
        before = text[start : match.start()]
        line += before.count("\n")
        section = max((heading.start() for heading in _HEADING.finditer(before)), default=0)
        step = " ".join(before[section:].split()[-100:])[-_LONGEST_STEP:]
        link = unquote(next(filter(None, match.groups()))).split("?")[0]
        if link.lower().endswith(PICTURES) and "://" not in link:
            shown.append(Shown(line, link, step, " ".join(text[match.end() : match.end() + 200].split())))
        line += match[0].count("\n")
        start = match.end()
    return shown


class Clone:
    """CLONES/OWNER+NAME, bare or not, or a folder `repo` in it."""

    def __init__(self, clones: Path, repository: str) -> None:
        folder = clones.absolute() / repository.replace("/", "+")
        inside = (folder / below for below in (".git", "repo/.git", "repo", "."))
        found = next((place for place in inside if (place / "objects").is_dir()), None)
        if found is None:
            raise SystemExit(f"{folder} is no clone: git clone --bare https://github.com/{repository} {folder}")
        self.repository, self.folder = repository, found
        self._git = ["git", "--git-dir", str(found), "-c", "core.quotepath=false"]
        self._reader = subprocess.Popen(
            [*self._git, "cat-file", "--batch-command"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.shown = lru_cache(2000)(lambda page: shown_in(self.read(page).decode(errors="replace")))

    def __enter__(self) -> "Clone":
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.communicate()

    def git(self, *arguments: str) -> str:
        return subprocess.run([*self._git, *arguments], check=True, capture_output=True).stdout.decode(errors="replace")

    def read(self, name: str) -> bytes:
        """A blob, by its hash or as COMMIT:PATH. Empty if the clone lacks it."""
        header = self._ask("contents", name)
        return self._reader.stdout.read(int(header[2]) + 1)[:-1] if header else b""

    def blob(self, commit: str, path: str) -> str:
        header = self._ask("info", f"{commit}:{path}")
        return header[0] if header else ""

    def picture(self, commit: str, page: str, link: str) -> tuple[str, str]:
        """The path and blob that a link means, or nothing twice."""
        folders = [posixpath.dirname(page)]
        while link.startswith("/") and folders[-1]:
            folders.append(posixpath.dirname(folders[-1]))
        for folder in folders:
            for served in ("", "static") if link.startswith("/") else ("",):
                path = posixpath.normpath(posixpath.join(folder, served, link.lstrip("/")))
                if not path.startswith("..") and (blob := self.blob(commit, path)):
                    return path, blob
        return "", ""

    def tree(self, commit: str) -> dict[str, str]:
        entries = (entry.split("\t", 1) for entry in self.git("ls-tree", "-rz", commit).split("\0") if entry)
        return {path: about.split()[2] for about, path in entries if about.startswith("100")}

    def commits(self) -> Iterator[Commit]:
        """Oldest first, without merges."""
        options = ("--reverse", "--topo-order", "--no-merges", "--raw", "--no-abbrev", "--no-renames")
        for entry in self.git("log", *options, "--format=%x00%H|%P|%ct|%s", "HEAD").split("\0")[1:]:
            header, *lines = entry.split("\n")
            name, parent, time, subject = header.split("|", 3)
            files = {}
            for about, path in (line.split("\t")[:2] for line in lines if line.startswith(":")):
                if path.lower().endswith(PAGES + PICTURES):
                    old, new = (blob if blob.strip("0") else "" for blob in about.split()[2:4])
                    files[path] = old, new
            yield Commit(name, parent, int(time), subject, files)

    def _ask(self, command: str, name: str) -> list[str]:
        self._reader.stdin.write(f"{command} {name}\n".encode())
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().decode(errors="replace").split()
        return [] if header[-1] == "missing" else header
