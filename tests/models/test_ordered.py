"""The default model with its real encoders and shipped weights, on the example guide."""

import json
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest
from toy import records, write_records

import stepsight
from stepsight.api.demo import EXAMPLE
from stepsight.checking.decision import DEFAULT_THRESHOLD
from stepsight.checking.repairs import likeliest_repairs
from stepsight.features.store import Features
from stepsight.guide import Photo
from stepsight.models import load_model
from stepsight.models.puzzle import instructions

pytestmark = pytest.mark.usefixtures("real_models")

QUESTIONS = records(EXAMPLE / "questions.json")
IN_STEP_ORDER = [EXAMPLE / "photos" / f"photo-{letter}.jpg" for letter in "ebhagcf"]


def scores(folder, questions, images=EXAMPLE, **options):
    answers = stepsight.answer(write_records(folder / "q.json", questions), images=images, **options)
    return np.array([answer.scores for answer in answers])


def test_it_answers_each_kind_of_question(tmp_path):
    assert len({question["task"] for question in QUESTIONS}) == 4
    assert list(scores(tmp_path, QUESTIONS).argmax(1)) == [question["answer"] for question in QUESTIONS]


@pytest.mark.parametrize("model", ["ordered", "hasty-student"])
def test_renaming_the_photos_changes_no_score(tmp_path, model):
    text, photos = json.dumps(QUESTIONS), sorted(EXAMPLE.glob("*/*.jpg"))
    for number, photo in enumerate(random.Random(0).sample(photos, len(photos))):
        text = text.replace(photo.relative_to(EXAMPLE).as_posix(), f"pie_{number}_0.jpg")
        shutil.copyfile(photo, tmp_path / f"pie_{number}_0.jpg")
    renamed = scores(tmp_path, json.loads(text), tmp_path, model=model)
    assert np.array_equal(renamed, scores(tmp_path, QUESTIONS, model=model))


@pytest.mark.parametrize("model", ["ordered", "hasty-student"])
def test_permuting_the_choices_permutes_the_scores(tmp_path, model):
    order = [2, 0, 3, 1]
    permuted = [question | {"choice_list": [question["choice_list"][n] for n in order]} for question in QUESTIONS]
    expected = scores(tmp_path, QUESTIONS, model=model)[:, order]
    np.testing.assert_allclose(scores(tmp_path, permuted, model=model), expected, atol=1e-4)


def test_a_question_scores_the_same_alone(tmp_path):
    assert np.array_equal([scores(tmp_path, [question])[0] for question in QUESTIONS], scores(tmp_path, QUESTIONS))


@pytest.mark.parametrize("context", [[{"body": "Make pancakes."}], [{}, {"body": ""}]])
def test_fewer_steps_than_items_and_empty_steps(tmp_path, context):
    found = scores(tmp_path, [question | {"context": context} for question in QUESTIONS])
    assert found.shape == (4, 4)
    assert np.abs(found).max() < 100


def test_it_is_quiet_on_the_guide_and_finds_planted_faults():
    [guide], features, model = stepsight.read(EXAMPLE / "pancakes.md"), Features(), load_model("ordered")

    def faults(files):
        pictures = [features.picture(Photo("", file)) for file in files]
        evidence = model.evidence(instructions(guide.steps), pictures, features, stepsight.Reading.PUBLISHED)
        return {(f.kind, f.photo) for f in likeliest_repairs(evidence, np.arange(len(files)), DEFAULT_THRESHOLD)}

    assert faults(IN_STEP_ORDER) == set()
    assert faults(IN_STEP_ORDER[:1]) == set()
    assert faults([IN_STEP_ORDER[n] for n in (0, 5, 2, 3, 4, 1, 6)]) == {("swapped", 1), ("swapped", 5)}
    assert faults([*IN_STEP_ORDER[:6], EXAMPLE / "others" / "cactus.jpg"]) == {("foreign", 6)}


def test_placing_imports_no_pytorch_and_a_second_run_no_runtime():
    script = "import sys, stepsight; stepsight.place(*sys.argv[1:], device='cpu'); print(*sys.modules)"
    command = [sys.executable, "-c", script, EXAMPLE / "pancakes.md", EXAMPLE / "photos"]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(2))
    assert "torch" not in first.split()
    assert "onnxruntime" not in second.split()


def test_an_unknown_model_is_one_line():
    with pytest.raises(stepsight.StepsightError, match="unknown model 'orderd': use ordered, "):
        stepsight.answer(EXAMPLE / "questions.json", model="orderd")
