"""Latent Alignment and Impatient Reader: every row of the paper's Table 1."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from toy import tiny_bert, tiny_resnet, toy_guides

from stepsight.errors import StepsightError
from stepsight.features.store import Features
from stepsight.guide import Photo
from stepsight.models.impatient_reader import ImpatientReader
from stepsight.models.latent_alignment.model import LatentAlignment
from stepsight.models.latent_alignment.original import LatentAlignmentOriginal
from stepsight.models.puzzle import Instruction, Puzzle
from stepsight.models.settings import changed
from stepsight.models.trainable import Example
from stepsight.question import Task

SMALL = {"hidden": 24, "context_hidden": 8, "mlp_hidden": 24, "width": 16, "feedforward": 16, "text_layers": 2}
VARIANTS = {
    "objective 1": (LatentAlignmentOriginal, "paper", SMALL),
    "objective 2": (LatentAlignmentOriginal, "paper", SMALL | {"objective": 2}),
    "multimodal": (LatentAlignmentOriginal, "paper", SMALL | {"photos": "lstm"}),
    "lxmert": (
        LatentAlignmentOriginal,
        "paper",
        SMALL | {"photos": "lxmert", "lxmert_width": 12, "language_layers": 1, "cross_layers": 1},
    ),
    "lxmert, row maxima": (LatentAlignment, "cpu", SMALL | {"photos": "lxmert", "pooling": "max"}),
    "siamese": (LatentAlignment, "cpu", SMALL | {"photos": "none", "matching": False}),
    "alike": (LatentAlignmentOriginal, "cpu", SMALL),
    "matching": (LatentAlignment, "cpu", SMALL | {"photos": "none"}),
    "impatient": (ImpatientReader, "paper", {"hidden": 16}),
    "impatient, multimodal": (ImpatientReader, "cpu", {"hidden": 16, "multimodal": True}),
}
every_variant = pytest.mark.parametrize("variant", VARIANTS)


def build(variant, **more):
    kind, preset, settings = VARIANTS[variant]
    encoders = {"text_encoder": tiny_bert(), "photo_encoder": tiny_resnet(), "dropout": 0}
    torch.manual_seed(0)
    return kind(changed(kind.presets[preset], settings | encoders | more)).eval()


def shaken(variant):
    """Some layers start at zero, where a flaw in them would not show."""
    model = build(variant)
    for weights in model.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    return model


@pytest.fixture(scope="module")
def features(tmp_path_factory):
    from stepsight.features.cache import FeatureCache

    return Features(FeatureCache(tmp_path_factory.mktemp("features")))


@pytest.fixture(scope="module")
def examples(tmp_path_factory, features):
    """Uneven in every way: steps, their words and photos, and choices, one of them blank."""
    folder, draw, made = tmp_path_factory.mktemp("photos"), random.Random(0), []
    for number, guide in enumerate(toy_guides(folder, 4, steps=7)):
        photos = [features.picture(Photo("", folder / step["images"][0])) for step in guide["steps"]]
        headings = [step["title"].partition(": ")[2] for step in guide["steps"]]
        steps = tuple(
            Instruction("", " ".join([step["text"]] * (n * number % 6)), tuple(photos[n : n + (n + number) % 3]))
            for n, step in enumerate(guide["steps"][: 2 + number])
        )
        plain = tuple(replace(step, pictures=()) for step in steps)
        blank = [None, *headings[:3]] if number % 2 else [*headings[:2], None]
        orders = dict.fromkeys(tuple(draw.sample(photos[:4], 4)) for _ in range(4))
        puzzles = [
            Puzzle(
                Task.TEXTUAL_CLOZE, steps, tuple(blank), tuple((text,) for text in ["", *headings[3 + number % 2 :]])
            ),
            Puzzle(Task.VISUAL_CLOZE, plain, (*photos[:3], None), tuple((photo,) for photo in photos[3:])),
            Puzzle(Task.VISUAL_COHERENCE, plain, tuple(photos[3:]), tuple((photo,) for photo in photos[3:])),
            Puzzle(Task.VISUAL_ORDERING, plain, (), tuple(orders)),
        ]
        made += [Example(puzzle, draw.randrange(1, len(puzzle.choices))) for puzzle in puzzles]
    return made


def puzzles_for(model, examples):
    return [example.puzzle for example in examples if example.puzzle.task in model.tasks]


@every_variant
def test_padding_and_batching_change_no_score(variant, examples, features):
    model = shaken(variant)
    puzzles = puzzles_for(model, examples)
    for puzzle, scores in zip(puzzles, model.choice_scores(puzzles, features), strict=True):
        assert np.ptp(scores) > 0
        np.testing.assert_allclose(model.choice_scores([puzzle], features)[0], scores, atol=1e-5)


@every_variant
def test_the_order_of_the_choices_changes_no_score(variant, examples, features):
    model = shaken(variant)
    puzzles = puzzles_for(model, examples)
    turned = model.choice_scores([replace(puzzle, choices=puzzle.choices[::-1]) for puzzle in puzzles], features)
    for scores, theirs in zip(model.choice_scores(puzzles, features), turned, strict=True):
        np.testing.assert_allclose(scores, theirs[::-1], atol=1e-5)


@pytest.mark.slow
@every_variant
def test_it_overfits_a_tiny_set(variant, examples, features):
    model = build(variant)
    own = [example for example in examples if example.puzzle.task in model.tasks]
    batch, optimizer = model.training_batch(own, features), torch.optim.Adam(model.parameters(), 0.01)

    def all_right():
        scores = model.eval()(batch).masked_fill(~batch["is_choice"], -torch.inf)
        return torch.equal(scores.argmax(1), batch["answer"])

    assert not all_right()
    for _ in range(300):
        optimizer.zero_grad()
        model.train().loss(batch).backward()
        optimizer.step()
        if all_right():
            break
    assert all_right()


@every_variant
def test_only_multimodal_variants_see_the_steps_photos(variant, examples, features):
    model, puzzle = shaken(variant), examples[4].puzzle
    bare = replace(puzzle, steps=tuple(replace(step, pictures=()) for step in puzzle.steps))
    with_photos, without = model.choice_scores([puzzle], features)[0], model.choice_scores([bare], features)[0]
    assert np.isfinite(without).all()
    assert np.array_equal(with_photos, without) != ("multimodal" in variant or "lxmert" in variant)


def test_the_question_and_the_place_of_its_blank_reach_the_scores(examples, features):
    model, puzzle = build("objective 1"), examples[4].puzzle
    others = [replace(puzzle, items=(None, "rope", "lid", "wire")), replace(puzzle, items=(*puzzle.items[1:], None))]
    scores, *changed_scores = model.choice_scores([puzzle, *others], features)
    assert not any(np.allclose(scores, other, atol=1e-6) for other in changed_scores)


def test_step_positions_prefer_the_step_that_stands_where_the_blank_does(features):
    steps = tuple(Instruction("", "cut the board") for _ in range(4))
    puzzles = [
        Puzzle(Task.TEXTUAL_CLOZE, steps, tuple(None if n == blank else "lid" for n in range(4)), (("cut board",),))
        for blank in range(4)
    ]
    model = build("siamese", hidden=36, mlp_hidden=48, width=48)
    assert model.similarity(model.collate(puzzles, features))[:, 0].argmax(1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize(("start", "least", "most"), [("alike", 0.3, 3), ("random", 0, 0.01)])
def test_only_alike_first_weights_let_the_start_of_a_long_step_reach_its_last_state(start, least, most):
    lstm = build("alike", first_weights=start).step_lstm
    words = torch.randn(30, lstm.input_size, generator=torch.Generator().manual_seed(0)).div(4).requires_grad_()
    lstm(words)[0][-1].sum().backward()
    assert least <= words.grad[0].norm() / words.grad[-1].norm() < most


def test_heads_that_do_not_fit_the_words_are_refused():
    with pytest.raises(StepsightError, match="heads is 5, and must be a divisor of 12"):
        build("lxmert", heads=5)
