"""What the user has decided. It names pictures by content and steps by identity, so it fits any version of the page."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import TypeVar

from stepsight.formats.media.retouch import Retouch

T = TypeVar("T")


@dataclass(frozen=True)
class Pin:
    step: str | None
    """None keeps the picture out of the page."""
    replaces: str | None = None
    """The picture whose place it takes."""


@dataclass(frozen=True)
class Seen:
    """Where the user last saw what is not pinned. Leaving it there is a decision too, if a weaker one."""

    photos: dict[str, str | None] = field(default_factory=dict)
    stills: dict[str, str | None] = field(default_factory=dict)
    is_firm: bool = False
    """Nothing was learned since, so nothing may move."""


@dataclass(frozen=True)
class Choices:
    pins: dict[str, Pin] = field(default_factory=dict)
    """By picture."""
    picks: dict[str, str | None] = field(default_factory=dict)
    """By step: the frame that is its still, or None for no still."""
    retouches: dict[str, Retouch] = field(default_factory=dict)
    """By `Item.retouch_key`."""
    seen: Seen = field(default_factory=Seen, compare=False)

    def __len__(self) -> int:
        return len(self.pins) + len(self.picks) + len(self.retouches)

    def with_pin(self, picture: str, pin: Pin) -> "Choices":
        """A picture has one successor at most, and none once it has a pin of its own."""
        pins = {
            own: Pin(other.step) if other.replaces == picture else other
            for own, other in self.pins.items()
            if own != pin.replaces and (pin.replaces is None or other.replaces != pin.replaces)
        }
        return replace(self, pins=pins | {picture: pin})

    def without(
        self, pins: Container[str] = (), picks: Container[str] = (), retouches: Container[str] = ()
    ) -> "Choices":
        return Choices(_but(self.pins, pins), _but(self.picks, picks), _but(self.retouches, retouches), self.seen)


def _but(values: dict[str, T], keys: Container[str]) -> dict[str, T]:
    return {key: value for key, value in values.items() if key not in keys}
