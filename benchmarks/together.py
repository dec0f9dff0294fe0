"""Whether two models answer better together: the sum of their log-probabilities, with no weight to tune.

python benchmarks/together.py DATA/corpus/test/questions.json ordered tmeg
"""

import argparse
import json
from pathlib import Path

import numpy as np
from scipy.special import log_softmax

import stepsight

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("questions", type=Path)
parser.add_argument("models", nargs=2)
given = parser.parse_args()
truth = [record["answer"] for record in json.loads(given.questions.read_text())["data"]]
chances = {
    model: log_softmax([answer.scores for answer in stepsight.answer(given.questions, model=model)], 1)
    for model in given.models
}
for name, own in (*chances.items(), ("together", sum(chances.values()))):
    print(f"{name}: {100 * np.mean(own.argmax(1) == truth):.1f}")
