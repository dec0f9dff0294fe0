"""The learned weights of the terms that a screenshot and a step share."""

from dataclasses import replace

import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from train_grounding import ReadGuide, learn_grounding

from stepsight.features.ocr.reader import TextLine
from stepsight.features.ocr.styles import INK, PLAIN, STROKES
from stepsight.models.ordered.grounding import Grounding
from stepsight.models.ordered.model import Ordered
from stepsight.models.puzzle import Instruction

SHIPPED = Ordered().screens.grounding


def screen(*texts, boxed=None, dimmed=None):
    lines = [TextLine(text, (0.1, n / 9, 0.3, n / 9 + 0.03), 1) for n, text in enumerate(texts, 1)]
    framed, dim = (*PLAIN[: STROKES.start], *[0.9] * 4), (*[0.4] * 3, *[0.2] * 3, *PLAIN[INK.stop :])
    drawn = {boxed: {"boxed": 1.0, "style": framed}, dimmed: {"style": dim}}
    return [replace(line, **drawn.get(line.text, {})) for line in lines]


def scores(pictures, texts, sets=None, grounding=SHIPPED):
    sets = np.arange(len(pictures)) if sets is None else sets
    return grounding.of(pictures, [Instruction("", text) for text in texts]).matches(sets)[..., -1]


def test_a_boxed_label_outweighs_one_that_is_only_there():
    pictures = [screen("Network", "Storage", boxed=boxed) for boxed in ("Storage", "Network")]
    assert scores(pictures, ["Click Network.", "Click Storage."]).argmax(1).tolist() == [1, 0]


def test_a_label_that_a_dialog_dims_counts_less():
    pictures = [screen("Network", "Storage", dimmed=dimmed) for dimmed in ("Network", "Storage")]
    assert scores(pictures, ["Click Network.", "Click Storage."]).argmax(1).tolist() == [1, 0]


def test_a_common_word_says_less_than_a_rare_one():
    [(common, rare)] = scores([screen("with your quokka")], ["Go on with it.", "Go on quokka it."])
    assert rare > common


def test_only_the_pictures_at_hand_decide_what_is_rare():
    pictures, steps = [screen("Storage", "Network"), screen("Users"), screen("Storage")], ["Storage", "Network"]
    [drawn] = scores(pictures, steps, np.array([[0, 1]]))
    np.testing.assert_allclose(drawn, scores(pictures[:2], steps), atol=1e-5)
    assert drawn[0, 0] > scores(pictures, steps)[0, 0]


def test_training_computes_what_placing_does():
    pictures, steps = [screen("Create volume", "Size"), screen("Size")], ["Click Create volume.", "Set a size.", "End."]
    fixed = ("vocabulary", "frequencies")
    twin = Grounding({name: own if name in fixed else torch.tensor(own) for name, own in SHIPPED.weights.items()})
    np.testing.assert_allclose(scores(pictures, steps, grounding=twin), scores(pictures, steps), atol=1e-5)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.text(max_size=12), max_size=3), min_size=1, max_size=3), st.lists(st.text(), max_size=2))
def test_any_text_gives_finite_scores(pictures, steps):
    steps = [*steps, *map(" ".join, pictures)]
    assert np.isfinite(scores([screen(*lines) for lines in pictures], steps)).all()


def test_it_learns_which_of_a_steps_words_the_picture_shows():
    """Here, against what ships, it is the first. The last is on another step's picture."""
    random = np.random.default_rng(0)

    def guide(number):
        names = ["".join(random.choice(list("bcdfgh"), 7)) for _ in range(4)]
        other = np.roll(names, random.integers(1, 4))
        steps = [Instruction("", f"{own} comes first. Leave {last}") for own, last in zip(names, other, strict=True)]
        return ReadGuide(str(number % 4), steps, list(map(screen, names)), np.arange(4))

    learned, unseen = Grounding(learn_grounding(list(map(guide, range(24))))), guide(0)
    found = scores(unseen.screens, [step.text for step in unseen.steps], grounding=learned)
    assert found.argmax(1).tolist() == [0, 1, 2, 3]
