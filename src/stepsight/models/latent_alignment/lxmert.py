"""Cross-attention between a step's words and its photos, after LXMERT (Tan and Bansal 2019): Figure 4 of the paper.

Shapes: N steps, T words, P photos, D the width of a word vector.
"""

from torch import Tensor, nn


class Lxmert(nn.Module):
    def __init__(self, width: int, heads: int, feedforward: int, layers: tuple[int, int, int], dropout: float) -> None:
        """`layers` counts the language, vision and cross layers."""
        super().__init__()

        def own_layer() -> nn.Module:
            return nn.TransformerEncoderLayer(
                width, heads, feedforward, dropout, "gelu", batch_first=True, norm_first=True
            )

        language, vision, cross = layers
        self.language = nn.ModuleList(own_layer() for _ in range(language))
        self.vision = nn.ModuleList(own_layer() for _ in range(vision))
        self.cross = nn.ModuleList(_CrossAttention(width, heads, dropout) for _ in range(cross))
        self.language_after = nn.ModuleList(own_layer() for _ in range(cross))
        self.vision_after = nn.ModuleList(own_layer() for _ in range(cross))
        # Every layer starts as the identity. Random ones would drown what the pretrained vectors know.
        for name, weights in self.named_parameters():
            if "out_proj" in name or "linear2" in name:
                nn.init.zeros_(weights)

    def forward(self, words: Tensor, is_word: Tensor, photos: Tensor, is_photo: Tensor) -> tuple[Tensor, Tensor]:
        """[N, T, D] and [N, P, D], each updated by the other."""
        word_padding, photo_padding = ~is_word, ~is_photo
        photo_padding[:, 0] = False  # attention needs a key, so a step without photos has a blank one
        for layer in self.language:
            words = layer(words, src_key_padding_mask=word_padding)
        for layer in self.vision:
            photos = layer(photos, src_key_padding_mask=photo_padding)
        for cross, language, vision in zip(self.cross, self.language_after, self.vision_after, strict=True):
            words, photos = cross(words, photos, photo_padding), cross(photos, words, word_padding)
            words = language(words, src_key_padding_mask=word_padding)
            photos = vision(photos, src_key_padding_mask=photo_padding)
        return words, photos


class _CrossAttention(nn.Module):
    """LXMERT uses the same weights in both directions."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, heads, dropout, batch_first=True)
        self.norm = nn.LayerNorm(width)

    def forward(self, own: Tensor, other: Tensor, padding: Tensor) -> Tensor:
        other = self.norm(other)
        return own + self.attention(self.norm(own), other, other, padding, need_weights=False)[0]
