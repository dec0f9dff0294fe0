"""How much a model reads: its accuracy as asked, and with every guide's text replaced by another guide's.

python benchmarks/reading.py DATA/corpus/test/questions.json CHECKPOINT
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.models import load_model
from stepsight.research.evaluation import evaluate, interval_95, percent, score_tasks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("model")
    arguments = parser.parse_args()
    asked, model, features = read_questions(arguments.questions), load_model(arguments.model), Features()
    texts = list(dict.fromkeys(question.steps for question in asked))
    random.Random(0).shuffle(texts)
    another = dict(zip(texts, [*texts[1:], texts[0]], strict=True))
    swapped = [replace(question, steps=another[question.steps]) for question in asked]

    guides, hits = [question.guide_id for question in asked], []
    for name, questions in (("own text", asked), ("another's text", swapped)):
        outcomes = evaluate(questions, model, features)
        hits.append([outcome.correct for outcome in outcomes])
        tasks = "  ".join(f"{score.task} {score.accuracy:.1f}" for score in score_tasks(outcomes, arguments.model))
        print(f"{name:15} {tasks}  all {percent(hits[-1]):.1f} {interval_95(hits[-1], guides)}")
    gains = [own - other for own, other in zip(*hits, strict=True)]
    print(f"gain from reading {percent(gains):+.1f} {interval_95(gains, guides)}")


if __name__ == "__main__":
    main()
