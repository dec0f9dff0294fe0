"""The entity graph that TMEG's shipped weights read: its edges, and how often one reaches a picture's own step.

python benchmarks/grounding.py sets/screens/val-guides.jsonl
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from stepsight.features.store import Features
from stepsight.formats.guides_file import read_guides_file
from stepsight.models import load_model
from stepsight.models.guide_reader import texts_of
from stepsight.models.puzzle import instructions
from stepsight.models.tmeg.graph.objects import same_objects
from stepsight.models.tmeg.graph.screens import groundings


def count(model, guides: Path) -> Counter:
    """An edge is counted once for its phrase, however many tokens that has."""
    features, counts = Features(), Counter()
    for guide in read_guides_file(guides):
        steps, step_of = instructions(guide.steps), {features.picture(p): step for step, p in guide.placed_photos}
        features.prepare(model.affinity_needs(steps, list(step_of)))
        for group in model.photo_groups(list(step_of)):
            nodes = model.read(steps, group, [], features)
            at = np.array([step for step, _ in nodes.text.mentions], int)
            entities = Counter(entity for _, entity in {(step, p.entity) for step, p in nodes.text.mentions})
            counts.update(graphs=1, text=sum(n * (n - 1) // 2 for n in entities.values()))
            counts.update(objects=same_objects(nodes.photos, model.config).sum() // 2)
            for picture, named, screen in zip(group, nodes.named, nodes.screens, strict=True):
                if screen:
                    found = [each.mention[0] for each in groundings(texts_of(steps), screen)]
                    counts.update(screens=1, lines=len(screen.lines), chance=1 / len(steps))
                    counts.update(found=len(found), found_own=found.count(step_of[picture]))
                    counts.update(kept=(named > 0).sum(), kept_own=(named[at == step_of[picture]] > 0).sum())
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("guides", type=Path)
    parser.add_argument("--model", default="tmeg-original")
    given = parser.parse_args()
    n = count(load_model(given.model), given.guides)
    print(f"{n['graphs']} graphs: temporal edges {n['text']:,} in text, {n['objects']:,} between objects")
    if screens := n["screens"]:
        print(f"{screens} screenshots of {n['lines'] / screens:.0f} lines; chance {100 * n['chance'] / screens:.1f}%")
        for name, key in (("Groundings", "found"), ("Inter-modal edges in the graph", "kept")):
            share = 100 * n[f"{key}_own"] / max(n[key], 1)
            print(f"{name}: {n[key]:,}, {n[key] / screens:.1f} a screenshot, {share:.1f}% at its own step")


if __name__ == "__main__":
    main()
