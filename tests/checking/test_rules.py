"""Each rule's own examples, and what is built from the registry."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from fakes import ColourModel

from benchmarks.real_sites.examples import build
from stepsight import check
from stepsight.checking.rules import RULES
from stepsight.checking.rules.manual import rules_table
from stepsight.features.judge.matching import Opinion
from stepsight.features.ocr.reader import has_engine
from stepsight.guide import FINDING_KINDS


class Judged(ColourModel):
    def __init__(self, contradiction):
        super().__init__()
        self.contradiction = contradiction

    def evidence(self, *given):
        seen = super().evidence(*given)
        opinions = (Opinion({int(step): 0.95}, 0, "", self.contradiction, 0.95) for step in seen.fit.argmax(1))
        return replace(seen, judged=True, opinions=tuple(opinions))


def cases():
    for rule in RULES.values():
        needs_ocr = [pytest.mark.slow, pytest.mark.skipif(not has_engine(), reason="no OCR engine")]
        for fails, examples in ((True, rule.failing), (False, rule.passing)):
            for number, example in enumerate(examples):
                name = f"{rule.name}-{'failing' if fails else 'passing'}-{number}"
                yield pytest.param(rule, example, fails, id=name, marks=needs_ocr * (rule.needs == "words"))


@pytest.mark.parametrize(("rule", "example", "fails"), list(cases()))
def test_an_example(site, commit, rule, example, fails):
    for photo in site.glob("*.jpg"):
        photo.unlink()
    for files in (example.earlier, example.files):
        build(site, files)
        if example.earlier:
            commit()
    model = {"model": ColourModel(), "judge": Judged(example.judge_says)}.get(rule.needs)
    assert {finding.kind for finding in check(".", model=model, select=rule.name)} == ({rule.name} if fails else set())


def test_every_kind_that_a_file_may_name_is_a_rule_with_examples():
    assert tuple(RULES) == FINDING_KINDS
    assert all(rule.failing and rule.passing for rule in RULES.values())


def test_the_manual_has_the_registrys_tables():
    manual = (Path(__file__).parents[2] / "docs/check.md").read_text(encoding="utf-8")
    tables = re.findall(r"^\| Kind \| Meaning .*\n(?:\|.*\n)+", manual, re.M)
    assert tables == [rules_table(default=True), rules_table(default=False)], (
        "python -m stepsight.checking.rules.manual"
    )
