"""Says when a guide is written in a script that the recogniser has no letters for."""

import logging
import unicodedata
from collections import Counter
from functools import cache

log = logging.getLogger(__name__)

READ = frozenset({"LATIN", "GREEK", "CJK", "HIRAGANA", "KATAKANA"})
"""As the Unicode names of their letters begin."""
_SAMPLE = 2000  # characters
_MAIN_SHARE = 0.3  # of the letters: commands and product names stay Latin in any language


def unread_script(text: str) -> str | None:
    scripts = Counter(unicodedata.name(letter, "CJK").split()[0] for letter in text[:_SAMPLE] if letter.isalpha())
    unread = (name for name, count in scripts.items() if name not in READ and count > _MAIN_SHARE * scripts.total())
    return next(map(str.title, unread), None)


def warn_if_unread(text: str) -> None:
    """For the words of a guide whose screenshots are read."""
    if script := unread_script(text):
        _warn(script)


@cache
def _warn(script: str) -> None:
    log.warning("the %s words in screenshots were not read: only Latin, Greek, Chinese and Japanese ones are", script)
