"""What git knows of a site's files."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from stepsight.errors import StepsightError
from stepsight.formats.media.photos import SUFFIXES
from stepsight.formats.sites.git import repository_of, run_git, why_refused

__all__ = ["Change", "History", "repository_of"]

_PICTURES = [f":(icase)*{suffix}" for suffix in sorted(SUFFIXES | {".svg"})]
_COMMIT = re.compile(r"@[0-9a-f]{40,64} \d+$")
_AT_ONCE = 100  # names on one command line
_REMOTE = re.compile(
    r"(?P<scheme>https?://)(?:.*@)?(?P<server>[\w.-]+(?::\d+)?)/(?P<path>[^@]+)"
    r"|(?:ssh://(?:[^@/]+@)?(?P<ssh>[\w.-]+)(?::\d+)?/|[\w.-]+@(?P<scp>[\w.-]+):/?)(?P<ssh_path>[^@]+)"
)


class Change(NamedTuple):
    commit: str
    time: int
    is_first: bool
    """The commit added the file."""


@dataclass
class History:
    """Each answer is empty where git is absent or fails: history is evidence, and a check can do without."""

    top: Path
    _renamed: dict[str, dict[str, str]] = field(default_factory=dict)

    def last_change(self, picture: Path) -> Change | None:
        """Of its content, so a move is none. None also for a picture with changes that are not committed."""
        name = self._name(picture)
        return None if name in self._uncommitted else self._pictures[0].get(name)

    def moved_to(self, picture: Path) -> Path | None:
        name, seen = self._name(picture), set()
        while name in self._pictures[1] and name not in seen:
            seen.add(name)
            name = self._pictures[1][name]
        return self.top / name if seen and (self.top / name).is_file() else None

    def former_names(self, picture: Path) -> list[str]:
        """The names of its file, the present one first."""
        names = [self._name(picture)]
        while (old := self._moved_from.get(names[-1])) and old not in names:
            names.append(old)
        return [Path(name).name for name in names]

    def versions(self, page: Path) -> list[tuple[Change, Path]]:
        """Each commit that changed it, the oldest first, with where it lay then."""
        options = ("--follow", "--no-show-signature", "--name-only", "--diff-filter=d", "-z", "--format=@%H %ct")
        fields = [field.strip() for field in _names(self._git("log", *options, "--", f":(literal){self._name(page)}"))]
        found = ((about[1:].split(), name) for about, name in pairwise(fields) if _COMMIT.match(about))
        return [(Change(commit, int(time), False), self.top / name) for (commit, time), name in found][::-1]

    @cached_property
    def _moved_from(self) -> dict[str, str]:
        return {new: old for old, new in self._pictures[1].items()}

    def text_at(self, page: Path, commit: str) -> str | None:
        data = self.data_at(page, commit)
        return None if data is None else data.decode(errors="replace")

    def data_at(self, file: Path, commit: str) -> bytes | None:
        return self._git("cat-file", "blob", f"{commit}:{self._name(file)}")

    def earlier_name(self, page: Path, commit: str) -> Path:
        """Its own, unless git finds that it was renamed after that commit."""
        if commit not in self._renamed:
            fields = _names(self._git("diff", "--name-status", "-M", "--diff-filter=R", "-z", commit, "--"))
            self._renamed[commit] = dict(zip(fields[2::3], fields[1::3], strict=True))
        return self.top / self._renamed[commit].get(name := self._name(page), name)

    def address_of(self, picture: Path, commit: str = "") -> str | None:
        """Where the code host serves it. With no commit, as it lies on disk: so None unless that is committed."""
        name = self._name(picture)
        if not self._home or not (commit or (name in self._tracked and name not in self._uncommitted)):
            return None
        return f"{self._home}/raw/{commit or self._head}/{quote(os.fsencode(name))}"

    def base_of(self, ref: str) -> str:
        """The commit at which the branch left `ref`."""
        if refusal := why_refused(self.top):
            raise StepsightError(refusal)
        if base := self._git("merge-base", "--end-of-options", ref, "HEAD"):
            return base.decode().strip()
        advice = "; this clone is shallow, so fetch its history" if self.is_shallow else ""
        raise StepsightError(f"{self.top}: git finds no commit that {ref!r} and HEAD have in common{advice}")

    def changed_since(self, ref: str) -> frozenset[Path]:
        """What differs from where the branch left `ref`, committed or not. A moved file is there by both names."""
        if (changed := self._git("diff", "--name-only", "--no-renames", "-z", self.base_of(ref), "--")) is None:
            raise StepsightError(f"{self.top}: git cannot compare the files with {ref!r}")
        untracked = self._git("ls-files", "--others", "--exclude-standard", "-z")
        return frozenset(self.top / name for name in (*_names(changed), *_names(untracked)))

    def exchanged_since(self, commit: str) -> dict[Path, Path]:
        """Each picture that now has the content of another, which has its own, with that other."""
        options = ("--raw", "--no-abbrev", "--no-renames", "--diff-filter=M", "-z")
        fields = _names(self._git("diff", *options, commit, "--", *_PICTURES))
        names, old = fields[1::2], [about.split()[2] for about in fields[::2]]
        new = [blob for n in range(0, len(names), _AT_ONCE) for blob in self._blobs(names[n : n + _AT_ONCE])]
        by_change = {(before, now): name for name, before, now in zip(names, old, new, strict=True) if before != now}
        pairs = ((name, by_change.get((now, before))) for (before, now), name in by_change.items())
        return {self.top / name: self.top / other for name, other in pairs if other}

    def _blobs(self, names: list[str]) -> list[str]:
        """Of the files as they lie on disk, which need not be committed."""
        return (self._git("hash-object", "--", *names) or b"").decode().split() or [""] * len(names)

    @cached_property
    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository") == b"true\n"

    @cached_property
    def _home(self) -> str | None:
        """The web address of `origin`, without the token that CI puts into it."""
        if not (url := _REMOTE.fullmatch(os.fsdecode(self._git("config", "remote.origin.url") or b"").strip())):
            return None
        path = quote(os.fsencode((url["path"] or url["ssh_path"]).rstrip("/").removesuffix(".git")), "/%")
        return f"{url['scheme'] or 'https://'}{url['server'] or url['ssh'] or url['scp']}/{path}"

    @cached_property
    def _head(self) -> str:
        return (self._git("rev-parse", "HEAD") or b"").decode().strip()

    @cached_property
    def _tracked(self) -> frozenset[str]:
        return frozenset(_names(self._git("ls-tree", "-r", "--name-only", "-z", "HEAD")))

    @cached_property
    def _uncommitted(self) -> frozenset[str]:
        return frozenset(_names(self._git("diff", "--name-only", "--no-renames", "-z", "HEAD", "--", *_PICTURES)))

    @cached_property
    def _pictures(self) -> tuple[dict[str, Change], dict[str, str]]:
        """Each picture's last change, and where each moved one went. Only exact moves count: those read no file."""
        options = ("--reverse", "--topo-order", "--no-show-signature", "--name-status", "-z", "-M100%")
        fields = iter(_names(self._git("log", *options, "--format=@%H %ct", "--", *_PICTURES)))
        changes: dict[str, Change] = {}
        moves: dict[str, str] = {}
        commit = time = ""
        for status in map(str.strip, fields):
            if status.startswith("@"):
                commit, time = status[1:].split()
            elif status.startswith("R"):
                old, new = next(fields), next(fields)
                changes[new], moves[old] = changes.get(old, Change(commit, int(time), True)), new
                moves.pop(new, None)
            elif status:
                changes[name := next(fields)] = Change(commit, int(time), status == "A")
                if status == "A":
                    moves.pop(name, None)
        return changes, moves

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.top)).as_posix()

    def _git(self, *arguments: str) -> bytes | None:
        return run_git(self.top, *arguments)


def _names(output: bytes | None) -> list[str]:
    return [os.fsdecode(name) for name in (output or b"").split(b"\0") if name]
