import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stepsight.api.arguments import (
    ModelLike,
    Paths,
    StrPath,
    chosen_model,
    each_path,
    model_name,
    model_options,
    optional_path,
)
from stepsight.api.footage import watch
from stepsight.api.jobs import ModelJob, affinity_model, naming, shard_files
from stepsight.api.judging import judging, may_write, run_judged
from stepsight.errors import InputError, OnError, StepsightError, fail
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features, Need
from stepsight.formats import guides_file
from stepsight.formats.media.camera_roll import gather_photos, in_capture_order
from stepsight.formats.media.video_names import VIDEO_SUFFIXES, videos_and_photos
from stepsight.formats.reading import read_guides, split_procedure
from stepsight.formats.writers.chapters import CHAPTERS, chapters_file
from stepsight.formats.writing import Writer
from stepsight.guide import Guide
from stepsight.models import DEFAULT_MODEL
from stepsight.placing.assets import assets_in
from stepsight.placing.page_edit import Changes, PageEdit, Shown, patch
from stepsight.placing.proposing import from_film, from_roll
from stepsight.placing.replacing import other_pages, tell_of_old_pictures
from stepsight.placing.roll import Placement, Roll, guide_needs

if TYPE_CHECKING:
    from stepsight.placing.video.film import Film
    from stepsight.placing.video.footage import Footage

log = logging.getLogger(__name__)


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
    redact: bool = False,
    thorough: bool = False,
    judge: Judge | None = None,
    transcribe: bool | str = False,
    chapters: StrPath | None = None,
    loops: bool = False,
    replace: bool = False,
    everywhere: bool = False,
    crop: bool = False,
    box: bool = False,
    cover: Sequence[Sequence[int]] = (),
    on_placement: Callable[[Placement], None] | None = None,
    on_diff: Callable[[bytes], None] | None = None,
    on_error: OnError = fail,
) -> list[Placement]:
    """Proposes a step for each loose photo, and from a video a still for each step.

    `guide` is a page, with `photos` its photos, their folders and videos; or a guides file or a folder of them, whose
    guides list their own. `write` puts the photos into the page; with `assets`, copies made in that folder,
    in which `redact` covers private data. `transcribe` hears a video's narration with Whisper, or with the model of
    that name, and `chapters` names a WebVTT file to write. With `loops`, a step that is a movement gets a short loop.
    `replace` puts each picture in the place of the one that it retakes; with `everywhere`, in the site's other pages
    too. In the copies, `crop` and `box` single out the controls that the step names, and `cover` paints over regions:
    each is left, top, right and bottom in pixels.
    `on_diff` gets that change as a patch, whether or not it is written. `on_placement` gets each result as it
    arrives, in place of the returned list, so that those of millions of guides need not be held.
    """
    model, options = chosen_model(model, thorough), model_options(exact, device, photo_encoder, text_encoder)
    given, edits = [*each_path(guide), *each_path(photos)], write or on_diff is not None
    if assets is not None and not edits:
        raise StepsightError("--assets goes with --write or --diff")
    if everywhere and not (replace and edits):
        raise StepsightError("--everywhere goes with --replace, and --write or --diff")
    copies = assets_in(optional_path(assets), redact, crop=crop, box=box, cover=cover)
    videos, pictures = videos_and_photos(given[1:])
    require_video_options(videos, edits and copies is None, transcribe, chapters, loops)
    kept: list[Placement] = []
    writer = Writer(inputs=[split_procedure(given[0])[0], *given[1:]])
    chapters_output = None if chapters is None else writer.file(Path(chapters), CHAPTERS)
    with writer, judging(judge, on_error) as session:
        placing = Placing(affinity_model(model, options, session), model_name(model), in_order, replace)
        results: Iterable[Placement]
        if not edits and _are_guides_files(given):
            files, output = shard_files(given, on_error), optional_path(shard_output)
            results = run_judged(
                placing, files, session, engine=engine, address=address, output=output, on_error=on_error
            )
        elif engine != "local" or address or shard_output:
            raise StepsightError("--engine, --address and --shard-output are for guides files that list their photos")
        else:
            edit = PageEdit(given[0], copies, writable=write) if edits else None
            guides = edit.guides if edit else _one_guide(given[0], on_error)
            if not given[1:]:
                raise StepsightError(f"{guides[0].where}: name the photos to place, or their folder, after the guide")
            results, changes, current = [], Changes(), set[Shown]()
            if pictures:
                roll = placing.roll(edit or guides, pictures, on_error, retaking=replace)
                results, changes = from_roll(roll, replace, tell=edit is not None)
                current |= set(roll.shown_as.values())
            features = Features()
            if film := placing.film(guides, watch(videos, in_order, transcribe, placing.model, on_error), features):
                stills, found, more = from_film(film, edit, replace, placing.model, features, loops)
                results, changes = [*results, *found], changes.joined(more)
                current |= {(at, n) for at in film.in_guide for n in range(len(film.steps[at].photos))}
                if chapters_output and may_write(session, chapters_output.path):
                    chapters_output.write(chapters_file(film.chapters(stills)))
            if replace:
                tell_of_old_pictures(guides, changes, current)
            others = list(other_pages(edit, changes, on_error)) if edit and everywhere else []
            if edit and on_diff:
                on_diff(edit.diff(changes) + b"".join(patch(*other) for other in others))
            if edit and write and may_write(session, given[0]):
                for file, before, after in others:
                    writer.edit(file, before).write(after)
                edit.save(changes, writer)
                for file, _, _ in others:
                    log.info("%s: shows the new pictures too", file)
            writer.commit()
        for result in results:
            (on_placement or kept.append)(result)
    return kept


