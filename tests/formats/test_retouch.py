import numpy as np
from PIL import Image

from stepsight.formats.media.retouch import Retouch

WHITE = Image.new("RGB", (200, 100), "white")


def test_boxes_and_covers_count_from_the_whole_picture_and_not_from_the_crop():
    retouch = Retouch(crop=(0.5, 0, 1, 1), boxes=((0.6, 0.1, 0.7, 0.3),), covers=((0.801, 0.505, 0.899, 0.595),))
    pixels = np.asarray(retouch.applied(WHITE))
    assert pixels.shape == (100, 100, 3)
    assert np.argwhere(pixels.sum(2) == 0)[[0, -1]].tolist() == [[50, 60], [59, 79]]
    assert (pixels[11:29, 21:39] == 255).all() and pixels[20, 19, 1] < 100
    assert np.asarray(WHITE).min() == 255


def test_a_box_without_area_or_past_the_edge_still_gives_a_picture():
    for box in [(1, 1, 1, 1), (0, 0, 0, 0), (-1, -1, 2, 2)]:
        assert min(Retouch(box, (box,), (box,)).applied(WHITE).size) >= 1


def test_each_retouch_has_a_tag_of_its_own():
    box = (0.1, 0.1, 0.5, 0.5)
    assert len({each.tag for each in (Retouch(), Retouch(box), Retouch(boxes=(box,)), Retouch(covers=(box,)))}) == 4
