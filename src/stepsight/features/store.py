"""Features by content: from memory, else from the cache, else freshly encoded."""

import hashlib
import re
import time
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL.Image import Image

from stepsight import progress
from stepsight.errors import InputError, MissingPhotoError, StepsightError
from stepsight.features import entries
from stepsight.features.cache import FeatureCache
from stepsight.features.encoder import Arrays, Encoder, thread_count
from stepsight.formats.media.photos import content_digest, load_photo
from stepsight.guide import Photo, PhotoSource

_MEMORY_BYTES = 64_000_000
_DECODERS = 8  # more would hold more full-size photos in memory than they save time
_DIGESTS = "digests of files"
_WORTH_NOTING_BYTES = 20_000  # a smaller file is hashed as quickly as it is looked up
_CLOCK_TICK_SECONDS = 3  # file systems' clocks are coarse, so a file that has just changed can change again unseen


@dataclass(frozen=True)
class Picture:
    """A photo known by its content alone. Models get these, so no name or date can reach them."""

    digest: str


Content = str | Picture
Need = tuple[Encoder[Any], Content]


class Features:
    def __init__(self, cache: FeatureCache | None = None) -> None:
        self.cache = cache or FeatureCache()
        self.encoded = 0
        """How many inputs were not in the cache."""
        self._sources: dict[Picture, PhotoSource] = {}
        self._pictures: dict[PhotoSource, Picture] = {}
        self._memory: OrderedDict[tuple[str, str], Arrays] = OrderedDict()
        self._memory_bytes = 0

    def picture(self, photo: Photo) -> Picture:
        if (source := photo.source) is None:
            raise MissingPhotoError(f"{photo.name[:200]}: not a local file")
        if source not in self._pictures:
            picture = self._pictures[source] = Picture(self._content_digest(source))
            self._sources[picture] = source
        return self._pictures[source]

    def pixels(self, picture: Picture, at_least: int | None = None) -> Image:
        """The photo itself, upright and in RGB, with no metadata. A large JPEG may shrink to `at_least` pixels."""
        photo = load_photo(self._sources[picture], at_least)
        photo.info = {}
        return photo

    def forget_photos(self) -> None:
        """Keeps the memory of a long stream of guides flat. Earlier pictures can no longer be encoded."""
        self._sources.clear()
        self._pictures.clear()
        self._memory.clear()
        self._memory_bytes = 0

    def get(self, encoder: Encoder[Any], content: Content) -> Arrays:
        """The arrays are shared: do not write to them."""
        key = (encoder.key, _digest(content))
        if key in self._memory:
            self._memory.move_to_end(key)
        elif (arrays := entries.unpack(self.cache.get(*key) or b"")) is not None:
            self._remember(key, arrays)
        else:
            self._encode(encoder, {content: self._preprocess(encoder, content)})
        return self._memory[key]

    def missing(self, needs: Iterable[Need]) -> dict[Encoder[Any], list[Content]]:
        """What has yet to be encoded, each input once."""
        missing = defaultdict(list)
        for encoder, content in dict.fromkeys(needs):
            key = (encoder.key, _digest(content))
            if key not in self._memory and not self.cache.has(*key):
                missing[encoder].append(content)
        return missing

    def prepare(self, needs: Iterable[Need]) -> dict[Content, InputError]:
        """Encodes what is missing, in batches. Returns what is wrong with each photo that cannot be read."""
        failures: dict[Content, InputError] = {}
        for encoder, contents in self.missing(needs).items():
            if isinstance(contents[0], str):
                contents.sort(key=lambda text: len(str(text)))  # like lengths need less padding
            things = "texts" if isinstance(contents[0], str) else "photos"
            with progress.task(f"Encoding {things} ({Path(encoder.name).name})", len(contents)) as advance:
                self._encode_all(encoder, contents, failures, advance)
        return failures

    def _content_digest(self, source: PhotoSource) -> str:
        """As git does, it takes a file whose size, times and inode are as last time to be unchanged."""
        if not (state := _settled_state(source)):
            return content_digest(source)
        if re.fullmatch(rb"[0-9a-f]{64}", noted := self.cache.get(_DIGESTS, state) or b""):
            return noted.decode()
        digest = content_digest(source)
        self.cache.put(_DIGESTS, {state: digest.encode()})
        return digest

    def _encode_all(
        self,
        encoder: Encoder[Any],
        contents: list[Content],
        failures: dict[Content, InputError],
        advance: progress.Advance,
    ) -> None:
        size = encoder.batch_size
        with ThreadPoolExecutor(min(thread_count(), _DECODERS)) as pool:

            def start(first: int) -> dict[Content, Future[Any]]:
                return {c: pool.submit(self._preprocess, encoder, c) for c in contents[first : first + size]}

            upcoming = start(0)
            for first in range(0, len(contents), size):
                current, upcoming = upcoming, start(first + size)
                batch = {}
                for content, future in current.items():
                    try:
                        batch[content] = future.result()
                    except InputError as error:
                        failures[content] = error
                if batch:
                    self._encode(encoder, batch)
                advance(len(current))

    def _preprocess(self, encoder: Encoder[Any], content: Content) -> Any:
        given = content if isinstance(content, str) else self.pixels(content, encoder.decode_at_least)
        return encoder.preprocess(given)

    def _encode(self, encoder: Encoder[Any], batch: dict[Content, Any]) -> None:
        stored = {}
        for content, encoded in zip(batch, encoder.encode(list(batch.values())), strict=True):
            arrays = {name: np.array(array, order="C") for name, array in encoded.items()}
            if not all(np.isfinite(array).all() for array in arrays.values()):
                raise StepsightError(f"{encoder.name}: gave values that are not finite; try --exact")
            stored[_digest(content)] = entries.pack(arrays)
            self._remember((encoder.key, _digest(content)), arrays)
        self.cache.put(encoder.key, stored)
        self.encoded += len(batch)

    def _remember(self, key: tuple[str, str], arrays: Arrays) -> None:
        self._memory_bytes += _size(arrays) - _size(self._memory.pop(key, {}))
        self._memory[key] = arrays
        while self._memory_bytes > _MEMORY_BYTES and len(self._memory) > 1:
            self._memory_bytes -= _size(self._memory.popitem(last=False)[1])


def _settled_state(source: PhotoSource) -> str | None:
    if isinstance(source, Path):
        with suppress(OSError, ValueError):
            status = source.stat()
            age = time.time() - max(status.st_mtime, status.st_ctime)
            if status.st_size >= _WORTH_NOTING_BYTES and age > _CLOCK_TICK_SECONDS:
                state = (source.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
                return _digest(ascii(state))
    return None


def _digest(content: Content) -> str:
    if isinstance(content, Picture):
        return content.digest
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()


def _size(arrays: Arrays) -> int:
    return sum(array.nbytes + 200 for array in arrays.values())
