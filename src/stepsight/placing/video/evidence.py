"""What speaks for each scene's step, as the log-weights that the ordered alignment takes.

A film is no camera roll: its scenes are many and alike, and it has a clock, cuts and idle stretches. So the model's fit
is one cue among several. `benchmarks/video/tune.py` fits their weights, for screens and for cameras, on real films.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from stepsight.align.arrays import logsumexp
from stepsight.features.encoder import Array, unit
from stepsight.features.ocr.reader import OCR, has_engine, text_lines
from stepsight.features.store import Features
from stepsight.models.base import AffinityModel, Reading
from stepsight.models.puzzle import Instruction
from stepsight.placing.video.activity import nearness
from stepsight.placing.video.footage import Footage
from stepsight.placing.video.merging import spanning
from stepsight.placing.video.narration import Narration
from stepsight.placing.video.scenes import Scene, vectors_of
from stepsight.placing.video.shots import merits
from stepsight.placing.video.vocabulary import Vocabulary, capped, terms

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
Weights = Mapping[str, Mapping[str, float]]
"""For "screen" and for "camera", each cue's."""

_STAY, _NEXT = 0, 1
_SKIPPED = np.array([0, 0, 1, 2])  # steps, for each column of the gaps
_UNSURE = 4.0  # what a model claims beyond this counts in full, as when a judge has answered
_ANOTHER_CLIP = 3.0
_ONE_CLIP_EACH = 4.0
_LOOKS, _LATER = 0.06, 0.02
_NOISE = 1.0  # of 255
_SAME_LOOK = 0.005  # one less a cosine
_AT_REST = 0.9  # of the seconds before and after the job do not count on its clock
_FADE = 1.1  # seconds
_OPENING, _CLOSING = 0.05, 0.08  # shares of the film


@dataclass(frozen=True)
class Cues:
    """By name. Shapes are as in `align.chain`, and the weighted cues are added to `fit` and `gaps`."""

    of_fit: dict[str, Array]
    of_gaps: dict[str, Array]
    fit: Array
    gaps: Array
    is_screen: Array
    judged: bool | None

    def without_the_clock(self) -> "Cues":
        """For as long as it is open which of the steps the film shows."""
        return replace(self, of_fit={name: cue for name, cue in self.of_fit.items() if name != "time"})

    def weighed(self, weights: Weights | None = None) -> tuple[Array, Array]:
        weights = weights or _shipped_weights()

        def total(cues: Mapping[str, Array], is_screen: Array) -> Array:
            own = (np.where(is_screen, weights["screen"][name], weights["camera"][name]) for name in cues)
            return np.sum([weight[:, None] * cue for weight, cue in zip(own, cues.values(), strict=True)], 0)

        to_the_end = np.append(self.is_screen, self.is_screen[-1])
        return self.fit + total(self.of_fit, self.is_screen), self.gaps + total(self.of_gaps, to_the_end)


@cache
def _shipped_weights() -> Weights:
    return json.loads(WEIGHTS_FILE.read_text())


