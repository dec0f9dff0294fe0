import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from stepsight import limits
from stepsight.api.arguments import ModelLike, Paths, StrPath, each_path, model_options
from stepsight.api.footage import watch
from stepsight.api.jobs import affinity_model
from stepsight.api.judging import judging, may_write
from stepsight.api.place import require_video_options
from stepsight.errors import InputError, OnError, StepsightError, UnreadablePhotoError, fail
from stepsight.features.judge.settings import Judge
from stepsight.features.store import Features
from stepsight.formats.files import read_bytes, write_atomically
from stepsight.formats.media.assets import asset_name
from stepsight.formats.media.camera_roll import gather_photos, in_capture_order
from stepsight.formats.media.video_names import videos_and_photos
from stepsight.formats.pages.page import read_page
from stepsight.formats.reading import NOT_READ
from stepsight.formats.writers.draft_page import GAP, Section, draft_page, link_to
from stepsight.guide import Photo
from stepsight.models import DEFAULT_MODEL
from stepsight.placing.assets import Addition, Assets
from stepsight.placing.drafts import outline
from stepsight.placing.drafts.wording import words_for
from stepsight.placing.roll import summary

log = logging.getLogger(__name__)

_TO_DO = {
    None: "say what to do here.",
    "picture": "say what to do here.",
    "judge": "check this step; a model worded it from the picture.",
    "narration": "",
}
_KEPT_AS_THEY_ARE = (".gif", ".svg")


@dataclass(frozen=True)
class DraftedStep:
    step: int
    """From 1."""
    title: str
    """Empty where the page has a gap for it."""
    photo: str | None
    """The file that was made for it. Only a Word file's step may have none."""
    words_from: str | None = None
    """One of "narration", "judge", "picture" and "document"; None for a gap."""
    time: float | None = None
    """The second of the video at which the photo was taken."""


def draft(
    source: Paths,
    output: StrPath,
    *,
    assets: StrPath | None = None,
    steps: int | None = None,
    overwrite: bool = False,
    redact: bool = False,
    transcribe: bool | str = False,
    judge: Judge | None = None,
    model: ModelLike = DEFAULT_MODEL,
    exact: bool = False,
    device: str = "auto",
    on_error: OnError = fail,
) -> list[DraftedStep]:
    """Writes a new Markdown page from videos, from pictures and their folders, or from a Word file.

    Its pictures go into `assets`, by default `NAME-images` beside the page. `steps` is about how many a video has.
    """
    given, page = each_path(source), Path(output)
    _require_free(page, overwrite)
    copies = Assets(page.with_name(f"{page.stem}-images") if assets is None else Path(assets), redact)
    videos, others = videos_and_photos(given)
    _require_one_kind(given, videos, steps)
    require_video_options(videos, False, transcribe)
    if Path(given[0]).suffix.lower() == ".docx":
        return _from_word(Path(given[0]), page, copies, overwrite, on_error)

    scorer, features = affinity_model(model, model_options(exact, device)), Features()
    with judging(judge, on_error) as session:
        if videos:
            footage = watch(videos, False, transcribe, scorer, on_error)
            moments = outline.of_footage(footage, steps, scorer, features) if footage else []
        else:
            photos = in_capture_order(gather_photos(others, on_error, leave_out=copies.folder))
            limits.enforce(given[0], len(photos), limits.STEPS_PER_GUIDE, "pictures")
            moments = outline.of_pictures(photos, scorer, features, on_error)
        if not moments:
            raise InputError(f"{given[0]}: nothing to see in it, so {page} was not written")
        words = words_for(moments, features, session)
        if not may_write(session, page):
            return []
    files, sections, drafted = {}, [], []
    for number, (moment, said) in enumerate(zip(moments, words, strict=True), 1):
        path = copies.path(moment.addition, number, said.title)
        files[path] = copies.copy(moment.addition, path)
        sections.append(Section(said.title, said.text, path, _TO_DO[said.source]))
        drafted.append(DraftedStep(number, said.title, str(path), said.source, moment.time))
    _write(page, draft_page(sections, page), files, overwrite)
    log.info("Wrote %s; steps marked %s: %d of %d", page, GAP, sum(bool(s.to_do) for s in sections), len(sections))
    return drafted


def _from_word(file: Path, page: Path, copies: Assets, overwrite: bool, on_error: OnError) -> list[DraftedStep]:
    from stepsight.formats.writers.from_word import word_as_markdown

    files: dict[Path, bytes] = {}
    paths: dict[str, Path] = {}

    def save(data: bytes, suffix: str) -> str:
        digest, number = hashlib.sha256(data).hexdigest(), len(paths) + 1
        if digest not in paths:
            new = Addition(0, Photo(f"{file}, picture {number}", data=data), digest, screenshot=suffix == ".png")
            path = copies.folder / asset_name(number, "", digest, suffix)
            try:
                if suffix not in _KEPT_AS_THEY_ARE or copies.redacts:
                    data = copies.copy(new, path := copies.path(new, number, ""))
            except UnreadablePhotoError as error:  # such as Windows' EMF
                log.warning(
                    "%s; it is saved as it is%s, and browsers may not show it", error, ", unredacted" * copies.redacts
                )
            paths[digest], files[path] = path, data
        return link_to(paths[digest], page)

    _write(page, word_as_markdown(read_bytes(file, limits.PAGE_WITH_PICTURES_BYTES), file, save), files, overwrite)
    log.info("Wrote %s", page)
    found = [step for guide in read_page(str(page), on_error).guides for step in guide.steps]
    return [
        DraftedStep(number, summary(step), next((str(photo.path) for photo in step.photos), None), "document")
        for number, step in enumerate(found, 1)
    ]


def _require_one_kind(given: Sequence[str], videos: Sequence[str], steps: int | None) -> None:
    if not given:
        raise StepsightError("name a video, a folder of pictures or a Word file")
    for name in given:
        if reason := NOT_READ.get(Path(name).suffix.lower()):
            raise InputError(f"{name}: {reason}")
    has_word = any(Path(name).suffix.lower() == ".docx" for name in given)
    if (has_word and len(given) > 1) or (videos and videos_and_photos(given)[1]):
        raise StepsightError("a draft is made from videos, or from pictures, or from one Word file; `place` adds more")
    if steps is not None and (not videos or not 1 <= steps <= limits.STEPS_PER_GUIDE):
        raise StepsightError(f"--steps is for a video, and from 1 to {limits.STEPS_PER_GUIDE}")


def _require_free(page: Path, overwrite: bool) -> None:
    if page.suffix.lower() not in (".md", ".markdown", ".mdx") or page.is_dir():
        raise StepsightError(f"{page}: a draft is Markdown; name a file that ends in .md")
    if page.exists() and not overwrite:
        raise StepsightError(f"{page}: exists already; name another page, or add --overwrite")


def _write(page: Path, text: str, files: Mapping[Path, bytes], overwrite: bool) -> None:
    """All of it or nothing."""
    made = []
    try:
        for path in (path for path in files if not path.exists()):
            write_atomically(path, files[path])
            made.append(path)
        _require_free(page, overwrite)  # minutes may have passed
        write_atomically(page, text)
    except BaseException:
        for path in made:
            path.unlink(missing_ok=True)
        raise
