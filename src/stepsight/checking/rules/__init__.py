"""The registry of rules. Each is a module that owns its name, options, messages and examples."""

from stepsight.checking.rules import (
    contradicts,
    duplicate,
    foreign,
    location,
    misplaced,
    missing,
    no_alt,
    outdated,
    oversized,
    private,
    stale,
    swapped,
    unconfirmed,
    unreadable,
    untranslated,
    unused,
)
from stepsight.checking.rules.rule import Rule
from stepsight.formats.sites.settings import SiteSettings

RULES: dict[str, Rule] = {
    module.RULE.name: module.RULE
    for module in (
        *(missing, unreadable, duplicate, swapped, misplaced, foreign, outdated, contradicts, unconfirmed),
        *(unused, no_alt, oversized, location, private, stale, untranslated),
    )
}


def rules_for(settings: SiteSettings, has_model: bool) -> list[Rule]:
    return [
        rule
        for rule in RULES.values()
        if rule.name in settings.select or (rule.is_default and (has_model or rule.needs != "words"))
    ]
