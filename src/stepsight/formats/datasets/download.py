"""Fetches large files so that a broken download goes on where it stopped, and unpacks archives."""

import hashlib
import logging
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import httpx

from stepsight import progress
from stepsight.errors import StepsightError
from stepsight.formats.web_client import CONNECTION_ERRORS, web_client

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60
_FRUITLESS_TRIES = 3


@dataclass(frozen=True)
class RemoteFile:
    name: str
    size: int | None = None
    sha256: str | None = None


def fetch(address: str, remote: RemoteFile, folder: Path) -> Path:
    """A file has its own name only once it is whole and verified."""
    file, part = folder / remote.name, folder / f"{remote.name}.part"
    if file.exists():
        if flaw := _flaw(file, remote):
            raise StepsightError(f"{file}: {flaw}; delete it, or keep it with --no-verify")
        return file
    url, fruitless = f"{address.rstrip('/')}/{remote.name}", 0
    part.touch()
    _require_space(folder, (remote.size or 0) - part.stat().st_size)
    while True:
        before = part.stat().st_size
        try:
            _append(url, part, remote)
            break
        except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
            raise StepsightError(f"{address}: not an http or https address") from error
        except CONNECTION_ERRORS as error:
            fruitless += part.stat().st_size <= before
            if fruitless == _FRUITLESS_TRIES:
                raise StepsightError(f"{url}: {error or 'no answer'}; the same command goes on from here") from error
    if flaw := _flaw(part, remote):
        part.unlink()
        raise StepsightError(f"{url}: {flaw}; try again, or accept what the server has with --no-verify")
    return part.replace(file)


def unpack(archive: Path, folder: Path) -> None:
    """Files that are there already, at their full size, are kept. Each entry's checksum is verified."""
    try:
        with zipfile.ZipFile(archive) as opened:
            entries = [entry for entry in opened.infolist() if _is_wanted(entry, folder)]
            _require_space(folder, sum(entry.file_size for entry in entries))
            for entry in progress.track(entries, f"Unpacking {archive.name}", len(entries)):
                opened.extract(entry, folder)  # which drops `..` and a leading `/` from a name
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        archive.unlink()
        raise StepsightError(f"{archive}: damaged ({error}), and now deleted; run the same command again") from error


def _is_wanted(entry: zipfile.ZipInfo, folder: Path) -> bool:
    path = PurePosixPath(entry.filename)
    if entry.is_dir() or "__MACOSX" in path.parts or path.name == ".DS_Store":
        return False
    return not ((folder / path).is_file() and (folder / path).stat().st_size == entry.file_size)


def _append(url: str, part: Path, remote: RemoteFile) -> None:
    held = part.stat().st_size
    headers = {"Range": f"bytes={held}-"} if held else {}
    with web_client(_TIMEOUT_SECONDS, headers) as client, client.stream("GET", url) as response:
        if held and response.status_code == httpx.codes.REQUESTED_RANGE_NOT_SATISFIABLE:
            return  # nothing is left to fetch
        if not response.is_success:
            raise StepsightError(f"{url}: the server says {response.status_code} {response.reason_phrase}")
        resumed = response.status_code == httpx.codes.PARTIAL_CONTENT
        log.info("%s %s", "Resuming" if resumed else "Downloading", url)
        with part.open("ab" if resumed else "wb") as stream, progress.task(remote.name, remote.size) as advance:
            advance(stream.tell())
            for chunk in response.iter_bytes():
                advance(stream.write(chunk))
                if remote.size is not None and stream.tell() > remote.size:
                    return


def _flaw(file: Path, remote: RemoteFile) -> str:
    if remote.size not in (None, file.stat().st_size):
        return f"has not the {remote.size:,} bytes of the official file"
    if remote.sha256:
        with file.open("rb") as stream:
            if hashlib.file_digest(stream, "sha256").hexdigest() != remote.sha256:
                return "has not the SHA-256 of the official file"
    return ""


def _require_space(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise StepsightError(f"{folder}: {free / 1e9:.1f} GB free, and {needed / 1e9:.1f} GB needed")
