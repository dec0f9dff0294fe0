"""An encoder's arrays as the bytes of a cache entry: safetensors, with a checksum."""

import json
import zlib

import numpy as np
import safetensors.numpy

from stepsight.features.encoder import Arrays


def pack(arrays: Arrays) -> bytes:
    return safetensors.numpy.save(arrays, {"crc32": _checksum(arrays)})


def unpack(entry: bytes, needs_checksum: bool = False) -> Arrays | None:
    """None if it is damaged. The first release wrote entries without a checksum."""
    try:
        arrays = safetensors.numpy.load(entry)
        header = json.loads(entry[8 : 8 + int.from_bytes(entry[:8], "little")])
    except (safetensors.SafetensorError, ValueError, KeyError):
        return None
    if needs_checksum or "__metadata__" in header:
        return arrays if header.get("__metadata__") == {"crc32": _checksum(arrays)} else None
    return arrays if all(np.isfinite(array).all() for array in arrays.values()) else None


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(array.tobytes(), zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum))
    return f"{checksum:08x}"
