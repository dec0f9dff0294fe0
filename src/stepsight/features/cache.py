"""The feature cache: one SQLite file that runs can share, trimmed to a size by last use."""

import logging
import math
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from stepsight.errors import StepsightError
from stepsight.machine import is_on_network

log = logging.getLogger(__name__)

FILE_NAME = "features-1.sqlite"  # a new layout takes a new name, so no release misreads another's
MODELS_FOLDER = "models"
DEFAULT_GIGABYTES = 10
_DAY = 86_400
_WAL = "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;"
# WAL needs shared memory, which a network folder lacks. With an exclusive lock, a file can leave WAL without it.
_NO_WAL = """
PRAGMA locking_mode = EXCLUSIVE; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL;
"""
_SCHEMA = """
{journal}
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS features (
    encoder TEXT NOT NULL, digest TEXT NOT NULL, used REAL NOT NULL, value BLOB NOT NULL, UNIQUE (encoder, digest)
);
CREATE INDEX IF NOT EXISTS by_use ON features (used);
"""


def cache_folder() -> Path:
    return Path(os.environ.get("STEPSIGHT_CACHE") or user_cache_path("stepsight")).expanduser()


def size_cap() -> int:
    """In bytes."""
    setting = os.environ.get("STEPSIGHT_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        gigabytes = float(setting)
    except ValueError:
        gigabytes = math.nan
    if not 0 <= gigabytes < math.inf:
        raise StepsightError(f"STEPSIGHT_CACHE_GB is {setting!r}, and must be a number of gigabytes")
    return int(gigabytes * 1e9)


@dataclass(frozen=True)
class CacheUse:
    encoder: str
    entries: int
    bytes: int


class FeatureCache:
    """Bytes by encoder and content digest. Where the disk is full or read-only, it warns once and the run goes on."""

    def __init__(self, folder: Path | None = None) -> None:
        self.file = (folder or cache_folder()) / FILE_NAME
        self.cap = size_cap()
        self._lock = threading.Lock()
        self._writable = True
        self._database = self._connect()

    def has(self, encoder: str, digest: str) -> bool:
        return self._find("rowid", encoder, digest) is not None

    def get(self, encoder: str, digest: str) -> bytes | None:
        value = self._find("value", encoder, digest)
        return value if isinstance(value, bytes) else None

    def put(self, encoder: str, values: Mapping[str, bytes]) -> None:
        """One transaction, so that a killed run loses at most this batch."""
        if not self._writable:
            return
        rows = [(encoder, digest, time.time(), value) for digest, value in values.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO features VALUES (?, ?, ?, ?)", rows)
            while self._bytes_in_use() > self.cap:
                oldest = "DELETE FROM features WHERE rowid = (SELECT rowid FROM features ORDER BY used LIMIT 1)"
                if not database.execute(oldest).rowcount:
                    break

    def contents(self) -> list[CacheUse]:
        query = "SELECT encoder, count(*), sum(length(value)) FROM features GROUP BY encoder"
        with self._transaction() as database:
            return [CacheUse(*row) for row in database.execute(query)]
        return []

    def clear(self) -> None:
        """Empties the table, which is safe beside a running job; a file that cannot be opened is deleted."""
        with self._transaction() as database:
            database.execute("DELETE FROM features")
        if not self._writable:
            for file in self.file.parent.glob(f"{FILE_NAME}*"):
                file.unlink()

    def _find(self, column: str, encoder: str, digest: str) -> object:
        query = f"SELECT {column}, rowid, used < ? FROM features WHERE encoder = ? AND digest = ?"
        row = None
        with self._transaction() as database:
            row = database.execute(query, (time.time() - _DAY, encoder, digest)).fetchone()
            if row and self._writable and row[2]:  # most reads then write nothing
                database.execute("UPDATE features SET used = ? WHERE rowid = ?", (time.time(), row[1]))
        return row[0] if row else None

    def _bytes_in_use(self) -> int:
        query = "SELECT (page_count - freelist_count) * page_size"
        return self._database.execute(
            f"{query} FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()[0]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except sqlite3.Error as error:
            self._stop_writing(error)

    def _connect(self) -> sqlite3.Connection:
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait its turn to switch to WAL, so two first runs take turns here.
            with closing(sqlite3.connect(f"{self.file}.lock", timeout=60)) as turn:
                turn.execute("BEGIN EXCLUSIVE")
                if not is_on_network(self.file.parent):
                    with suppress(sqlite3.OperationalError):
                        return self._open(_WAL)
                return self._open(_NO_WAL)
        except (OSError, sqlite3.Error) as error:
            self._stop_writing(error)
        try:
            return sqlite3.connect(
                f"{self.file.absolute().as_uri()}?immutable=1&mode=ro", uri=True, check_same_thread=False
            )
        except sqlite3.Error:
            return sqlite3.connect(":memory:", check_same_thread=False)

    def _open(self, journal: str) -> sqlite3.Connection:
        database = sqlite3.connect(self.file, timeout=60, check_same_thread=False)
        try:
            database.executescript(_SCHEMA.format(journal=journal))
        except sqlite3.Error:
            database.close()
            raise
        return database

    def _stop_writing(self, error: Exception) -> None:
        if self._writable:
            cause = error.strerror if isinstance(error, OSError) else error
            advice = "Move the cache with STEPSIGHT_CACHE, or run `stepsight cache --clear`"
            log.warning("%s: %s; new features are not kept. %s", self.file, cause, advice)
        self._writable = False
