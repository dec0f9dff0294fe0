"""Trains and tests one run of a study, or finds that done already."""

import hashlib
import json
import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from stepsight import limits
from stepsight.errors import OnError
from stepsight.features.encoder import Runtime
from stepsight.features.store import Features
from stepsight.formats.files import parse_json, read_text
from stepsight.formats.records import Record
from stepsight.formats.writing import Kind, write
from stepsight.models import load_model
from stepsight.models.base import ModelOptions
from stepsight.research.answering import blind_questions
from stepsight.research.controls import control_outcomes
from stepsight.research.evaluation import evaluate
from stepsight.research.provenance import fingerprint, provenance_of
from stepsight.research.studies.runs import Run
from stepsight.research.training.optimizing import Machine
from stepsight.research.training.plan import trainable_class
from stepsight.research.training.run import run_training
from stepsight.research.training.state import Epoch

log = logging.getLogger(__name__)

_VERSION_KEY = "stepsight_run"
_VERSION = 2
_RESULT = Kind("a run's result", rb'\{"stepsight_run"')


@dataclass(frozen=True)
class Result:
    """The lists follow the questions of the run's trial."""

    correct: list[bool]
    in_top_2: list[bool]
    examples: int = 0
    """How many it was trained on, over all epochs."""
    cpu_seconds: float = 0.0
    # A result of version 1 has none of these:
    controls: dict[str, list[bool]] = field(default_factory=dict)
    validation: dict[str, float] = field(default_factory=dict)
    """The accuracy on the validation split: "trained", at the best epoch, and "untrained"."""
    provenance: dict[str, Any] = field(default_factory=dict)


def is_done(run: Run, folder: Path, controls: bool) -> bool:
    return run.plan is not None and _result_file(run, folder, controls).is_file()


def result_of(run: Run, folder: Path, runtime: Runtime, on_error: OnError, controls: bool) -> Result:
    """The result of a model without training is not kept: a new release may change it."""
    options, features, questions = ModelOptions(runtime=runtime, **run.options), Features(), run.trial.questions

    def tested(name: str, seed: int = 0) -> Result:
        model = load_model(name, options)
        outcomes = evaluate(questions, model, features, on_error=on_error)
        spoilt = control_outcomes(questions, model, features, seed=seed) if controls else {}
        return Result(
            [outcome.correct for outcome in outcomes],
            [outcome.in_top_2 for outcome in outcomes],
            controls={name: [outcome.correct for outcome in own] for name, own in spoilt.items()},
            provenance=asdict(provenance_of(name, run.trial.file)),
        )

    if run.plan is None:
        return tested(run.model)
    file = _result_file(run, folder, controls)
    if file.is_file():
        stored = Record(parse_json(read_text(file, limits.QUESTIONS_BYTES), file), str(file))
        stored.require_version(_VERSION_KEY, _VERSION)
        return Result(**stored.others(_VERSION_KEY))
    # A test photo that is missing should stop the run before it trains.
    blind_questions(questions, trainable_class(run.plan.model)(run.plan.config, options), features, on_error=on_error)
    state = run_training(run.plan, file.parent, Machine(runtime), _log_epoch, on_error)
    result = replace(
        tested(str(file.parent), run.plan.seed),
        examples=sum(epoch.examples for epoch in state.epochs),
        cpu_seconds=round(state.cpu_seconds, 1),
        validation={"trained": state.best.val_accuracy}
        | ({} if state.untrained_accuracy is None else {"untrained": state.untrained_accuracy}),
    )
    write(file, json.dumps({_VERSION_KEY: _VERSION, **asdict(result)}) + "\n", _RESULT, inputs=())
    return result


def _result_file(run: Run, folder: Path, controls: bool) -> Path:
    """A result with controls also serves a study that wants none."""
    asked = (fingerprint(run.trial.file), [question.qid for question in run.trial.questions])
    whole = folder / "runs" / run.name / f"test-{hashlib.sha256(ascii(asked).encode()).hexdigest()[:10]}.json"
    return whole if controls or whole.is_file() else whole.with_stem(f"{whole.stem}-without-controls")


def _log_epoch(epoch: Epoch) -> None:
    log.info("  epoch %d: loss %.4f, validation %.1f%%", epoch.epoch, epoch.loss, epoch.val_accuracy)
