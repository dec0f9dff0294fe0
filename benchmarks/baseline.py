"""What a user would write without stepsight: transformers in float32, batched, then a linear assignment.

python benchmarks/baseline.py GUIDES.jsonl
"""

import json
import sys
from pathlib import Path

import torch
from PIL import Image
from scipy.optimize import linear_sum_assignment
from transformers import AutoModel, AutoProcessor

NAME = "google/siglip2-base-patch16-224"


def main(file: Path) -> None:
    model, processor = AutoModel.from_pretrained(NAME).eval(), AutoProcessor.from_pretrained(NAME)
    for guide in map(json.loads, file.read_text().splitlines()):
        inputs = processor(
            text=[f"{step['title']} {step['text']}".strip().lower() for step in guide["steps"]],
            images=[Image.open(file.parent / photo).convert("RGB") for photo in guide["photos"]],
            padding="max_length",
            truncation=True,
            max_length=64,
            return_tensors="pt",
        )
        with torch.inference_mode():
            likeness = model(**inputs).logits_per_image.numpy()
        steps = likeness.argmax(1)  # for the photos that are left over when the steps run out
        rows, columns = linear_sum_assignment(likeness, maximize=True)
        steps[rows] = columns
        for photo, step in zip(guide["photos"], steps, strict=True):
            print(json.dumps({"guide": guide["id"], "photo": photo, "step": int(step) + 1}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
