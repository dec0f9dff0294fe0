"""From what a narrator said to what an author would write."""

import re

from stepsight.features.splitting import sentences
from stepsight.formats.pages.is_a_guide import gives_order

_GREETING = re.compile(
    r"(?:(?:and |so )?(?:hello|hi|hey|howdy|good (?:morning|afternoon|evening)"
    r"|hallo|guten tag|bonjour|salut|hola|ciao|olá)"
    r"(?: (?:there|all|again|everyone|everybody|guys|folks|friends|zusammen|à tous|a todos))?\b[\s,.!]*)+",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(
    r"(?:and |und |et |y )?(?:welcome(?! (?:screen|page|dialog))|(?:herzlich )?willkommen|bienvenue|bienvenid"
    r"|my name is|thank(?:s| you)|see you|(?:good)?bye|that['\u2019]?s (?:it|all)\b\W*(?:for|$)"
    r"|(?:i )?hope (?:you|this|that)"
    r"|in (?:this|today['\u2019]s) (?:video|tutorial|episode)|today,? (?:i|we)\b|danke|merci|gracias|tschüss)"
    r"|.*\b(?:subscribe to (?:my|our|the) channel|like and subscribe|forget to subscribe|in the comments)",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"(?:(?:ok(?:ay)?|al(?:l )?right|so|now|and|then|finally|after that|um+|uh+)\b[\s,.]+"
    r"|(?:first|next|right|well),\s+"
    r"|(?:let['\u2019]s|(?:we|you|i)(?:['\u2019](?:re|m)| are| am) (?:just )?(?:going to|gonna)"
    r"|(?:we|you) (?:need|want) to|go ahead and|just)\s+)+",
    re.IGNORECASE,
)


def to_the_point(said: str) -> list[str]:
    """Its sentences, without greetings and farewells."""
    own = (
        sentence[found.end() :] if (found := _GREETING.match(sentence)) else sentence for sentence in sentences(said)
    )
    return [sentence for sentence in own if without_fillers(sentence + " ") and not _SMALL_TALK.match(sentence)]


def without_fillers(sentence: str) -> str:
    return sentence[found.end() :] if (found := _FILLER.match(sentence)) else sentence


def leading(said: list[str]) -> int:
    """Which sentence is the step: of the first two, one that says what to do."""
    orders = (n for n, own in enumerate(map(without_fillers, said[:2])) if gives_order(own[:1].upper() + own[1:]))
    return next(orders, 0)
