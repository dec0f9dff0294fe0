"""Rebuilds the probe that tells screenshots from photos, and says how it does on sources that it never saw.

python -m tools.train_gate DATA/screens/train/guides.jsonl DATA/corpus/train/guides.jsonl
"""

import argparse
from pathlib import Path

import numpy as np
import safetensors.numpy

from stepsight.features.encoder import Array, Runtime
from stepsight.features.ocr.gate import PROBE, THRESHOLD
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder
from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from tools.licences import allows_commercial_use

FOLDS = 5
RIDGE = 0.01


def fit(vectors: Array, screenshots: Array) -> Array:
    """Least squares in which both kinds weigh the same. The last number is the bias."""
    inputs = np.c_[vectors, np.ones(len(vectors))]
    weighted = inputs.T * np.where(screenshots, 0.5 / screenshots.sum(), 0.5 / (~screenshots).sum())
    ridge = np.diag([RIDGE] * vectors.shape[1] + [0])
    return np.linalg.solve(weighted @ inputs + ridge, weighted @ np.where(screenshots, 1, -1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("screenshots", type=Path)
    parser.add_argument("photos", type=Path)
    arguments, features, encoder = parser.parse_args(), Features(), PhotoEncoder(SIGLIP_2, Runtime())
    rows = [
        (features.picture(photo), file == arguments.screenshots, guide.extra["source"].partition("/")[0])
        for file in (arguments.screenshots, arguments.photos)
        for guide in filter(allows_commercial_use, read_guides_file(file))
        for _, photo in guide.placed_photos
    ]
    pictures, kinds, owners = zip(*rows, strict=True)
    features.prepare((encoder, picture) for picture in pictures)
    vectors, screenshots = np.stack([features.get(encoder, p)["vector"] for p in pictures]), np.array(kinds)
    numbers = {owner: number for number, owner in enumerate(dict.fromkeys(owners))}
    folds, passed = np.array([numbers[owner] % FOLDS for owner in owners]), np.zeros(len(rows), bool)
    for fold in range(FOLDS):
        probe = fit(vectors[folds != fold], screenshots[folds != fold])
        passed[folds == fold] = vectors[folds == fold] @ probe[:-1] + probe[-1] > THRESHOLD
    print(f"read: {passed[screenshots].mean():.1%} of screenshots, {passed[~screenshots].mean():.1%} of photos")
    probe, signature = fit(vectors, screenshots).astype(np.float32), encoder.pretrained.signature
    stored = {"weights": probe[:-1], "bias": probe[-1:], "encoder": np.frombuffer(signature, np.uint8)}
    PROBE.write_bytes(safetensors.numpy.save(stored))


if __name__ == "__main__":
    main()
