import json
import math
import random
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from tiny_graph import Planted, accuracy, fit, mixed_examples, photo, steps, tiny_model, tiny_settings, tiny_siglip
from toy import records, rows, stepsight, tiny_bert, toy_guides, write_guides, write_records

from stepsight.errors import StepsightError
from stepsight.models.puzzle import Puzzle
from stepsight.models.tmeg.config import OriginalConfig
from stepsight.models.tmeg.fusion import model as fusion
from stepsight.models.tmeg.fusion import token_nodes
from stepsight.models.tmeg.losses import coherence_loss
from stepsight.models.trainable import Example
from stepsight.question import Task


def started(**settings):
    model = tiny_model("tmeg-original", **settings)
    model.initialize(mixed_examples(), Planted())
    return model


@pytest.mark.parametrize("kind", ["Bert", "VisualBert"])
def test_with_zero_biases_the_fusion_layers_equal_the_pretrained_encoder(kind, tmp_path):
    shape = json.loads(transformers.AutoConfig.from_pretrained(tiny_bert()).to_json_string())
    del shape["model_type"]
    reference = getattr(transformers, f"{kind}Model")(getattr(transformers, f"{kind}Config")(**shape)).eval()
    for weight in reference.parameters():
        torch.nn.init.normal_(weight, std=0.5)  # fresh layers are too alike to tell apart
    reference.save_pretrained(tmp_path)
    model = started(start_from=tmp_path, first_bias=0)
    batch = model.collate([mixed_examples()[1].puzzle], Planted())
    states = torch.cat([model.nodes.text(batch), model.nodes.visual(batch)])[batch["nodes"]]
    everything = torch.arange(states.shape[1]).expand(len(states), -1)
    padding = torch.where(batch["is_node"], 0, -torch.inf)[:, None, None]
    expected = reference.encoder(states, attention_mask=padding).last_hidden_state
    assert torch.allclose(model.fuse(batch, everything), expected, atol=1e-4)
    first_step = batch["segments"] == 0
    assert torch.allclose(
        model.nodes.text(batch)[first_step], reference.embeddings(batch["tokens"][first_step][None]), atol=1e-5
    )
    model.modal_bias.data[1, 1, 0] = 3
    assert not torch.allclose(model.fuse(batch, everything), expected, atol=1e-4)


def test_bert_stands_in_only_for_visualbert(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(token_nodes, "VISUALBERT", str(tmp_path))
    assert torch.equal(started(start_from=tmp_path).layers[1].key.weight, started().layers[1].key.weight)
    assert f"start from {tiny_bert()} instead" in caplog.text
    with pytest.raises(StepsightError, match="needs config"):
        started(start_from=tmp_path.parent)


def cloze(guide, given, right, wrong, draw):
    choices = draw.sample([right, *wrong], 1 + len(wrong))
    return Example(Puzzle(Task.VISUAL_CLOZE, guide, (*given, None), tuple((c,) for c in choices)), choices.index(right))


def new_nouns(draw, count):
    """The tokenizer knows none of them."""
    return ["z" + "".join(draw.choices("bcdfgkmptvz", k=4)) + "o" for _ in range(count)]


def recurring_object(draw):
    """The right photo shows the object of the given one. The text names no object."""
    given, *others = new_nouns(draw, 4)
    return cloze(steps("Now fold it."), [photo(given, take=2)], photo(given), list(map(photo, others)), draw)


def named_object(draw):
    """The right photo shows what the text names. No object recurs."""
    named, *others = new_nouns(draw, 4)
    return cloze(steps(f"Now quickly fold the {named}."), [], photo(named), list(map(photo, others)), draw)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "needed", "other"),
    [(recurring_object, "temporal_edges", "modal_edges"), (named_object, "modal_edges", "temporal_edges")],
)
def test_a_task_is_learned_with_its_edges_and_not_without(task, needed, other, tmp_path):
    encoder = Path(shutil.copytree(tiny_bert(), tmp_path / "bert"))  # a head for each type of edge, as real ones have
    transformers.AutoConfig.from_pretrained(encoder, num_attention_heads=4).save_pretrained(encoder)
    settings = {"text_encoder": encoder, "distance_quantile": 0.01, "reasoning_layers": 1, "reasoning_width": 16}

    def learned(**ablation):
        draw = random.Random(0)
        model = tiny_model("tmeg-original", pretrained_rate=5e-3, learning_rate=5e-3, **settings, **ablation)
        fit(model, (model.training_batch([task(draw) for _ in range(8)], Planted()) for _ in range(60)))
        return accuracy(model, [task(draw) for _ in range(100)])

    assert learned() > 0.9
    assert learned(**{other: False}) > 0.9
    assert learned(**{needed: False}) < 0.45


