"""What an engine runs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from stepsight.errors import InputError, OnError
from stepsight.features.store import Features, Need
from stepsight.guide import Guide

Result = TypeVar("Result")
Outcome = list[Result | InputError]
"""What came of one guide: its results and errors, in the order in which they arose."""


class Job(ABC, Generic[Result]):
    """Work that is done guide by guide. Its results are dataclasses that JSON can hold.

    Each Ray worker gets a copy, so a job holds only settings and a model, whose encoders load on first use.
    """

    @property
    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """All that the results depend on besides the input. Outputs made with other settings are not reused."""

    @property
    def device(self) -> str:
        """Where its encoders are to run. With "cpu", a cluster's GPUs are left alone."""
        return "auto"

    @abstractmethod
    def read(self, file: str, on_error: OnError) -> Iterable[Guide]:
        """The guides of one input file."""

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        """What `run` will ask for, so that the inputs of several guides can share batches."""
        return ()

    def prepare(self, guides: Sequence[Guide], features: Features) -> None:
        """Called with the next few guides, once what they need is encoded, for other work best done together."""

    @abstractmethod
    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[Result]:
        """An `InputError` that it raises is reported, and ends this guide only."""

    @abstractmethod
    def from_json(self, fields: dict[str, Any]) -> Result:
        """A result that was stored as `dataclasses.asdict` gave it."""
