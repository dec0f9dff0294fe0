"""Asks about a guide's items in as few requests as the judge takes, and halves those that prove too large."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic

from stepsight.errors import JudgeError
from stepsight.features.judge.completion import TooLargeError
from stepsight.features.judge.request import Item, Request, Said
from stepsight.features.judge.session import Session
from stepsight.features.store import Features

MOST_CHARACTERS = 24_000
_HALVINGS = 2
_ADVICE = "give the server a longer context, or lower --judge-pictures or --judge-pixels"


@dataclass
class Heard(Generic[Item, Said]):
    said: dict[Item, Said] = field(default_factory=dict)
    complete: bool = False
    """Whether every request was answered. If not, and nothing failed, the rest was only counted or written."""
    failure: JudgeError | None = None


def ask_in_parts(
    session: Session,
    items: Sequence[Item],
    request: Callable[[Sequence[Item], int], Request[Item, Said]],
    features: Features,
    most: float = math.inf,
) -> Heard[Item, Said]:
    """`request` is given some neighbouring items, and how often they were halved: its text should shrink with that."""
    heard = Heard[Item, Said]()

    def hear(groups: list[Sequence[Item]], halvings: int) -> bool:
        requests, answered = [request(group, halvings) for group in groups], []
        for group, asked, reply in zip(groups, requests, session.replies(requests, features), strict=True):
            if isinstance(reply, TooLargeError) and halvings < _HALVINGS:
                answered.append(hear(_split(group, math.ceil(len(group) / 2)), halvings + 1))
                if answered[-1]:
                    session.remember_too_large(asked, features)
                    session.warn(
                        f"some guides were too large for the judge and were split, which costs accuracy; {_ADVICE}"
                    )
                continue
            if isinstance(reply, dict):
                heard.said |= {asked.labelled[label]: said for label, said in reply.items()}
            elif reply and not heard.failure:
                heard.failure = JudgeError(f"{reply}; {_ADVICE}") if isinstance(reply, TooLargeError) else reply
            answered.append(isinstance(reply, dict))
        return all(answered)

    heard.complete = hear(_split(items, min(most, session.judge.pictures)), 0)
    return heard


def _split(items: Sequence[Item], most: float) -> list[Sequence[Item]]:
    """Into the fewest runs of about equal length."""
    parts = math.ceil(len(items) / most)
    return [items[part * len(items) // parts : (part + 1) * len(items) // parts] for part in range(parts)]
