"""The entity graph on screenshots, where the recognised lines are the objects."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_graph import Planted, accuracy, fit, photo, read_planted_screenshots, screenshot, steps, tiny_model

from stepsight.features.ocr.reader import TextLine
from stepsight.models.puzzle import Puzzle
from stepsight.models.tmeg import learned_grounding
from stepsight.models.tmeg.graph.edges import Modal, Temporal, entity_graph
from stepsight.models.tmeg.graph.entity_weights import Grounded, Recurring, grounded_weights, recurring_weights
from stepsight.models.tmeg.graph.screens import Screen, groundings
from stepsight.models.tmeg.graph.selection import ranked_phrases
from stepsight.models.tmeg.graph.text import phrase_nodes
from stepsight.models.trainable import Example
from stepsight.question import Task

TEXTS = ("Open the menu and click Create volume.", "Now enter a name for the disk.", "Open the menu, then Save.")
SHOTS = [screenshot("Menu", "Help", "+ Create volume"), screenshot("Menu", "Help", "Your disk is new"), photo()]


@pytest.fixture(autouse=True)
def planted(monkeypatch):
    read_planted_screenshots(monkeypatch)


def screen(*lines):
    return Screen.of([TextLine(text, (0, 0, 1, 1), 1.0) for text in lines])


def grounded(texts, *lines):
    found = (each.mention for each in groundings(texts, screen(*lines)))
    return {(step, texts[step][phrase.start : phrase.end]) for step, phrase in found}


@pytest.mark.parametrize(
    "line", ["Create volume", "CREATE VOLUMES", "Createvolume", "Create vo1ume", "Q Create volume"]
)
def test_a_label_is_grounded_however_it_is_read(line):
    assert (0, "Create volume") in grounded(TEXTS, line)


def test_a_noun_phrase_is_grounded_within_a_line_and_a_part_of_a_word_is_not():
    assert grounded(TEXTS, "Your disk is new", "Sav", "ame", "7") == {(1, "disk")}


def test_a_line_of_function_words_is_no_entity():
    texts = ("To send it, go to the list and click Send to.",)
    assert grounded(texts, "To", "to the", "And", "Send to") == {(0, "Send to")}


def test_labels_are_grounded_in_a_language_without_a_tagger_or_spaces():
    assert grounded(("点击创建卷按钮", "然后保存"), "保存", "取消") == {(1, "保存")}


@given(st.lists(st.text("ab 1l.é字", max_size=12), min_size=1, max_size=3), st.lists(st.text("ab 1l字", max_size=6)))
def test_any_grounding_marks_the_letters_that_its_line_holds(texts, lines):
    shown = screen(*lines)
    for each in groundings(tuple(texts), shown):
        step, phrase = each.mention
        assert 0 <= phrase.start < phrase.end <= len(texts[step])
        assert each.label in shown.labels[each.line]


def test_a_recurring_entity_is_the_last_to_be_left_out():
    texts = ("Put the eggs and the salt in the bowl.", "Add the milk to the bowl.")
    assert [p.entity for p in phrase_nodes(ranked_phrases(texts, (), True), 2).phrases] == ["bowl", "bowl"]


@pytest.mark.parametrize("name", ["tmeg", "tmeg-original"])
def test_with_little_room_the_nodes_that_have_edges_are_kept(name):
    room = {"most_phrases": 3} if name == "tmeg" else {"most_tokens": 9}
    model = tiny_model(name, "cpu", lines_per_screenshot=2, **room)
    nodes = model.read(steps(*TEXTS), SHOTS, [], Planted())
    assert [phrase.words for phrase in nodes.text.phrases] == ["create volume", "disk", "menu"]
    assert [own.texts for own in nodes.photos] == [("+ Create volume", "Help"), ("Your disk is new", "Help"), ()]
    graph = entity_graph(nodes.text, nodes.photos, nodes.named, model.config)
    pairs = np.argwhere(np.triu(graph.modal) == Modal.INTER_NODE)
    assert [(nodes.text.steps[word], graph.photo_of[line]) for word, line in pairs] == [(0, 0), (1, 1)]
    assert graph.photo_of[np.argwhere(graph.temporal == Temporal.OBJECT_NODE)].tolist() == [[0, 1], [1, 0]]


def test_a_label_weighs_less_the_more_screens_and_steps_have_it():
    def weights(texts, *screens):
        return grounded_weights(texts, screens)[0, :, Grounded.LABELS]

    alone = weights(("Save", "Quit"), screen("Save"), None)
    assert alone[0] > alone[1] == 0
    assert 0 < weights(("Save", "Quit"), screen("Save"), screen("Save"))[0] < alone[0]
    assert 0 < weights(("Save", "Save"), screen("Save"), None)[0] < alone[0]


def test_screens_weigh_by_the_labels_that_they_share():
    shared = recurring_weights(TEXTS, [screen("Menu", "Help"), screen("Menu"), screen("Other"), None])
    assert (shared[0, :, Recurring.LABELS] > 0).tolist() == [False, True, False, False]


def test_the_entity_ablation_leaves_the_siglip_and_intra_modal_edges():
    puzzle = Puzzle(Task.VISUAL_ORDERING, steps(*TEXTS), (), (tuple(SHOTS),))
    whole, ablated = (tiny_model("tmeg", "cpu", entity_edges=on).collate([puzzle], Planted()) for on in (True, False))
    assert (ablated["edges"] == (whole["edges"] == Modal.INTRA) * Modal.INTRA).all()
    assert whole["edges"].max() > Modal.INTRA
    for name, entities in (("across", len(Grounded) + learned_grounding.WEIGHTS), ("among", len(Recurring))):
        assert whole[name][..., -entities:].any()
        assert not ablated[name][..., -entities:].any()
        assert ablated[name][..., :-entities].equal(whole[name][..., :-entities])


def test_the_learned_grounding_links_a_screenshot_to_its_step_and_a_photo_to_none():
    pictures = [screen("Your disk is new").read, (), screen("Help", "Create volume").read]
    weights = learned_grounding.LearnedGrounding().weights(pictures, steps(*TEXTS))
    assert weights[[0, 2], :, 0].argmax(1).tolist() == [1, 0]
    assert not weights[1].any()


def test_a_checkpoint_keeps_its_grounding_when_the_default_is_trained_anew(monkeypatch):
    def weights(grounding):
        return grounding.weights([screen("Menu", "Create volume").read, screen("Disk").read], steps(*TEXTS))

    stored, shipped = learned_grounding.LearnedGrounding(), learned_grounding.shipped_weights()
    no_words = {f"grounding_{name}": shipped[f"grounding_{name}"][:1] for name in ("frequencies", "vocabulary")}
    no_words["grounding_vocabulary"] = no_words["grounding_vocabulary"][:0]
    monkeypatch.setattr(learned_grounding, "shipped_weights", lambda: shipped | no_words)
    later = learned_grounding.LearnedGrounding()
    assert not np.allclose(weights(later), weights(stored))
    later.load_state_dict(stored.state_dict())
    np.testing.assert_array_equal(weights(later), weights(stored))


@pytest.mark.slow
def test_the_original_learns_which_screen_a_step_names_by_its_entity_edges_alone():
    def cloze(draw):
        labels = ["z" + "".join(draw.choices("bcdfgkmptvz", k=5)) for _ in range(4)]  # unknown to the tokenizer
        answer, choices = draw.randrange(4), tuple((screenshot(label),) for label in labels)
        return Example(Puzzle(Task.VISUAL_CLOZE, steps(f"Now press the {labels[answer]}."), (None,), choices), answer)

    def learned(**ablation):
        draw, model = random.Random(0), tiny_model("tmeg-original", "cpu", **ablation)
        model.initialize([cloze(draw)], Planted())
        fit(model, (model.training_batch([cloze(draw) for _ in range(8)], Planted()) for _ in range(30)))
        return accuracy(model, [cloze(draw) for _ in range(60)])

    assert learned() > 0.9
    assert learned(entity_edges=False) < 0.45