def test_true_steps_reach_the_coherence_loss_and_nothing_else():
    def losses(model):
        examples = mixed_examples()
        moved = [replace(e, true_steps={shot: 3 - step for shot, step in e.true_steps.items()}) for e in examples]
        batches = [model.training_batch(own, Planted()) for own in (examples, moved)]
        assert torch.equal(*map(model, batches))
        return [torch.manual_seed(0) and model.loss(batch).item() for batch in batches]

    assert len(set(losses(started()))) == 2
    assert len(set(losses(started(balance=0)))) == 1


@pytest.mark.parametrize("number", range(3))
def test_one_question_alone_has_eight_negatives(number):
    model = started()
    batch = model.training_batch([mixed_examples()[number]], Planted())
    alike = torch.ones(*batch["has_step"].shape, 2), torch.ones(*batch["has_photo"].shape, 2)
    assert coherence_loss(*alike, batch, model.config).item() == pytest.approx(math.log(1 + 8))


def test_the_coherence_loss_is_equation_4():
    real = torch.ones(1, 3, dtype=torch.bool)
    batch = {"has_step": real[:, :2], "has_photo": real}
    batch |= {"true_steps": torch.tensor([[1, -1, -1]]), "subjects": torch.tensor([[0, 1, 0]])}
    text, photos = torch.tensor([[[0.0, 1], [2, 0]]]), torch.tensor([[[3.0, 4], [4, 3], [1, 0]]])
    expected = -math.log(math.exp(0.6 / 0.07) / (math.exp(0.6 / 0.07) + math.exp(0.8 / 0.07)))
    assert coherence_loss(text, photos, batch, OriginalConfig()).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["tmeg", "visualbert", "prn", "mlmm-trans"])
@pytest.mark.parametrize(
    ("guide", "warning"),
    [
        (steps("Stir.", ""), "have no noun"),
        (steps("把面团放在烤盘上", "切草莓"), "not in English"),
        (steps(*["Cut the board and the paper, then glue them. " * 89] * 20), "1 of 1 guides were shortened"),
        (steps(*["Cut the board."] * 100), "every step stays"),
    ],
    ids=["no noun", "Chinese", "16,000 words", "100 steps"],
)
def test_bad_input_gets_an_answer(name, guide, warning, caplog):
    model = tiny_model(name)
    example = cloze(guide, [photo(label="blank")], photo(label="grey"), [photo("board")], random.Random(0))
    assert np.isfinite(model.choice_scores([example.puzzle], Planted())[0]).all()
    model.loss(model.training_batch([example], Planted())).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
    assert warning in caplog.text or name in ("visualbert", "mlmm-trans")
    assert caplog.text.count("finds no object") == (name in ("tmeg", "visualbert"))


def test_sequences_are_scored_alike_in_one_pass_and_in_several(monkeypatch):
    model, puzzles = started(), [example.puzzle for example in mixed_examples()]
    whole = model.choice_scores(puzzles, Planted())
    monkeypatch.setattr(fusion, "_PAIRS_AT_ONCE", 1)
    assert np.allclose(model.choice_scores(puzzles, Planted()), whole, atol=1e-5)


def test_a_checkpoint_scores_photos_alike_whatever_step_they_came_from(tmp_path):
    guides, data = write_guides(tmp_path / "guides.jsonl", toy_guides(tmp_path, 10)), tmp_path / "data"
    encoders = tiny_settings("prn")
    made = stepsight(
        "questions",
        guides,
        "-o",
        data,
        "--per-guide",
        1,
        "--val",
        0.3,
        "--test",
        0,
        "--format",
        "jsonl",
        *(f"--{k.replace('_', '-')}={v}" for k, v in encoders.items()),
    )
    assert rows(made)
    settings = [
        f"--set={key}={value}"
        for key, value in (tiny_settings("tmeg") | {"epochs": 1, "shared_encoder": tiny_siglip()}).items()
    ]
    assert rows(stepsight("train", "tmeg-original", data, "-o", tmp_path / "model", *settings, "--format", "jsonl"))

    def scores(name, step_of):
        asked = [record for record in records(data / "val.json") if record["task"] != "textual_cloze"]
        told = [r | {"photo_steps": {shot: step_of(n) for shot, n in r["photo_steps"].items()}} for r in asked]
        file = write_records(data / f"val-{name}.json", told)
        return [
            row["scores"] for row in rows(stepsight("answer", file, "--model", tmp_path / "model", "--format", "jsonl"))
        ]

    true = scores("true", lambda step: step)
    assert len(set(true[0])) == 4
    assert scores("false", lambda step: 6 - step) == true


@pytest.mark.parametrize(
    "setting", [{"layers": 3}, {"objects_per_photo": 37}, {"reasoning_heads": 5}, {"temperature": 0}]
)
def test_a_setting_that_cannot_work_is_refused(setting):
    with pytest.raises(StepsightError, match=next(iter(setting))):
        tiny_model("tmeg-original", **setting)
