"""What `place` proposes for a page with nobody to ask: the rows that it prints, and the changes that it writes."""

import logging
from dataclasses import replace
from typing import TYPE_CHECKING

from stepsight.features.store import Features
from stepsight.models.base import AffinityModel
from stepsight.placing.assets import Addition
from stepsight.placing.page_edit import Changes, PageEdit, Shown
from stepsight.placing.replacing import refilmed, same_picture
from stepsight.placing.roll import SURE, Placement, Roll

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film, Still

log = logging.getLogger(__name__)


def from_roll(roll: Roll, retaking: bool, tell: bool) -> tuple[list[Placement], Changes]:
    """A photo that retakes none is placed as any other. With `tell`, those that are left out are named."""
    retakes = roll.retakes() if retaking else {}
    solution = roll.settle({index: shown[0] for index, (shown, _) in retakes.items()})
    placements, replaced = roll.placements(solution), dict[Shown, Addition]()
    for index, ((step, number), confidence) in retakes.items():
        old = roll.steps[step].photos[number]
        placements[index] = replace(placements[index], confidence=round(confidence, 4), replaces=old.name)
        new = replace(roll.addition(index, step), doubtful=confidence < SURE)
        replaced |= dict.fromkeys(same_picture(roll.steps, (step, number)), new)
    for reason in roll.left_out(solution) if tell else ():
        log.info("%s", reason)
    retaken = {roll.photos[index] for index in retakes}
    return placements, Changes([new for new in roll.additions(solution) if new.photo not in retaken], replaced=replaced)


def from_film(
    film: "Film", edit: PageEdit | None, retaking: bool, model: AffinityModel, features: Features, loops: bool
) -> tuple[dict[int, "Still"], list[Placement], Changes]:
    """Without a page to edit, no still is fetched."""
    no_still = dict.fromkeys(edit.no_still if edit else ())
    stills, retakes = refilmed(film, model, features, no_still) if retaking else (film.solve(no_still), {})
    film.tell_of_gaps(stills)
    old = {film.numbers[step]: film.steps[step].photos[number].name for step, number in retakes.values()}
    placements = [replace(said, replaces=old.get((said.guide, said.step or 0))) for said in film.placements(stills)]
    made = film.additions(stills if edit else {}, loops)
    replaced = {at: new for new in made if new.step in retakes for at in same_picture(film.steps, retakes[new.step])}
    return stills, placements, Changes([new for new in made if new.step not in retakes], replaced=replaced)
