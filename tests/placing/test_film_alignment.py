import numpy as np
import pytest

from stepsight.placing.video.alignment import best_scenes, chances_of, confidences, stretches


@pytest.mark.parametrize("seed", range(25))
def test_stills_are_in_order_each_inside_its_own_stretch_and_at_its_pin(seed):
    chance = np.random.default_rng(seed)
    scenes, steps = chance.integers(1, 12), chance.integers(1, 6)
    scene, step = int(chance.integers(scenes)), int(chance.integers(steps))
    chances = chances_of(chance.normal(0, 3, (scenes, steps + 1)), chance.normal(0, 1, (scenes + 1, 4)), {scene: step})
    best = best_scenes(chances, chance.uniform(-0.05, 0.05, scenes), chance.uniform(0.1, 9, scenes))
    own = stretches(chances, best)
    assert chances[scene, step] == pytest.approx(1) and step in best
    assert list(best) == sorted(best) and all(best[step] in own[step] for step in best)
    in_turn = [scene for step in best for scene in own[step]]
    assert in_turn == sorted(set(in_turn))


def test_a_scene_at_the_edge_of_its_stretch_is_less_sure_but_a_pinned_one_is_certain():
    sure = confidences(np.array([[0.8, 0, 0.2]] * 3 + [[0, 1, 0]]))
    assert sure[0, 0] == sure[2, 0] < 0.7 < sure[1, 0] < 0.8 and sure[3, 1] == 1


@pytest.mark.parametrize(
    ("seconds", "chance", "found"), [(0.3, 0.7, [0, 2]), (3, 0.7, [0, 1, 2]), (0.3, 0.9, [0, 1, 2])]
)
def test_a_step_with_only_a_doubtful_moment_gets_no_still(seconds, chance, found):
    chances = np.array([[1, 0, 0, 0], [1 - chance, chance, 0, 0], [0, 0, 1, 0]])
    assert list(best_scenes(chances, np.zeros(3), np.array([5, seconds, 5]))) == found


def test_a_pin_against_the_order_gives_way_to_the_others():
    chances = chances_of(np.zeros((4, 4)), np.zeros((5, 4)), {0: 2, 1: 0, 2: 1})
    assert chances[:3].argmax(1).tolist() == [3, 0, 1]
