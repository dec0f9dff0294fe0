"""How often TMEG's edges between a phrase and a photo's objects reach the photo's own step.

python benchmarks/grounding.py sets/corpus/val-guides.jsonl
"""

import argparse
from pathlib import Path

import numpy as np

from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.models import load_model
from stepsight.models.puzzle import instructions
from stepsight.models.tmeg.graph.objects import ground


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("guides", type=Path)
    model, features = load_model("tmeg"), Features()
    own, found, allowed = [], [], []
    for guide in read_guides_file(parser.parse_args().guides):
        steps, pictures = instructions(guide.steps), [features.picture(photo) for _, photo in guide.placed_photos]
        features.prepare(model.affinity_needs(steps, pictures))
        sight = model.look(steps, pictures, [], features)
        step_of = np.array([step for step, _ in sight.text.mentions], int)
        for (step, _), objects, may_ground in zip(guide.placed_photos, sight.photos, sight.may_ground, strict=True):
            own.append(step_of == step)
            found.append(ground(sight.phrases, objects, model.config).any(1))
            allowed.append(may_ground[step_of])
    own, found, allowed = map(np.concatenate, (own, found, allowed))
    for name, edges in (
        ("Every pair", own | ~own),
        ("The detector alone", found),
        ("As in the graph", found & allowed),
    ):
        print(f"{name}: {100 * own[edges].mean():.1f}% of {edges.sum():,}")


if __name__ == "__main__":
    main()
