"""What a user brings to the release: encoders, guides and sites, all made up and tiny."""

import json
import random
from pathlib import Path

import numpy as np
import torch
import transformers
from fakes import colour_photo
from PIL import Image
from released.uses import BERT, GUIDES, OWL_VIT, RESNET, SIGLIP

VERBS = ["cut", "fold", "glue", "paint", "sand", "drill", "wash", "stir"]
NOUNS = ["board", "paper", "wheel", "dough", "wire", "frame", "bowl", "lid"]
SETTINGS = """version = 1
threshold = 1.0
exclude = ["drafts/"]
ignore = ["unreadable"]
ignore-files = { "old-*.md" = ["missing"] }
baseline = "baseline.json"
site-root = "www"
photos-stand = "before"
"""
LATER_SETTINGS = SETTINGS + 'select = ["no-alt", "oversized"]\nmax-kilobytes = 1\n'


def write(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text, encoding="utf-8", newline="\n")


def write_lines(file, records):
    write(file, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def write_encoders():
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "now", "the", "to", "then", "##s", *VERBS, *NOUNS]
    tokenizer = transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)})
    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    text = tower | {"vocab_size": len(words), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    vision = tower | {"image_size": 32, "patch_size": 8}
    torch.manual_seed(0)
    models = {
        BERT: transformers.BertModel(transformers.BertConfig(**text)),
        RESNET: transformers.ResNetModel(
            transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], layer_type="basic")
        ),
        SIGLIP: transformers.SiglipModel(
            transformers.SiglipConfig(text_config=text, vision_config=vision | {"num_hidden_layers": 4})
        ),
        OWL_VIT: transformers.OwlViTForObjectDetection(
            transformers.OwlViTConfig(text_config=text, vision_config=vision, projection_dim=8)
        ),
    }
    pixels = {"size": {"height": 32, "width": 32}, "image_mean": [0.5] * 3, "image_std": [0.25] * 3}
    for folder, model in models.items():
        # With the usual small weights every input gives nearly one vector, and the scores would pin little.
        for weight in model.parameters():
            if weight.dim() > 1:
                torch.nn.init.normal_(weight, std=weight[0].numel() ** -0.5)
        model.save_pretrained(folder)
        if folder != RESNET:
            tokenizer.save_pretrained(folder)
        if folder != BERT:
            write(f"{folder}/preprocessor_config.json", json.dumps(pixels))


def write_training_guides(folder):
    """Nouns recur from step to step, as entities do. Some guides are longer than a `cpu` preset reads."""
    draw, pixels = random.Random(0), np.random.default_rng(0)

    def step(name, verb, nouns):
        first, second = draw.sample(nouns, 2)
        Image.fromarray(pixels.integers(0, 256, (4, 4, 3), np.uint8)).save(folder / name)
        more = f" Then {draw.choice(VERBS)} the {draw.choice(nouns)}s." * draw.randrange(3)
        return {"title": f"{verb} {first}", "text": f"Now {verb} the {first} to the {second}.{more}", "images": [name]}

    def guide(number):
        nouns, verbs = draw.sample(NOUNS, 3), draw.sample(VERBS, 5 + number % 2)
        return {"id": f"guide-{number}", "steps": [step(f"{number}-{v}.png", v, nouns) for v in verbs]}

    write_lines(folder / "guides.jsonl", map(guide, range(8)))
    return folder / "guides.jsonl"


def write_guides_file():
    for colour in ("red", "green", "blue", "black"):
        colour_photo(Path(f"guides/img/{colour}.png"), colour)
    steps = [
        {"title": "Prime", "text": "Paint it red.", "images": ["img/green.png"], "minutes": 5},
        {"text": "Paint it green.", "images": ["img/red.png", "img/gone.png"]},
        {"title": "Finish in blue ✓"},
    ]
    whole = {"stepsight_format": 1, "id": "stool", "title": "Tabouret à peindre", "steps": steps, "source": "shed"}
    bare = {"Steps": [{"Text": "Paint it black.", "images": None}], "photos": ["img/black.png"]}
    write_lines(GUIDES, [whole | {"photos": ["img/blue.png", "img/black.png"]}, bare])


def write_pages():
    steps = [f"Paint the next part {colour}." for colour in ("red", "green", "blue")]
    for colour in ("red", "green", "blue"):
        colour_photo(Path(f"pages/roll/{colour}.png"), colour)
    for suffix, marker in {"md": "1.", "rst": "#.", "adoc": "."}.items():
        write(f"pages/stool.{suffix}", "".join(f"{marker} {step}\n" for step in steps))
    write("pages/stool.html", "<ol>\n" + "".join(f"<li>{step}</li>\n" for step in steps) + "</ol>\n")


def write_site(folder):
    """Each setting changes what `check` finds here."""

    def page(name, *photos):
        steps = zip(photos, ("red", "green", "blue"), strict=True)
        body = "".join(f"![]({photo})\n\nPaint the next part {colour}, and let it dry.\n\n" for photo, colour in steps)
        write(folder / "www" / name, f"# How to paint a stool\n\nTake a brush, and cover the floor.\n\n{body}")

    for colour in ("red", "green", "blue", "black"):
        colour_photo(folder / f"www/img/{colour}.png", colour)
    colour_photo(folder / "outside.png", "red")
    write(folder / "www/img/cut.png", "no photo")
    page("doubtful.md", "img/red.png", "img/black.png", "img/blue.png")
    page("damaged.md", "img/red.png", "img/cut.png", "img/blue.png")
    for name in ("known.md", "old-stool.md", "drafts/stool.md"):
        page(name, "img/red.png", "img/green.png", "img/gone.png")
    page("new.md", "../outside.png", "img/lost.png", "img/gone.png")
