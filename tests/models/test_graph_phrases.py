from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stepsight.models.tmeg.graph.phrases import is_english, noun_phrases


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("Place the dough on a tray, then cut the strawberries.", ["dough", "tray", "strawberries"]),
        ("PLACE DOUGH IN PAN", ["dough", "pan"]),
        ("Carefully press the switch and place it in a safe place.", ["switch", "safe place"]),
        ("Roll out the sugar cookie dough", ["sugar cookie dough"]),
        ("Heat the solder. See https://example.com/iron", ["solder"]),
        ("Mix well", []),
        ("", []),
    ],
)
def test_an_imperative_is_no_noun(text, phrases):
    assert [phrase.words for phrase in noun_phrases(text)] == phrases


def test_an_entity_is_the_singular_of_the_last_noun():
    found = noun_phrases("Wash the fresh strawberries, the knives and a strawberry.")
    assert [phrase.entity for phrase in found] == ["strawberry", "knife", "strawberry"]


@pytest.mark.parametrize(
    "text", ["Coloca la masa en una bandeja y corta las fresas.", "Den Teig ausrollen", "把面团放在烤盘上"]
)
def test_other_languages_are_told_from_english(text):
    assert not is_english([text])
    assert is_english(["Place the dough on a tray.", "12"])


@given(st.lists(st.sampled_from(["the", "red", "bowl", "cut", "\n", "'s", "İ", "-", "."]) | st.text(max_size=4)))
def test_phrases_lie_in_order_inside_any_text(words):
    text = " ".join(words)
    found = noun_phrases(text)
    assert all(0 <= phrase.start < phrase.end <= len(text) and phrase.entity for phrase in found)
    assert all(a.end <= b.start for a, b in pairwise(found))
