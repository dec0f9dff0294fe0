import shutil
from dataclasses import dataclass
from pathlib import Path

from stepsight.features.cache import MODELS_FOLDER, CacheUse, FeatureCache


@dataclass(frozen=True)
class CacheContents:
    folder: Path
    cap_bytes: int
    """How large the features may grow before the least recently used are dropped."""
    features: tuple[CacheUse, ...]
    model_bytes: int
    """Of converted models, which do not count towards the cap."""


def cache(*, clear: bool = False) -> CacheContents:
    """What the cache holds, after emptying it if asked to. Downloaded models stay in Hugging Face's own cache."""
    features = FeatureCache()
    models = features.file.parent / MODELS_FOLDER
    # The cache may share its folder with the user's files, so only what a conversion writes is touched.
    converted = {file.parent for file in models.glob("*/*_model.encoder.layers.*.onnx")}
    if clear:
        features.clear()
        for folder in converted:
            shutil.rmtree(folder)
    size = sum(file.stat().st_size for folder in converted for file in folder.glob("*.onnx"))
    return CacheContents(features.file.parent, features.cap, tuple(features.contents()), size)
