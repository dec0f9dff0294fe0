"""How a session reads its files, as often as they change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from stepsight.api.footage import watch
from stepsight.api.place import Placing
from stepsight.errors import InputError, OnError, fail
from stepsight.features.store import Features
from stepsight.formats.media.video_names import videos_and_photos
from stepsight.placing.assets import Assets
from stepsight.placing.page_edit import PageEdit
from stepsight.placing.replacing import refilmed
from stepsight.placing.roll import Roll
from stepsight.web.arrangement import Retakes

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film


@dataclass(frozen=True)
class Sources:
    given: Sequence[str]
    """The page, then its photos, their folders and videos."""
    open_page: Callable[[], PageEdit]
    read_pictures: Callable[[PageEdit], tuple[Roll, "Film | None", Retakes]]


def sources_of(
    given: Sequence[str],
    placing: Placing,
    copies: Assets | None,
    *,
    replace: bool = False,
    transcribe: bool | str = False,
    on_error: OnError = fail,
) -> Sources:
    videos, pictures = videos_and_photos(given[1:])
    footage = cache(lambda: watch(videos, placing.in_order, transcribe, placing.model, on_error))
    report = _once_each(on_error)

    def read_pictures(edit: PageEdit) -> tuple[Roll, "Film | None", Retakes]:
        features = Features()
        roll, film = placing.roll(edit, pictures, report), placing.film(edit.guides, footage(), features)
        if not replace:
            return roll, film, Retakes()
        stills, old = refilmed(film, placing.model, features, dict.fromkeys(edit.no_still)) if film else ({}, {})
        return roll, film, Retakes(roll.retakes(), {step: (shown, stills[step]) for step, shown in old.items()})

    return Sources(given, lambda: PageEdit(given[0], copies), read_pictures)


def _once_each(on_error: OnError) -> OnError:
    """The photos are read again whenever the page is."""
    told: set[str] = set()

    def report(error: InputError) -> None:
        if str(error) not in told:
            on_error(error)
            told.add(str(error))

    return report
