"""The weights that ship, with the real encoders, on the example guide."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import stepsight
from stepsight.api.demo import EXAMPLE
from stepsight.features.siglip import SIGLIP_2
from stepsight.models import SHIPPED, load_model
from stepsight.models.ordered import thorough

IN_ORDER = [EXAMPLE / "photos" / f"photo-{letter}.jpg" for letter in "ebhagcf"]


@pytest.mark.parametrize("name", SHIPPED)
def test_the_weights_are_small_and_were_stopped_by_steps(name):
    assert (SHIPPED[name] / "model.safetensors").stat().st_size < 20e6
    assert json.loads((SHIPPED[name] / "config.json").read_text())["settings"]["cpu_minutes"] == 0


@pytest.mark.parametrize(("name", "count"), [("tmeg", 3), ("latent-alignment", 1)])
def test_the_name_answers_places_checks_and_explains(real_models, tmp_path, name, count):
    questions = EXAMPLE / "questions.json"
    truth = {record["qid"]: record["answer"] for record in json.loads(questions.read_text())["data"]}
    answers = list(stepsight.answer(questions, model=name, on_error=lambda error: None))
    assert [said.answer == truth[said.qid] for said in answers] == [True] * count

    placed = {said.photo: said.step for said in stepsight.place(EXAMPLE / "pancakes.md", IN_ORDER, model=name)}
    assert [placed[str(photo)] for photo in IN_ORDER] == [1, 2, 3, 4, 5, 6, 7]

    [guide] = stepsight.read(EXAMPLE / "pancakes.md")
    photos = [IN_ORDER[n] for n in (0, 6, 2, 3, 4, 5, 1)]
    steps = [{"title": s.title, "text": s.text, "images": [str(p)]} for s, p in zip(guide.steps, photos, strict=True)]
    (tmp_path / "guides.jsonl").write_text(json.dumps({"id": "pancakes", "steps": steps}))
    found = stepsight.check(tmp_path / "guides.jsonl", model=name)
    assert {(finding.kind, finding.step) for finding in found} == {("swapped", 2), ("swapped", 7)}

    page = stepsight.explain(questions, output=tmp_path / "page.html", id=answers[0].qid, model=name, graph=False)
    assert "Similarity" in page.read_text()


def dialog(file, label):
    picture, font = Image.new("RGB", (480, 300), "white"), ImageFont.load_default(18)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 480, 36), "#234")
    draw.text((12, 8), "Cloud Console", "white", font)
    for row, line in enumerate(("Overview", label, "Cancel")):
        draw.rectangle((24, 70 + 70 * row, 300, 110 + 70 * row), outline="gray")
        draw.text((36, 80 + 70 * row), line, "black", font)
    picture.save(file)


@pytest.mark.parametrize("name", ["tmeg-original", "tmeg"])
def test_tmeg_chooses_the_screenshot_whose_label_the_step_names(real_models, tmp_path, name):
    labels = ["Create volume", "Storage class", "Attach instance", "Billing report", "Invite member", "Delete account"]
    for number, label in enumerate(labels):
        dialog(tmp_path / f"{number}.png", label)

    def question(third):
        texts = [f"Click {labels[n]}." for n in (0, 1, third, 2)]
        return {
            "qid": str(third),
            "recipe_id": str(third),
            "task": "visual_cloze",
            "context": [{"id": n, "title": "", "body": text} for n, text in enumerate(texts, 1)],
            "question": ["0.png", "1.png", "@placeholder", "2.png"],
            "choice_list": ["3.png", "4.png", "5.png"],
        }

    (tmp_path / "questions.json").write_text(json.dumps({"data": list(map(question, (3, 4, 5)))}))
    assert [s.answer for s in stepsight.answer(tmp_path / "questions.json", images=tmp_path, model=name)] == [0, 1, 2]


def test_the_commercial_weights_are_their_own_and_answer_every_kind_of_question(real_models):
    own, default = (load_model(name).weights for name in ("ordered-commercial", "ordered"))
    assert not any(np.array_equal(own[part]["fit_out"], default[part]["fit_out"]) for part in own)
    questions = EXAMPLE / "questions.json"
    truth = [record["answer"] for record in json.loads(questions.read_text())["data"]]
    assert [said.answer for said in stepsight.answer(questions, model="ordered-commercial")] == truth


def test_thorough_places_by_its_second_encoder_too(real_models, monkeypatch):
    monkeypatch.setattr(thorough, "SIGLIP_2_LARGE", SIGLIP_2)  # spares a download of 3.5 GB
    with_second = list(stepsight.place(EXAMPLE / "pancakes.md", IN_ORDER, thorough=True))
    assert {said.photo: said.step for said in with_second} == {str(photo): n for n, photo in enumerate(IN_ORDER, 1)}

    model = load_model("thorough")
    monkeypatch.setattr(model.photos._large, "likenesses", lambda steps, items, _: ([np.zeros((7, 7))] * 3, []))
    without = stepsight.place(EXAMPLE / "pancakes.md", IN_ORDER, model=model)
    assert sum(said.confidence for said in without) < sum(said.confidence for said in with_second)


def test_the_papers_own_latent_alignment_answers_by_its_name(real_models):
    questions = EXAMPLE / "questions.json"
    truth = {record["qid"]: record["answer"] for record in json.loads(questions.read_text())["data"]}
    [said] = stepsight.answer(questions, model="latent-alignment-original", on_error=lambda error: None)
    assert said.answer == truth[said.qid]
