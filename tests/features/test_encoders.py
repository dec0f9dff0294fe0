"""Our vectors against those of transformers, used as its documentation shows."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from stepsight.api.demo import EXAMPLE
from stepsight.errors import StepsightError
from stepsight.features.encoder import Runtime, unit
from stepsight.features.hub import locate
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.siglip import SIGLIP_2, PhotoEncoder, TextEncoder
from stepsight.features.splitting import token_windows
from stepsight.formats.media.photos import load_photo

TEXTS = ["Melt the butter in a pan.", "Tighten the four M3 screws. Do not bend the cable!", "把鸡蛋打散"]
PHOTOS = sorted((EXAMPLE / "photos").iterdir())[:3]
EXACT, TUNED = Runtime(exact=True, device="cpu"), Runtime(device="cpu")


def encode(encoder, inputs):
    return encoder.encode([encoder.preprocess(given) for given in inputs])


@pytest.fixture(scope="module")
def reference():
    folder = locate(SIGLIP_2).folder
    processor, model = (
        transformers.AutoProcessor.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    inputs = processor(
        text=[text.lower() for text in TEXTS],
        images=list(map(load_photo, PHOTOS)),
        padding="max_length",
        max_length=64,
        return_tensors="pt",
    )
    with torch.no_grad():
        output = model(**inputs)
    return output.image_embeds.numpy(), output.text_embeds.numpy()


@pytest.mark.parametrize(("runtime", "photo_cosine", "text_cosine"), [(EXACT, 0.9999, 0.9999), (TUNED, 0.95, 0.99)])
def test_siglip_agrees_with_transformers(real_models, reference, runtime, photo_cosine, text_cosine):
    photos = [arrays["vector"] for arrays in encode(PhotoEncoder(SIGLIP_2, runtime), map(load_photo, PHOTOS))]
    texts = [arrays["vectors"][0] for arrays in encode(TextEncoder(SIGLIP_2, runtime), TEXTS)]
    assert (np.stack(photos) * reference[0]).sum(1).min() > photo_cosine
    assert (np.stack(texts) * reference[1]).sum(1).min() > text_cosine


def test_the_tuned_path_keeps_its_own_entries_and_ignores_the_batch(real_models):
    encoder = PhotoEncoder(SIGLIP_2, TUNED)
    assert encoder.key != PhotoEncoder(SIGLIP_2, EXACT).key
    together, alone = (encode(encoder, map(load_photo, files))[0] for files in (PHOTOS, PHOTOS[:1]))
    assert np.array_equal(together["vector"], alone["vector"])


def test_the_end_of_a_long_step_is_read(real_models):
    filler = "Wait for a while and look out of the window. " * 12
    cake, screw = encode(TextEncoder(SIGLIP_2, TUNED), [f"{filler}Ice the cake.", f"{filler}Tighten the screw."])
    assert np.array_equal(cake["vectors"][0], screw["vectors"][0])
    assert cake["vectors"][-1] @ screw["vectors"][-1] < 0.98


def test_sentence_vectors_agree_with_transformers():
    folder = locate(MINILM).folder
    tokens = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(folder)(**tokens).last_hidden_state
    expected = unit((states * tokens["attention_mask"][..., None]).sum(1).numpy())
    ours = [arrays["vector"] for arrays in encode(SentenceEncoder(str(folder), EXACT), TEXTS)]
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@given(st.text("ab.A \n", max_size=80), st.integers(1, 12))
def test_windows_hold_every_token_in_order(text, room):
    def tokenize(part):
        return [ord(letter) for letter in part if not letter.isspace()]

    windows = token_windows(text, tokenize, room)
    assert [token for window in windows for token in window] == tokenize(text)
    assert max(map(len, windows)) <= room


def test_a_folder_that_is_no_model(tmp_path):
    with pytest.raises(StepsightError, match=r"needs config\.json"):
        locate(str(tmp_path))


@pytest.mark.slow
def test_first_use_without_the_network_is_one_line(tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "stepsight", "place", EXAMPLE / "pancakes.md", EXAMPLE / "photos"]
    done = subprocess.run(command, env=offline, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    [line] = done.stderr.splitlines()
    assert "First use needs the network" in line
