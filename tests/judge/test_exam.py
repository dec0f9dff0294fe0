"""A judge earns its say once, in an exam."""

import json
from pathlib import Path

import pytest
from mock_judge import batch_results, completion, is_exam, matches, refusing, rightly, write_guides

SIX = ["red", "green", "blue", "yellow", "purple", "black"]
SIGHTED = "fakes:ColourModel"
REQUESTS, ANSWERS = Path("requests.jsonl"), Path("answers.jsonl")
ASK = ("--judge-requests", REQUESTS, "--judge-model", "mock")


@pytest.fixture
def passed_exam():
    """Here it is really taken."""


def mixing_up(count):
    """In each request, so many pictures get their neighbour's answer."""

    def reply(body):
        answer = matches(body)
        labels = list(answer)[:count]
        taken_for = zip(labels, labels[1:] + labels[:1], strict=True)
        return 200, completion(answer | {label: answer[other] for label, other in taken_for}), {}

    return reply


def always(**entry):
    return lambda body: (200, completion({label: said | entry for label, said in matches(body).items()}), {})


def test_a_model_takes_it_once(run, rolls, server):
    for count in (1, 2):
        result = run("place", rolls(count))
        assert result.steps == [3, 1, 2] * count and len(server.exam_bodies) == 3
        assert result.stderr.count("mock got 24 of 24 right in its exam, so it is trusted fully.") == 1
    assert "1 answered from the cache" in result.stderr
    run("place", rolls(), "--judge-model", "other", "--judge-pictures", 4)
    assert len(server.exam_bodies) == 3 + 6


@pytest.mark.parametrize(
    "reply",
    [
        mixing_up(8),
        always(steps=[{"step": 3, "chance": 99}], unrelated=0, kind="right"),
        always(steps=[], unrelated=100, kind="foreign", contradiction="All is wrong", contradiction_chance=100),
    ],
    ids=["sure and wrong", "always the same", "all foreign"],
)
def test_a_judge_that_fails_has_no_say_and_is_asked_nothing_more(run, server, reply):
    server.exam_reply = server.reply = reply
    guides = write_guides(Path("g.jsonl"), (SIX, ["green", "red", *SIX[2:]], []), (SIX, [], SIX[::-1]))
    for command in ("place", "check"):
        local, judged = (run(command, guides, model=SIGHTED, live=live) for live in (False, True))
        assert judged.rows == [row | {"judged": False} for row in local.rows] and local.rows
        assert judged.exit_code == local.exit_code and "in its exam and failed" in judged.stderr
    assert (len(server.exam_bodies), server.bodies) == (2, [])  # the third part could not have saved it


def test_a_middling_judge_has_less_say(run, rolls, server):
    sure = run("place", rolls())
    server.exam_reply = mixing_up(3)
    unsure = run("place", rolls(), "--judge-model", "middling")
    assert "trusted to" in unsure.stderr and unsure.steps == sure.steps
    assert all(row["confidence"] < other["confidence"] for row, other in zip(unsure.rows, sure.rows, strict=True))


def test_an_exam_that_cannot_be_taken_is_no_failed_exam(run, rolls, server):
    server.exam_reply = refusing(400, "image input is not supported")
    result = run("place", rolls(3))
    assert (result.exit_code, len(server.exam_bodies), server.bodies) == (2, 1, [])
    assert len(result.errors) == 1 and "in its exam: status 400: image input" in result.errors[0]
    server.exam_reply = rightly
    assert run("place", rolls()).steps == [3, 1, 2]


def test_one_batch_holds_the_exam_and_the_guides_and_earlier_answers_need_only_the_exam(run, rolls):
    def exams():
        return [is_exam(json.loads(line)["body"]) for line in REQUESTS.read_text().splitlines()]

    run("place", rolls(), *ASK, live=False)
    assert exams() == [True, True, True, False]
    ANSWERS.write_text(batch_results(REQUESTS)[-1])  # as stored before there was an exam
    result = run("place", rolls(), "--judge-answers", ANSWERS, live=False)
    assert result.exit_code == 2 and "exam" in result.errors[0] and "--judge-requests" in result.errors[0]
    result = run("place", rolls(), *ASK, "--judge-answers", ANSWERS, live=False)
    assert exams() == [True] * 3 and not any(row["judged"] for row in result.rows)
    Path("exam.jsonl").write_text("".join(batch_results(REQUESTS)))
    result = run("place", rolls(), "--judge-answers", ANSWERS, "--judge-answers", "exam.jsonl", live=False)
    assert (result.exit_code, result.steps) == (0, [3, 1, 2])


def test_the_judge_alone_takes_none(run, rolls, server):
    assert run("place", rolls(), model="vlm").steps == [3, 1, 2] and not server.exam_bodies


def test_the_recorded_answers_still_fit_the_exam(run, rolls):
    recorded = Path(__file__).parents[2] / "benchmarks/judge/answers.jsonl"
    assert "24 of 24 right" in run("place", rolls(), "--judge-answers", recorded, live=False).stderr
