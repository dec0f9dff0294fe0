from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from stepsight.api.arguments import ModelLike, Paths, StrPath, each_path, model_name, model_options, optional_path
from stepsight.api.jobs import ModelJob, affinity_model, naming, shard_files
from stepsight.engines import run_job
from stepsight.errors import InputError, OnError, fail
from stepsight.features.store import Features, Need
from stepsight.guide import Guide
from stepsight.models import DEFAULT_MODEL
from stepsight.placing.roll import guide_needs, pictures_of


@dataclass(frozen=True)
class PhotoFeatures:
    guide: str
    photo: str
    step: int | None
    """From 1. None for a loose photo."""
    encoder: str
    """Its name, revision, preprocessing and precision. Only features with the same can be compared."""
    features: dict[str, list[Any]]
    """The encoder's arrays, by name."""


def encode(
    guides: Paths,
    *,
    model: ModelLike = DEFAULT_MODEL,
    engine: str = "local",
    address: str | None = None,
    shard_output: StrPath | None = None,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
) -> Iterator[PhotoFeatures]:
    """Streams the features of every photo. These and the steps' features also go into the cache, for later commands."""
    job = Encoding(affinity_model(model, model_options(exact, device, photo_encoder, text_encoder)), model_name(model))
    files = shard_files(each_path(guides), on_error)
    return run_job(job, files, engine=engine, address=address, output=optional_path(shard_output), on_error=on_error)


class Encoding(ModelJob[PhotoFeatures]):
    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return guide_needs(guide, self.model, features)

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterator[PhotoFeatures]:
        report, needs = naming(guide, on_error), guide_needs(guide, self.model, features)
        encoders = dict.fromkeys(encoder for encoder, content in needs if not isinstance(content, str))
        groups = [*enumerate((step.photos for step in guide.steps), 1), (None, guide.loose_photos)]
        for step, photos in groups:
            for photo, picture in pictures_of(photos, features, report):
                try:
                    encoded = {encoder.key: features.get(encoder, picture) for encoder in encoders}
                    for need in self.model.further_needs([picture], features):
                        features.get(*need)
                except InputError as error:
                    report(error)
                    continue
                for key, arrays in encoded.items():
                    lists = {name: array.astype(float).round(6).tolist() for name, array in arrays.items()}
                    yield PhotoFeatures(guide.id, photo.name, step, key, lists)

    def from_json(self, fields: dict[str, Any]) -> PhotoFeatures:
        return PhotoFeatures(**fields)
