"""`stepsight train ordered`, with stand-in encoders for which the right answer can only be learned."""

import json

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file
from toy import tiny_bert, tiny_resnet

import stepsight
from stepsight.features.encoder import unit
from stepsight.features.siglip import PhotoEncoder, TextEncoder
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.models import load_model
from stepsight.models.ordered import training, training_data
from stepsight.models.puzzle import blind

pytestmark = pytest.mark.slow

WORDS = ["cut", "fold", "glue", "paint", "sand", "drill"]
COLOURS = np.array([(220, 30, 30), (30, 200, 30), (30, 30, 220), (220, 220, 30), (200, 30, 200), (30, 200, 200)])
SPACE = np.random.default_rng(0).normal(size=(len(WORDS) + 3, 16)).astype(np.float32)


@pytest.fixture
def encoders(monkeypatch):
    """Photos by their colour and steps by their word, in directions that have nothing to do with each other."""

    def photos(self, batch):
        vectors = unit(np.stack([pixels.thumbnail.mean((0, 1)) - 110 for pixels in batch]) @ SPACE[-3:]).astype("f")
        return [
            {
                "vector": vector,
                "layers": np.tile(vector, (4, 1)),
                "thumbnail": pixels.thumbnail,
                "aspect": np.float32(1),
            }
            for vector, pixels in zip(vectors, batch, strict=True)
        ]

    monkeypatch.setattr(PhotoEncoder, "encode", photos)
    monkeypatch.setattr(
        TextEncoder, "encode", lambda _, batch: [{"vectors": unit(SPACE[[WORDS.index(t)]])} for t in batch]
    )
    monkeypatch.setattr(training, "RESNET_50", str(tiny_resnet()))
    monkeypatch.setattr(training_data, "_SAME", 2)  # to a random ResNet, all photos look the same
    return {"photo_encoder": str(tiny_resnet()), "text_encoder": str(tiny_bert())}


def write_guides(folder, count, seed):
    random, guides = np.random.default_rng(seed), []
    for number in range(count):
        steps = []
        for word in random.permutation(len(WORDS))[:5]:
            name = f"{seed}-{number}-{word}.png"
            pixels = COLOURS[word] + random.normal(0, 8, 3) + random.normal(0, 40, (8, 8, 3))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / name)
            steps.append({"text": WORDS[word], "images": [name]})
        guides.append({"id": f"{seed}-{number}", "steps": steps})
    return guides


def save(file, guides):
    file.write_text("".join(json.dumps(guide) + "\n" for guide in guides))
    return file


@pytest.fixture
def dataset(tmp_path, encoders):
    guides = save(tmp_path / "guides.jsonl", write_guides(tmp_path, 24, seed=0))
    stepsight.questions(guides, tmp_path / "set", val=0.2, test=0, per_guide=1, min_photos=4, **encoders)
    return tmp_path / "set"


@pytest.mark.parametrize("start", ["shipped", "nothing"])
def test_it_learns_a_users_guides_and_places_with_the_checkpoint(tmp_path, encoders, dataset, start):
    unseen = write_guides(tmp_path, 6, seed=1)
    truth = {step["images"][0]: number for guide in unseen for number, step in enumerate(guide["steps"], 1)}
    loose = [
        {
            "steps": [{"text": step["text"]} for step in guide["steps"]],
            "photos": sorted(s["images"][0] for s in guide["steps"]),
        }
        for guide in unseen
    ]

    def accuracy(**options):
        placed = stepsight.place(save(tmp_path / "loose.jsonl", loose), **options)
        return np.mean([said.step == truth[said.photo] for said in placed])

    settings = encoders | {"start": start, "epochs": 6, "learning_rate": 0.03, "batch_size": 2}
    stepsight.train("ordered", dataset, tmp_path / "run", settings=settings)
    assert accuracy(**encoders) < 0.5
    assert accuracy(model=tmp_path / "run") > 0.8


def test_the_twin_scores_as_the_model_does(tmp_path, encoders, dataset):
    stepsight.train("ordered", dataset, tmp_path / "run", settings=encoders | {"epochs": 1})
    features, model = Features(), load_model(tmp_path / "run")
    twin = training.TrainableOrdered(training.OrderedConfig(**encoders))
    twin._hold(load_file(tmp_path / "run" / "model.safetensors"))
    twin.initialize([], features)
    puzzles = [blind(question, features) for question in read_questions(dataset / "val.json")]
    assert len({puzzle.task for puzzle in puzzles}) == 3
    np.testing.assert_allclose(twin.choice_scores(puzzles, features), model.choice_scores(puzzles, features), atol=1e-3)


def test_a_data_set_without_guides_is_refused(tmp_path, encoders, dataset):
    for file in dataset.glob("*.jsonl"):
        file.unlink()
    with pytest.raises(stepsight.InputError, match="learns from the guides"):
        stepsight.train("ordered", dataset, tmp_path / "run", settings=encoders)
