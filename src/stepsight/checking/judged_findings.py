"""Weighs a judge's verdicts on a page together with what the rules found, into one finding a picture."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.likely_file import in_place_of
from stepsight.checking.messages import as_sentence, finding_at, name_of, quoted_step, where
from stepsight.checking.uses import Place, Use
from stepsight.checking.verdicts import Verdicts, verdicts_of
from stepsight.features.judge.proofreading import Verdict
from stepsight.features.private import without_private_data

_ABOUT_CONTENT = ("duplicate", "swapped", "misplaced", "foreign", "outdated", "contradicts")
_UNSUSPECTED = 0.01  # the rules' confidence where they found nothing
_SUREST = 0.98
_BIAS, _RULES_SAY = -1.0, 0.35  # in log-odds, beside a judge that is fully trusted


def with_verdicts(found: Sequence[Finding], exam: Examination) -> list[Finding]:
    verdicts = exam.shared(verdicts_of)
    found = [replace(f, judged=verdicts.judged) if f.kind in _ABOUT_CONTENT and exam.judge else f for f in found]
    judged = {(use.guide.id, use.index + 1, use.photo.label, use.photo.line): use for use in verdicts.by_use}
    kept: list[Finding] = []
    suspected: dict[Use, tuple[Finding, Place | None]] = {}
    support = defaultdict[Use, float](lambda: _UNSUSPECTED)
    for finding in sorted(found, key=lambda finding: -finding.confidence):
        places = (finding, finding.other)
        use, twin = (judged.get((at.guide, at.step, at.photo or "", at.line)) if at else None for at in places)
        if not use or finding.kind not in _ABOUT_CONTENT:
            kept.append(finding)
            continue
        for one in filter(None, (use, twin)):
            support[one] = max(support[one], finding.confidence)
        if not (twin and _is_overruled(finding, verdicts.by_use[use], verdicts.by_use[twin])):
            suspected.setdefault(use, (finding, twin))
    for use, verdict in verdicts.by_use.items():
        best, other = suspected.get(use, (None, None))
        if verdict.kind != "right":
            own = _finding(use, verdicts, exam)
            if best and best.kind in (own.kind, "swapped") and best.confidence >= exam.threshold:
                best = replace(best, evidence=(*best.evidence, _quote(verdict)))
            else:
                best, other = own, verdicts.meant.get(use)
        if best:
            is_pair = best.kind == "swapped" and other in verdicts.by_use
            pair = [use, other] if is_pair and isinstance(other, Use) else [use]
            chance, suspicion = max(verdicts.by_use[one].chance for one in pair), max(support[one] for one in pair)
            kept.append(replace(best, confidence=_confidence(chance, suspicion, verdicts.trust)))
    return kept


def _is_overruled(finding: Finding, own: Verdict, others: Verdict) -> bool:
    """Of a pair, the judge blames only one picture of a swap, or the other picture of a repeat."""
    return (own.kind == "right") != (others.kind == "right") and (finding.kind == "swapped" or own.kind == "right")


def _quote(verdict: Verdict) -> str:
    return f"The judge says: {as_sentence(without_private_data(verdict.contradiction))}"


def _confidence(judges: float, rules: float, trust: float) -> float:
    """The judge has seen most of what the rules have, so their say counts less beside it."""
    alone = _log_odds(min(rules, _SUREST))
    together = (
        _BIAS + _log_odds(min(max(judges, 1 - _SUREST), _SUREST)) + _RULES_SAY * (alone - _log_odds(_UNSUSPECTED))
    )
    return round(1 / (1 + math.exp(-trust * together - (1 - trust) * alone)), 4)


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))


def _finding(use: Use, verdicts: Verdicts, exam: Examination) -> Finding:
    verdict, other = verdicts.by_use[use], verdicts.meant.get(use)
    twin = next((one for group in exam.repeats if use in group for one in group if one is not use), None)
    kind, does, repair = "contradicts", "contradicts its step", "Correct the text, or replace the picture."
    if twin and verdict.kind in ("repeat", "misplaced"):
        kind, does, other = "duplicate", f"repeats the photo {where(twin)}", twin
        repair = "Replace it with the photo that was meant, or remove it."
    elif isinstance(other, Use):
        kind, does = "swapped", f"seems to have changed places with {name_of(other.photo)} {where(other)}"
        repair = f"Swap the two, so that this one stands at {quoted_step(other)}."
    elif other:
        kind, does, repair = "misplaced", "seems to show another step", f"Move it to {quoted_step(other)}."
    elif verdict.kind == "foreign":
        kind, does, repair = "foreign", "fits no step", "Replace it with a photo of this step."
    elif verdict.kind == "outdated":
        kind, does, repair = "outdated", "is at odds with its step", "Take the picture again, or correct the text."
    message = f"{name_of(use.photo)} {does}. {_quote(verdict)}"
    says, shows = (without_private_data(words) or None for words in (verdict.says, verdict.shows))
    found = replace(finding_at(use, kind, verdict.chance, message, repair, other), judged=True, says=says, shows=shows)
    wants_a_file = kind in ("duplicate", "foreign") and verdict.chance >= exam.threshold
    if exam.context and wants_a_file and (likely := in_place_of(use.photo, use.step, exam.context)):
        return replace(likely, is_sure=False).named_in(found, use.photo, exam.context)
    return found
