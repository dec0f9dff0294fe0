"""The manual's tables of rules. Run as a program, it prints them."""

import sys

from stepsight.checking.rules import RULES

_NEEDS = {"": "", "model": "a model", "judge": "a judge", "words": "reading the picture", "history": "git history"}


def rules_table(default: bool) -> str:
    rows = ["| Kind | Meaning | Needs |", "|---|---|---|"]
    for rule in (rule for rule in RULES.values() if rule.is_default == default):
        options = (f"Setting `{key}`: {meaning}." for key, meaning in rule.options.items())
        meaning = " ".join(filter(None, (rule.summary, rule.details, *options)))
        rows.append(f"| `{rule.name}` | {meaning} | {_NEEDS[rule.needs]} |")
    return "".join(f"{row}\n" for row in rows)


if __name__ == "__main__":
    sys.stdout.write(f"{rules_table(default=True)}\n{rules_table(default=False)}")
