"""Places stills from the real films that `gather.py` made, beside cutting each film into equal parts.

python benchmarks/video/accuracy.py FILMS [--split test] [--clips] [--among-procedures]
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import stepsight
from stepsight.api.arguments import model_options
from stepsight.api.jobs import affinity_model
from stepsight.formats.media.video import Clip
from stepsight.placing.roll import SURE

MEASURES = {
    "filmed steps with a right still": ("right", "filmed"),
    "right, of the stills proposed": ("right", "proposed"),
    "right, of those not in doubt": ("sure and right", "sure"),
    "unfilmed steps with no still": ("left alone", "unfilmed"),
}


def films_in(folder, split):
    films = ({**json.loads(file.read_text()), "folder": file.parent} for file in sorted(folder.glob("*/truth.json")))
    return [film for film in films if film["split"] == split]


def page_of(films):
    """A procedure for each."""
    lists = ("".join(f"{n}. {step['text']}\n" for n, step in enumerate(film["steps"], 1)) for film in films)
    return "# Guide\n\n" + "\n".join(f"## Part\n\n{steps}" for steps in lists)


def counts(found, steps):
    """`found` gives each still's second and confidence, by the index of its step."""
    total = Counter(proposed=len(found), filmed=sum("start" in step for step in steps))
    total["unfilmed"] = len(steps) - total["filmed"]
    total["left alone"] = sum("start" not in step and index not in found for index, step in enumerate(steps))
    for index, (time, confidence) in found.items():
        is_right = 0 <= index < len(steps) and steps[index].get("start", 0) <= time < steps[index].get("end", 0)
        total.update({"right": int(is_right), "sure": int(confidence >= SURE)})
        total["sure and right"] += bool(is_right and confidence >= SURE)
    return total


def report(name, totals):
    print(f"{name}: {len(totals)} films")
    for measure, keys in MEASURES.items():
        pairs = np.array([[total[key] for key in keys] for total in totals])
        if pairs[:, 1].any():
            resampled = np.random.default_rng(0).choice(pairs, (2000, len(pairs))).sum(1)
            low, high = np.percentile(100 * resampled[:, 0] / resampled[:, 1].clip(1), [2.5, 97.5])
            part, whole = pairs.sum(0)
            print(f"  {measure:34}{100 * part / whole:5.1f}  (95%: {low:.0f} to {high:.0f}; {part} of {whole})")


def placed(film, procedures, videos, model):
    """Steps of another procedure get negative indices, and a clip's times count as in the joined film."""
    starts = np.cumsum([0, *(Clip(str(video)).length for video in videos)])
    with tempfile.TemporaryDirectory() as folder:
        (page := Path(folder, "guide.md")).write_text(page_of(procedures))
        own, rows = list(stepsight.read(page))[procedures.index(film)].id, stepsight.place(page, videos, model=model)
    return {
        row.step - 1 if row.guide == own else -n: (starts[videos.index(Path(row.photo))] + row.time, row.confidence)
        for n, row in enumerate(rows, 1)
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", choices=["train", "test"], default="test")
    parser.add_argument("--kind", choices=["screen", "camera"])
    parser.add_argument("--clips", action="store_true", help="give a clip for each step, where the publisher did")
    parser.add_argument(
        "--among-procedures", action="store_true", help="the page holds its publisher's other films too"
    )
    parser.add_argument("--model", default="ordered")
    arguments, totals = parser.parse_args(), defaultdict(list)
    model, films = affinity_model(arguments.model, model_options()), films_in(arguments.folder, arguments.split)
    for film in (film for film in films if arguments.kind in (None, film["kind"])):
        videos = sorted(film["folder"].glob("clip*" if arguments.clips else film["file"]))
        others = [other for other in films if other["repo"] == film["repo"]] if arguments.among_procedures else [film]
        if not videos or (arguments.among_procedures and len(others) == 1):
            continue
        steps, length = film["steps"], Clip(str(film["folder"] / film["file"])).length
        equal = counts({n: ((n + 0.5) * length / len(steps), 0) for n in range(len(steps))}, steps)
        ours = counts(placed(film, others, videos, model), steps)
        print(f"{film['id']}: {ours['right']} of {ours['filmed']}; equal parts {equal['right']}", flush=True)
        for kind in (film["kind"], "all"):
            totals[f"{kind}, equal parts"].append(equal)
            totals[f"{kind}, stepsight"].append(ours)
    for name, own in sorted(totals.items()):
        report(name, own)


if __name__ == "__main__":
    main()