def cues_of(
    scenes: Sequence[Scene], steps: Sequence[Instruction], footage: Footage, model: AffinityModel, features: Features
) -> Cues:
    pictures = [scene.picture for scene in scenes]
    features.prepare(model.affinity_needs(steps, pictures))
    evidence = model.evidence(steps, pictures, features, Reading.IN_ORDER)
    fit = evidence.fit.astype(float)
    below_best = fit[:, :-1] - fit[:, :-1].max(1, keepdims=True)
    modest, foreign = below_best.clip(-_UNSURE), fit[:, -1] - logsumexp(fit[:, :-1])
    is_screen = np.array([scene.is_screen for scene in scenes])
    stray = 2 * (foreign - _UNSURE / 2).clip(0) + ~is_screen * _strays(scenes, foreign, footage)
    sure = np.column_stack([below_best - modest, stray])
    shown = modest - modest.mean(1, keepdims=True)
    idle = {"idle": np.ones(len(scenes)), "foreign": foreign.clip(-_UNSURE, _UNSURE), **_idleness(scenes, footage)}
    at_work = 1 - _AT_REST * np.maximum(idle["at_rest_before"], idle["at_rest_after"])
    at_steps = {
        "model": shown - shown.mean(0),  # a step that suits every scene tells nothing
        "time": _by_the_clock(scenes, at_work, steps, footage),
        **_words_on_screen(scenes, steps, features),
    }
    vectors = vectors_of(pictures, [scene.best for scene in scenes], footage, model, features)
    turns = {"next": np.ones(len(scenes)), "change": _changes(vectors), "cut": _cuts(scenes, footage)}
    of_fit = {name: np.pad(cue, ((0, 0), (0, 1))) for name, cue in at_steps.items()}
    of_fit |= {name: np.pad(cue[:, None], ((0, 0), (len(steps), 0))) for name, cue in idle.items()}
    of_gaps = {name: _on_going_on(cue) for name, cue in turns.items()}
    of_gaps["skip"] = np.tile(_SKIPPED, (len(scenes) + 1, 1))
    said = Narration(footage, steps).log_weights([scene.samples for scene in scenes])
    own_clip, between_clips = _of_clips(scenes, len(steps), footage)
    return Cues(of_fit, of_gaps, sure + said + own_clip, between_clips, is_screen, evidence.judged)


def seconds_of(scenes: Sequence[Scene], footage: Footage) -> Array:
    return np.array([footage.seconds(scene.samples) for scene in scenes])


def looks_of(scenes: Sequence[Scene], footage: Footage) -> Array:
    """Among a step's scenes, this weighs against the chance that one is the step's at all: sharp, lasting and late."""
    seconds = seconds_of(scenes, footage)
    around = (spanning(scenes[max(n - 2, 0)].samples, scenes[: n + 3][-1].samples) for n in range(len(scenes)))
    merit = [0 if s.is_screen else merits(footage, own, [s.best])[0] for s, own in zip(scenes, around, strict=True)]
    looks = merit + np.log(seconds) / 2
    return _LOOKS * (looks - np.median(looks) + _UNSURE).clip(0, 2 * _UNSURE) + _LATER * np.linspace(0, 1, len(scenes))


def _strays(scenes: Sequence[Scene], foreign: Array, footage: Footage) -> Array:
    """From a camera: what is far more foreign than the rest of its film, and the fades to it and back."""
    strays = 2 * (foreign - np.median(foreign) - _UNSURE).clip(0)
    is_brief = seconds_of(scenes, footage) < _FADE
    beside = np.pad(strays, 1)
    return np.maximum(strays, is_brief * np.maximum(beside[:-2], beside[2:]))


def _on_going_on(cue: Array) -> Array:
    """As gaps. It is charged to staying, since every alignment has to leave the start."""
    gaps = np.zeros((len(cue) + 1, len(_SKIPPED)))
    gaps[1:-1, _STAY] = -cue[1:]
    return gaps


def _of_clips(scenes: Sequence[Scene], steps: int, footage: Footage) -> tuple[Array, Array]:
    """Fit and gaps. People stop recording between steps. With as many clips as steps, they did so between all."""
    clips = np.array([footage.reels.index(footage.reel(scene.best)) for scene in scenes])
    fit = np.zeros((len(scenes), steps + 1))
    gaps = _on_going_on(_ANOTHER_CLIP * (np.diff(clips, prepend=0) > 0))
    if len(footage.reels) == steps > 1:
        fit[:, :-1] -= _ONE_CLIP_EACH * (clips[:, None] != np.arange(steps))
        gaps[:, _NEXT + 1 :] -= _ANOTHER_CLIP
    return fit, gaps


