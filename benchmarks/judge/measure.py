"""What a judge adds to the local model. With no --judge, it replays the recorded answers and sends nothing.

python -m benchmarks.judge.measure DATA/corpus/test
python -m benchmarks.judge.measure DATA/corpus/test --guides 4 --judge http://127.0.0.1:8080/v1 --judge-model NAME
"""

import argparse
import logging
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import stepsight
from benchmarks.judge.cases import PLACING, RECORDED, SIZES, Cases, run
from benchmarks.judge.spoiling import write_spoilt
from stepsight.research.evaluation import interval_95

TASKS = (*PLACING, "swapped", "misplaced", "foreign", "quiet", "contradicts", "questions")
CONFIDENCES = (0, 0.5, 0.7, 0.9, 0.99, 1.01)


def outcomes(cases, task, results):
    """(guide, whether it went right), for each photo, planted fault, untouched guide or question."""
    if task == "questions":
        said = {answer.qid: answer.answer for answer in results}
        return [(asked["recipe_id"], said.get(str(asked["qid"])) == asked["answer"]) for asked in cases.questions]
    if task in PLACING:
        said = {(row.guide, row.photo): row.step for row in results}
        loose = [(guide["id"], photo) for guide in cases.guides[task] for photo in guide["photos"]]
        return [(key[0], said.get(key) == cases.true_steps[key]) for key in loose]
    if task == "quiet":
        return [(guide["id"], all(row.guide != guide["id"] for row in results)) for guide in cases.guides[task]]
    named = {(row.guide, row.photo) for row in results if (row.kind == "contradicts") == (task == "contradicts")}
    return [(guide, any((guide, photo) in named for photo in photos)) for guide, photos in cases.faults[task].items()]


def cell(found, intervals):
    guides, right = zip(*found, strict=True)
    low, high = interval_95(right, guides)
    return f"{100 * np.mean(right):.1f}" + (f" ({low:.0f} to {high:.0f})" if intervals else "")


def print_calibration(cases, placements):
    print("\n| Confidence | Photos | Mean confidence | At the right step |\n|---|--:|--:|--:|")
    bins = defaultdict(list)
    for row in placements:
        right = row.step == cases.true_steps[row.guide, row.photo]
        bins[np.searchsorted(CONFIDENCES, row.confidence, "right")].append((row.confidence, right))
    for index, rows in sorted(bins.items()):
        said, true = 100 * np.mean(rows, 0)
        print(f"| from {CONFIDENCES[index - 1]:.0%} | {len(rows)} | {said:.0f} | {true:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("split", type=Path)
    parser.add_argument("--model", default="ordered")
    parser.add_argument("--judge")
    parser.add_argument("--judge-model")
    parser.add_argument("--judge-answers", type=Path, default=RECORDED)
    parser.add_argument("--judge-concurrency", type=int, default=4)
    parser.add_argument("--judge-timeout", type=float, default=300)
    parser.add_argument("--guides", type=int, help="only the first of those that are drawn")
    parser.add_argument("--most-photos", type=int, default=np.inf, help="leave larger guides out, for a slow server")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--spoil", nargs="*", type=float, default=[], help="also with these shares of wrong answers")
    parser.add_argument("--not-alone", action="store_true", help="leave out `vlm`, which asks even a weak judge")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    cases = Cases(args.split, SIZES[args.split.name].cut_to(args.guides), args.most_photos)
    judge = stepsight.Judge(answers=args.judge_answers)
    if args.judge:
        speed = {"concurrency": args.judge_concurrency, "timeout": args.judge_timeout}
        judge = stepsight.Judge(args.judge, args.judge_model, **speed)

    with TemporaryDirectory() as name:
        cases.write(folder := Path(name))
        both = f"`{args.model}` and the judge"
        rows = {f"`{args.model}` alone": (args.model, None)}
        rows |= {} if args.not_alone else {"the judge alone (`vlm`)": ("vlm", judge)}
        rows[both] = args.model, judge
        for share in args.spoil:
            write_spoilt(args.judge_answers, file := folder / f"spoilt-{share}", share)
            rows[f"{both}, {share:.0%} of its answers spoilt"] = args.model, stepsight.Judge(answers=file)
        print(f"| | {' | '.join(args.tasks)} |\n|---|{'--:|' * len(args.tasks)}")
        failures, results = [], {}
        for row, (model, asked) in rows.items():
            options = {"model": model, "judge": asked, "on_error": failures.append}
            results[row] = {task: run(task, folder, **options) for task in args.tasks}
            found = [outcomes(cases, task, results[row][task]) for task in args.tasks]
            print(f"| {row} | {' | '.join(cell(one, row == both) for one in found)} |", flush=True)
        print(f"| out of | {' | '.join(str(len(one)) for one in found)} |")
    if placements := results[both].get("shuffled"):
        print_calibration(cases, placements)
    if "quiet" in args.tasks:
        print("\nOn untouched guides:", dict(Counter(finding.kind for finding in results[both]["quiet"])))
    if failures:
        raise SystemExit("\n".join(sorted({str(failure) for failure in failures})))


if __name__ == "__main__":
    main()
