"""The models, each imported only when it is asked for."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any

from stepsight.errors import StepsightError
from stepsight.models.base import Model, ModelOptions

DEFAULT_MODEL = "ordered"
MODELS = {
    "ordered": "stepsight.models.ordered.model:Ordered",
    "latent-alignment": "stepsight.models.latent_alignment.model:LatentAlignment",
    "latent-alignment-original": "stepsight.models.latent_alignment.original:LatentAlignmentOriginal",
    "tmeg": "stepsight.models.tmeg.model:Tmeg",
    "tmeg-original": "stepsight.models.tmeg.original:TmegOriginal",
    "hasty-student": "stepsight.models.hasty_student:HastyStudent",
    "impatient-reader": "stepsight.models.impatient_reader:ImpatientReader",
    "prn": "stepsight.models.prn:Prn",
    "mlmm-trans": "stepsight.models.mlmm_trans:MlmmTrans",
    "visualbert": "stepsight.models.visualbert:VisualBert",
    "ordered-commercial": "stepsight.models.ordered.commercial:Commercial",
    "thorough": "stepsight.models.ordered.thorough:Thorough",
    "vlm": "stepsight.models.judged.vlm:Vlm",
}
_READY_TO_USE = ("ordered", "ordered-commercial", "thorough", "hasty-student", "vlm")
SHIPPED = {
    "latent-alignment": Path(__file__).parent / "latent_alignment/shipped",
    "latent-alignment-original": Path(__file__).parent / "latent_alignment/shipped_original",
    "tmeg": Path(__file__).parent / "tmeg/shipped",
    "tmeg-original": Path(__file__).parent / "tmeg/shipped_original",
}
"""The checkpoints that these names stand for."""
_ON_THE_HUB = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def model_class(name: str) -> Any:
    """The class of a model's name, or of `module:Class`."""
    module, colon, attribute = MODELS.get(name.lower(), name).partition(":")
    if not colon or not attribute.isidentifier():
        raise StepsightError(f"unknown model {name!r}: use {', '.join(MODELS)}, a checkpoint or module:Class")
    if name.lower() not in MODELS and "" not in sys.path:
        sys.path.append("")  # a researcher's module usually lies in the working folder
    try:
        found = getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, SyntaxError, ValueError, TypeError) as error:
        raise StepsightError(f"model {name}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise StepsightError(f"model {name}: not a subclass of stepsight.Model")
    return found


def checkpoint_folder(name: str) -> Path | None:
    if name.lower() in MODELS:
        return SHIPPED.get(name.lower())
    if Path(name).is_dir():
        return Path(name)
    # A slip in the name of a run's folder must not be sent to Hugging Face.
    if _ON_THE_HUB.fullmatch(name) and not Path(name).parent.exists():
        from stepsight.models.checkpoint import downloaded_checkpoint

        return downloaded_checkpoint(name)
    return None


def load_model(name: str | Path, options: ModelOptions | None = None) -> Model:
    """From a name, a checkpoint's folder or `owner/name` on Hugging Face, or `module:Class`."""
    options, name = options or ModelOptions(), str(name)
    if folder := checkpoint_folder(name):
        from stepsight.models.checkpoint import load_checkpoint

        return load_checkpoint(folder, options)
    if name.lower() in MODELS and name.lower() not in _READY_TO_USE:
        raise StepsightError(
            f"{name} has to be trained: run `stepsight train {name} DATASET -o CHECKPOINT`, then use --model CHECKPOINT"
        )
    return model_class(name)(options)
