from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stepsight.api.arguments import (
    ModelLike,
    Paths,
    StrPath,
    as_model,
    each_path,
    model_name,
    model_options,
    optional_path,
)
from stepsight.editing.draft import Draft
from stepsight.editing.roll import Placement, Roll, guide_needs
from stepsight.engines import run_job
from stepsight.engines.job import Job
from stepsight.errors import InputError, OnError, StepsightError, fail
from stepsight.features.store import Features, Need
from stepsight.formats import guides_file
from stepsight.formats.camera_roll import gather_photos, in_capture_order
from stepsight.formats.reading import read_guides
from stepsight.guide import Guide
from stepsight.models import DEFAULT_MODEL
from stepsight.models.base import AffinityModel, ModelOptions


def place(
    guide: StrPath,
    photos: Paths = (),
    *,
    in_order: bool = False,
    model: ModelLike = DEFAULT_MODEL,
    write: bool = False,
    assets: StrPath | None = None,
    engine: str = "local",
    address: str | None = None,
    shard_output: StrPath | None = None,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_error: OnError = fail,
) -> list[Placement]:
    """Proposes a step for each loose photo.

    `guide` is a page, with `photos` its photos or their folders; or a guides file or a folder of them, whose guides
    list their own. `write` puts the photos into a Markdown page; with `assets`, copies made in that folder.
    """
    options = model_options(exact, device, photo_encoder, text_encoder)
    placing = Placing(affinity_model(model, options), model_name(model), in_order)
    return list(
        placing.placements(guide, photos, write, assets, engine, address, optional_path(shard_output), on_error)
    )


def affinity_model(model: ModelLike, options: ModelOptions) -> AffinityModel:
    loaded = as_model(model, options)
    if not isinstance(loaded, AffinityModel):
        raise StepsightError(f"model {model_name(model)} only answers questions; it cannot match photos to steps")
    return loaded


@dataclass(frozen=True)
class Placing(Job[Placement]):
    """The work of `place`. As a job, it places the photos that the guides of guides files list."""

    model: AffinityModel
    name: str
    in_order: bool

    def placements(
        self,
        guide: StrPath,
        photos: Paths,
        write: bool,
        assets: StrPath | None,
        engine: str,
        address: str | None,
        shard_output: Path | None,
        on_error: OnError,
    ) -> Iterator[Placement]:
        """Lazily, so that the results of millions of guides need not be held."""
        given = [*each_path(guide), *each_path(photos)]
        if assets is not None and not write:
            raise StepsightError("--assets goes with --write or --diff")
        if write:
            draft = self.draft(guide, given[1:], assets, on_error)
            solution = draft.roll.settle()
            draft.save(solution)
            yield from draft.roll.placements(solution)
        elif shards := _shards(given):
            yield from run_job(self, shards, engine=engine, address=address, output=shard_output, on_error=on_error)
        elif engine != "local" or address or shard_output:
            raise StepsightError("--engine, --address and --shard-output are for guides files that list their photos")
        else:
            roll = self.roll(_one_guide(given[0]), given[1:], None, on_error)
            yield from roll.placements(roll.settle())

    def draft(
        self, page: StrPath, photos: Paths, assets: StrPath | None, on_error: OnError, writable: bool = True
    ) -> Draft:
        folder, given = optional_path(assets), each_path(photos)
        return Draft(Path(page), folder, lambda guides: self.roll(guides, given, folder, on_error), writable)

    def roll(self, guides: Sequence[Guide], given: Sequence[str], assets: Path | None, on_error: OnError) -> Roll:
        if not given:
            raise StepsightError(f"{guides[0].where}: name the photos to place, or their folder, after the guide")
        photos = gather_photos(given, on_error, leave_out=assets)
        photos = [*guides[0].loose_photos, *(in_capture_order(photos) if self.in_order else photos)]
        return Roll(guides, photos, self.model, Features(), in_order=self.in_order, bursts=True, on_error=on_error)

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"job": "place", "model": self.name, "options": self.model.options, "in_order": self.in_order}

    def read(self, file: str, on_error: OnError) -> Iterable[Guide]:
        return guides_file.read_guides_file(Path(file), on_error)

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return guide_needs(guide, self.model, features)

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[Placement]:
        def report(error: InputError) -> None:
            on_error(type(error)(f"{guide.where}: {error}"))

        roll = Roll([guide], guide.loose_photos, self.model, features, in_order=self.in_order, on_error=report)
        return roll.placements(roll.solve())

    def from_json(self, fields: dict[str, Any]) -> Placement:
        return Placement(**fields)


def _shards(given: Sequence[str]) -> list[str]:
    """The guides files, if nothing else was given."""
    if Path(given[0]).is_dir():
        if len(given) > 1:
            raise StepsightError(f"{given[0]}: a folder; give the guide first, then its photos")
        return guides_files_in(given[0])
    return list(given) if all(Path(name).suffix.lower() in guides_file.SUFFIXES for name in given) else []


def guides_files_in(folder: str) -> list[str]:
    found = sorted(str(file) for file in Path(folder).iterdir() if file.suffix.lower() in (".jsonl", ".ndjson"))
    if not found:
        raise InputError(f"{folder}: no guides files (*.jsonl) in this folder")
    return found


def _one_guide(name: str) -> list[Guide]:
    """A page's procedures, or the only guide of a guides file."""
    guides = []
    for guide in read_guides([name], fail):
        guides.append(guide)
        if len(guides) > 1 and Path(name).suffix.lower() in guides_file.SUFFIXES:
            raise InputError(f'{name}: holds several guides; list each one\'s photos under its key "photos"')
    if not guides:
        raise InputError(f"{name}: no steps")
    return guides
