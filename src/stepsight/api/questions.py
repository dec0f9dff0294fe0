from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from stepsight.api.arguments import Paths, StrPath, each_path
from stepsight.errors import OnError, fail
from stepsight.features.backbone import RESNET_50
from stepsight.features.encoder import Runtime
from stepsight.features.sentence import MINILM, SentenceEncoder
from stepsight.features.store import Features
from stepsight.formats.datasets.folder import DATASET, write_dataset
from stepsight.formats.datasets.recipeqa import tasks_named
from stepsight.formats.reading import read_guides
from stepsight.formats.writing import Writer
from stepsight.models.photo_vectors import photo_encoder_named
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
    photos = photo_encoder_named(photo_encoder or RESNET_50, Runtime(device=device))
    headings = SentenceEncoder(text_encoder or MINILM, Runtime(device=device))
    made_with = {"tasks": sorted(recipe.tasks), "photo_encoder": photos.name, "text_encoder": headings.name}
    with Writer(inputs=(paths := each_path(guides))) as writer:
        folder = writer.folder(Path(output), DATASET)
        splits = build_splits(read_guides(paths, on_error), recipe, photos, headings, Features(), on_error)
        write_dataset(folder, splits, asdict(recipe) | made_with)
    return [statistics(name, split) for name, split in splits.items()]