@dataclass(frozen=True)
class Placing(ModelJob[Placement]):
    """How photos are placed. As a job, it places those that the guides of guides files list."""

    in_order: bool = False
    retaking: bool = False

    def roll(
        self, page: PageEdit | Sequence[Guide], given: Sequence[str], on_error: OnError, retaking: bool = False
    ) -> Roll:
        edit, guides = (page, page.guides) if isinstance(page, PageEdit) else (None, page)
        photos = gather_photos(given, on_error, leave_out=edit.assets.folder if edit and edit.assets else None)
        photos = edit.admit(photos, on_error) if edit else photos
        photos = [*guides[0].loose_photos, *(in_capture_order(photos) if self.in_order else photos)]
        return Roll(
            guides,
            photos,
            self.model,
            Features(),
            in_order=self.in_order,
            bursts=True,
            retaking=retaking,
            on_error=on_error,
        )

    def film(
        self, guides: Sequence[Guide], footage: "Footage | None", features: Features | None = None
    ) -> "Film | None":
        if footage is None:
            return None
        from stepsight.placing.video.film import Film

        return Film(guides, footage, self.model, features or Features())

    @property
    def settings(self) -> Mapping[str, Any]:
        return {**super().settings, "in_order": self.in_order, "replace": self.retaking}

    def needs(self, guide: Guide, features: Features) -> Iterable[Need]:
        return guide_needs(guide, self.model, features) if guide.loose_photos else ()

    def run(self, guide: Guide, features: Features, on_error: OnError) -> Iterable[Placement]:
        if not guide.loose_photos:
            return ()
        report = naming(guide, on_error)
        roll = Roll([guide], guide.loose_photos, self.model, features, in_order=self.in_order, on_error=report)
        return from_roll(roll, True, tell=False)[0] if self.retaking else roll.placements(roll.solve())

    def from_json(self, fields: dict[str, Any]) -> Placement:
        return Placement(**fields)


def require_video_options(
    videos: Sequence[str],
    lacks_assets: bool,
    transcribe: bool | str,
    chapters: StrPath | None = None,
    loops: bool = False,
) -> None:
    """Before minutes are spent on a video."""
    for option, given in (("--transcribe", transcribe), ("--chapters", chapters is not None), ("--loops", loops)):
        if given and not videos:
            raise StepsightError(f"{option} is for a video; name one after the guide")
    if videos and lacks_assets:
        raise StepsightError(f"{videos[0]}: its stills need a folder to be saved in; add --assets DIR")


def _is_guides_file(name: str) -> bool:
    return Path(name).suffix.lower() in guides_file.SUFFIXES


def _are_guides_files(given: Sequence[str]) -> bool:
    if Path(given[0]).is_dir() and len(given) > 1:
        raise StepsightError(f"{given[0]}: a folder; give the guide first, then its photos")
    if Path(given[0]).suffix.lower() in VIDEO_SUFFIXES:
        raise StepsightError(f"{given[0]}: a video; give the guide first, or make one with `stepsight draft`")
    folder_or_pipe = Path(given[0]).exists() and not Path(given[0]).is_file()
    return (folder_or_pipe and len(given) == 1) or all(map(_is_guides_file, given))


def _one_guide(name: str, on_error: OnError) -> list[Guide]:
    """A page's procedures, or the only guide of a guides file."""
    errors: list[InputError] = []
    guides = list(islice(read_guides([name], errors.append), 2 if _is_guides_file(name) else None))
    if not guides:
        raise errors[-1]
    if len(guides) > 1 and _is_guides_file(name):
        raise InputError(f'{name}: holds several guides; list each one\'s photos under its key "photos"')
    for error in errors:
        on_error(error)
    return guides
