import random
import shutil
from pathlib import Path

import pytest
from fakes import colour_photo
from toy import heading_questions, rows, stepsight, tiny_encoders, toy_guides, write_records


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audit(path):
    return rows(stepsight("audit", path, "--format", "jsonl", *tiny_encoders()))


def open_shortcuts(questions):
    found = audit(write_records(Path("questions.json"), questions))
    return {row["shortcut"]: row["accuracy"] for row in found if row["above_chance"]}


def unspelt(count):
    """No choice is spelt like a step."""
    questions = heading_questions(count, 0)
    return [question | {"context": [{"body": f"{question['qid']} {n}"} for n in range(4)]} for question in questions]


def orderings(guides):
    draw, made = random.Random(0), []
    for guide in guides:
        right = [step["images"][0] for step in guide["steps"][:4]]
        choices = draw.sample([right, right[::-1], right[2:] + right[:2], [right[n] for n in (1, 0, 3, 2)]], 4)
        context = [{"body": step["text"]} for step in guide["steps"]]
        known = {"recipe_id": guide["id"], "qid": f"q-{guide['id']}", "task": "visual_ordering", "context": context}
        made.append(known | {"choice_list": choices, "answer": choices.index(right)})
    return made


def test_fair_questions_have_no_shortcut():
    assert open_shortcuts(unspelt(200)) == {}


def test_an_answer_that_always_stands_third():
    questions = unspelt(60)
    for question in questions:
        question["choice_list"].insert(2, question["choice_list"].pop(question["answer"]))
        question["answer"] = 2
    assert open_shortcuts(questions) == {"position": 100}


def test_an_answer_that_is_always_the_longest():
    questions = unspelt(60)
    for question in questions:
        question["choice_list"][question["answer"]] += " the board now"
    assert open_shortcuts(questions)["choices alone"] > 95


def test_an_answer_that_repeats_the_question():
    questions = unspelt(60)
    for question in questions:
        question["question"][:3] = [question["choice_list"][question["answer"]]] * 3
    assert open_shortcuts(questions) == {"Hasty Student": 100}


def test_an_answer_that_is_spelt_like_the_step_at_the_blank():
    """A wrong choice is spelt like a step too, but out of order."""
    questions = heading_questions(30, 0)
    for question in questions:
        question["context"].insert(0, {"body": question["choice_list"][question["answer"] - 1]})
    assert open_shortcuts(questions)["word overlap"] == 100


def test_an_intruder_of_another_colour():
    questions = []
    for n in range(12):
        names = [colour_photo(Path(f"{n}-{k}.png"), "red" if k == n % 4 else (n, k, 200)).name for k in range(4)]
        known = {"recipe_id": str(n), "task": "visual_coherence", "context": [{"body": "Stir"}]}
        questions.append(known | {"question": names, "choice_list": names, "answer": n % 4})
    assert open_shortcuts(questions)["colours"] == 100


def test_names_as_in_recipeqa():
    assert open_shortcuts(orderings(toy_guides(Path(), 12)))["file names"] == 100


def test_guides_and_photos_are_found_shared_under_other_names():
    guides = toy_guides(Path(), 6)
    train, test = orderings(guides[:3]), orderings(guides[3:])
    test[0]["context"] = [{"body": step["body"].upper()} for step in train[0]["context"]]
    shutil.copyfile("toy0-1_1_0.png", "toy0-5_2_0.png")
    write_records(Path("train.json"), train), write_records(Path("test.json"), test)
    assert audit(".")[-1] == {"splits": ["train", "test"], "guides": ["toy0-3"], "photos": 1}
    assert "train and test        1        1   toy0-3" in stepsight("audit", ".", *tiny_encoders()).stdout


def test_questions_without_answers_cannot_be_audited():
    file = write_records(Path("q.json"), [question | {"answer": None} for question in heading_questions(3, 0)])
    result = stepsight("audit", file, *tiny_encoders())
    assert (result.exit_code, result.stderr) == (2, 'error: q.json: 3 questions have no "answer" to audit\n')
