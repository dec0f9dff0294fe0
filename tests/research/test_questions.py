import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import records, rows, stepsight, tiny_encoders, toy_guides, write_guides

from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.formats.guides_file import read_guides_file
from stepsight.guide import Guide, Photo, Step
from stepsight.question import Task
from stepsight.research.building import neighbours
from stepsight.research.building.cleaning import without_step_number
from stepsight.research.building.distractors import Pool, RandomPool
from stepsight.research.building.drafting import Drafter
from stepsight.research.building.splits import split_guides
from stepsight.research.overlap import asked_photos

SPLITS = ("train", "val", "test")


@pytest.fixture(autouse=True)
def guides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return toy_guides(Path(), 12, steps=7)


def build(guides, *options, output="set"):
    file = write_guides(Path("guides.jsonl"), guides)
    return stepsight("questions", file, "-o", output, "--per-guide", 2, *tiny_encoders(), *options)


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def own_steps(split):
    """For each guide, the step of each of its headings and photos."""
    return {
        guide.id: {key: n for n, step in enumerate(guide.steps) for key in (step.title, step.photos[0].path.name)}
        for guide in read_guides_file(Path("set", f"{split}-guides.jsonl"))
    }


@pytest.mark.parametrize("distractors", ["nearest", "same-guide"])
def test_exactly_the_right_choice_leaves_the_guides_own_items_in_order(guides, distractors):
    counts = rows(build(guides, "--format", "jsonl", "--distractors", distractors))
    assert {(row["split"], row["task"]) for row in counts} == {(split, task) for split in SPLITS for task in Task}
    for split in SPLITS:
        questions, steps = read_questions(Path("set", f"{split}.json")), own_steps(split)
        assert len(questions) == sum(row["n"] for row in counts if row["split"] == split)
        for question in questions:
            own, right = steps[question.guide_id], question.choices[question.answer]
            assert len(set(question.choices)) == 4
            assert question.true_steps == {p.name: own[p.name] for p in asked_photos(question) if p.name in own}
            for choice in question.choices:
                if question.task is Task.VISUAL_COHERENCE:
                    sequence = [item for item in question.items if item != choice[0]]
                else:
                    sequence = [item or choice[0] for item in question.items] or choice
                places = [own.get(getattr(item, "name", item)) for item in sequence]
                in_order = None not in places and places == sorted(places)
                assert in_order == (choice == right)
                assert distractors == "nearest" or None not in places


def test_mixed_distractors_come_from_the_guide_and_from_others(guides):
    build(guides, "--distractors", "mixed", "--task", "visual_cloze", "--per-guide", 8)
    own_choices = Counter(len(record["photo_steps"]) - 4 for record in records(Path("set/train.json")))
    assert own_choices.keys() == {0, 1, 2, 3}


def test_nothing_gives_the_answer_away(guides):
    build(guides)
    for record in records(Path("set/train.json")):
        hidden = "title" if record["task"] == "textual_cloze" else "images"
        assert not any(hidden in step for step in record["context"])
        assert "toy" not in str([record["question"], record["choice_list"], record["qid"]])
        assert "Step" not in str(record)


@pytest.mark.slow
def test_the_seed_decides_the_files_and_the_order_of_guides_does_not(guides):
    build(guides, output="a"), build(guides[::-1], output="b"), build(guides, "--seed", 1, output="c")
    assert contents("a") == contents("b") != contents("c")


def test_the_statistics_of_the_papers_table(guides):
    guides[0]["steps"] = guides[0]["steps"][:2]
    result = build(guides, "--val", 0, "--test", 0)
    assert "fewer than 3 photos: 1" in result.stderr
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert {"Guides 11", "Steps a guide 7.00", "Words a guide 35.00", "Photos a guide 7.00"} <= set(lines)


def test_guides_without_photos_give_textual_cloze_alone():
    counts = rows(build(toy_guides(Path(), 10, photos=False), "--format", "jsonl"))
    assert [(row["split"], row["task"]) for row in counts] == [(split, "textual_cloze") for split in SPLITS]


