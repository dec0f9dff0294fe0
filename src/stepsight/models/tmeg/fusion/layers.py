"""Node encoding and the graph-based fusion layer (TMEG, sections 3.4.1 and 3.4.3).

Shapes: S candidate sequences, N nodes, Q of them updated, D the width, H heads.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from stepsight import limits
from stepsight.models.trainable import Batch

SEGMENTS = 64
_BERT_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "join": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "norm": "output.LayerNorm",
}


def _norm(shape: Mapping[str, Any]) -> nn.LayerNorm:
    return nn.LayerNorm(shape["hidden_size"], shape.get("layer_norm_eps", 1e-12))


class TextEncoding(nn.Module):
    """Token + position in the step + the step's segment. It starts as BERT's embedding layer."""

    def __init__(self, shape: Mapping[str, Any]) -> None:
        super().__init__()
        self.token = nn.Embedding(shape["vocab_size"], shape["hidden_size"])
        self.position = nn.Embedding(shape["max_position_embeddings"], shape["hidden_size"])
        self.segment = nn.Embedding(SEGMENTS, shape["hidden_size"])
        self.norm = _norm(shape)

    def forward(self, batch: Batch) -> Tensor:
        return self.norm(
            self.token(batch["tokens"]) + self.position(batch["positions"]) + self.segment(batch["segments"])
        )

    def start_from(self, bert: Any) -> None:
        self.token.load_state_dict(bert.word_embeddings.state_dict())
        self.position.load_state_dict(bert.position_embeddings.state_dict())
        self.norm.load_state_dict(bert.LayerNorm.state_dict())
        self.segment.weight.data.copy_(bert.token_type_embeddings.weight[0])


class VisualEncoding(nn.Module):
    """Features + box + the photo's place in the candidate sequence, which stands for its unknown step."""

    def __init__(self, shape: Mapping[str, Any], feature_width: int, dropout: float) -> None:
        super().__init__()
        width = shape["hidden_size"]
        self.content = nn.Sequential(nn.Dropout(dropout), nn.Linear(feature_width, width, bias=False))
        self.box = nn.Linear(4, width, bias=False)
        self.segment = nn.Embedding(limits.ITEMS_PER_QUESTION, width)
        self.kind = nn.Embedding(2, width)  # an object, or a photo's [CLS]
        self.norm = _norm(shape)
        for table in (self.box, self.segment, self.kind):
            nn.init.normal_(table.weight, std=0.02 if table is self.box else 0.1)

    def forward(self, batch: Batch) -> Tensor:
        content = self.content(batch["features"]) + self.kind(batch["is_photo"].long())
        return self.norm(content + self.box(batch["boxes"]) + self.segment(batch["places"]))


class Projection(nn.Module):
    """The Tanh MLP of one modality. It is added to its input and starts at zero, which keeps what BERT knows."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.into, self.out = nn.Linear(width, hidden), nn.Linear(hidden, width, bias=False)
        nn.init.zeros_(self.out.weight)

    def forward(self, states: Tensor) -> Tensor:
        return states + self.out(self.into(states).tanh())


class FusionLayer(nn.Module):
    """A BERT layer whose attention takes a bias."""

    def __init__(self, shape: Mapping[str, Any], dropout: float) -> None:
        super().__init__()
        width, inner, self.heads = shape["hidden_size"], shape["intermediate_size"], shape["num_attention_heads"]
        self.query, self.key, self.value, self.join = (nn.Linear(width, width) for _ in range(4))
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.attention_norm, self.norm = _norm(shape), _norm(shape)
        self.dropout = nn.Dropout(dropout)

    def forward(self, updated: Tensor, states: Tensor, bias: Tensor) -> Tensor:
        """The next states of `updated` [S, Q, D], which attend to `states` [S, N, D] with `bias` [S, H, Q, N]."""
        q, k, v = (
            projected.unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for projected in (self.query(updated), self.key(states), self.value(states))
        )
        heads = F.scaled_dot_product_attention(q, k, v, bias.to(q.dtype), self.dropout.p * self.training)  # Eq. 1, 2
        attended = self.attention_norm(self.dropout(self.join(heads.transpose(1, 2).flatten(2))) + updated)  # Eq. 3
        return self.norm(self.dropout(self.narrow(F.gelu(self.widen(attended)))) + attended)  # Eq. 3

    def start_from(self, bert: Any) -> None:
        for ours, theirs in _BERT_NAMES.items():
            self.get_submodule(ours).load_state_dict(bert.get_submodule(theirs).state_dict())


def rows_of(values: Tensor, rows: Tensor) -> Tensor:
    """[S, Q, ...] from `values` [S, N, ...] and indices [S, Q]."""
    return values[torch.arange(len(rows), device=rows.device)[:, None], rows]
