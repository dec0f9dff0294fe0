"""Loads pretrained models with transformers. Import it only when weights are needed: it takes seconds."""

import threading
from typing import Any

import torch
import transformers

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Runtime
from stepsight.features.hub import Pretrained
from stepsight.machine import core_quota

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
if quota := core_quota():
    torch.set_num_threads(min(torch.get_num_threads(), quota))

_FEWEST_TOKENS = 3
_loading = threading.Lock()  # transformers imports its classes on first use, which is not thread-safe


def load(loader: str, pretrained: Pretrained, **options: Any) -> Any:
    """`loader` names a class of transformers, such as "AutoTokenizer"."""
    try:
        with _loading:
            loaded = getattr(transformers, loader).from_pretrained(
                pretrained.folder, trust_remote_code=False, **options
            )
    except Exception as error:  # a wrong or damaged folder fails in many ways
        cause = str(error).strip().split("\n")[0]
        raise StepsightError(f"{pretrained.name}: cannot load it: {cause}") from error
    # Without its files, transformers makes a tokenizer of special tokens alone, which reads every word as unknown.
    if loader.endswith("Tokenizer") and len(loaded) - len(loaded.all_special_ids) < _FEWEST_TOKENS:
        raise StepsightError(f"{pretrained.name}: its tokenizer's files, such as tokenizer.json, are missing")
    return loaded


def load_frozen(pretrained: Pretrained, runtime: Runtime, loader: str = "AutoModel") -> Any:
    model = load(loader, pretrained, use_safetensors=True, dtype=getattr(torch, runtime.torch_precision))
    return model.to(runtime.torch_device).eval().requires_grad_(False)


def to_device(array: Array, runtime: Runtime) -> torch.Tensor:
    tensor = torch.from_numpy(array)
    if runtime.torch_device != "cpu":
        tensor = tensor.pin_memory().to(runtime.torch_device, non_blocking=True)
    return tensor.to(getattr(torch, runtime.torch_precision)) if tensor.is_floating_point() else tensor


def to_array(tensor: torch.Tensor) -> Array:
    return tensor.float().cpu().numpy()
