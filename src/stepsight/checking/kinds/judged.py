"""What a judge adds: its reasons, and `contradicts`, where a picture and the words of its own step disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from stepsight.checking.examination import Suspicion
from stepsight.checking.inventory import Comparison
from stepsight.checking.messages import Messages, name_of
from stepsight.features.store import Features, Picture
from stepsight.models.base import AffinityModel, Evidence, Reading
from stepsight.models.judged.model import JudgedAffinityModel
from stepsight.models.puzzle import Instruction


def review(
    steps: Sequence[Instruction], placed: Sequence[tuple[int, Picture]], model: AffinityModel, features: Features
) -> Evidence:
    """The model's evidence on a published guide, with the judge's if there is one."""
    if isinstance(model, JudgedAffinityModel):
        return model.review(steps, placed, features)
    return model.evidence(steps, [picture for _, picture in placed], features, Reading.PUBLISHED)


def with_reason(suspicion: Suspicion, photo: int, evidence: Evidence) -> Suspicion:
    """`photo` is its index in the comparison."""
    opinion = evidence.opinions[photo] if evidence.opinions else None
    seen = f" The judge sees: {_closed(opinion.reason)}" if opinion and opinion.reason else ""
    finding = replace(suspicion.finding, message=suspicion.finding.message + seen, judged=evidence.judged)
    return suspicion._replace(finding=finding)


def contradictions(shown: Comparison, evidence: Evidence, say: Messages) -> Iterator[Suspicion]:
    """The judge speaks of the step that it would choose itself, so that counts only if the picture stands there."""
    for opinion, (step, _), placed in zip(evidence.opinions, shown.placed, shown.photos, strict=False):
        if opinion and opinion.contradiction and opinion.step == step:
            message = f"{name_of(placed[1])} contradicts its step, the judge says: {_closed(opinion.contradiction)}"
            repair = "Correct the text, or replace the picture."
            finding = say.finding(placed, "contradicts", opinion.contradiction_chance, message, repair)
            yield Suspicion(replace(finding, judged=True), [placed[1]])


def _closed(sentence: str) -> str:
    return sentence if sentence.endswith((".", "!", "?", "…", "。")) else f"{sentence}."
