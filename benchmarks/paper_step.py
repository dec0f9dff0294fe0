"""One training step of a `paper` preset, from its pretrained weights, on the ordering question with the longest guide.

python benchmarks/paper_step.py DATA/corpus/train/questions.json tmeg
"""

import argparse
import logging
import resource
import time
from pathlib import Path

import torch

from stepsight.features.store import Features
from stepsight.formats.datasets.recipeqa import read_questions
from stepsight.models import model_class
from stepsight.models.puzzle import blind
from stepsight.models.trainable import Example
from stepsight.question import Task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("model")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    asked = [question for question in read_questions(arguments.questions) if question.task is Task.VISUAL_ORDERING]
    question = max(asked, key=lambda question: sum(len(step.text.split()) for step in question.steps))
    kind, features = model_class(arguments.model), Features()
    model, puzzle = kind(kind.presets["paper"]), blind(question, features)
    # Without true steps the coherence loss would be left out. The first ones cost as much as the real ones.
    examples = [Example(puzzle, question.answer, {p: n for n, p in enumerate(puzzle.choices[question.answer])})]
    features.prepare(model.needs(puzzle))
    model.initialize(examples, features)
    optimizer = torch.optim.Adam(model.train().parameter_groups(), model.config.learning_rate, fused=True)

    start, batch = time.process_time(), model.training_batch(examples, features)
    loss = model.loss(batch)
    loss.backward()
    optimizer.step()
    print(
        f"{sum(map(torch.numel, model.parameters())) / 1e6:.0f}M parameters, loss {loss.item():.3f},",
        f"{time.process_time() - start:.1f} CPU seconds,",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB at most",
        f"with {batch['nodes'].shape[1]} nodes a sequence" if "nodes" in batch else "",
    )


if __name__ == "__main__":
    main()
