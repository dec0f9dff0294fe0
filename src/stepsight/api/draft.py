import hashlib
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from stepsight import limits
from stepsight.api.arguments import ModelLike, Paths, StrPath, each_path, model_options
from stepsight.api.footage import watch
from stepsight.api.jobs import affinity_model
from stepsight.api.judging import judging, may_write
from stepsight.api.place import require_video_options
from stepsight.errors import InputError, OnError, StepsightError, UnreadablePhotoError, fail
from stepsight.features.judge.settings import Judge
from stepsight.features.private import without_private_data
from stepsight.features.store import Features
from stepsight.formats.files import read_bytes
from stepsight.formats.media.assets import asset_name
from stepsight.formats.media.camera_roll import gather_photos, in_capture_order
from stepsight.formats.media.video_names import videos_and_photos
from stepsight.formats.pages.page import read_page
from stepsight.formats.reading import NOT_READ
from stepsight.formats.writers.draft_page import GAP, Section, draft_page, link_to
from stepsight.formats.writing import ANYTHING, NOTHING, Writer
from stepsight.guide import Photo
from stepsight.models import DEFAULT_MODEL
from stepsight.placing.assets import Addition, Assets
from stepsight.placing.drafts import outline
from stepsight.placing.drafts.wording import words_for
from stepsight.placing.page_edit import patch
from stepsight.placing.roll import summary

log = logging.getLogger(__name__)

_TO_DO = {
    None: "say what to do here.",
    "picture": "check this step; it was worded from the picture.",
    "judge": "check this step; a model worded it from the picture.",
    "narration": "",
}
_KEPT_AS_THEY_ARE = (".gif", ".svg")
_NEW_PAGE = replace(NOTHING, advice="name another page, or add --overwrite")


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
    write: bool = True,
    on_diff: Callable[[bytes], None] | None = None,
    on_error: OnError = fail,
) -> list[DraftedStep]:
    """Writes a new Markdown page from videos, from pictures and their folders, or from a Word file.

    Its pictures go into `assets`, by default `NAME-images` beside the page. `steps` is about how many a video has.
    `on_diff` gets the page as a patch, before it is written. With `write=False`, nothing is.
    """
    given, page = each_path(source), Path(output)
    copies = Assets(page.with_name(f"{page.stem}-images") if assets is None else Path(assets), redact)
    videos, others = videos_and_photos(given)
    _require_markdown(page)
    _require_one_kind(given, videos, steps)
    require_video_options(videos, False, transcribe)
    writer = Writer(inputs=given)
    claimed, add = writer.file(page, ANYTHING if overwrite else _NEW_PAGE), writer.add if write else lambda *_: False

    def put(text: str) -> None:
        if on_diff:
            on_diff(
                patch(
                    page,
                    read_bytes(page, limits.PAGE_BYTES) if page.exists() else b"",
                    text.encode(errors="backslashreplace"),
                )
            )
        if write:
            claimed.write(text)

    if Path(given[0]).suffix.lower() == ".docx":
        with writer:
            put(text := _word_page(given[0], page, copies, add))
        log.info("%s %s", "Wrote" if write else "Drafted", page)
        found = [step for guide in read_page(str(page), on_error, text=text).guides for step in guide.steps]
        return [
            DraftedStep(
                number, summary(step), next((str(own.path) for own in step.photos if own.path), None), "document"
            )
            for number, step in enumerate(found, 1)
        ]

    with writer:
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
            words = words_for(moments, features, session, redact)
            if not may_write(session, page):
                return []
        sections, drafted = [], []
        for number, (moment, said) in enumerate(zip(moments, words, strict=True), 1):
            path = copies.path(moment.addition, number, said.title)
            add(path, partial(copies.copy, moment.addition, path))
            sections.append(Section(said.title, said.text, path, _TO_DO[said.source]))
            drafted.append(DraftedStep(number, said.title, str(path), said.source, moment.time))
        put(draft_page(sections, page))
    gaps = sum(bool(section.to_do) for section in sections)
    log.info("%s %s; steps marked %s: %d of %d", "Wrote" if write else "Drafted", page, GAP, gaps, len(sections))
    return drafted


def _word_page(name: str, page: Path, copies: Assets, add: Callable[[Path, Callable[[], bytes]], bool]) -> str:
    from stepsight.formats.writers.from_word import word_as_markdown

    file, paths = Path(name), dict[str, Path]()

    def save(data: bytes, suffix: str) -> str | None:
        digest, number = hashlib.sha256(data).hexdigest(), len(paths) + 1
        if digest not in paths:
            new = Addition(0, Photo(f"{file}, picture {number}", data=data), digest, screenshot=suffix == ".png")
            path = copies.folder / asset_name(number, "", digest, suffix)
            try:
                if suffix not in _KEPT_AS_THEY_ARE or copies.redacts:
                    data = copies.copy(new, path := copies.path(new, number, ""))
            except UnreadablePhotoError as error:  # such as Windows' EMF
                if copies.redacts:
                    log.warning("%s; it cannot be redacted, so the page has a %s in its place", error, GAP)
                    return None
                log.warning("%s; it is saved as it is, and browsers may not show it", error)
            add(paths.setdefault(digest, path), lambda: data)
        return link_to(paths[digest], page)

    data = read_bytes(file, limits.PAGE_WITH_PICTURES_BYTES)
    return word_as_markdown(data, file, save, without_private_data if copies.redacts else None)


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


def _require_markdown(page: Path) -> None:
    if page.suffix.lower() not in (".md", ".markdown", ".mdx") or page.is_dir():
        raise StepsightError(f"{page}: a draft is Markdown; name a file that ends in .md")
