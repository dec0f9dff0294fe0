"""How the judge's answers weigh in `place`, `check` and `answer`."""

import json
from pathlib import Path

import pytest
from fakes import colour_photo
from mock_judge import completion, matches, pictures_in, refusing, steps_in, write_guides

from stepsight.models.judged import asking

SIX = ["red", "green", "blue", "yellow", "purple", "black"]
GUIDES = Path("g.jsonl")
SIGHTED = "fakes:ColourModel"


def altered(change):
    """A judge that answers rightly, and then has `change(colour, entry)` applied to each entry."""

    def reply(body):
        answer = matches(body)
        for entry in answer.values():
            entry |= change(entry["reason"].split()[0], entry) or {}
        return 200, completion(answer), {}

    return reply


def at(step, chance=99):
    return {"steps": [{"step": step, "chance": chance}], "unrelated": 0}


def test_order_outweighs_a_slip_of_the_judge(run, server):
    slip = {"steps": [{"step": 6, "chance": 60}, {"step": 2, "chance": 30}]}
    server.reply = altered(lambda colour, entry: colour == "green" and slip)
    write_guides(GUIDES, (SIX, [], SIX[:4]))
    assert run("place", GUIDES).steps == [1, 6, 3, 4]
    assert run("place", GUIDES, "--in-order").steps == [1, 2, 3, 4]


def test_check_finds_what_the_local_model_cannot_and_gives_the_reason(run):
    swapped, foreign = ["green", "red", *SIX[2:]], [*SIX[:5], "orange"]
    write_guides(GUIDES, (SIX, SIX, []), (SIX, swapped, []), (SIX, foreign, []))
    assert run("check", GUIDES, live=False).rows == []
    result = run("check", GUIDES)
    found = [(row["guide"], row["step"], row["kind"], row["judged"]) for row in result.rows]
    assert found == [("guide-1", 1, "swapped", True), ("guide-1", 2, "swapped", True), ("guide-2", 6, "foreign", True)]
    assert result.exit_code == 1 and "orange paint" in result.rows[2]["message"]


def test_the_judge_clears_a_local_suspect(run, server):
    write_guides(GUIDES, (SIX, [*SIX[:5], "orange"], []))
    assert run("check", GUIDES, model=SIGHTED, live=False).rows
    server.reply = altered(lambda colour, entry: colour == "orange" and at(6))
    assert run("check", GUIDES, model=SIGHTED).rows == []


def test_a_contradiction_counts_only_at_the_step_that_the_judge_means(run, server):
    said = {"contradiction": "The text says matt,\nthe picture shows gloss", "contradiction_chance": 95}
    server.reply = altered(lambda colour, entry: colour == "red" and said)
    [row] = run("check", write_guides(GUIDES, (SIX, SIX, []))).rows
    assert (row["kind"], row["step"]) == ("contradicts", 1) and "says matt, the picture shows gloss." in row["message"]
    rows = run("check", write_guides(GUIDES, (SIX, ["green", "red", *SIX[2:]], []))).rows
    assert [row["kind"] for row in rows] == ["swapped"] * 2


def test_a_failing_judge_outranks_findings(run, server):
    server.reply = refusing(401, "no")
    result = run("check", write_guides(GUIDES, (SIX, ["green", "red", *SIX[2:]], [])), model=SIGHTED)
    assert result.exit_code == 2 and [row["judged"] for row in result.rows] == [False, False]


def test_a_long_guide_is_split_along_the_local_shortlist(run, server):
    steps = [SIX[n // 30] if n % 30 == 29 else f"part {n} " * 200 for n in range(180)]
    result = run("place", write_guides(GUIDES, (steps, [], SIX[::-1])), "--judge-pictures", 2, model=SIGHTED)
    assert result.steps == [180, 150, 120, 90, 60, 30] and len(server.bodies) == 3
    groups = sorted(sorted(entry["steps"][0]["step"] for entry in matches(body).values()) for body in server.bodies)
    assert groups == [[30, 60], [90, 120], [150, 180]]
    for body in server.bodies:
        assert len(steps_in(body)) == asking.MOST_STEPS
        assert sum(map(len, steps_in(body).values())) <= asking.MOST_CHARACTERS


def test_a_damaged_photo_is_reported_and_the_rest_is_judged(run, server):
    write_guides(GUIDES, (SIX, [], SIX[:3]))
    Path("green-photo.png").write_bytes(b"no photo")
    result = run("place", GUIDES, model="vlm")
    assert result.steps == [1, 3] and "green-photo.png" in result.errors[0] and len(pictures_in(*server.bodies)) == 2


@pytest.fixture
def questions():
    red, green, blue, yellow, purple, black = (colour_photo(Path(f"{colour}.png"), colour).name for colour in SIX)
    orange = colour_photo(Path("orange.png"), "orange").name
    orders = [[blue, red, green, black], [red, blue, green, black], [red, green, blue, black]]
    asked = [
        ("visual_cloze", [red, "@placeholder", blue, black], [orange, green, purple, yellow], 1),
        ("visual_coherence", [red, green, blue, orange], [red, green, blue, orange], 3),
        ("visual_ordering", [], orders, 2),
        ("textual_cloze", ["Red", "Green", "@placeholder", "Yellow"], ["Blue", "Orange", "Black"], 0),
    ]
    context = [{"id": n + 1, "title": "", "body": f"Paint it {colour}."} for n, colour in enumerate(SIX)]
    shared = {"recipe_id": "paint", "context": context}
    data = [shared | {"qid": t, "task": t, "question": q, "choice_list": c, "answer": a} for t, q, c, a in asked]
    Path("questions.json").write_text(json.dumps({"data": data}))
    return "questions.json"


@pytest.mark.parametrize("model", ["vlm", "mock_judge:FlatModel"])
def test_all_four_kinds_of_question(run, questions, server, model):
    assert [row["answer"] for row in run("answer", questions, model=model).rows] == [1, 3, 2, 0]
    assert [row["accuracy"] for row in run("eval", questions, model=model).rows] == [100] * 4
    assert len(server.bodies) == 4


def test_a_score_names_its_judge(run, questions):
    assert run("eval", questions, "--dry-run", model="vlm").rows[0]["model"] == "vlm + mock (not all judged)"
    assert run("eval", questions, model="vlm").rows[0]["model"] == "vlm + mock"


def test_without_its_judge_vlm_answers_nothing_and_another_model_answers_alone(run, questions, server):
    server.reply = refusing(401, "no")
    result = run("answer", questions, model="vlm")
    assert (result.exit_code, result.rows, len(result.errors)) == (2, [], 1)
    assert [row["judged"] for row in run("answer", questions, model=SIGHTED).rows] == [False] * 4


def test_a_doubtful_proposal_points_to_a_judge(run, rolls):
    assert "3 of 3 are doubtful. A judge places far more" in run("place", rolls(), live=False).stderr
    assert "A judge" not in run("place", rolls(), model=SIGHTED, live=False).stderr + run("place", rolls()).stderr
