"""TMEG's and VisualBERT's settings and weights as version 1 of the checkpoint format stored them."""

from collections.abc import Mapping
from typing import Any

from stepsight.features.encoder import Arrays
from stepsight.features.siglip import SIGLIP_2

MODELS = ("tmeg", "visualbert")
_UNSAID = {"nodes": "tokens", "shared_encoder": SIGLIP_2, "width": 64, "heads": 8, "most_phrases": 24}
_UNSAID_OF_TMEG = {"grounding_steps": 1, "contrast": "photos", "ordered_alignment": False}
_NODE_WEIGHTS = ("scenes.", "text.", "visual.", "text_projection.", "visual_projection.")


def converted_settings(model: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Phrase nodes then brought the SigLIP edges with them, and the paper's ablations took those out too."""
    settings: dict[str, Any] = _UNSAID | (_UNSAID_OF_TMEG if model == "tmeg" else {}) | dict(stored)
    phrases = settings["nodes"] == "phrases"
    settings |= {"width": settings["width"] * phrases, "lines_per_screenshot": 0, "recurring_first": False}
    if model != "tmeg":
        settings.pop("grounding_steps", None)
        return settings
    return settings | {
        "entity_edges": True,
        "match_edges": phrases and settings["modal_edges"],
        "likeness_edges": phrases and settings["temporal_edges"],
        "entity_weights": False,
        "edge_readout": False,
        "grounding_steps": settings["grounding_steps"] * phrases,
    }


def converted_weights(weights: Arrays) -> Arrays:
    def renamed(name: str) -> str:
        return (
            f"nodes.{name}"
            if name.startswith(_NODE_WEIGHTS)
            else name.replace("reasoning.order_weight", "order_weight")
        )

    return {renamed(name): array for name, array in weights.items()}
