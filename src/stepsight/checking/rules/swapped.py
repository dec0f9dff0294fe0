"""`swapped`: two pictures of a page stand at each other's steps."""

from collections.abc import Iterator

import numpy as np

from stepsight.checking.context import absolute
from stepsight.checking.decision import chances, weights
from stepsight.checking.examination import Examination
from stepsight.checking.findings import Finding
from stepsight.checking.messages import finding_at, name_of, quoted_step, where
from stepsight.checking.past import Past, likeness
from stepsight.checking.rules.rule import Example, Rule, painting, steps
from stepsight.checking.scores import scores_of
from stepsight.checking.uses import Use
from stepsight.checking.wrong_step import wrong_steps

_EXCHANGE_IS_A_MISTAKE = 1.0  # in log-odds, by rule: it may as well be the repair of one


def find(exam: Examination) -> Iterator[Finding]:
    exchanged = dict(_exchanged(exam))
    yield from exchanged.values()
    for wrong in wrong_steps(exam, RULE.name):
        other = wrong.other
        assert isinstance(other, Use)
        if wrong.use not in exchanged and other not in exchanged:
            message = (
                f"{name_of(wrong.use.photo)} seems to have changed places with {name_of(other.photo)} {where(other)}."
            )
            yield wrong.finding(exam, message, f"Swap the two, so that this one stands at {quoted_step(other)}.")


def _exchanged(exam: Examination) -> Iterator[tuple[Use, Finding]]:
    """Two files that exchanged their contents in the change under review, while their links stayed."""
    if not (context := exam.context):
        return
    base, partners = context.sites.exchanges(context.history)
    by_file = {absolute(use.photo.path): use for use in exam.uses if partners and use.photo.path}
    for file in sorted(by_file.keys() & partners.keys()):
        use, partner = by_file[file], partners[file]
        own, others = (
            max((likeness(old, use.step) for old in exam.shared(Past.of).steps_at(base, one.stem)), default=-1)
            for one in (file, partner)
        )
        if own >= max(others, 0):
            other, name = by_file.get(partner), context.shown(partner).as_posix()
            message = f"{name_of(use.photo)} and {name} have exchanged their contents since {context.sites.since}."
            repair = "Exchange them back, unless this change is there to put them right."
            confidence = chances(np.array([_EXCHANGE_IS_A_MISTAKE + _gain_of_swapping(exam, use, other)]))[0]
            yield use, finding_at(use, RULE.name, confidence, message, repair, other)


def _gain_of_swapping(exam: Examination, use: Use, other: Use | None) -> float:
    """By their content alone: the names and alt texts have stayed, and say nothing."""
    scores, shown = exam.shared(scores_of), exam.comparison
    if not (scores and shown and other and use in shown.uses and other in shown.uses):
        return 0.0
    rows = [shown.uses.index(use), shown.uses.index(other)]
    gain = scores.fit[rows, shown.at[rows[::-1]]].sum() - scores.fit[rows, shown.at[rows]].sum()
    return float(weights()[RULE.name][f"{scores.source}_fit"] * gain)


_PARTS = ("pump hose", "filter basket", "drain valve", "power switch")


def _drawings(names: str, *order: int, has_labels: bool = False) -> Example:
    """The nth name is that of the nth part's drawing."""
    svg = '<svg xmlns="http://www.w3.org/2000/svg" id="{}"><text>{}</text></svg>'
    files = {
        f"{name}.svg": svg.format(name, part * has_labels) for name, part in zip(names.split(), _PARTS, strict=True)
    }
    pairs = ((f"Fit the {part}.", list(files)[shown]) for part, shown in zip(_PARTS, order, strict=True))
    return Example({"p.md": steps(*pairs), **files})


RULE = Rule(
    name="swapped",
    summary="Two pictures seem to stand at each other's steps.",
    details="They may stand in different procedures of the page. Each gets a finding, and one swap mends both. "
    "With `--changed-since`, also two files that exchanged their contents.",
    is_default=True,
    needs="model",
    find=find,
    failing=[
        painting("red", "yellow", "blue", "green", "purple"),
        _drawings("w x y z", 0, 2, 1, 3, has_labels=True),
        _drawings("pump-hose filter-basket drain-valve power-switch", 0, 2, 1, 3),
    ],
    passing=[painting("red", "green", "blue", "yellow", "purple"), _drawings("1 2 3 4", 0, 2, 1, 3)],
)
