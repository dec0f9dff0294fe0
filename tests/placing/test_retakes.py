import numpy as np
import pytest
from camera import scene
from fakes import ColourModel

from stepsight.features.ocr.reader import TextLine
from stepsight.features.store import Features
from stepsight.formats.media.assets import encoded
from stepsight.guide import Photo, Step
from stepsight.placing import retakes

MENU = ("Home", "Vaults", "Secrets", "Settings")


def screen(*texts, boxed=None):
    return [TextLine(text, (0, 0, 1, 1), 1.0, float(text == boxed)) for text in texts]


@pytest.mark.parametrize(
    ("new", "retaken"),
    [
        (screen("Master encryption keys", "Protection mode"), 1),
        (screen(*MENU, boxed="Secrets"), 2),
        (screen("Monthly invoices", "Download"), None),
    ],
)
def test_where_looks_do_not_tell_the_words_in_the_pictures_do(monkeypatch, new, retaken):
    shown = [screen(*MENU, boxed="Vaults"), screen(*MENU, "Master encryption keys", "Protection mode")]
    shown += [screen(*MENU, boxed="Secrets"), new]
    features = Features()
    pictures = [features.picture(Photo("", data=encoded(scene("red", n), ".png", True))) for n in range(4)]
    monkeypatch.setattr(retakes, "has_engine", lambda: True)
    monkeypatch.setattr(retakes, "OCR", ColourModel().encoder)
    monkeypatch.setattr(retakes, "look_like_screenshots", lambda given, *_: [True] * len(given))
    monkeypatch.setattr(retakes, "text_lines", lambda picture, _: shown[pictures.index(picture)])
    monkeypatch.setattr(retakes, "likenesses", lambda *_: np.tile([2.0, 0.0, 0.2], (1, 3, 1)))
    old = [retakes.OldPicture(picture, ((n, 0),)) for n, picture in enumerate(pictures[:3])]
    chances = retakes.retake_chances(pictures[3:], old, [Step("", "Go on.")] * 3, ColourModel(), features)
    assert retakes.matched(chances).get(0) == retaken