def test_a_source_and_a_copied_photo_stay_in_one_split(guides):
    shutil.copyfile(guides[0]["steps"][0]["images"][0], guides[1]["steps"][3]["images"][0])
    assert build(guides, "--split-by", "source").exit_code == 0
    sources = [{g.extra["source"] for g in read_guides_file(Path("set", f"{s}-guides.jsonl"))} for s in SPLITS]
    assert sorted(map(sorted, sources)) == [["site0", "site1"], ["site2"], ["site3"]]


def test_a_missing_photo_is_reported_and_the_rest_is_built(guides):
    Path(guides[3]["steps"][0]["images"][0]).unlink()
    result = build(guides)
    assert result.exit_code == 2
    assert "guides.jsonl:4: guide toy0-3" in result.stderr
    assert records(Path("set/train.json"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--val", 0.7, "--test", 0.7], "1 at most together"),
        (["--split-by", "author"], 'has no "author" to split by'),
        (["--task", "riddles"], "'riddles' is none of"),
        (["-o", "."], "this command reads guides.jsonl"),
        (["-o", "notes"], "it is not only a data set"),
    ],
)
def test_refusals(guides, options, message):
    Path("notes").mkdir()
    Path("notes/plan.txt").write_text("Mine")
    result = build(guides, *options)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert not Path("set").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Step 3: Glue", "Glue"),
        ("STEP #12 of 14 - Glue", "Glue"),
        ("3. Step three. Glue", "Glue"),
        ("(4) Glue", "Glue"),
        ("2.1 Attach the arm", "Attach the arm"),
        ("第三步\uff1a切菜", "切菜"),
        ("7", ""),
        *((kept, kept) for kept in ("2 eggs", "1.5 cups of milk", "3D print it", "Stepper motor", "2 - 3 onions")),
    ],
)
def test_step_numbers_go_and_quantities_stay(text, expected):
    assert without_step_number(text) == expected


@given(st.lists(st.lists(st.integers(0, 40), max_size=2), min_size=3, max_size=25), st.integers(0, 9))
def test_splits_hold_every_guide_once_and_share_no_photo(photos, seed):
    photos = [*photos, [], [], []]
    guides = [Guide(str(n), "", (Step("", str(n), tuple(Photo(str(p)) for p in own)),)) for n, own in enumerate(photos)]
    splits = split_guides(guides, "guide", 0.2, 0.2, seed)
    assert all(splits.values())
    assert Counter(guide for own in splits.values() for guide in own) == Counter(guides)
    used = [{photo for guide in own for _, photo in guide.placed_photos} for own in splits.values()]
    assert sum(map(len, used)) == len(set().union(*used))


class OnACircle:
    """Stands for `Features`."""

    def prepare(self, needs):
        return {}

    def get(self, encoder, item):
        return {"vector": np.array([np.cos(int(item) / 10), np.sin(int(item) / 10)])}


def test_wrong_choices_are_the_nearest_foreign_items_but_no_near_copies():
    pool = Pool(map(str, [0, 1, 3, 4, 6, 9, 20]), None, OnACircle(), neighbours=3)
    assert pool.near("0", own={"0", "4"}) == ["3", "6"]


def test_random_wrong_choices_are_foreign_and_not_the_nearest():
    drawn = RandomPool(map(str, range(100)), None, OnACircle(), neighbours=30).near("0", own=set(map(str, range(50))))
    assert min(map(int, drawn)) >= 50
    assert max(map(int, drawn)) >= 80


@pytest.mark.parametrize("task", Task)
def test_the_right_answer_stands_in_each_position_as_often(task):
    steps = tuple(Step(f"heading {n}", "", (Photo(str(n)),)) for n in range(12))
    drafters = (Drafter(Guide(str(n), "", steps), task, None, "same-guide", 0) for n in range(400))
    answers = Counter(question.answer for drafter in drafters for question in drafter.questions(5))
    assert all(abs(answers[place] / answers.total() - 0.25) < 0.04 for place in range(4))


def test_the_index_for_large_collections_finds_the_true_neighbours(monkeypatch):
    random = np.random.default_rng(0)
    vectors = (
        random.normal(size=(40, 32))[random.integers(40, size=2000)] * 3 + random.normal(size=(2000, 32))
    ).astype("f")
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    index = neighbours.Neighbours(vectors.__getitem__, len(vectors))
    for vector in vectors[:20]:
        assert index.nearest(vector, 10) == np.linalg.norm(vectors - vector, axis=1).argsort()[:10].tolist()
