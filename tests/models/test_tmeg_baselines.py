"""What TMEG and each of its paper's three baselines must do."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_graph import FUSED, GUIDE, Planted, accuracy, fit, mixed_examples, photo, tiny_model
from toy import tiny_bert

from stepsight.models import model_class
from stepsight.models.prn import BiLstm
from stepsight.models.puzzle import Puzzle
from stepsight.models.settings import changed
from stepsight.models.trainable import Example
from stepsight.question import Task

pytestmark = pytest.mark.slow

each_model = pytest.mark.parametrize("name", ["tmeg", "tmeg-original", "visualbert", "prn", "mlmm-trans"])
each_form = pytest.mark.parametrize("form", ["cpu", "pretrained"])


def started(name, **settings):
    """VisualBERT's tiny layers would give nearly one score to everything, so every weight is stirred."""
    model = tiny_model(name, **settings)
    model.initialize(mixed_examples(), Planted())
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return model


@each_model
@each_form
def test_it_overfits_a_tiny_set(name, form):
    own = {"pretrained_rate": 3e-3, "feature_dropout": 0} if name in FUSED else {}
    model, examples = started(name, form=form, learning_rate=3e-3, dropout=0, **own), mixed_examples()
    assert accuracy(model, examples) < 1
    assert accuracy(fit(model, [model.training_batch(examples, Planted())] * 60), examples) == 1


@each_model
@each_form
def test_padding_changes_no_score(name, form):
    model, puzzles = started(name, form=form), [example.puzzle for example in mixed_examples()]
    puzzles[0] = replace(puzzles[0], choices=puzzles[0].choices[:2])
    for puzzle, scores in zip(puzzles, model.choice_scores(puzzles, Planted()), strict=True):
        assert np.ptp(scores) > 1e-4
        assert model.choice_scores([puzzle], Planted())[0] == pytest.approx(scores, abs=1e-5)


@each_model
@each_form
def test_the_order_of_choices_changes_no_score(name, form):
    model = started(name, form=form)
    for puzzle in (example.puzzle for example in mixed_examples(3)):
        scores, backwards = model.choice_scores([puzzle, replace(puzzle, choices=puzzle.choices[::-1])], Planted())
        assert backwards[::-1] == pytest.approx(scores, abs=1e-5)


@each_model
@each_form
def test_it_reads_the_guide(name, form):
    puzzle = mixed_examples()[0].puzzle
    scores, others = started(name, form=form).choice_scores([puzzle, replace(puzzle, steps=GUIDE[::-1])], Planted())
    assert not np.allclose(scores, others, atol=1e-5)


def test_prns_lstm_equals_a_bidirectional_one():
    ours, reference = BiLstm(3, 2), torch.nn.LSTM(3, 2, batch_first=True, bidirectional=True)
    reference.load_state_dict(ours.ahead.state_dict() | {f"{k}_reverse": v for k, v in ours.back.state_dict().items()})
    states, real = torch.randn(1, 6, 3), torch.arange(6)[None] < 4
    expected, (last, _) = reference(states[:, :4])
    assert torch.allclose(ours(states, real)[:, :4], expected, atol=1e-6)
    assert torch.allclose(ours.summary(states, real), last.flatten(), atol=1e-6)


def shaped(folder, **shape):
    """A published encoder's sizes, without its weights."""
    shutil.copytree(tiny_bert(), folder)
    (folder / "config.json").write_text(json.dumps(shape))
    return folder


@pytest.mark.parametrize("name", ["tmeg", "visualbert", "prn", "mlmm-trans"])
def test_the_paper_preset_takes_a_training_step(name, tmp_path):
    bert = {"model_type": "bert", "vocab_size": 30522, "hidden_size": 768, "intermediate_size": 3072}
    bert |= {"num_hidden_layers": 12, "num_attention_heads": 12, "max_position_embeddings": 512}
    settings = {"text_encoder": shaped(tmp_path / "text", **bert)}
    if name in FUSED:
        settings["detector"] = shaped(tmp_path / "photo", model_type="owlvit", projection_dim=512)
        settings["lines_per_screenshot"] = 0
    else:
        settings["photo_encoder"] = shaped(tmp_path / "photo", hidden_sizes=[2048])
    kind = model_class(name)
    model = kind(changed(kind.presets["paper"], settings))
    if name in ("prn", "mlmm-trans"):
        model.word_vectors.normal_()
    right, wrong = (photo(*(f"{label}{n}" for n in range(36)), label=label) for label in "ab")
    example = Example(Puzzle(Task.VISUAL_CLOZE, GUIDE[:2], (None,), ((right,), (wrong,))), 0, {right: 1})
    weight = next(weight for weight in model.parameters() if weight.dim() == 2)
    before = weight.detach().clone()
    fit(model, [model.training_batch([example], Planted())])
    assert all(weight.isfinite().all() for weight in model.parameters())
    assert not torch.equal(weight, before)
