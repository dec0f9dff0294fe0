"""The public types are enough to write a model of each kind."""

import ast
import json
from itertools import permutations
from pathlib import Path

import pytest
from api import plug_ins
from api.plug_ins import CHANNELS
from fakes import COLOURS, colour_photo
from PIL import ExifTags, Image
from safetensors.numpy import load_file

import stepsight

STEPS = [{"text": f"Paint it {colour}."} for colour in CHANNELS]


@pytest.fixture(autouse=True)
def among_photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for colour in (*CHANNELS, "black"):
        colour_photo(tmp_path / f"{colour}.png", colour)


def saved(name, content):
    Path(name).write_text(json.dumps(content))
    return name


def placed(model, *photos, **options):
    guide = saved("guide.jsonl", {"steps": STEPS, "photos": photos})
    return {said.photo: said.step for said in stepsight.place(guide, model=model, **options)}


def cloze(name, blank):
    """A question for each order of the three colours. Its answer is at each place in turn."""
    choices = [f"{colour}.png" for colour in CHANNELS]
    records = [
        {
            "qid": f"{name}-{number}",
            "recipe_id": f"{name}-{number}",
            "task": "visual_cloze",
            "context": [{"body": f"Paint it {colour}, for {name}."} for colour in order],
            "question": ["@placeholder" if at == blank else f"{colour}.png" for at, colour in enumerate(order)],
            "choice_list": choices,
            "answer": CHANNELS.index(order[blank]),
        }
        for number, order in enumerate(permutations(CHANNELS))
    ]
    return saved(f"{name}.json", {"data": records})


def test_the_plug_ins_import_only_public_names():
    imports = [node for node in ast.parse(Path(plug_ins.__file__).read_text()).body if "stepsight" in ast.dump(node)]
    [only] = [node for node in imports if isinstance(node, ast.Import | ast.ImportFrom)]
    assert only.module == "stepsight"
    assert {name.name for name in only.names} <= set(stepsight.__all__)


def test_a_choice_model_answers_by_its_name():
    record = {
        "qid": "1",
        "recipe_id": "stool",
        "task": "textual_cloze",
        "context": [{"body": "sand the seat"}, {"body": "glue the legs"}],
        "question": ["sand", "@placeholder"],
        "choice_list": ["boil water", "glue legs", "fold legs"],
    }
    [said] = stepsight.answer(saved("asked.json", {"data": [record]}), model="api.plug_ins:WordsInCommon")
    assert (said.answer, said.scores) == (1, (0, 2, 1))


def test_an_affinity_model_places_checks_and_answers():
    model = "api.plug_ins:Encoded"
    assert placed(model, "blue.png", "black.png", "red.png") == {"blue.png": 3, "black.png": None, "red.png": 1}
    steps = [step | {"images": [f"{colour}.png"]} for step, colour in zip(STEPS, CHANNELS[::-1], strict=True)]
    found = stepsight.check(saved("page.jsonl", {"steps": steps}), model=model)
    assert {(finding.photo, finding.kind) for finding in found} == {("blue.png", "swapped"), ("red.png", "swapped")}
    assert [score.accuracy for score in stepsight.eval(cloze("test", 1), model=model).tasks] == [100]


def test_what_its_own_encoder_gives_is_cached():
    first, second = plug_ins.Encoded(), plug_ins.Encoded()
    assert placed(first, "red.png", "blue.png") == {"red.png": 1, "blue.png": 3}
    assert placed(second, "red.png", "green.png") == {"red.png": 1, "green.png": 2}
    assert (first.encoder.encoded, second.encoder.encoded) == (2, 1)


def test_a_model_is_made_with_the_callers_options(monkeypatch):
    given = []
    monkeypatch.setattr(plug_ins.Encoded, "affinity_needs", lambda self, *_: given.append(self.options) or ())
    placed("api.plug_ins:Encoded", "red.png", exact=True, device="cpu", photo_encoder="mine")
    assert given[0] == stepsight.ModelOptions(runtime=stepsight.Runtime(exact=True, device="cpu"), photo_encoder="mine")


def test_a_models_own_evidence_decides_and_is_told_the_reading():
    assert placed(plug_ins.Contrary(), "red.png", "blue.png") == {"red.png": 3, "blue.png": 1}
    assert placed(plug_ins.Contrary(), "red.png", "blue.png", in_order=True) == {"red.png": 1, "blue.png": 3}


def test_pixels_come_upright_and_without_name_or_metadata():
    photo, exif = Image.new("RGB", (64, 32), COLOURS["red"]), Image.Exif()
    photo.paste(COLOURS["blue"], (32, 0, 64, 32))
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.ImageDescription] = 8, "step 3"  # its right side is up
    photo.save("step-3.jpg", exif=exif)
    model = plug_ins.Looking()
    assert placed(model, "step-3.jpg", "green.png") == {"step-3.jpg": 3, "green.png": 2}
    assert {(seen.mode, seen.size) for seen in model.seen} == {("RGB", (32, 64)), ("RGB", (64, 48))}
    for seen in model.seen:
        assert (seen.info, dict(seen.getexif()), getattr(seen, "filename", "")) == ({}, {}, "")


@pytest.mark.slow
def test_a_trainable_model_learns_and_loads_from_its_checkpoint():
    test = [cloze(split, blank) for blank, split in enumerate(("train", "val", "test"))][-1]
    untrained = plug_ins.Matching(plug_ins.MatchingConfig())
    assert stepsight.eval(test, model=untrained).tasks[0].accuracy < 100
    stepsight.train("api.plug_ins:Matching", ".", "run", settings={"sharpness": 2})
    assert stepsight.eval(test, model="run").tasks[0].accuracy == 100
    assert json.loads(Path("run/config.json").read_text())["settings"]["sharpness"] == 2
    assert load_file("run/model.safetensors")["examples"] == 6
