"""What a user does with each stored thing. The release made these very calls, from inside a copy of `stored/`."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import stepsight
from stepsight.features.store import Features
from stepsight.models import load_model
from stepsight.models.base import Reading
from stepsight.models.puzzle import Instruction

BERT, RESNET, SIGLIP, OWL_VIT = (f"encoders/{name}" for name in ("bert", "resnet", "siglip", "owlvit"))
COLOURS = "fakes:ColourModel"

_SCHEDULE = {"epochs": 3, "batch_size": 4, "learning_rate": 0.01}
_PLAIN = _SCHEDULE | {"text_encoder": BERT, "photo_encoder": RESNET}
_LATENT = _PLAIN | {"hidden": 4, "context_hidden": 4, "mlp_hidden": 8, "width": 8, "heads": 2, "feedforward": 8}
_LXMERT = {"photos": "lxmert", "text_layers": 2, "lxmert_width": 8, "language_layers": 1, "cross_layers": 1}
_FUSION = _SCHEDULE | {"text_encoder": BERT, "start_from": "", "detector": OWL_VIT, "photo_size": 24}
_FUSION |= {"layers": 2, "scene_width": 4, "projection_width": 8}
_TMEG = _FUSION | {"reasoning_width": 8, "reasoning_heads": 2, "reasoning_layers": 1, "bias_rate": 0.1}
_PRN = _PLAIN | {"hidden": 2, "slots": 4, "answer_width": 4}
_MLMM = _PLAIN | {"width": 8, "heads": 2, "layers": 1}
_ORDERED = _SCHEDULE | {"photo_encoder": SIGLIP, "text_encoder": BERT}

RUNS = {
    "ordered": ("ordered", "cpu", _ORDERED),
    "ordered-from-nothing": ("ordered", "cpu", _ORDERED | {"start": "nothing"}),
    "latent-alignment": ("latent-alignment", "cpu", _LATENT),
    "latent-alignment-lstm": ("latent-alignment", "cpu", _LATENT | {"photos": "lstm", "objective": 2}),
    "latent-alignment-lxmert": ("latent-alignment", "cpu", _LATENT | {"photos": "lxmert", "pooling": "max"}),
    "latent-alignment-paper": ("latent-alignment", "paper", _LATENT | _LXMERT),
    "tmeg": ("tmeg", "cpu", _TMEG),
    "tmeg-no-edges": ("tmeg", "cpu", _TMEG | {"temporal_edges": False, "modal_edges": False}),
    "tmeg-paper": ("tmeg", "paper", _TMEG),
    "visualbert": ("visualbert", "cpu", _FUSION),
    "prn": ("prn", "cpu", _PRN | {"whitened_width": 4}),
    "prn-paper": ("prn", "paper", _PRN),
    "mlmm-trans": ("mlmm-trans", "cpu", _MLMM | {"whitened_width": 4}),
    "mlmm-trans-paper": ("mlmm-trans", "paper", _MLMM),
    "impatient-reader": ("impatient-reader", "cpu", _PLAIN | {"hidden": 4}),
    "impatient-reader-multimodal": ("impatient-reader", "paper", _PLAIN | {"hidden": 4, "multimodal": True}),
    "plug-in": ("released.word_bag:WordBag", "cpu", _SCHEDULE),
}
"""By the name of its folder: the model, the preset and what `--set` changed."""
ORDERED = ("ordered", "ordered-from-nothing")
UNFINISHED = ("tmeg", "latent-alignment", "latent-alignment-paper", "plug-in")
STUDIES = ("cpu", "paper")
SPLITS = ("train", "val", "test")
SITES = ("own-file", "pyproject")
GUIDES = "guides/guides.jsonl"
JOBS = ("place", "check", "encode")

# What 3702f08 added. Its `cpu` presets are other architectures than those of 4a70357.
_SHARED = _SCHEDULE | {"text_encoder": BERT, "shared_encoder": SIGLIP}
_PHRASES = _SCHEDULE | {"shared_encoder": SIGLIP, "detector": OWL_VIT, "photo_size": 24, "width": 8, "heads": 2}
_PHRASES |= {"scene_width": 4, "projection_width": 8}
_MATCHED = _SHARED | {"hidden": 4, "context_hidden": 4, "mlp_hidden": 8, "width": 8}
_SHARED_MLMM = _SHARED | {"shared_width": 4, "width": 8, "heads": 2, "layers": 1}
LATER_RUNS = {
    "ordered-2": ("ordered", "cpu", _ORDERED),
    "latent-alignment-2": ("latent-alignment", "cpu", _MATCHED),
    "tmeg-2": ("tmeg", "cpu", _PHRASES | {"reasoning_width": 8, "reasoning_heads": 2, "reasoning_layers": 1}),
    "visualbert-2": ("visualbert", "cpu", _PHRASES),
    "prn-2": ("prn", "cpu", _SHARED | {"shared_width": 4, "hidden": 2, "slots": 4, "answer_width": 4}),
    "mlmm-trans-2": ("mlmm-trans", "cpu", _SHARED_MLMM),
}
LATER_UNFINISHED = ("tmeg-2", "latent-alignment-2")
LATER_STUDY, LATER_SITE = "cpu-2", "selecting"
PAGES = ("stool.md", "stool.rst", "stool.adoc", "stool.html")


def train(run, folder, **options):
    model, preset, settings = (RUNS | LATER_RUNS)[run]
    return stepsight.train(model, "dataset", folder, preset=preset, settings=settings, device="cpu", **options)


def scores(run):
    """A model passes over the questions of the tasks that it does not answer."""
    said = stepsight.answer("dataset/test.json", model=f"checkpoints/{run}", device="cpu", on_error=lambda error: None)
    return {answer.qid: answer.scores for answer in said}


def evidence(run):
    """What `place` and `check` get from a checkpoint. How they then weigh it is not stored in it."""
    model, features = load_model(f"checkpoints/{run}"), Features()
    guide = next(stepsight.read("dataset/test-guides.jsonl", model=None))
    steps = [Instruction(step.title, step.text) for step in guide.steps]
    pictures = [features.picture(photo) for _, photo in guide.placed_photos[:3]]
    readings = (Reading.IN_ORDER, Reading.SHUFFLED, Reading.PUBLISHED)
    return {reading: model.evidence(steps, pictures, features, reading) for reading in readings}


def resumed(run):
    return [{"loss": epoch.loss, "examples": epoch.examples} for epoch in train(run, f"unfinished/{run}").epochs]


def study(name):
    preset, settings = ("cpu", _SHARED_MLMM) if name == LATER_STUDY else (name, _MLMM)
    [table] = stepsight.study(
        "tmeg", "dataset", f"studies/{name}", preset=preset, settings=settings, models=["mlmm-trans"], device="cpu"
    )
    return [{"figures": row.figures, "problem": row.problem, "checkpoints": row.checkpoints} for row in table.rows]


def split(name):
    evaluation = stepsight.eval(f"dataset/{name}.json", model="checkpoints/ordered", device="cpu")
    guides = stepsight.read(f"dataset/{name}-guides.jsonl", model=None)
    return {
        "tasks": [(score.task, score.n, score.accuracy) for score in evaluation.tasks],
        "guides": {guide.id: [(at, photo.name) for at, photo in guide.placed_photos] for guide in guides},
    }


def guides(file):
    return list(stepsight.read(file, model=None))


def findings(site, **options):
    found = stepsight.check(f"sites/{site}", model=COLOURS, **options)
    return sorted((Path(finding.file).name, finding.photo, finding.kind, finding.instruction) for finding in found)


def written(page):
    """The page knows its copies as the roll's photos, so the same command adds nothing."""
    said = stepsight.place(f"pages/{page}", "pages/roll", model=COLOURS, write=True, assets="pages/img")
    return [(one.photo, one.step, one.in_guide) for one in said]


def shard(job):
    errors = []
    results = getattr(stepsight, job)(GUIDES, model=COLOURS, shard_output=f"shards/{job}", on_error=errors.append)
    return {"results": list(results), "errors": list(map(str, errors))}


def shard_stem():
    """An output is named after its input's absolute path, so it is stored without that part of its name."""
    return f"guides-{hashlib.sha256(os.fsencode(Path(GUIDES).absolute())).hexdigest()[:8]}"


def as_json(result):
    def plain(value):
        if dataclasses.is_dataclass(value):
            return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if isinstance(value, np.ndarray | np.generic):
            return value.astype(float).round(6).tolist()
        if isinstance(value, Path):
            return Path(os.path.relpath(value)).as_posix()
        return dict(value) if isinstance(value, Mapping) else sorted(value)

    return json.loads(json.dumps(result, default=plain))
