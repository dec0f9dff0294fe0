"""A tiny OWL-ViT with random weights, and planted features for the models that read tokens and objects."""

import json
import shutil
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import torch
from toy import tiny_bert, tiny_resnet

from stepsight.features.detector import Detector, PhraseEncoder
from stepsight.features.encoder import unit
from stepsight.features.hub import locate
from stepsight.features.ocr.reader import TextLine
from stepsight.features.siglip import PhotoEncoder, TextEncoder
from stepsight.features.store import Picture
from stepsight.models import MODELS, hasty_student, model_class
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.settings import changed
from stepsight.models.tmeg.config import ADDITIONS, TmegConfig
from stepsight.models.tmeg.fusion import nodes
from stepsight.models.trainable import Example, vector_width
from stepsight.question import Task

WIDTH = 16
FUSED = ("tmeg", "tmeg-original", "visualbert")
NO_ADDITIONS = {key: getattr(TmegConfig, key) for own in ADDITIONS.values() for key in own}
_FOLDER = tempfile.TemporaryDirectory()


@cache
def tiny_detector():
    """It takes photos of up to 768 px, as the real one does."""
    import transformers

    torch.manual_seed(0)
    tower = {"hidden_size": WIDTH, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    text = tower | {"vocab_size": 64, "bos_token_id": 2, "eos_token_id": 3}
    config = transformers.OwlViTConfig(text_config=text, vision_config=tower, projection_dim=WIDTH)
    model = transformers.OwlViTForObjectDetection(config)
    for weight in (*model.box_head.parameters(), *model.class_head.parameters()):
        torch.nn.init.normal_(weight, std=0.1)
    model.save_pretrained(_FOLDER.name)
    transformers.AutoTokenizer.from_pretrained(tiny_bert()).save_pretrained(_FOLDER.name)
    pixels = {"size": [768, 768], "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    Path(_FOLDER.name, "preprocessor_config.json").write_text(json.dumps(pixels))
    return _FOLDER.name


def tiny_settings(name):
    """For `--set`."""
    if name in FUSED:
        return {"text_encoder": tiny_bert(), "detector": tiny_detector(), "photo_size": 96, "lines_per_screenshot": 0}
    return {"text_encoder": tiny_bert(), "photo_encoder": tiny_resnet()}


@cache
def tiny_siglip():
    """Only its shape: `Planted` gives its vectors."""
    folder = Path(_FOLDER.name, "siglip")
    shutil.copytree(tiny_bert(), folder)
    (folder / "config.json").write_text(json.dumps({"vision_config": {"hidden_size": WIDTH}}))
    shutil.copy(Path(tiny_resnet(), "preprocessor_config.json"), folder)
    return str(folder)


def tiny_model(name, form="pretrained", **settings):
    """The `cpu` preset, with tiny encoders. `pretrained` reads tokens and objects in the way of the `paper` preset."""
    kind = model_class(name)
    shared, plain = {"shared_encoder": tiny_siglip()}, {"shared_width": 0, "whitened_width": 24}
    if form == "cpu":
        own = {"detector": "", "lines_per_screenshot": 4} if name in FUSED else {}
    else:
        own = {"width": 0, "most_tokens": 48, "projection_width": 64, "pretrained_rate": 0} if name in FUSED else plain
        own |= NO_ADDITIONS if name == "tmeg" else {"nodes": "tokens"} if name == "visualbert" else {}
    config = changed(kind.presets["cpu"], tiny_settings(name) | shared | own | settings)
    torch.manual_seed(0)
    return kind(config).eval()


def tiny_study_options(monkeypatch):
    """Makes every model of every study tiny. The two that are not trained have no settings for that."""
    monkeypatch.setitem(MODELS, "ordered", "fakes:ColourModel")
    monkeypatch.setattr(hasty_student, "RESNET_50", tiny_resnet())
    monkeypatch.setattr(hasty_student, "MINILM", tiny_bert())

    def photo_arrays(pixels):
        vector = direction(str(pixels.thumbnail.sum()))
        return {"vector": vector, "layers": np.tile(vector, (4, 1)), "aspect": np.float32(1)}

    monkeypatch.setattr(PhotoEncoder, "encode", lambda _, batch: list(map(photo_arrays, batch)))
    monkeypatch.setattr(TextEncoder, "encode", lambda _, batch: [{"vectors": direction(text)[None]} for text in batch])
    small = tiny_settings("tmeg") | tiny_settings("prn") | {"epochs": 1, "latent-alignment.hidden": 8}
    small |= {"shared_encoder": tiny_siglip(), "latent-alignment-original.hidden": 8}
    monkeypatch.setattr(PhotoEncoder, "pretrained", locate(tiny_siglip()))
    return [f"--set={key}={value}" for key, value in small.items()]


def direction(name, width=WIDTH):
    return unit(np.random.default_rng(zlib.crc32(name.encode())).normal(size=width)).astype(np.float32)


def detections(*names, width=WIDTH):
    """Objects side by side. Each is grounded by the phrase that is its name, and by no other."""
    lefts = np.arange(len(names)) / max(1, len(names))
    return {
        "boxes": np.array([[left, 0, left + 1 / len(names), 1] for left in lefts], np.float32).reshape(-1, 4),
        "scores": np.ones(len(names), np.float32),
        "classes": np.array([direction(name, width) for name in names], np.float32).reshape(-1, width),
        "calibration": np.tile(np.float32([-0.97, 500]), (len(names), 1)),
    }


def photo(*objects, label="", take=1):
    """A picture that `Planted` finds these objects in. The label decides its scene."""
    return Picture("|".join([str(take), label, *objects]))


class Planted:
    """Stands for `Features`."""

    def prepare(self, needs):
        return {}

    def get(self, encoder, content):
        if isinstance(encoder, PhraseEncoder):
            return {"vector": direction(content, encoder.pretrained.settings("config.json")["projection_dim"])}
        if isinstance(encoder, TextEncoder):
            return {"vectors": direction(content)[None]}
        if isinstance(encoder, PhotoEncoder):  # it matches the step whose text is its label, and is like its take
            take, label = content.digest.split("|")[:2]
            layers = np.stack([direction(take), direction(take), direction(take + label), direction(take)])
            return {"vector": direction(label), "layers": layers, "aspect": np.float32(1)}
        if isinstance(encoder, Detector):
            _, label, *objects = content.digest.split("|")
            return detections(*objects, width=encoder.widths[0]) | {"vector": direction(label, encoder.widths[1])}
        return {"vector": direction(content.digest, vector_width(encoder))}


def screenshot(*lines):
    """A picture with these lines of text, once `read_planted_screenshots` is in force."""
    return photo(*lines, take="screen")


def read_planted_screenshots(monkeypatch):
    def lines(picture, features):
        texts = picture.digest.split("|")[2:]
        return [TextLine(text, (0, n / len(texts), 1, (n + 1) / len(texts)), 1.0) for n, text in enumerate(texts)]

    monkeypatch.setattr(nodes, "is_screenshot", lambda picture, *_: picture.digest.startswith("screen|"))
    monkeypatch.setattr(nodes, "text_lines", lines)


def steps(*texts):
    return tuple(Instruction("", text) for text in texts)


GUIDE = steps("Now cut the board.", "Glue the paper to the board.", "Paint the paper.", "Stir.")


def mixed_examples(count=6):
    """The three tasks in turn, with guides and photos of unlike sizes."""
    examples = []
    for n in range(count):
        shots = [photo(*["board", "paper", "wheel"][: (n + k) % 4], label=f"{n}-{k}") for k in range(7)]
        own, answer, guide = shots[:4], n % 4, GUIDE + steps("Wash the lid now.") * n
        puzzle = (
            Puzzle(Task.VISUAL_CLOZE, guide, (*own[:3], None), tuple((shot,) for shot in shots[3:])),
            Puzzle(Task.VISUAL_COHERENCE, guide, tuple(own), tuple((shot,) for shot in own)),
            Puzzle(Task.VISUAL_ORDERING, guide, (), tuple((*own[k:], *own[:k]) for k in range(4))),
        )[n % 3]
        examples.append(Example(puzzle, answer, {shot: step for step, shot in enumerate(puzzle.sequences[answer])}))
    return examples


def fit(model, batches):
    optimizer = torch.optim.Adam(model.train().parameter_groups(), model.config.learning_rate, fused=True)
    for batch in batches:
        optimizer.zero_grad()
        model.loss(batch).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), model.config.clip)
        optimizer.step()
    return model.eval()


def accuracy(model, examples):
    scored = model.choice_scores([example.puzzle for example in examples], Planted())
    return np.mean([scores.argmax() == example.answer for scores, example in zip(scored, examples, strict=True)])
