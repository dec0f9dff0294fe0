"""Asks git, which may be absent, and never lets it reach a server."""

import logging
import os
import shlex
import subprocess
from functools import cache
from pathlib import Path

log = logging.getLogger(__name__)


def run_git(top: Path, *arguments: str) -> bytes | None:
    """None where git is absent or fails."""
    done = _run(top, *arguments)
    if done and b"safe.directory" in done.stderr:
        _warn_once(_distrust(top))
    return done.stdout if done and not done.returncode else None


def why_refused(top: Path) -> str:
    """Empty unless git refuses the repository, as it does in a container that runs as another user than its owner."""
    done = _run(top, "rev-parse", "--git-dir")
    if done is None:
        return f"{top}: git is not installed"
    return _distrust(top) if b"safe.directory" in done.stderr else ""


def paths_from(top: Path, *arguments: str) -> frozenset[Path]:
    """Of a command that lists files, each ended by a NUL."""
    names = (run_git(top, *arguments) or b"").split(b"\0")
    return frozenset(top / os.fsdecode(name.strip(b"\n")) for name in names if name.strip())


def repository_of(path: Path) -> Path | None:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100 - a link goes by its own name
    return next((above for above in (absolute, *absolute.parents) if os.path.lexists(above / ".git")), None)


def _run(top: Path, *arguments: str) -> subprocess.CompletedProcess[bytes] | None:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.follow=false", *arguments]
    offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}  # a partial clone would go to its server
    try:
        return subprocess.run(command, cwd=top, env=offline, capture_output=True, stdin=subprocess.DEVNULL)
    except (OSError, ValueError):
        return None


def _distrust(top: Path) -> str:
    return (
        f"{top}: git does not read a repository that another user owns (dubious ownership), so history is not used; "
        f"run: git config --global --add safe.directory {shlex.quote(str(top))}"
    )


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
