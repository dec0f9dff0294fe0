"""Fits the weights of a film's cues on the training films, and scores each publisher with weights from the others.

python benchmarks/video/tune.py FILMS [--write]
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accuracy import counts, films_in, page_of, report
from scipy.optimize import minimize

import stepsight
from stepsight.align.chain import log_marginals
from stepsight.api.arguments import model_options
from stepsight.api.jobs import affinity_model
from stepsight.errors import fail
from stepsight.features.store import Features
from stepsight.models.puzzle import instructions
from stepsight.placing.video.alignment import best_scenes, chances_of, confidences
from stepsight.placing.video.evidence import WEIGHTS_FILE, Cues, cues_of, looks_of, seconds_of
from stepsight.placing.video.footage import Footage, open_clips
from stepsight.placing.video.scenes import Cutter

# So few films cannot settle each weight, so they are drawn towards these, and a camera's towards a screen's.
START = {"model": 0.4, "time": 0.3, "idle": -1.5, "foreign": 0.2, "skip": -2.0, "at_rest_before": 3, "at_rest_after": 3}
PULL, PULL_TOGETHER = 0.5, 2.0
IDLE_SHARE = 0.5  # of a step, for each scene that shows none
SMOOTHING = 0.02  # the labels are not exact
DELTA = 1e-4


@dataclass
class Example:
    film: dict
    cues: Cues
    times: np.ndarray
    looks: np.ndarray
    seconds: np.ndarray

    def __post_init__(self):
        steps = self.film["steps"]
        inside = np.array([[s.get("start", 0) <= time < s.get("end", 0) for s in steps] for time in self.times])
        self.truth = np.where(inside.any(1), inside.argmax(1), len(steps))
        self.share = np.bincount(self.truth)[self.truth] ** -1.0  # each step counts once, however many its scenes
        self.share[~inside.any(1)] = self.share[~inside.any(1)].clip(IDLE_SHARE)

    def losses(self, many):
        """For each set of weights."""
        fit, gaps = map(np.stack, zip(*map(self.cues.weighed, many), strict=True))
        right = np.exp(log_marginals(fit, gaps)[:, np.arange(len(self.truth)), self.truth])
        return -np.log(right + SMOOTHING) @ self.share

    def score(self, weights):
        chances = chances_of(*self.cues.weighed(weights), {})
        best, sure = best_scenes(chances, self.looks, self.seconds), confidences(chances)
        found = {step: (self.times[n], sure[n, step]) for step, n in best.items()}
        return counts(found, self.film["steps"])


def example(film, model):
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder, "guide.md")).write_text(page_of([film]))
        steps, features = instructions(next(stepsight.read(page)).steps), Features()
    footage = Footage(open_clips([str(film["folder"] / film["file"])], False, fail), [[]])
    scenes = Cutter(footage, model, features).scenes(len(steps))
    times = footage.times[[scene.best for scene in scenes]]
    return Example(
        film,
        cues_of(scenes, steps, footage, model, features),
        times,
        looks_of(scenes, footage),
        seconds_of(scenes, footage),
    )


def fitted(examples):
    names = [*examples[0].cues.of_fit, *examples[0].cues.of_gaps]
    start = np.array([START.get(name, 0.0) for name in names])

    def weights(values):
        own = zip(("screen", "camera"), values.reshape(2, -1).tolist(), strict=True)
        return {kind: dict(zip(names, row, strict=True)) for kind, row in own}

    def loss(values):
        """With its gradient, by differences: the alignment takes a batch, and a film is of one kind."""
        screen, camera = values.reshape(2, -1)
        away, apart = (screen + camera) / 2 - start, screen - camera
        total = PULL * away @ away + PULL_TOGETHER * apart @ apart
        gradient = np.stack([PULL * away + sign * 2 * PULL_TOGETHER * apart for sign in (1, -1)])
        nudged = [weights(values + np.tile(nudge, 2)) for nudge in DELTA * np.eye(len(names) + 1, len(names))]
        for own in examples:
            *changed, unchanged = own.losses(nudged)
            total += unchanged
            gradient[int(not own.cues.is_screen[0])] += (np.array(changed) - unchanged) / DELTA
        return total, gradient.ravel()

    return weights(minimize(loss, np.tile(start, 2), jac=True, method="L-BFGS-B", options={"maxiter": 25}).x.round(2))


def publisher(example):
    return example.film["repo"].partition("/")[0]


def cross_validated(examples):
    without = {name: fitted([e for e in examples if publisher(e) != name]) for name in set(map(publisher, examples))}
    return [own.score(without[publisher(own)]) for own in examples]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the weights that ship")
    arguments, model = parser.parse_args(), affinity_model("ordered", model_options())
    examples = [example(film, model) for film in films_in(arguments.folder, "train")]
    report("each publisher left out in turn", cross_validated(examples))
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted(examples), indent=2) + "\n")


if __name__ == "__main__":
    main()
