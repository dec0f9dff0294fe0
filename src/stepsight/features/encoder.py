"""What every encoder offers, and how encoders are to run."""

import ctypes.util
import logging
import re
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from stepsight.errors import StepsightError
from stepsight.features.hub import Pretrained, locate
from stepsight.machine import thread_count as thread_count

log = logging.getLogger(__name__)

_NO_GPU = "PyTorch finds no such GPU"

Array = NDArray[Any]
Arrays = dict[str, Array]
Input = TypeVar("Input", str, Image)


@dataclass(frozen=True)
class Runtime:
    exact: bool = False
    """Run the reference implementation in float32, not the tuned path."""
    device: str = "auto"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise StepsightError(f"unknown device {self.device!r}: use auto, cpu, cuda or cuda:N")

    @cached_property
    def torch_device(self) -> str:
        if self.device == "cpu":
            return "cpu"
        if self.device == "auto":
            return _best_device()
        if flaw := _gpu_flaw(self.device):
            raise StepsightError(f"device {self.device}: {flaw}")
        return self.device

    @property
    def torch_precision(self) -> str:
        return "float32" if self.exact or self.torch_device == "cpu" else "float16"


@cache
def _best_device() -> str:
    if not _has_nvidia_driver() or not find_spec("torch"):
        return "cpu"
    flaw = _gpu_flaw("cuda")
    if flaw and flaw != _NO_GPU:
        log.warning("%s; the CPU is used", flaw)
    return "cpu" if flaw else "cuda"


def _gpu_flaw(device: str) -> str:
    """A GPU is counted even if its driver is too old, or PyTorch has no code for it. Only a computation tells."""
    import torch

    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        try:
            if int(device.partition(":")[2] or 0) < torch.cuda.device_count():
                (torch.ones(1, device=device) + 1).item()
                return ""
            cause = str(complaints[0].message) if complaints else ""
        except (RuntimeError, AssertionError) as error:
            cause = str(error)
    first_line = cause.strip().partition("\n")[0]
    return f"PyTorch cannot use the GPU ({first_line})" if cause else _NO_GPU


def _has_nvidia_driver() -> bool:
    """Answers without importing PyTorch, which takes seconds."""
    if sys.platform == "win32":
        return ctypes.util.find_library("nvcuda") is not None
    return Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()


class Encoder(ABC, Generic[Input]):
    """Turns each text or photo into named arrays. Making one is free: weights load on the first `encode`."""

    preprocessing: str
    """Names everything between the input and the arrays. Change it with that code, or the cache is misread."""
    batch_size = 16
    decode_at_least: int | None = None
    """A photo encoder's input size, if large JPEGs may be decoded at a reduced size for it."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self.runtime = name, runtime

    @property
    def pretrained(self) -> Pretrained:
        return locate(self.name)

    @property
    def backend(self) -> str:
        """The runtime and its precision."""
        return f"torch-{self.runtime.torch_device.partition(':')[0]} {self.runtime.torch_precision}"

    @cached_property
    def key(self) -> str:
        """Names this encoder's entries in the cache."""
        return f"{self.name}@{self.pretrained.revision[:12]} {self.preprocessing} {self.backend}"

    def preprocess(self, given: Input) -> Any:
        """What `encode` wants of one input. It runs on other threads, while the batch before is encoded."""
        return given

    @abstractmethod
    def encode(self, batch: Sequence[Any]) -> list[Arrays]:
        """One result for each preprocessed input, which does not depend on the others in the batch."""


def unit(vectors: Array) -> Array:
    """Scaled to length 1 along the last axis; a zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
