"""How the default model weighs the words in screenshots."""

import json
import logging

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

import stepsight
from stepsight.api.demo import EXAMPLE
from stepsight.features.ocr.reader import OCR, TextLine
from stepsight.features.store import Features
from stepsight.guide import Photo
from stepsight.models.base import Reading
from stepsight.models.ordered import matching, model, screens, terms
from stepsight.models.ordered.model import Ordered, shipped_weights
from stepsight.models.puzzle import Instruction


def matched(pictures, steps, kind, sets=None):
    lines = [[TextLine(text, (0, 0, 1, 0.1), 1) for text in picture] for picture in pictures]
    steps = [Instruction("", step) if isinstance(step, str) else step for step in steps]
    found = matching.matches(terms.shared_terms(lines, steps), np.arange(len(lines)) if sets is None else sets)
    return found[..., matching.KINDS.index(kind)]


def test_a_word_on_every_screen_counts_least():
    pictures = [["Storage", "Network"], ["Storage"], ["Storage"]]
    found = matched(pictures, ["Open Storage.", "Open Network."], "words_anywhere_all")
    assert found[0, 1] > 1.5 * found[0, 0] > 0


def test_only_the_pictures_at_hand_decide_what_is_rare():
    pictures, steps = [["Storage", "Network"], ["Users"], ["Storage"]], ["Open Storage.", "Open Network."]
    drawn = matched(pictures, steps, "words_anywhere_all", np.array([[0, 1]]))
    np.testing.assert_allclose(drawn[0], matched(pictures[:2], steps, "words_anywhere_all"))


@pytest.mark.parametrize(
    ("line", "step"),
    [
        ("+ Create voIume", "Click CREATE VOLUME."),
        ("D Create volume v", "Click Create volume."),
        ("Parametres avances", "Ouvrez « Paramètres avancés »."),
        ("创建存储卷", "然后点击创建存储卷按钮。"),
        ("ボリュームを作成", "「ボリュームを作成」をクリックします。"),
    ],
)
def test_a_label_matches_as_it_is_read(line, step):
    found = matched([[line], ["Cancel"]], [step, "Wait."], "labels_anywhere_all")
    assert (found > 0).tolist() == [[True, False], [False, False]]


@pytest.mark.parametrize(
    "step", [Instruction("", 'now press "apply".'), Instruction("", "now press apply.", terms=("apply",))]
)
def test_quoted_and_marked_words_are_named(step):
    assert (matched([["apply"], ["press"]], [step], "words_anywhere_named") > 0).tolist() == [[True], [False]]


@given(
    st.lists(st.lists(st.text(max_size=12), max_size=3), min_size=1, max_size=3),
    st.lists(st.text(), min_size=1, max_size=3),
)
def test_any_text_gives_finite_matches(pictures, steps):
    for kind in ("labels_share", "runs_large_all"):
        found = matched(pictures, [*steps, *map(" ".join, pictures)], kind)
        assert np.isfinite(found).all()


FORMS = ["Backup schedule", "Proxy address", "Display language", "Billing contact"]
STEPS = [Instruction("", f'Fill in "{label}", and save.') for label in FORMS]


@pytest.fixture
def forms(tmp_path, real_models):
    """Four windows that differ by a few words, too small for the photo encoder to read."""
    features, pictures = Features(), []
    for label in FORMS:
        form = Image.new("RGB", (1200, 400), "white")
        draw = ImageDraw.Draw(form)
        for text, place in {"Settings": (20, 14), label: (40, 100), "Notes": (40, 170), "Save": (1080, 342)}.items():
            draw.text(place, text, "black", ImageFont.load_default(14))
        for box in [(0, 0, 1199, 48), (220, 92, 1150, 128), (220, 162, 1150, 198), (1040, 332, 1150, 368)]:
            draw.rectangle(box, outline="grey")
        form.save(tmp_path / f"{label}.png")
        pictures.append(features.picture(Photo("", tmp_path / f"{label}.png")))
    return pictures, features


@pytest.mark.slow
@pytest.mark.network
def test_screenshots_are_read_and_a_photo_among_them_is_weighed_as_before(forms):
    pictures, features = forms
    pictures.append(features.picture(Photo("", EXAMPLE / "others" / "cactus.jpg")))
    unread = Ordered(weights={name: own for name, own in shipped_weights().items() if "screens" not in name})
    fit, before = (own.evidence(STEPS, pictures, features, Reading.SHUFFLED).fit for own in (Ordered(), unread))
    assert np.exp(fit.diagonal()[:4]).min() > 0.8 > np.exp(before.diagonal()[:4]).min()
    assert np.array_equal(fit[4], before[4])
    assert features.missing((OCR, picture) for picture in pictures) == {OCR: [pictures[4]]}


@pytest.mark.slow
@pytest.mark.network
def test_encode_leaves_the_words_in_the_cache_too(forms, tmp_path):
    _, features = forms
    Image.open(tmp_path / f"{FORMS[0]}.png").resize((1110, 370)).save(tmp_path / "new.png")  # no other test reads it
    needs = [(OCR, features.picture(Photo("", tmp_path / "new.png")))]
    assert features.missing(needs)
    guide = {"steps": [{"text": "Save.", "images": ["new.png"]}]}
    (tmp_path / "guides.jsonl").write_text(json.dumps(guide))
    assert len(list(stepsight.encode(tmp_path / "guides.jsonl"))) == 1
    assert not features.missing(needs)


@pytest.mark.slow
@pytest.mark.network
def test_without_the_engine_it_warns_and_goes_on(forms, monkeypatch, caplog):
    pictures, features = forms
    monkeypatch.setattr(model, "has_engine", lambda: False)
    monkeypatch.setattr(screens, "text_lines", None)
    model._warn_unread.cache_clear()
    with caplog.at_level(logging.WARNING):
        assert Ordered().affinity(STEPS, pictures, features).shape == (4, 5)
    assert "pip install" in caplog.text