def _by_the_clock(scenes: Sequence[Scene], at_work: Array, steps: Sequence[Instruction], footage: Footage) -> Array:
    """How near a scene is to where a step would be if the steps shared the film, the wordy ones getting more."""
    seconds = seconds_of(scenes, footage)
    lengths = np.array([len(step.words) + 40 for step in steps]) ** 0.5
    if len(footage.reels) == len(steps):
        seconds, lengths = seconds / [footage.reel(scene.best).clip.length for scene in scenes], np.ones(len(steps))
    now, due = ((np.cumsum(own) - own / 2) / own.sum() for own in (seconds * at_work, lengths))
    near = -np.log1p(np.square(now[:, None] - due) * (len(steps) + 1) / (due * (1 - due) + 0.05))
    return near - near.max(1, keepdims=True)


def _words_on_screen(scenes: Sequence[Scene], steps: Sequence[Instruction], features: Features) -> dict[str, Array]:
    """Most of a screen stays from step to step. What tells is what has come, and what is used."""
    is_read = [scene.is_screen and has_engine() for scene in scenes]
    features.prepare((OCR, scene.picture) for scene, read in zip(scenes, is_read, strict=True) if read)
    lines = [text_lines(scene.picture, features) if read else [] for scene, read in zip(scenes, is_read, strict=True)]
    shown = [{term for line in own for term in terms(line.text)} for own in lines]
    used = [
        {term for line in own if nearness(scene.activity, line.box) for term in terms(line.text)}
        for scene, own in zip(scenes, lines, strict=True)
    ]
    came = [set(), *(now - before for before, now in pairwise(shown))]
    vocabulary = Vocabulary(steps)
    return {
        name: capped(np.array(list(map(vocabulary.log_ratios, sets))), _UNSURE)
        for name, sets in {"words_that_came": came, "words_in_use": used}.items()
    }


def _idleness(scenes: Sequence[Scene], footage: Footage) -> dict[str, Array]:
    """A recording begins before the job and ends after it. If it ends as it began, that is the desktop or the bench."""
    samples = [scene.best for scene in scenes]
    thumbnails = footage.thumbnails[samples].astype(np.float32)
    from_first, from_last = (np.abs(thumbnails - thumbnails[end]).mean((1, 2, 3)) for end in (0, -1))
    near_first, near_last = ((1 - 4 * own / (own.max() + _NOISE)).clip(0) for own in (from_first, from_last))
    returns = near_first[-1] * (from_first.max() > _NOISE and len(footage.reels) == 1)
    seconds = footage.ends - footage.times
    elapsed = (np.cumsum(seconds) - seconds)[samples] / seconds.sum()
    return {
        "opening": _UNSURE * np.exp(-elapsed / _OPENING),
        "closing": _UNSURE * np.exp((elapsed - 1) / _CLOSING),
        "at_rest_before": returns * np.minimum.accumulate(near_first),
        "at_rest_after": returns * np.minimum.accumulate(near_last[::-1])[::-1],
    }


def _changes(vectors: Array) -> Array:
    """How far the two scenes before each one's start are from the two after it, against the film's usual change."""
    cosines = [
        unit(vectors[max(n - 2, 0) : n].sum(0)) @ unit(vectors[n : n + 2].sum(0)) for n in range(1, len(vectors))
    ]
    changes = np.log(_SAME_LOOK + 1 - np.array(cosines))
    return np.append(0, changes - np.median(changes) if cosines else [])


def _cuts(scenes: Sequence[Scene], footage: Footage) -> Array:
    """How far all of the picture jumps at once as a scene begins."""
    jumps = _NOISE + np.array(
        [0, *(np.median(np.abs(b.astype(np.int16) - a)) for a, b in pairwise(footage.thumbnails))]
    )
    starts = [scene.samples.start for scene in scenes]
    return np.log([jumps[start] / np.median(jumps[max(start - 3, 0) : start + 4]) for start in starts]).clip(0, 3)
