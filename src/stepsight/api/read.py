import logging
from collections.abc import Iterator
from functools import cache

from stepsight.api.arguments import ModelLike, Paths, StrPath, model_options
from stepsight.api.jobs import affinity_model
from stepsight.api.sites import by_settings
from stepsight.checking.inventory import Inventory
from stepsight.checking.readings import best_reading
from stepsight.errors import OnError, fail
from stepsight.features.store import Features
from stepsight.formats.reading import Reader
from stepsight.guide import Guide
from stepsight.models import DEFAULT_MODEL

log = logging.getLogger(__name__)


def read(
    paths: Paths,
    *,
    model: ModelLike | None = DEFAULT_MODEL,
    photos_stand: str | None = None,
    site_root: StrPath | None = None,
    config: StrPath | None = None,
    on_error: OnError = fail,
) -> Iterator[Guide]:
    """The guides in pages, folders of pages and guides files, as `check` understands them.

    The model runs only for a page whose markup leaves open whether photos stand before or after their text. With
    `model=None` the likelier reading is taken, and `photos_stand` (after, before or before-heading) settles it.
    """
    scorer = None if model is None else affinity_model(model, model_options())
    features = cache(Features)
    for settings, group in by_settings(paths, config, site_root, photos_stand):
        reader = Reader(settings)
        for guide in (guide for file in reader.files(group, on_error) for guide in reader.guides(file, on_error)):
            for photo in (photo for _, photo in guide.placed_photos if photo.flaw):
                log.warning("%s:%s: %s %s", guide.file, photo.line or photo.place, photo.name, photo.flaw)
            if scorer and guide.other_readings:
                inventory = Inventory(guide, features())
                inventory.decode()
                guide = best_reading(guide, inventory, scorer, features())
            yield guide
