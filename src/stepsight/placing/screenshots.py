"""Tells which pictures are screenshots. One field of a form may be all that differs between two of them."""

import re
from collections.abc import Sequence

from stepsight.features.ocr.gate import is_screenshot
from stepsight.features.siglip import PhotoEncoder
from stepsight.features.store import Features, Need, Picture
from stepsight.guide import Photo
from stepsight.models.base import AffinityModel
from stepsight.models.puzzle import Instruction

_NAMED = re.compile(
    r"screen[ _-]?(shot|cap)|bildschirmfoto|capture d.[eé]|captura de|schermata"
    r"|снимок экрана|截屏|截图|スクリーンショット",
    re.IGNORECASE,
)


def is_named_a_screenshot(photo: Photo) -> bool:
    return bool(photo.path and _NAMED.search(photo.path.name))


def look_like_screenshots(pictures: Sequence[Picture], model: AffinityModel, features: Features) -> list[bool]:
    """By the features that the model has made anyway. With a model that uses other ones, none does."""
    encoders = photo_encoders(model, pictures)
    return [any(is_screenshot(picture, features, encoder) for encoder in encoders) for picture in pictures]


def photo_encoders(model: AffinityModel, pictures: Sequence[Picture]) -> list[PhotoEncoder]:
    return [encoder for encoder, _ in picture_needs(model, pictures[:1]) if isinstance(encoder, PhotoEncoder)]


def picture_needs(model: AffinityModel, pictures: Sequence[Picture]) -> list[Need]:
    """Whatever the guide. A model is never asked about a guide without steps."""
    needs = model.affinity_needs((Instruction("", "Take the photo."),), pictures)
    return [(encoder, content) for encoder, content in needs if isinstance(content, Picture)]
