"""What a branch does to the pictures of a page. These are facts for a reviewer, and no findings."""

from dataclasses import dataclass
from typing import Any, Literal

ChangeKind = Literal["exchanged", "replaced", "reworded", "moved", "added", "removed"]


@dataclass(frozen=True)
class Showing:
    """A picture at its step, in one version of a page. The fields are named as a finding's are."""

    file: str
    photo: str
    path: str | None
    line: int | None
    place: str | None
    heading: str
    instruction: str
    """The step's whole text. Empty for a picture at no step."""
    alt: str | None
    commit: str = ""
    """Empty for the page and the picture as they lie on disk."""
    is_private: bool = False
    """It seems to show private data. Known only for an old picture: today's have their findings."""


@dataclass(frozen=True)
class PictureChange:
    kind: ChangeKind
    """The first two give a step another picture. Under "reworded" the picture stayed, and its step's words did not."""
    file: str
    old: Showing | None
    new: Showing | None
    partner: str | None = None
    """The file that it exchanged its contents with."""

    @property
    def latest(self) -> Showing:
        showing = self.new or self.old
        assert showing
        return showing

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "PictureChange":
        sides: dict[str, Any] = {side: stored[side] and Showing(**stored[side]) for side in ("old", "new")}
        return cls(**stored | sides)
