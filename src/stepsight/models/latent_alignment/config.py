from dataclasses import dataclass
from typing import Any, Literal

from stepsight.features.backbone import RESNET_50
from stepsight.features.sentence import MINILM
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.words import BERT_BASE
from stepsight.models.recurrent import Summary
from stepsight.models.settings import added, require
from stepsight.models.trainable import TrainingConfig


@dataclass(frozen=True, kw_only=True)
class OriginalConfig(TrainingConfig):
    """The first three settings make the rows of the paper's Table 1. The defaults are its sizes."""

    objective: Literal[1, 2] = 1
    photos: Literal["none", "lstm", "lxmert"] = "none"
    pooling: Literal["constrained", "max"] = "constrained"

    text_encoder: str = BERT_BASE
    text_layers: int = 4
    """A word's vector joins this many of the encoder's last layers. With 0 it is the embedding layer's."""
    photo_encoder: str = RESNET_50
    hidden: int = 2048
    """Of the LSTMs for steps and choices."""
    context_hidden: int = 2048
    """Of the LSTMs for the question and the photos."""
    mlp_hidden: int = 1024
    width: int = 512
    """Of the space in which steps and choices are compared."""
    dropout: float = 0.0
    first_weights: Literal["random", "alike"] = added("random")
    """The paper is silent on them. With `alike`, steps and choices are at first read in the same way."""

    lxmert_width: int = 2048
    """Words are projected to it; 0 keeps their own width."""
    heads: int = 4
    feedforward: int = 3072
    language_layers: int = 3
    vision_layers: int = 1
    cross_layers: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        sizes = ("hidden", "context_hidden", "mlp_hidden", "width", "heads", "feedforward")
        require(self, "at least 1", lambda value: value >= 1, *sizes)
        require(self, "below 1", lambda value: value < 1, "dropout")
        if self.first_weights == "alike" and self.photos == "lxmert":
            require(self, "0 where first_weights is alike", lambda value: value == 0, "lxmert_width")


@dataclass(frozen=True, kw_only=True)
class LatentAlignmentConfig(OriginalConfig):
    """Our additions. With their defaults it is the paper's model."""

    photos: Literal["none", "lstm", "lxmert", "matched"] = "none"  # type: ignore[assignment]
    summary: Summary = "last"
    siamese: bool = False
    """Choices go through the steps' LSTM and MLP."""
    step_positions: bool = False
    """A step's words get a one-hot position too: the quarter of the guide that it stands in."""
    matching: bool = added(False)
    """S also weighs how a heading's words match a step's, and which steps the question's other items leave open."""
    matching_rate: float = added(0.02)
    """The learning rate of those few weights."""
    shared_encoder: str = added(SIGLIP_2)
    """Where `photos` is "matched", it compares headings with the steps' photos."""
    text_dropout: float = added(0.0)
    """The share of training questions with photos whose steps lose their text, so that the photos must do."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self, "below 1", lambda value: value < 1, "text_dropout")
        if self.photos == "matched":
            require(self, "true where photos is matched", bool, "matching")
        if self.siamese and self.photos == "lxmert":
            require(self, "0 where siamese is true", lambda value: value == 0, "lxmert_width")


NO_ADDITIONS: dict[str, Any] = {
    "summary": "last",
    "siamese": False,
    "step_positions": False,
    "matching": False,
    "photos": "none",
}
ADDITIONS: dict[str, dict[str, Any]] = {
    "the mean of an LSTM's states": {"summary": "mean"},
    "one reader for steps and choices": {"siamese": True},
    "step positions": {"step_positions": True},
    "matching and the question's order": {"matching": True},
    "matched photos": {"photos": "matched"},
}
"""From the paper's model to `latent-alignment`."""

PAPER_SCHEDULE: dict[str, Any] = {
    "optimizer": "sgd",
    "learning_rate": 0.4,
    "schedule": "halves",
    "epochs": 30,
    "patience": 0,
    "batch_size": 1,
}
ON_A_CPU: dict[str, Any] = {
    "text_encoder": MINILM,
    "text_layers": 1,
    "hidden": 192,
    "context_hidden": 32,
    "mlp_hidden": 256,
    "width": 256,
    "dropout": 0.3,
    "lxmert_width": 0,
    "feedforward": 384,
    "language_layers": 0,
    "vision_layers": 0,
    "cross_layers": 1,
    "learning_rate": 6e-4,
    "schedule": "linear",
    "batch_size": 32,
    "together": 8,
    "fresh_questions": 8,
    "epochs": 3,
    "patience": 0,
}
ORIGINAL_ON_A_CPU: dict[str, Any] = ON_A_CPU | {"first_weights": "alike", "learning_rate": 3e-4}
