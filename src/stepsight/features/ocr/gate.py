"""Tells screenshots from photos by features that are there already, so that a camera roll is never read."""

from functools import cache
from pathlib import Path

import safetensors.numpy

from stepsight.features.encoder import Arrays
from stepsight.features.hub import Pretrained
from stepsight.features.siglip import PhotoEncoder
from stepsight.features.store import Features, Picture

PROBE = Path(__file__).with_name("gate.safetensors")
THRESHOLD = 0.1  # the probe is fitted to give 1 for a screenshot and -1 for anything else


def is_screenshot(picture: Picture, features: Features, encoder: PhotoEncoder) -> bool:
    """Whether it shows a program's window, or other print such as a table. Only SigLIP 2 base can tell."""
    if (probe := _probe(encoder.pretrained)) is None:
        return False
    return bool(features.get(encoder, picture)["vector"] @ probe["weights"] + probe["bias"] > THRESHOLD)


@cache
def _probe(pretrained: Pretrained) -> Arrays | None:
    """None for an encoder that it was not fitted to."""
    probe = safetensors.numpy.load_file(PROBE)
    return probe if probe["encoder"].tobytes() == pretrained.signature else None
