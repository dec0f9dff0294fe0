"""Sets the weights of `models/judged/fusion.py` on the recorded answers for training guides.

python -m benchmarks.judge.tune DATA/corpus/train

It lowers the log-loss of the true step, repair or choice, and the wrong results, which alone would be too coarse.
Spoilt answers count too, with the trust that they earn in the exam, so that the weights suit a weaker judge.
"""

import argparse
from collections import defaultdict
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.judge.cases import PLACING, RECORDED, SIZES, Cases
from benchmarks.judge.spoiling import write_spoilt
from stepsight.align.arrays import log_normalised
from stepsight.align.repairs import log_chances
from stepsight.checking.checker import Checker
from stepsight.checking.decision import DEFAULT_THRESHOLD
from stepsight.checking.repairs import likeliest_repairs
from stepsight.features.judge.session import Session
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.formats.guides_file import read_guides_file
from stepsight.formats.sites.settings import SiteSettings
from stepsight.models.judged.fusion import WEIGHTS
from stepsight.models.judged.model import JudgedAffinityModel
from stepsight.models.puzzle import blind, instructions
from stepsight.placing.placer import Placer
from tools.train_ordered import with_probes_from

SPOILT = {0: 1.0, 0.25: 0.25}  # how much the loss counts with each share of spoilt answers
UNTOUCHED = 5  # an untouched guide counts so many times, since most real ones are
WRONG = 4  # what a wrong result costs beyond its log-loss, which alone would trade right steps for caution
FACTORS = (1.5, 1 / 1.5)
_LEAST = 1e-3  # a few of the corpus's labels are wrong


class Training:
    def __init__(self, split, folder):
        cases = self.cases = Cases(split, SIZES["train"])
        cases.write(folder)
        self.features, drawn = Features(), {guide["id"] for guide in cases.guides["quiet"]}
        others = [guide for guide in read_guides_file(split / "guides.jsonl") if guide.id not in drawn]
        self.local = remembering(with_probes_from(others, self.features))
        guides = {task: list(read_guides_file(folder / f"{task}.jsonl")) for task in cases.guides}
        self.rolls = [(task, guide) for task in PLACING for guide in guides[task]]
        checker = Checker(self.local, DEFAULT_THRESHOLD, SiteSettings())
        published = [
            (task, guide.id, checker.examination(guide, self.features).comparison)
            for task in ("swapped", "misplaced", "foreign", "quiet")
            for guide in guides[task]
        ]
        recorded = JudgedAffinityModel(self.local, Session(Judge(answers=RECORDED), lambda _: None))
        self.published = [case for case in published if self._review(recorded, case[2]).judged]
        print(f"Left out, with no recorded answer: {len(published) - len(self.published)} of {len(published)} checks")
        self.questions = read_questions(folder / "questions.json", folder / "images")
        self.sessions = {}
        for share in SPOILT:
            write_spoilt(RECORDED, file := folder / f"spoilt-{share}", share)
            self.sessions[share] = Session(Judge(answers=file))
        self._placing, self._checking, self._answering = map(cache, (self._placing, self._checking, self._answering))

    def outcomes(self, weights, share):
        """For each task, (the chance given to the truth, whether it went right) of each case."""

        def only(*names):
            """So that a job is not run again for a weight that it does not read."""
            own = replace(WEIGHTS, **{name: getattr(weights, name) for name in (*names, "doubt")})
            return self.sessions[share], own

        return {
            **self._placing(*only("steps", "foreign", "local")),
            **self._checking(*only("published_steps", "foreign", "published_local")),
            **self._answering(*only("questions")),
        }

    def _placing(self, session, weights):
        model, found = JudgedAffinityModel(self.local, session, weights), defaultdict(list)
        for task, guide in self.rolls:
            pictures = list(map(self.features.picture, guide.loose_photos))
            placer = Placer(instructions(guide.steps), pictures, model, self.features, in_order=task == "in_order")
            for photo, said in zip(guide.loose_photos, placer.solve(), strict=True):
                step = self.cases.true_steps[guide.id, photo.name] - 1
                found[task].append((said.chances[step], said.step == step))
        return found

    def _checking(self, session, weights):
        model, found = JudgedAffinityModel(self.local, session, weights), defaultdict(list)
        for task, name, shown in self.published:
            found[task].append(self._checked(model, task, name, shown))
        return found

    def _answering(self, session, weights):
        model, found = JudgedAffinityModel(self.local, session, weights), defaultdict(list)
        scores = model.choice_scores([blind(question, self.features) for question in self.questions], self.features)
        for question, of_choices in zip(self.questions, scores, strict=True):
            chance = np.exp(log_normalised(of_choices))[question.answer]
            found["questions"].append((chance, of_choices.argmax() == question.answer))
        return found

    def _review(self, model, shown):
        pictures = [self.features.picture(use.photo) for use in shown.uses]
        return model.review(shown.steps, list(zip(shown.at.tolist(), pictures, strict=True)), self.features)

    def _checked(self, model, task, name, shown):
        evidence, at = self._review(model, shown), shown.at
        flagged = {repair.photo for repair in likeliest_repairs(evidence, at, DEFAULT_THRESHOLD)}
        untouched, repairs = log_chances(evidence.fit, evidence.cover, evidence.links, np.eye(len(shown.steps))[at])
        if task == "quiet":
            return np.exp(untouched), not flagged
        planted = [row for row, use in enumerate(shown.uses) if use.photo.name in self.cases.faults[task][name]]
        wrong = 2 * np.exp(repairs.swap).sum(1) + np.exp(repairs.move).sum(1) + np.exp(repairs.remove)
        return wrong[planted].max(initial=0), not flagged.isdisjoint(planted)

    def loss(self, weights):
        return sum(
            counts * (UNTOUCHED if task == "quiet" else 1) * np.mean([cost(*case) for case in found])
            for share, counts in SPOILT.items()
            for task, found in self.outcomes(weights, share).items()
        )

    def report(self, weights):
        print(weights)
        for share in SPOILT:
            figures = (
                f"{task} {100 * np.mean(found, 0)[1]:.1f}" for task, found in self.outcomes(weights, share).items()
            )
            print(f"  {share:4.0%} spoilt:", *figures, sep="  ", flush=True)


def cost(chance, is_right):
    return -np.log(_LEAST + chance) + WRONG * (not is_right)


def remembering(model):
    """The local scores do not change with the weights."""
    for name in ("evidence", "affinity", "choice_scores"):
        kept = cache(getattr(model, name))
        setattr(model, name, lambda *given, kept=kept: kept(*(tuple(v) if isinstance(v, list) else v for v in given)))
    return model


def descend(loss, weights):
    """One weight at a time, for as long as that gains a hundredth."""
    while True:
        start = weights
        for name in asdict(weights):
            tried = (replace(weights, **{name: round(getattr(weights, name) * factor, 3)}) for factor in FACTORS)
            weights = next((one for one in tried if loss(one) < loss(weights) - 0.01), weights)
        if weights == start:
            return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        training = Training(args.split, Path(folder))
        training.report(WEIGHTS)
        training.report(descend(cache(training.loss), WEIGHTS))


if __name__ == "__main__":
    main()
