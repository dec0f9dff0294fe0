import json

import pytest

from stepsight.errors import InputError
from stepsight.formats.datasets.recipeqa import read_questions, write_questions
from stepsight.question import Task

CLOZE = {
    "recipe_id": "pie",
    "qid": "1",
    "task": "textual_cloze",
    "context": [{"id": 1, "images": ["-pie_1_0.jpg"]}, {"id": 2, "body": "", "images": []}],
    "question": ["Mix", "@placeholder", "Bake", "Eat"],
    "choice_list": ["", " ", "Roll", "Fry"],
    "answer": 2,
}
PHOTOS = ["pie_1_0.jpg", "cake_2_0.jpg", "pie_2_1.jpg"]
COHERENCE = CLOZE | {"task": "visual_coherence", "question": PHOTOS, "choice_list": PHOTOS, "answer": 1}
ORDERING = CLOZE | {"task": "visual_ordering", "choice_list": [PHOTOS, PHOTOS[::-1]], "answer": 0}


def read(folder, *records, name="val.json"):
    (folder / name).write_text(json.dumps({"version": 0.9, "data": records}))
    errors = []
    return read_questions(folder / name, on_error=errors.append), list(map(str, errors))


def test_blank_choices_and_steps_without_a_body(tmp_path):
    [question], errors = read(tmp_path, CLOZE)
    assert not errors
    assert question.items == ("Mix", None, "Bake", "Eat")
    assert question.choices == (("",), (" ",), ("Roll",), ("Fry",))
    assert [step.text for step in question.steps] == ["", ""]


@pytest.mark.parametrize("name", ["val.json", "val recipeqa.json"])
def test_photos_are_found_as_the_archive_lays_them_out(tmp_path, name):
    (folder := tmp_path / "images-qa/val/images-qa").mkdir(parents=True)
    [question], _ = read(tmp_path, COHERENCE, name=name)
    assert [photo.path for photo in question.items] == [folder / photo for photo in PHOTOS]
    assert question.true_steps == {"pie_1_0.jpg": 0, "pie_2_1.jpg": 1}


def test_what_is_written_reads_the_same(tmp_path):
    questions, _ = read(tmp_path, CLOZE, COHERENCE, ORDERING)
    with (tmp_path / "again.json").open("w", encoding="utf-8") as stream:
        write_questions(stream, questions, "val")
    again = read_questions(tmp_path / "again.json")
    assert [q.task for q in again] == [Task.TEXTUAL_CLOZE, Task.VISUAL_COHERENCE, Task.VISUAL_ORDERING]
    for field in ("items", "choices", "answer", "true_steps"):
        assert [getattr(q, field) for q in again] == [getattr(q, field) for q in questions]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"task": "riddle"}, "is none of"),
        ({"context": []}, "no steps"),
        ({"question": ["Mix", "Bake"]}, "exactly one"),
        ({"answer": 4}, "from 0 to 3"),
        ({"choice_list": ["Roll"]}, "at least two"),
        ({"choice_list": ["Roll"] * 33}, "over the limit"),
    ],
)
def test_a_bad_question_is_named_and_the_rest_is_read(tmp_path, change, cause):
    questions, [error] = read(tmp_path, CLOZE | {"qid": "bad"} | change, CLOZE)
    assert [question.qid for question in questions] == ["1"]
    assert "question bad" in error
    assert cause in error


def test_broken_json_gives_its_line(tmp_path):
    (tmp_path / "q.json").write_text('{"data": [\n{},\n{"qid": }]}')
    with pytest.raises(InputError, match=r"q\.json:3: broken JSON"):
        read_questions(tmp_path / "q.json")
