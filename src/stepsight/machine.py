"""What this machine really offers, where the usual calls overstate it."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_PROCESS, _CGROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")
_NETWORK_FILE_SYSTEMS = frozenset(
    {"9p", "afs", "beegfs", "ceph", "cifs", "fuse.glusterfs", "fuse.sshfs", "gpfs", "lustre", "nfs", "nfs4", "smb3"}
)


def thread_count() -> int:
    """The cores that this process may use. OMP_NUM_THREADS sets it, as it does for NumPy and PyTorch."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal() and int(setting):
        return int(setting)
    return core_quota() or _visible_cores()


def _visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def core_quota() -> int | None:
    """A container sees all of its host's cores, and is throttled if it uses more than these. None if it may use all."""
    quotas = []
    for group in _control_groups():
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
            with suppress(OSError, ValueError):  # no quota is "max", or -1
                quota, period = map(int, " ".join((group / file).read_text() for file in files).split())
                quotas.append(math.ceil(quota / period))
    return min((quota for quota in quotas if 0 < quota < _visible_cores()), default=None)


def _control_groups() -> Iterator[Path]:
    """This process's own, and those above it."""
    for line in _lines(_PROCESS / "cgroup"):
        _, controllers, name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            path = PurePosixPath(name.lstrip("/"))
            yield from (_CGROUPS / ("cpu" if controllers else "") / group for group in (path, *path.parents))


def is_on_network(folder: Path) -> bool:
    """As far as Linux and Windows tell."""
    path = Path(os.path.realpath(folder))
    mounts = (line.split(" ") for line in _lines(_PROCESS / "mounts"))
    kinds = {Path(point.replace("\\040", " ")): kind for _, point, kind, *_ in mounts}
    kind = next((kinds[point] for point in (path, *path.parents) if point in kinds), "")
    return kind in _NETWORK_FILE_SYSTEMS or path.drive.startswith("\\\\")


def _lines(file: Path) -> list[str]:
    try:
        return list(map(os.fsdecode, file.read_bytes().splitlines()))
    except OSError:
        return []
