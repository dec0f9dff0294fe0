"""A page and its pictures as a commit found them, read from a repository without checking it out."""

import posixpath
import subprocess
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page
from stepsight.guide import Guide, Photo

PICTURES = (".png", ".jpg", ".jpeg")
_NOWHERE = Path("/nowhere/site")  # so that the reader looks into no folder of this machine


class Repository:
    def __init__(self, clones: Path, name: str) -> None:
        folder = clones / name.replace("/", "+")
        self.folder = folder / "repo" if (folder / "repo/HEAD").is_file() else folder

    def git(self, *arguments: str) -> bytes:
        return subprocess.run(["git", "-C", self.folder, *arguments], capture_output=True, check=False).stdout

    def blob(self, name: str) -> bytes:
        """Empty if the clone lacks it."""
        reader = self._reader
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{name}\n".encode())
        reader.stdin.flush()
        size = reader.stdout.readline().split()[-1]
        return reader.stdout.read(int(size) + 1)[:-1] if size.isdigit() else b""

    @cached_property
    def _reader(self) -> "subprocess.Popen[bytes]":
        command = ["git", "-C", str(self.folder), "cat-file", "--batch"]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


class Tree:
    def __init__(self, repository: Repository, commit: str) -> None:
        self.repository, self.commit = repository, commit

    @cached_property
    def blobs(self) -> dict[str, str]:
        rows = self.repository.git("ls-tree", "-rz", self.commit).decode(errors="replace").split("\0")[:-1]
        return {path: head.split()[2] for head, _, path in (row.partition("\t") for row in rows)}

    def read(self, path: str) -> bytes:
        return self.repository.blob(self.blobs[path]) if path in self.blobs else b""

    def guides(self, page: str, with_data: bool = True) -> list[Guide]:
        """Each picture is named by its path in the repository. Those that are not in it are left out."""
        try:
            guides = read_page(
                str(_NOWHERE / Path(page).name), lambda error: None, text=self.read(page).decode()
            ).guides
        except (InputError, UnicodeDecodeError):
            return []

        def found(photos: tuple[Photo, ...]) -> tuple[Photo, ...]:
            paths = filter(None, (self._path_of(photo.name, page) for photo in photos))
            return tuple(Photo(path, data=self.read(path) if with_data else None) for path in paths)

        return [replace(g, steps=tuple(replace(s, photos=found(s.photos)) for s in g.steps)) for g in guides]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.blobs:
            if path.lower().endswith(PICTURES):
                found[Path(path).stem].append(path)
        return found

    def _path_of(self, link: str, page: str) -> str | None:
        """Beside the page, else the only file whose path ends so."""
        link = unquote(link.partition("?")[0])
        files = self._by_stem.get(Path(link).stem, [])
        if (beside := posixpath.normpath(posixpath.join(posixpath.dirname(page), link))) in files:
            return beside
        ending = [
            file for file in files if f"/{file}".rpartition(".")[0].endswith(link.lstrip("./").rpartition(".")[0])
        ]
        return ending[0] if len(ending) == 1 else None
