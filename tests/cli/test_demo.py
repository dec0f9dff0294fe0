from typer.testing import CliRunner

from stepsight.api.demo import demo
from stepsight.cli import app
from stepsight.question import Task


def test_the_real_models_place_the_example_and_answer_its_questions(real_models):
    result = demo()
    steps = {said.photo[-5]: said.step for said in result.placements}
    assert steps == dict(zip("ebhagcfd", [1, 2, 3, 4, 5, 6, 7, None], strict=True))
    stays = {1: (0, 6), 2: (6, 9), 3: (9, 17), 5: (21, 24), 6: (24, 29), 7: (29, 33)}  # tools/example/film.py
    assert [said.step for said in result.stills] == list(stays)
    assert all(stays[said.step][0] <= said.time < stays[said.step][1] for said in result.stills)
    assert {question.task for question in result.questions} == set(Task)
    assert [said.answer for said in result.answers] == [question.answer for question in result.questions]


def test_the_example_is_copied_to_a_new_folder_only(tmp_path):
    arguments = ["demo", "--model", "fakes:ColourModel", "--copy-to", str(tmp_path / "example")]
    first, second = (CliRunner().invoke(app, arguments) for _ in range(2))
    assert first.exit_code == 0 and "Which order is right?" in first.stdout
    assert len(list(tmp_path.glob("example/photos/*.jpg"))) == 8
    assert second.exit_code == 2 and "not empty" in second.stderr
