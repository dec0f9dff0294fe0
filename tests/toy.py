"""Made-up guides, tiny encoders with random weights, and a model that trains in a moment."""

import json
import os
import random
import signal
import tempfile
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from typer.testing import CliRunner

from stepsight.cli import app
from stepsight.models.base import Model
from stepsight.models.trainable import TrainableModel, TrainingConfig, padded

VERBS = ["cut", "fold", "glue", "paint", "sand", "drill", "wash", "stir"]
NOUNS = ["board", "paper", "wheel", "dough", "wire", "frame", "cloth", "bowl", "lid", "rope"]


def stepsight(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def records(file):
    return json.loads(file.read_text())["data"]


def write_records(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"data": data}))
    return file


def write_guides(file, guides):
    file.write_text("".join(json.dumps(guide) + "\n" for guide in guides))
    return file


def toy_guides(folder, count, steps=5, photos=True, seed=0):
    """Each step's text holds its heading. A photo's name gives its place away, as in RecipeQA."""
    draw, pixels = random.Random(seed), np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)

    def step(guide, number, verb, noun):
        names = [f"{guide}_{number}_0.png"] if photos else []
        for name in names:
            Image.fromarray(pixels.integers(0, 256, (2, 2, 3), np.uint8)).resize((32, 32)).save(folder / name)
        return {
            "title": f"Step {number}: {verb} {noun}",
            "text": f"Now {verb} the {noun} {draw.choice(NOUNS)}.",
            "images": names,
        }

    def guide(name, source):
        pairs = zip(draw.sample(VERBS, steps), draw.sample(NOUNS, steps), strict=True)
        return {"id": name, "source": source, "steps": [step(name, n, *pair) for n, pair in enumerate(pairs, 1)]}

    return [guide(f"toy{seed}-{number}", f"site{number % 4}") for number in range(count)]


def heading_questions(count, seed):
    """The right choice is the only one whose words are in the guide."""
    draw, made = random.Random(seed), []
    for number in range(count):
        words = draw.sample(VERBS + NOUNS, 7)
        choices = draw.sample(words[3:], 4)
        steps = [{"body": f"{word} {seed}-{number}"} for word in words[:4]]
        made.append(
            {
                "recipe_id": f"guide-{seed}-{number}",
                "qid": f"{seed}-{number}",
                "task": "textual_cloze",
                "context": steps,
                "question": [*words[:3], "@placeholder"],
                "choice_list": choices,
                "answer": choices.index(words[3]),
            }
        )
    return made


def heading_dataset(folder, train=22):
    for seed, (split, count) in enumerate({"train": train, "val": 9, "test": 9}.items()):
        write_records(folder / f"{split}.json", heading_questions(count, seed))
    return folder


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


@cache
def tiny_bert():
    import transformers

    folder = Path(_scratch().name, "bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "now", "the", *VERBS, *NOUNS]
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(words), **shape)).save_pretrained(folder)
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


@cache
def tiny_resnet():
    import transformers

    folder = Path(_scratch().name, "resnet")
    torch.manual_seed(0)
    config = transformers.ResNetConfig(embedding_size=16, hidden_sizes=[24], depths=[1], layer_type="basic")
    transformers.ResNetModel(config).save_pretrained(folder)
    pixels = {"size": {"height": 8, "width": 8}, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))
    return str(folder)


def tiny_encoders():
    return "--text-encoder", tiny_bert(), "--photo-encoder", tiny_resnet()


class Indifferent(Model):
    def choice_scores(self, puzzles, features):
        return [np.zeros(len(puzzle.choices)) for puzzle in puzzles]


class First(Model):
    def choice_scores(self, puzzles, features):
        return [-np.arange(len(puzzle.choices)) for puzzle in puzzles]


@dataclass(frozen=True, kw_only=True)
class BagConfig(TrainingConfig):
    dropout: float = 0.0


class Bag(TrainableModel):
    """Bags of words. At the update that BAG_FAILS_AT names, it gives NaN or, with BAG_KILL, kills its process."""

    presets = {"cpu": BagConfig(epochs=4, patience=0, batch_size=7, learning_rate=0.05)}  # noqa: RUF012

    def __init__(self, config, options=None):
        super().__init__(config, options)
        self.embed, self.dropout, self.updates = nn.Linear(64, 16, bias=False), nn.Dropout(config.dropout), 0

    def collate(self, puzzles, features):
        def bag(texts):
            return np.bincount(
                [zlib.crc32(word.encode()) % 64 for text in texts for word in text.split()], minlength=64
            )

        return {
            "guide": padded(bag(step.words for step in puzzle.steps) for puzzle in puzzles)[0],
            "choices": padded(np.array([bag(choice) for choice in puzzle.choices]) for puzzle in puzzles)[0],
        }

    def forward(self, batch):
        return (self.dropout(self.embed(batch["guide"]))[:, None] * self.embed(batch["choices"])).sum(2)

    def loss(self, batch):
        self.updates += 1
        if str(self.updates) != os.environ.get("BAG_FAILS_AT"):
            return super().loss(batch)
        if os.environ.get("BAG_KILL"):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().loss(batch) * torch.nan
