"""A pretrained SigLIP's tensors, and the calibration that ships for it."""

import hashlib
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from stepsight.features.encoder import Array
from stepsight.features.hub import Pretrained

CALIBRATIONS = Path(__file__).with_name("calibrations")
VERSION = 1  # of the converted graphs and all that runs around them; it names them and their features in the cache
_SIGNATURE_TENSORS = ("vision_model.post_layernorm.weight", "text_model.final_layer_norm.weight")


def tensor(pretrained: Pretrained, name: str) -> Array:
    # Opened for each tensor, so that the pages read do not stay in this process's memory.
    with safe_open(pretrained.folder / "model.safetensors", "numpy") as file:
        return file.get_tensor(name)


def rows(pretrained: Pretrained, name: str, indices: set[int]) -> dict[int, Array]:
    """Some rows of a table that is too large to load."""
    with safe_open(pretrained.folder / "model.safetensors", "numpy") as file:
        table = file.get_slice(name)
        return {index: table[index : index + 1][0] for index in indices}


def signature(pretrained: Pretrained) -> str:
    """Recognises a set of weights under any name, by two small tensors that any training would change."""
    return hashlib.sha256(b"".join(tensor(pretrained, name).tobytes() for name in _SIGNATURE_TENSORS)).hexdigest()


@cache
def calibration_file(pretrained: Pretrained) -> Path:
    return CALIBRATIONS / f"{signature(pretrained)[:16]}.safetensors"


@cache
def is_calibrated(pretrained: Pretrained) -> bool:
    try:
        return (pretrained.folder / "tokenizer.model").is_file() and calibration_file(pretrained).is_file()
    except (SafetensorError, OSError, TypeError):  # another architecture, layout or number type
        return False


def statistics(pretrained: Pretrained, prefix: str) -> dict[str, Array]:
    """For each matrix product of one layer, [2, channels]: its input's mean, and the largest distance from it."""
    with safe_open(calibration_file(pretrained), "numpy") as file:
        names = file.keys()
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names if name.startswith(prefix)}
