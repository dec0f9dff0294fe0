"""The settings of TMEG, and those that VisualBERT shares. The defaults are the `paper` preset's."""

from dataclasses import dataclass
from typing import Any, Literal

from stepsight.features.detector import FULL_SIZE, MOST_OBJECTS, OWL_VIT, SMALL_SIZE
from stepsight.features.sentence import MINILM
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.words import BERT_BASE
from stepsight.models.settings import added, require
from stepsight.models.tmeg.graph.objects import GraphRules
from stepsight.models.trainable import TrainingConfig

VISUALBERT = "uclanlp/visualbert-vqa-coco-pre"


@dataclass(frozen=True, kw_only=True)
class FusionConfig(GraphRules, TrainingConfig):
    nodes: Literal["tokens", "phrases"] = added("tokens")
    """The paper's node for every token, in pretrained layers; or one for every noun phrase, in small new layers."""
    layers: int = 12
    detector: str = OWL_VIT
    photo_size: int = FULL_SIZE
    scene_width: int = 256
    projection_width: int = 768
    dropout: float = 0.1
    feature_dropout: float = 0.0
    learning_rate: float = 5e-5
    micro_batch: int = 2

    # With tokens:
    text_encoder: str = BERT_BASE
    """Gives the tokenizer and the layers' shape, and their first weights unless `start_from` names others."""
    start_from: str = VISUALBERT
    most_tokens: int = 512
    pretrained_rate: float = 5e-5
    """The learning rate of the pretrained weights; 0 freezes them."""

    # With phrases:
    shared_encoder: str = added(SIGLIP_2)
    """Steps and photos start from its vectors."""
    width: int = added(64)
    heads: int = added(8)
    most_phrases: int = added(24)
    """Of a whole guide."""
    grounding_steps: int = added(1)
    """A photo's objects are linked only to phrases of this many steps: those that it matches best."""

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("layers", "scene_width", "projection_width", "width", "heads", "grounding_steps")
        require(self, "at least 1", lambda value: value >= 1, *sizes)
        require(self, "a multiple of heads", lambda value: not value % self.heads, "width")
        require(self, "at least 3", lambda value: value >= 3, "most_tokens")
        require(self, f"at most {MOST_OBJECTS}", lambda value: value <= MOST_OBJECTS, "objects_per_photo")
        require(self, "below 1", lambda value: value < 1, "dropout", "feature_dropout", "distance_quantile")


@dataclass(frozen=True, kw_only=True)
class TmegConfig(FusionConfig):
    temporal_edges: bool = True
    modal_edges: bool = True
    balance: float = 0.1
    """lambda_b of Eq. 6; 0 takes the coherence loss out."""
    temperature: float = 0.07
    negatives: int = 8
    contrast: Literal["photos", "steps"] = added("photos")
    """The coherence loss sets a step against other photos, or a photo against the other steps of its guide."""
    reasoning_layers: int = 2
    reasoning_width: int = 512
    reasoning_heads: int = 8
    ordered_alignment: bool = added(False)
    """A sequence's score also weighs the chance that its photos' steps are in order."""
    first_bias: float = 0.0
    """Each head starts with this bias for one type of edge."""
    bias_rate: float = 5e-5
    """The learning rate of the edge biases."""

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("negatives", "reasoning_layers", "reasoning_width", "reasoning_heads", "temperature")
        require(self, "above 0", lambda value: value > 0, *sizes)
        require(
            self, "a multiple of reasoning_heads", lambda value: not value % self.reasoning_heads, "reasoning_width"
        )


PHRASES_ON_A_CPU: dict[str, Any] = {
    "nodes": "phrases",
    "layers": 2,
    "photo_size": SMALL_SIZE,
    "objects_per_photo": 3,
    "most_phrases": 16,
    "distance_quantile": 0.15,
    "scene_width": 128,
    "projection_width": 32,
    "dropout": 0.0,
    "feature_dropout": 0.9,
    "learning_rate": 2e-3,
    "weight_decay": 0.05,
    "fresh_questions": 4,
    "batch_size": 16,
    "micro_batch": 0,
    "together": 4,
    "epochs": 3,
    "patience": 0,
    "schedule": "linear",
    "warmup_steps": 20,
    "clip": 1.0,
}

TOKENS_ON_A_CPU: dict[str, Any] = {
    "text_encoder": MINILM,
    "start_from": "",
    "layers": 2,
    "most_tokens": 48,
    "photo_size": SMALL_SIZE,
    "objects_per_photo": 4,
    "distance_quantile": 0.25,
    "projection_width": 64,
    "dropout": 0.0,
    "feature_dropout": 0.7,  # or it learns a few thousand photos by heart in two epochs
    "learning_rate": 5e-4,
    "pretrained_rate": 0.0,
    "batch_size": 4,
    "micro_batch": 8,
    "epochs": 2,
    "schedule": "linear",
    "warmup_steps": 10,
    "clip": 1.0,
    "cpu_minutes": 13,
}
