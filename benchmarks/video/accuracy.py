"""Places stills from simulated films, beside cutting each film into equal parts.

python benchmarks/video/accuracy.py DATA/corpus/test --guides 40
python benchmarks/video/accuracy.py DATA/screens/test --guides 20 --screen
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from filming import RATE, film, narration

import stepsight
from stepsight.api.arguments import model_options
from stepsight.api.jobs import affinity_model
from stepsight.formats.guides_file import read_guides_file
from stepsight.placing.roll import SURE

MEASURES = {
    "stills in their step's stretch": ("right", "proposed"),
    "  of those not marked doubtful": ("sure and right", "sure"),
    "filmed steps with a right still": ("right", "filmed"),
    "unfilmed steps with no still": ("left alone", "unfilmed"),
    "overlap of found and true stretch": ("overlap", "filmed"),
    "stills sharp and unobstructed": ("clean", "proposed"),
}


def counts(found, truth, steps):
    """`found` has (step, time, start, end, confidence) for each still."""
    total = defaultdict(float, proposed=len(found), filmed=len(truth.stretches), unfilmed=steps - len(truth.stretches))
    total["left alone"] = len(set(range(steps)) - truth.stretches.keys() - {row[0] for row in found})
    for step, time, start, end, confidence in found:
        since, until = truth.stretches.get(step, (0, 0))
        total["right"] += since <= time < until
        total["sure"] += confidence >= SURE
        total["sure and right"] += confidence >= SURE and since <= time < until
        total["overlap"] += max(min(end, until) - max(start, since), 0) / (max(end, until) - min(start, since))
        total["clean"] += not truth.spoilt[int(time * RATE)]
    return total


def equal_parts(truth, steps):
    part = truth.length / steps
    return [(step, (step + 0.5) * part, step * part, (step + 1) * part, 0) for step in range(steps)]


def report(name, totals):
    print(f"{name}: {len(totals)} films, {sum(total['proposed'] for total in totals):.0f} stills")
    for measure, keys in MEASURES.items():
        pairs = np.array([[total[key] for key in keys] for total in totals])
        if pairs[:, 1].any():
            resampled = np.random.default_rng(0).choice(pairs, (2000, len(pairs))).sum(1)
            low, high = np.percentile(100 * resampled[:, 0] / resampled[:, 1].clip(1), [2.5, 97.5])
            part, whole = pairs.sum(0)
            print(f"  {measure:36}{100 * part / whole:5.1f}  (95%: {low:.0f} to {high:.0f}; of {whole:.0f})")


def drawn(split, count, seed):
    """Guides, each with the pictures of all the others."""
    guides = list(read_guides_file(split / "guides.jsonl"))
    for guide in random.Random(seed).sample(guides, len(guides))[:count]:
        yield guide, [photo for other in guides if other is not guide for _, photo in other.placed_photos]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("--guides", type=int, help="how many, drawn by the seed; else all")
    parser.add_argument("--screen", action="store_true", help="film a screen recording")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="ordered")
    arguments, totals = parser.parse_args(), defaultdict(list)
    model = affinity_model(arguments.model, model_options())
    for guide, others in drawn(arguments.split, arguments.guides, arguments.seed):
        with tempfile.TemporaryDirectory() as folder:
            text, video = Path(folder, "guide.jsonl"), Path(folder, "film.mp4")
            text.write_text(json.dumps({"id": "a", "steps": [{"title": s.title, "text": s.text} for s in guide.steps]}))
            truth, steps = film(guide, others, video, arguments.screen, arguments.seed), len(guide.steps)
            totals["equal parts"].append(counts(equal_parts(truth, steps), truth, steps))
            for name in ("silent", "with simulated subtitles"):
                found = [
                    (p.step - 1, p.time, p.start, p.end, p.confidence)
                    for p in stepsight.place(text, video, model=model)
                ]
                totals[name].append(counts(found, truth, steps))
                video.with_suffix(".srt").write_text(narration(guide, truth, arguments.seed))
    for name, own in totals.items():
        report(name, own)


if __name__ == "__main__":
    main()
