"""Tells a guide from the other pages of a site, nearly all of which could be cut into steps."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from stepsight.formats.pages import wording
from stepsight.guide import Step

_NEVER_GUIDES = re.compile(r"change(?:log|s)|licen[cs]e|copying|code.of.conduct|release.notes", re.I)
_VERBS = """add adjust align allow apply arrange assemble attach bake beat begin bend bind blend boil bolt bring brush
build calibrate carve cast check chill choose chop clamp clean click clip close coat combine connect continue cook cool
cover crack create crimp cut decorate detach dice dip disconnect divide do drag drain draw drill drizzle drop dry
ensure enter fasten feed fill find finish fit fix flash flip fold follow form fry gather get glue go grab grate grease
grill hammer hang heat hem hold hook insert install iron join keep knead knit lay leave let lift line load locate lock
loosen lower make mark mash measure melt mix mount move open orient paint pass peel pick pin place plant plug position
pour power preheat prepare press print pry pull push put reconnect reduce release remove repeat replace rinse roast
roll rotate route rub run sand saute screw scrape seal season secure select separate serve set sew shape sift simmer
slice slide slip snap snip soak solder spray spread sprinkle squeeze stack start stick stir stitch strip switch take
tap tape test thread tie tighten tin top toss trace transfer trim tuck turn twist unclip unplug unscrew use wait wash
whisk wipe wire wrap
change configure confirm copy delete disable double download edit enable extract hit launch log navigate paste reboot
restart save scroll sign submit type uncheck upload verify visit"""
_ORDERS = frozenset(_VERBS.split())
_FIRST_WORD = re.compile(
    r"(?:^|[.!:,] |\b(?:now|then|next|first|please|carefully|gently|(?:you|we) (?:can|will|should|must)|need to) )"
    r"(?=([a-z]+))",
    re.M,
)
_WORDS_OF_AN_ENTRY = 40
_ENGLISH = re.compile(r"\b(?:the|and|of|to|is|with|for|our|this)\b", re.I)


def gives_order(text: str) -> bool:
    return not _ORDERS.isdisjoint(_FIRST_WORD.findall(text.lower()))


def why_no_guide(file: Path, steps: Sequence[Step], marked_up: bool) -> str:
    """A guide numbers its steps or tells the reader what to do. In other languages than English, only form counts."""
    if _NEVER_GUIDES.fullmatch(file.stem):
        return "a change log or a licence"
    texts = [f"{step.title}\n{step.text}" for step in steps if not step.aside]
    pictured = sum(bool(step.photos) for step in steps if not step.aside)
    if (marked_up and pictured) or any(map(wording.STEP_LABEL.match, texts)):
        return ""
    sample = " ".join(texts)[:5000]
    if len(_ENGLISH.findall(sample)) * 200 < len(sample) and (marked_up or pictured > 2):
        return ""
    orders = sum(gives_order(text) for text in texts)
    if orders < 2:
        return "it gives no instructions"
    if not marked_up and _is_catalogue([f"{s.title}\n{s.text}" for s in steps if s.photos and not s.aside]):
        return "a catalogue: its pictures go with no instructions"
    return "" if marked_up or pictured > 1 else "it has no numbered steps, and pictures at fewer than two places"


def _is_catalogue(entries: Sequence[str]) -> bool:
    """Short entries with a picture each. The page may well give instructions elsewhere, such as how to install one."""
    is_short = len(entries) > 3 and median(len(text.split()) for text in entries) < _WORDS_OF_AN_ENTRY
    return is_short and sum(map(gives_order, entries)) * 5 < len(entries)
