from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from stepsight.api.arguments import Paths, StrPath, each_path
from stepsight.errors import OnError, fail
from stepsight.features.backbone import RESNET_50, Backbone
from stepsight.features.encoder import Runtime
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import require_room, write_dataset
from stepsight.formats.datasets.recipeqa import tasks_named
from stepsight.formats.reading import read_guides
from stepsight.research.building.dataset import Recipe, SplitStatistics, build_splits, statistics
from stepsight.research.building.drafting import Distractors


def questions(
    guides: Paths,
    output: StrPath,
    *,
    seed: int = 0,
    tasks: Iterable[str] = (),
    split_by: str = "guide",
    val: float = 0.1,
    test: float = 0.1,
    per_guide: int | None = None,
    min_photos: int = 3,
    distractors: Distractors = "nearest",
    neighbours: int = 20,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
) -> list[SplitStatistics]:
    """Writes a data set in RecipeQA's layout, made from pages, folders of pages or guides files."""
    recipe = Recipe(
        seed=seed,
        tasks=tasks_named(tasks),
        split_by=split_by.strip().lower(),
        val=val,
        test=test,
        per_guide=per_guide,
        min_photos=min_photos,
        distractors=distractors,
        neighbours=neighbours,
    )
    require_room(Path(output))
    photos = Backbone(photo_encoder or RESNET_50, Runtime(device=device))
    headings = SentenceEncoder(text_encoder or MINILM, Runtime(device=device))
    splits = build_splits(read_guides(each_path(guides), on_error), recipe, photos, headings, Features(), on_error)
    made_with = {"tasks": sorted(recipe.tasks), "photo_encoder": photos.name, "text_encoder": headings.name}
    write_dataset(Path(output), splits, asdict(recipe) | made_with)
    return [statistics(name, split) for name, split in splits.items()]
