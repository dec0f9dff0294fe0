"""An encoder's arrays as the bytes of a cache entry: safetensors, with a checksum."""

import json
import zlib

import safetensors.numpy

from stepsight.features.encoder import Arrays


def pack(arrays: Arrays) -> bytes:
    return safetensors.numpy.save(arrays, {"crc32": _checksum(arrays)})


def unpack(entry: bytes) -> Arrays | None:
    """None if it is damaged."""
    try:
        arrays = safetensors.numpy.load(entry)
        header = json.loads(entry[8 : 8 + int.from_bytes(entry[:8], "little")])
    except (safetensors.SafetensorError, ValueError, KeyError):
        return None
    return arrays if header.get("__metadata__") == {"crc32": _checksum(arrays)} else None


def _checksum(arrays: Arrays) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(array.tobytes(), zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum))
    return f"{checksum:08x}"
