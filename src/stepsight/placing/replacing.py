"""What `--replace` does to a page, and to the others that show the same pictures."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from stepsight import limits
from stepsight.errors import InputError, OnError
from stepsight.features.store import Features
from stepsight.formats.files import read_bytes
from stepsight.formats.pages.source import text_of_page
from stepsight.formats.sites.site import Site
from stepsight.formats.sites.walking import walk
from stepsight.formats.writers.revising import Shown, with_files
from stepsight.formats.writers.writable_page import SUFFIXES, WritablePage
from stepsight.guide import Guide, Photo, Step
from stepsight.models.base import AffinityModel
from stepsight.placing.page_edit import Changes, PageEdit
from stepsight.placing.retakes import fit_of, likenesses, matched, old_pictures, retake_chances
from stepsight.placing.roll import SURE

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film, Still

log = logging.getLogger(__name__)


def refilmed(
    film: "Film", model: AffinityModel, features: Features, no_still: Mapping[int, None]
) -> tuple[dict[int, "Still"], dict[int, Shown]]:
    """Each step's still, and the picture that it takes the place of.

    A scene that looks like an old picture is that step's still. Any other still retakes its step's likest picture.
    """
    old = [one for one in old_pictures(film.steps, features) if one.places[0][0] not in {*film.in_guide, *no_still}]
    scenes = [scene.picture for scene in film.scenes]
    if not (old and scenes):
        return film.solve(no_still), {}
    chances = retake_chances(scenes, old, film.steps, model, features)
    # A screen that is shown twice shares its chance between two scenes, and either will do.
    sureness = chances[:, :-1].sum(0).clip(max=1)
    pairs = sorted(matched(chances).items(), key=lambda pair: chances[pair])
    found = {old[at].places[0][0]: (scene, at) for scene, at in pairs if sureness[at] >= SURE}
    stills = film.solve({**no_still, **{step: film.scenes[scene].best for step, (scene, _) in found.items()}})
    fit, replaced = fit_of(likenesses(scenes, [one.picture for one in old], model, features)), {}
    for step, still in stills.items():
        if step in found:
            stills[step] = replace(still, confidence=float(sureness[found[step][1]]))
            replaced[step] = old[found[step][1]].places[0]
        elif own := [at for at, one in enumerate(old) if one.places[0][0] == step]:
            scene = min(range(len(scenes)), key=lambda scene: abs(film.scenes[scene].best - still.sample))
            replaced[step] = old[max(own, key=lambda at: fit[scene, at])].places[0]
    return stills, replaced


def same_picture(steps: Sequence[Step], shown: Shown) -> list[Shown]:
    """Every place at which the page shows that file."""
    photo = steps[shown[0]].photos[shown[1]]
    return [at for at, other in _photos(steps) if at == shown or (photo.path and other.path == photo.path)]


def tell_of_old_pictures(guides: Sequence[Guide], changes: Changes, current: set[Shown]) -> None:
    """`current` are the new pictures that the page shows already."""
    for at, photo in _photos([step for guide in guides for step in guide.steps]):
        if at not in changes.replaced and at not in current:
            where = f"{guides[0].file}:{photo.line}" if photo.line else guides[0].where
            log.info("%s: %s has no retake", where, photo.label)


def other_pages(edit: PageEdit, changes: Changes, on_error: OnError) -> Iterator[tuple[Path, bytes, bytes]]:
    """Each other page of the site that shows a replaced file, as it is and as it would be. A guess goes no further."""
    steps = [step for guide in edit.guides for step in guide.steps]
    photos = {at: steps[at[0]].photos[at[1]] for at, new in changes.replaced.items() if not new.doubtful}
    files = {photo.path.resolve(): edit.file_for(changes.replaced[at]) for at, photo in photos.items() if photo.path}
    folder = edit.file.absolute().parent
    top = os.fspath(Site().top(folder) or folder)
    for file in map(Path, walk(top, lambda folder: SUFFIXES, on_error) if files else ()):
        text = ""
        with suppress(InputError):  # a page that cannot be read is for `check` to report
            text = unquote(text_of_page(data := read_bytes(file, limits.PAGE_BYTES), file))
        if any(old.stem.split()[-1] in text for old in files) and not file.samefile(edit.file):
            try:
                page = WritablePage(data, os.path.relpath(file.resolve()))
                shown = {index: photo.path.resolve() for index, photo in enumerate(page.pictures) if photo.path}
                if wanted := {index: files[old] for index, old in shown.items() if old in files}:
                    yield Path(page.name), data, with_files(page, wanted).data
            except InputError as error:
                on_error(error)


def _photos(steps: Sequence[Step]) -> Iterator[tuple[Shown, Photo]]:
    return (((at, number), photo) for at, step in enumerate(steps) for number, photo in enumerate(step.photos))
