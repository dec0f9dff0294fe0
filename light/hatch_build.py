"""Derives the light wheel from the project's own pyproject.toml, so that the two cannot drift apart."""

import tomllib
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

OCR_FILES = ("PP-OCRv6_det_small.onnx", "PP-OCRv6_rec_small.onnx", "MODEL_LICENSES.md")


class LightMetadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full = tomllib.loads(Path(self.root, "..", "pyproject.toml").read_text(encoding="utf-8"))["project"]
        metadata |= {key: full[key] for key in metadata["dynamic"]}
        metadata["version"] += "+light"
        metadata["dependencies"] = [
            line for line in full["dependencies"] if Requirement(line).name not in self.config["leaves-out"]
        ]
        del metadata["optional-dependencies"]["dev"]


class OcrModels(BuildHookInterface):
    """Only RapidOCR's models are used. Depending on it would bring OpenCV, which is several times their size."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        files = {file.name: file.locate() for file in distribution("rapidocr").files or ()}
        build_data["force_include"] |= {str(files[name]): f"stepsight/features/ocr/models/{name}" for name in OCR_FILES}
