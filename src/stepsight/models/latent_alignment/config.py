from dataclasses import dataclass, replace
from typing import Literal

from stepsight.features.backbone import RESNET_50
from stepsight.features.sentence import MINILM
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.words import BERT_BASE
from stepsight.models.recurrent import Summary
from stepsight.models.settings import added, require
from stepsight.models.trainable import TrainingConfig


@dataclass(frozen=True, kw_only=True)
class LatentAlignmentConfig(TrainingConfig):
    """The first three settings make the rows of the paper's Table 1."""

    objective: Literal[1, 2] = 1
    photos: Literal["none", "lstm", "lxmert", "matched"] = "none"
    pooling: Literal["constrained", "max"] = "constrained"

    text_encoder: str = BERT_BASE
    text_layers: int = 4
    """A word's vector joins this many of the encoder's last layers."""
    photo_encoder: str = RESNET_50
    hidden: int = 2048
    """Of the LSTMs for steps and choices."""
    context_hidden: int = 2048
    """Of the LSTMs for the question and the photos."""
    mlp_hidden: int = 1024
    width: int = 512
    """Of the space in which steps and choices are compared."""
    dropout: float = 0.0
    summary: Summary = "last"
    siamese: bool = False
    """Choices go through the steps' LSTM and MLP, so that like words match before any training."""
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
        require(self, "below 1", lambda value: value < 1, "dropout", "text_dropout")
        if self.photos == "matched":
            require(self, "true where photos is matched", bool, "matching")
        if self.siamese and self.photos == "lxmert":
            require(self, "0 where siamese is true", lambda value: value == 0, "lxmert_width")


_SMALL = LatentAlignmentConfig(
    text_encoder=MINILM,
    text_layers=1,
    hidden=192,
    context_hidden=32,
    mlp_hidden=256,
    width=256,
    dropout=0.3,
    summary="mean",
    siamese=True,
    step_positions=True,
    lxmert_width=0,
    feedforward=384,
    language_layers=0,
    vision_layers=0,
    cross_layers=1,
    learning_rate=6e-4,
    batch_size=32,
    together=8,
    epochs=12,
    patience=4,
)

PRESETS = {
    "paper": LatentAlignmentConfig(
        optimizer="sgd", learning_rate=0.4, schedule="halves", epochs=30, patience=0, batch_size=1
    ),
    "cpu": replace(
        _SMALL,
        matching=True,
        photos="matched",
        text_dropout=0.3,
        fresh_questions=8,
        epochs=3,
        patience=0,
        schedule="linear",
    ),
    "cpu-1": _SMALL,
}
