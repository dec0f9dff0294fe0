"""Photos and text in one space: SigLIP 2, or another model with two towers such as CLIP."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PIL import Image

from stepsight.errors import StepsightError
from stepsight.features.encoder import Array, Arrays, Encoder, Input, thread_count, unit
from stepsight.features.int8 import weights
from stepsight.features.pixels import PixelRecipe
from stepsight.features.splitting import token_windows

SIGLIP_2 = "google/siglip2-base-patch16-224"
SIGLIP_2_LARGE = "google/siglip2-large-patch16-256"
THUMBNAIL_SIDE = 24
_KEPT_LAYERS = 4
_WINDOWS_AT_ONCE = 32


class _Tower(Encoder[Input]):
    @property
    def batch_size(self) -> int:  # type: ignore[override]
        return max(8 * thread_count(), 16) if self.runtime.torch_device == "cpu" else 128

    @property
    def backend(self) -> str:
        return f"onnxruntime int8-{weights.VERSION}" if self._tuned else super().backend

    @cached_property
    def _tuned(self) -> bool:
        return not self.runtime.exact and self.runtime.torch_device == "cpu" and weights.is_calibrated(self.pretrained)

    def _reference(self, unused_tower: str) -> Any:
        from stepsight.features.torch_runtime import load_frozen

        model = load_frozen(self.pretrained, self.runtime)
        if not hasattr(model, "get_image_features") or not hasattr(model, "get_text_features"):
            raise StepsightError(f"{self.name}: not a model of both photos and text, such as SigLIP or CLIP")
        delattr(model, unused_tower)
        return model


@dataclass(frozen=True)
class _Pixels:
    values: Array
    thumbnail: Array
    aspect: float


class PhotoEncoder(_Tower[Image.Image]):
    """Gives `vector`, of length 1, and what tells one camera and scene from another.

    That is `layers` (the mean token at each quarter of the depth), `thumbnail` and `aspect` (width over height).
    """

    preprocessing = "photo-1"

    @property
    def decode_at_least(self) -> int | None:  # type: ignore[override]
        return None if self.runtime.exact else self._recipe.size * 3 // 2

    def preprocess(self, given: Image.Image) -> _Pixels:
        thumbnail = np.asarray(given.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BOX))
        return _Pixels(self._recipe.apply(given), thumbnail, given.width / given.height)

    def encode(self, batch: Sequence[_Pixels]) -> list[Arrays]:
        return [
            {
                "vector": unit(vector),
                "layers": unit(means[np.arange(1, _KEPT_LAYERS + 1) * len(means) // _KEPT_LAYERS - 1]),
                "thumbnail": pixels.thumbnail,
                "aspect": np.array(pixels.aspect, np.float32),
            }
            for pixels, (vector, means) in zip(batch, self._tower([pixels.values for pixels in batch]), strict=True)
        ]

    @cached_property
    def _recipe(self) -> PixelRecipe:
        return PixelRecipe.of(self.pretrained)

    @cached_property
    def _tower(self) -> Callable[[Sequence[Array]], list[tuple[Array, Array]]]:
        if self._tuned:
            from stepsight.features.int8.towers import PhotoTower

            return PhotoTower(self.pretrained)
        from stepsight.features.torch_runtime import to_array, to_device

        model = self._reference("text_model")

        def encode(pixels: Sequence[Array]) -> list[tuple[Array, Array]]:
            output = model.get_image_features(to_device(np.stack(pixels), self.runtime), output_hidden_states=True)
            means = np.stack([to_array(states.float().mean(1)) for states in output.hidden_states[1:]], axis=1)
            return list(zip(to_array(output.pooler_output), means, strict=True))

        return encode


class TextEncoder(_Tower[str]):
    """Gives `vectors`, each of length 1: one for each window that the text needs, so nothing is cut off."""

    @property
    def preprocessing(self) -> str:  # type: ignore[override]
        return "lower-windows-1" if self._tuned else "lower-windows-2"

    def encode(self, batch: Sequence[str]) -> list[Arrays]:
        tokenize, marks = self._tokenizer
        texts = [token_windows(text.lower(), tokenize, self._length - len(marks)) for text in batch]
        windows = [marks[:-1] + window + marks[-1:] for text in texts for window in text]
        vectors = [self._tower(windows[n : n + _WINDOWS_AT_ONCE]) for n in range(0, len(windows), _WINDOWS_AT_ONCE)]
        ends = np.cumsum([len(text) for text in texts[:-1]], dtype=int)
        return [{"vectors": part} for part in np.split(unit(np.concatenate(vectors)), ends)]

    @cached_property
    def _length(self) -> int:
        return self.pretrained.settings("config.json").get("text_config", {}).get("max_position_embeddings", 64)

    @cached_property
    def _tokenizer(self) -> tuple[Callable[[str], list[int]], list[int]]:
        """How to tokenise, and the special tokens around a text."""
        if self._tuned:  # loads in a twentieth of the time of tokenizer.json
            from sentencepiece import SentencePieceProcessor

            # Read here, since on Windows SentencePiece cannot open a path that is not ASCII.
            pieces = SentencePieceProcessor(model_proto=(self.pretrained.folder / "tokenizer.model").read_bytes())
            return pieces.encode, [pieces.eos_id()]
        tokenizer = self._reference_tokenizer
        return lambda text: tokenizer(text, add_special_tokens=False)["input_ids"], tokenizer("")["input_ids"]

    @cached_property
    def _reference_tokenizer(self) -> Any:
        from stepsight.features.torch_runtime import load

        return load("AutoTokenizer", self.pretrained)

    @cached_property
    def _tower(self) -> Callable[[Sequence[list[int]]], Array]:
        if self._tuned:
            from stepsight.features.int8.towers import TextTower

            return TextTower(self.pretrained)
        from stepsight.features.torch_runtime import to_array, to_device

        model, padding = self._reference("vision_model"), [self._reference_tokenizer.pad_token_id]

        def encode(windows: Sequence[list[int]]) -> Array:
            # SigLIP was trained on text padded to its full length, with no attention mask.
            tokens = np.array([window + padding * (self._length - len(window)) for window in windows])
            return to_array(model.get_text_features(to_device(tokens, self.runtime)).pooler_output)

        return encode
