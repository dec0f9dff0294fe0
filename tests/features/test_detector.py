from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tiny_graph import tiny_detector
from toy import tiny_bert
from transformers import AutoTokenizer, OwlViTForObjectDetection

from stepsight.errors import StepsightError
from stepsight.features.boxes import iou, suppress_overlaps
from stepsight.features.detector import Detector, phrase_scores
from stepsight.features.encoder import Runtime

PHOTO = Image.fromarray(np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8))


def test_cached_arrays_give_the_boxes_and_scores_of_transformers():
    detector, phrases = Detector(tiny_detector(), Runtime(), 768), ["the bowl", "wire"]
    pixels = detector.preprocess(PHOTO)
    [found] = detector.encode([pixels])
    tokens = AutoTokenizer.from_pretrained(tiny_detector())(phrases, padding=True, return_tensors="pt")
    with torch.no_grad():
        reference = OwlViTForObjectDetection.from_pretrained(tiny_detector())(
            tokens["input_ids"], torch.from_numpy(pixels[None]), tokens["attention_mask"]
        )
    centres, sizes = np.split(reference.pred_boxes[0].numpy(), 2, axis=1)
    overlaps = iou(found["boxes"], np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1))
    assert overlaps.max(1) == pytest.approx(np.ones(36), abs=1e-3)
    vectors = np.stack([arrays["vector"] for arrays in detector.phrases.encode(phrases)])
    expected = reference.logits[0, overlaps.argmax(1)].sigmoid().T.numpy()
    assert phrase_scores(vectors, found["classes"], found["calibration"]) == pytest.approx(expected, abs=1e-3)


def test_boxes_of_a_small_input_span_the_whole_photo():
    detector = Detector(tiny_detector(), Runtime(), 96)
    [found] = detector.encode([detector.preprocess(PHOTO)])
    assert found["boxes"][:, :2].min() < 0.2
    assert found["boxes"][:, 2:].max() > 0.8
    assert (np.diff(found["scores"]) <= 0).all()


def test_a_size_or_a_model_that_cannot_work_is_refused():
    detector = Detector(tiny_detector(), Runtime(), 100)
    with pytest.raises(StepsightError, match="multiple of 32 px up to 768, not 100"):
        detector.encode([detector.preprocess(PHOTO)])
    with pytest.raises(StepsightError, match="not an OWL-ViT"):
        _ = Detector(tiny_bert(), Runtime(), 96).widths


def test_iou():
    others = np.array([[0, 0, 1, 1], [0.25, 0, 0.75, 1], [0.5, 0, 1, 1], [0, 0, 0, 0]])
    assert iou(np.array([[0, 0, 0.5, 1]]), others)[0] == pytest.approx([0.5, 1 / 3, 0, 0])


@given(st.integers(0, 1000))
def test_a_box_is_suppressed_only_by_a_better_one_that_is_kept(seed):
    random = np.random.default_rng(seed)
    boxes, scores = np.sort(random.random((12, 2, 2)), 1).reshape(12, 4), random.random(12)
    kept, overlaps = suppress_overlaps(boxes, scores, 0.3, 12), iou(boxes, boxes)
    assert all(overlaps[pair] <= 0.3 for pair in combinations(kept, 2))
    assert all(any(overlaps[n, k] > 0.3 and scores[k] >= scores[n] for k in kept) for n in range(12))
