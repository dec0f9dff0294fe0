import json
from pathlib import Path

import numpy as np
import pytest
from toy import heading_questions, rows, stepsight, write_records

from stepsight.api.eval import eval
from stepsight.models.base import Model
from stepsight.research.evaluation import interval_95

READER = ("--model", "fakes:ColourModel")
INDIFFERENT = "toy:Indifferent"


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def colour_questions(answers):
    """The reader picks choice 0, then choice 1."""
    context = [{"body": colour} for colour in ("red", "green", "blue")]
    asked = {"task": "textual_cloze", "context": context, "question": ["green", "@placeholder"]}
    choices = ["blue", "red", "tin", "zinc"]
    return [asked | {"qid": f"q{n}", "choice_list": choices, "answer": answer} for n, answer in enumerate(answers)]


class Last(Model):
    def choice_scores(self, puzzles, features):
        return [np.arange(len(puzzle.choices)) for puzzle in puzzles]


def test_accuracy_and_p_at_2():
    file = write_records(Path("q.json"), colour_questions([0, 0, 1, 3]))
    [row] = rows(stepsight("eval", file, *READER, "--format", "jsonl", "--official", "o.json", "--per-question", "p"))
    assert (row["task"], row["n"], row["accuracy"], row["p_at_2"]) == ("textual_cloze", 4, 50, 75)
    assert row["ci95"][0] < 50 < row["ci95"][1]
    assert json.loads(Path("o.json").read_text()) == {"textual_cloze": [0, 0, 0, 0]}
    assert [json.loads(line)["correct"] for line in Path("p").read_text().splitlines()] == [True, True, False, False]


def test_the_interval_counts_guides_and_not_questions():
    hits = [n % 2 for n in range(20) for _ in range(20)]
    apart, together = (
        interval_95(hits, list(map(str, range(400)))),
        interval_95(hits, [str(n // 20) for n in range(400)]),
    )
    assert apart == pytest.approx((45.1, 54.9), abs=0.6)
    assert together == pytest.approx((28, 72), abs=3)


def test_a_model_that_ties_every_choice_favours_no_position():
    answers = rows(
        stepsight(
            "answer",
            write_records(Path("q.json"), heading_questions(400, 0)),
            "--model",
            INDIFFERENT,
            "--format",
            "jsonl",
        )
    )
    assert np.bincount([row["answer"] for row in answers]) == pytest.approx([100] * 4, abs=30)


def test_the_paired_difference_and_the_disagreements():
    file = write_records(Path("q.json"), colour_questions([0] * 30 + [3] * 5 + [1] * 5))
    [compared] = eval(file, model=READER[1], compare=Last()).comparisons
    assert (compared.other_accuracy, compared.difference) == (12.5, 62.5)
    assert (compared.only_model_right, compared.only_other_right, len(compared.disagreements)) == (30, 5, 40)
    assert 0 < compared.difference_ci95[0] < 62.5 < compared.difference_ci95[1]
    last = compared.disagreements[-1]
    assert (last.qid, last.truth, last.choices[last.answer], last.choices[last.other_answer]) == (
        "q39",
        1,
        "blue",
        "zinc",
    )


def test_a_model_does_not_differ_from_itself_however_wide_its_own_interval():
    file = write_records(Path("q.json"), colour_questions([0, 1, 0, 2]))
    [row] = rows(stepsight("eval", file, *READER, "--compare", READER[1], "--format", "jsonl"))
    assert (row["accuracy"], row["difference"], row["difference_ci95"], row["disagreements"]) == (50, 0, [0, 0], [])
    assert "not separated" in stepsight("eval", file, *READER, "--compare", READER[1]).stdout


def test_a_bad_question_counts_as_wrong_and_is_reported_once():
    questions = colour_questions([0, 0])
    questions[0]["question"] = ["green"]
    result = stepsight(
        "eval", write_records(Path("q.json"), questions), *READER, "--compare", INDIFFERENT, "--format", "jsonl"
    )
    assert (result.exit_code, json.loads(result.stdout)["accuracy"]) == (2, 50)
    assert result.stderr.count("question q0") == 1
