"""Photos that a page names by URL. They are fetched only when the user asks for that."""

import hashlib
import logging
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from stepsight import limits
from stepsight.errors import InputError, MissingPhotoError, UnreadablePhotoError

if TYPE_CHECKING:
    import httpx

log = logging.getLogger(__name__)

_REMOTE = re.compile(r"\s*(?:https?:)?//", re.I)
_SECONDS_OF_SILENCE = 15
_SECONDS_A_PHOTO = 120
_GONE = (404, 410)


def is_remote(name: str) -> bool:
    return bool(_REMOTE.match(name))


class Downloads:
    """The copies of one run, in a folder that the caller removes afterwards."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._outcomes: dict[str, Path | InputError | None] = {}
        self._client: httpx.Client | None = None

    def file_of(self, url: str) -> Path:
        return self._folder / hashlib.sha256(url.encode(errors="replace")).hexdigest()

    def fetch(self, url: str) -> Path | None:
        """None where it is a drawing, or the server has a bad day: that is no fault of the page."""
        if url not in self._outcomes:
            try:
                self._outcomes[url] = self._download(url)
            except InputError as error:
                self._outcomes[url] = error
        if isinstance(outcome := self._outcomes[url], InputError):
            raise outcome
        return outcome

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _download(self, url: str) -> Path | None:
        import httpx

        from stepsight.formats.web_client import CONNECTION_ERRORS, web_client

        if self._client is None:
            self._client = web_client(_SECONDS_OF_SILENCE, {"Accept": "image/*"})
        file, deadline, size = self.file_of(url), time.monotonic() + _SECONDS_A_PHOTO, 0
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # a worker on another machine has none yet
        try:
            with self._client.stream("GET", re.sub(r"^//", "https://", url.strip())) as reply:
                if reply.status_code in _GONE:
                    raise MissingPhotoError(f"the server answers {reply.status_code}")
                if "svg" in reply.raise_for_status().headers.get("content-type", ""):
                    return None
                with file.open("wb") as stream:
                    for chunk in reply.iter_raw():
                        if (size := size + stream.write(chunk)) > limits.PHOTO_BYTES:
                            raise UnreadablePhotoError(f"over the limit of {limits.PHOTO_BYTES:,} bytes")
                        if time.monotonic() > deadline:
                            raise httpx.ReadTimeout("it takes too long")
        except (*CONNECTION_ERRORS, httpx.HTTPStatusError, httpx.InvalidURL, UnicodeError) as error:
            log.warning("%s: not examined: %s", url[:200], str(error).partition("\n")[0] or type(error).__name__)
            return None
        return file
