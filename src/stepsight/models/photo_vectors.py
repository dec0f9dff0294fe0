"""The encoder behind a `photo_encoder` setting."""

from PIL.Image import Image

from stepsight.features.backbone import Backbone
from stepsight.features.encoder import Encoder, Runtime
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder


def photo_encoder_named(name: str, runtime: Runtime) -> Encoder[Image]:
    """It gives `vector`. SigLIP 2's is the very one that the other models read, and is encoded once for all."""
    return (PhotoEncoder if name == SIGLIP_2 else Backbone)(name, runtime)
