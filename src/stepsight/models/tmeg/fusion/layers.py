"""The graph-based fusion layer (TMEG, section 3.4.3).

Shapes: S candidate sequences, N nodes, Q of them updated, D the width, H heads.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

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


def layer_norm(shape: Mapping[str, Any]) -> nn.LayerNorm:
    return nn.LayerNorm(shape["hidden_size"], shape.get("layer_norm_eps", 1e-12))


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
        self.attention_norm, self.norm = layer_norm(shape), layer_norm(shape)
        self.dropout = nn.Dropout(dropout)

    def forward(self, updated: Tensor, states: Tensor, bias: Tensor) -> Tensor:
        """The next states of `updated` [S, Q, D], which attend to `states` [S, N, D] with `bias` [S, H, Q, N]."""
        q, k, v = map(self._by_head, (self.query(updated), self.key(states), self.value(states)))
        heads = F.scaled_dot_product_attention(q, k, v, bias.to(q.dtype), self.dropout.p * self.training)  # Eq. 1, 2
        attended = self.attention_norm(self.dropout(self.join(heads.transpose(1, 2).flatten(2))) + updated)  # Eq. 3
        return self.norm(self.dropout(self.narrow(F.gelu(self.widen(attended)))) + attended)  # Eq. 3

    def attention(self, updated: Tensor, states: Tensor, bias: Tensor) -> Tensor:
        """[S, H, Q, N]: the weights that `forward` uses, which its fused kernel does not give out."""
        q, k = self._by_head(self.query(updated)), self._by_head(self.key(states))
        return (q @ k.mT / q.shape[-1] ** 0.5 + bias).softmax(-1)

    def _by_head(self, projected: Tensor) -> Tensor:
        return projected.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    @torch.no_grad()
    def start_by_copying(self) -> None:
        """A new layer starts by adding to each node those that it attends to: its neighbours, or those like it."""
        for linear, gain in ((self.query, 0.5), (self.key, 0.5), (self.value, 1), (self.join, 1)):
            nn.init.eye_(linear.weight).mul_(gain)

    def start_from(self, bert: Any) -> None:
        for ours, theirs in _BERT_NAMES.items():
            self.get_submodule(ours).load_state_dict(bert.get_submodule(theirs).state_dict())


def rows_of(values: Tensor, rows: Tensor) -> Tensor:
    """[S, Q, ...] from `values` [S, N, ...] and indices [S, Q]."""
    return values[torch.arange(len(rows), device=rows.device)[:, None], rows]
