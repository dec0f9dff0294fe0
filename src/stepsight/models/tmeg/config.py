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
    text_encoder: str = BERT_BASE
    """Gives the tokenizer and the word vectors."""
    most_tokens: int = 512
    recurring_first: bool = True
    """Where a guide must be shortened, the entities that most steps have are the last to go."""
    detector: str = OWL_VIT
    """Without one, a photo is a single object."""
    photo_size: int = FULL_SIZE
    shared_encoder: str = SIGLIP_2
    """Tells screenshots from photos, and describes a picture as a whole where there is no detector."""
    lines_per_screenshot: int = 36
    """With 0 no picture is read, and a screenshot is a photo."""
    scene_width: int = 256

    layers: int = 12
    width: int = 0
    """Of new layers with `heads`. 0 takes pretrained ones in the shape of `text_encoder`."""
    heads: int = 4
    start_from: str = VISUALBERT
    """The pretrained layers, if not those of `text_encoder`."""
    projection_width: int = 768
    dropout: float = 0.1
    feature_dropout: float = 0.0
    learning_rate: float = 5e-5
    pretrained_rate: float = 5e-5
    """The learning rate of the pretrained weights; 0 freezes them."""
    micro_batch: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "at least 1", lambda value: value >= 1, "layers", "scene_width", "projection_width", "heads")
        require(self, "a multiple of heads", lambda value: not value % self.heads, "width")
        require(self, "at least 3", lambda value: value >= 3, "most_tokens")
        require(self, f"at most {MOST_OBJECTS}", lambda value: value <= MOST_OBJECTS, "objects_per_photo")
        require(self, "below 1", lambda value: value < 1, "dropout", "feature_dropout", "distance_quantile")

    def unread(self) -> dict[str, str]:
        of_detector = (
            "photo_size",
            "objects_per_photo",
            "least_object_score",
            "least_grounding_score",
            "iou_threshold",
        )
        unread = dict.fromkeys(() if self.detector else of_detector, f"detector={OWL_VIT}")
        if self.width:
            return unread | dict.fromkeys(("start_from", "pretrained_rate"), "width=0")
        return unread | {"heads": "a width above 0"}


@dataclass(frozen=True, kw_only=True)
class NodesConfig(FusionConfig):
    nodes: Literal["tokens", "phrases"] = "tokens"
    """The paper's node for every token; or one for every phrase, with steps and pictures from `shared_encoder`."""
    most_phrases: int = 24
    """Of a whole guide."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.nodes == "phrases":
            require(self, "above 0 where nodes=phrases", bool, "width")

    def unread(self) -> dict[str, str]:
        if self.nodes == "tokens":
            return super().unread() | {"most_phrases": "nodes=phrases"}
        return super().unread() | dict.fromkeys(("most_tokens", "start_from", "pretrained_rate"), "nodes=tokens")


@dataclass(frozen=True, kw_only=True)
class OriginalConfig(FusionConfig):
    temporal_edges: bool = True
    modal_edges: bool = True
    entity_edges: bool = True
    """Without them only the intra-modal edges are left, which say what belongs to one step or picture."""
    first_bias: float = 0.0
    """Each head starts with this bias for one type of edge."""
    bias_rate: float = 5e-5
    """The learning rate of the edge biases."""
    reasoning_layers: int = 2
    reasoning_width: int = 512
    reasoning_heads: int = 8
    balance: float = 0.1
    """lambda_b of Eq. 6; 0 takes the coherence loss out."""
    temperature: float = 0.07
    negatives: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("negatives", "reasoning_layers", "reasoning_width", "reasoning_heads", "temperature")
        require(self, "above 0", lambda value: value > 0, *sizes)
        require(
            self, "a multiple of reasoning_heads", lambda value: not value % self.reasoning_heads, "reasoning_width"
        )


@dataclass(frozen=True, kw_only=True)
class TmegConfig(NodesConfig, OriginalConfig):
    """`nodes` and these are our additions. With none of them the model is `tmeg-original`."""

    contrast: Literal["photos", "steps"] = "photos"
    """The coherence loss sets a step against other photos, or a photo against the other steps of its guide."""
    match_edges: bool = False
    """Between each step and each picture, weighted by `shared_encoder`."""
    likeness_edges: bool = False
    """Between two pictures, likewise."""
    entity_weights: bool = False
    """The entities that a screenshot shares with a step or another screenshot also weigh on an edge between the two."""
    ordered_alignment: bool = False
    """A sequence's score also weighs the chance that its photos' steps are in order."""
    edge_readout: bool = False
    """The edges' weights also reach the scores directly, and not only through attention."""
    learned_grounding: bool = added(False)
    """The edge between a screenshot and a step also has the weights that `ordered` gives their shared terms."""
    grounding_steps: int = 0
    """A detector's objects are linked only to phrases of this many steps, which the photo matches best. 0: all."""

    def unread(self) -> dict[str, str]:
        weighted = (
            "match_edges",
            "likeness_edges",
            "entity_weights",
            "edge_readout",
            "learned_grounding",
            "grounding_steps",
        )
        return super().unread() | dict.fromkeys(weighted if self.nodes == "tokens" else (), "nodes=phrases")


FUSION_ON_A_CPU: dict[str, Any] = {
    "text_encoder": MINILM,
    "most_tokens": 48,
    "detector": "",
    "photo_size": SMALL_SIZE,
    "objects_per_photo": 4,
    "lines_per_screenshot": 8,
    "distance_quantile": 0.3,
    "scene_width": 128,
    "layers": 2,
    "width": 48,
    "start_from": "",
    "projection_width": 32,
    "dropout": 0.0,
    "feature_dropout": 0.5,
    "learning_rate": 2e-3,
    "weight_decay": 0.05,
    "batch_size": 8,
    "micro_batch": 0,
    "together": 2,
    "epochs": 1,
    "patience": 0,
    "schedule": "linear",
    "warmup_steps": 20,
    "clip": 1.0,
}
ORIGINAL_ON_A_CPU: dict[str, Any] = FUSION_ON_A_CPU | {
    "first_bias": 6.0,
    "bias_rate": 0.02,
    "reasoning_width": 32,
    "reasoning_heads": 4,
    "balance": 0.5,
    "temperature": 0.1,
}
ADDITIONS: dict[str, dict[str, Any]] = {
    "phrase nodes": {"nodes": "phrases"},
    "contrast with steps": {"contrast": "steps"},
    "SigLIP edges": {"match_edges": True, "likeness_edges": True},
    "entity weights": {"entity_weights": True},
    "ordered alignment": {"ordered_alignment": True},
    "edge readout": {"edge_readout": True},
    "learned grounding": {"learned_grounding": True},
}
"""What `tmeg` adds to the paper's model, by name. Each needs only those before it."""
