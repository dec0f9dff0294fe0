"""What a page said in an earlier commit."""

from collections import defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from stepsight.checking.context import Context
from stepsight.checking.examination import Examination
from stepsight.checking.names import stem_of
from stepsight.checking.uses import Use
from stepsight.errors import InputError
from stepsight.formats.pages.page import read_page
from stepsight.formats.sites.history import Change
from stepsight.guide import Step


@dataclass
class Past:
    context: Context | None
    _steps: dict[str, dict[str, list[Step]]] = field(default_factory=dict)

    @classmethod
    def of(cls, exam: Examination) -> "Past":
        return cls(exam.context)

    def last_change(self, use: Use) -> Change | None:
        history = self.context and self.context.history
        return history.last_change(use.photo.path) if history and use.photo.path else None

    def steps_when_taken(self, use: Use) -> list[Step]:
        """The steps that the picture stood at when it last changed. Empty where git cannot say."""
        change = self.last_change(use)
        return self.steps_at(change.commit, stem_of(use.photo)) if change else []

    def steps_at(self, commit: str, stem: str) -> list[Step]:
        """By the picture's name alone, since its folder may have moved; in each way that the page can be read."""
        if commit not in self._steps:
            self._steps[commit] = self._read(commit)
        return self._steps[commit].get(stem, [])

    def _read(self, commit: str) -> dict[str, list[Step]]:
        context, steps = self.context, defaultdict(list)
        if not (context and context.history and (text := context.history.text_at(context.file, commit))):
            return {}
        try:
            guides = read_page(context.page.name, lambda error: None, context.site, text=text).guides
        except InputError:
            return {}
        for guide in (reading for first in guides for reading in (first, *first.other_readings)):
            for index, photo in guide.placed_photos:
                steps[stem_of(photo)].append(guide.steps[index])
        return steps


def likeness(old: Step, new: Step) -> float:
    """From 0 to 1, by their words."""
    return SequenceMatcher(None, *(f"{step.title} {step.text}".split() for step in (old, new))).ratio()
