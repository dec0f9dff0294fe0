"""Rebuilds the activation statistics that the 8-bit path ships with.

python tools/calibrate.py DATA/corpus/train/guides.jsonl
python tools/calibrate.py DATA/corpus/train/guides.jsonl --model google/siglip2-large-patch16-256 --samples 12
"""

import argparse
import random
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from stepsight.features.encoder import Runtime
from stepsight.features.hub import locate
from stepsight.features.int8 import weights
from stepsight.features.pixels import PixelRecipe
from stepsight.features.siglip import SIGLIP_2
from stepsight.features.torch_runtime import load, load_frozen
from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.media.photos import load_photo

PRODUCTS = ("self_attn.q_proj", "self_attn.out_proj", "mlp.fc1", "mlp.fc2")  # keys and values share the queries' input


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("guides", type=Path)
    parser.add_argument("--model", default=SIGLIP_2)
    parser.add_argument("--samples", type=int, default=40)
    arguments, draw = parser.parse_args(), random.Random(0)
    guides = draw.sample(list(read_guides_file(arguments.guides)), arguments.samples)
    steps = [draw.choice([step for step in guide.steps if step.photos]) for guide in guides]

    pretrained = locate(arguments.model)
    model, tokenizer = load_frozen(pretrained, Runtime(exact=True, device="cpu")), load("AutoTokenizer", pretrained)
    seen = defaultdict(list)
    for name, module in model.named_modules():
        if ".layers." in name and name.endswith(PRODUCTS):

            def record(_: Any, inputs: tuple[torch.Tensor], name: str = name) -> None:
                seen[name].append(torch.stack([inputs[0][0].mean(0), *inputs[0][0].aminmax(dim=0)]).numpy())

            module.register_forward_pre_hook(record)
    for step in steps:
        model.vision_model(torch.from_numpy(PixelRecipe.of(pretrained).apply(load_photo(step.photos[0].path)))[None])
        text = f"{step.title} {step.text}".strip().lower()
        model.text_model(
            tokenizer(text, padding="max_length", truncation=True, max_length=64, return_tensors="pt").input_ids
        )

    statistics = {}
    for name, samples in seen.items():
        mean, low, high = np.mean(samples, axis=0)
        statistics[name] = np.stack([mean, np.maximum(high - mean, mean - low)]).astype(np.float16)
    safetensors.numpy.save_file(statistics, weights.calibration_file(pretrained), {"model": arguments.model})


if __name__ == "__main__":
    main()
