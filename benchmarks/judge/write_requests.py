"""Writes every request of the measurement and the exam as one OpenAI batch, for any model to answer.

python -m benchmarks.judge.write_requests DATA/corpus REQUESTS.jsonl [--judge-model NAME]

The guides that are drawn each fit into one request, so these are the requests of every local model.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import stepsight
from benchmarks.judge.cases import SIZES, Cases, run
from stepsight.features.judge.exam import grade_of
from stepsight.features.judge.session import Session
from stepsight.features.store import Features


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("requests", type=Path)
    parser.add_argument("--judge-model", default="any")
    args = parser.parse_args()
    with TemporaryDirectory() as name:
        session = Session(stepsight.Judge(model=args.judge_model, requests=Path(name, "exam")))
        with session.opened():
            grade_of(session, Features())
        lines = set(Path(name, "exam").read_bytes().splitlines(keepends=True))
    for split, size in SIZES.items():
        with TemporaryDirectory() as name:
            cases, folder = Cases(args.corpus / split, size), Path(name)
            cases.write(folder)
            judge = stepsight.Judge(model=args.judge_model, requests=folder / "requests")
            for task in [*cases.guides, "questions"]:
                run(task, folder, model="vlm", judge=judge)
                written, before = judge.requests.read_bytes().splitlines(keepends=True), len(lines)
                lines.update(written)
                print(f"{split} {task}: {len(written)} requests, {len(lines) - before} of them new")
    args.requests.write_bytes(b"".join(sorted(lines)))


if __name__ == "__main__":
    main()
