from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stepsight.api.arguments import ModelLike, Paths, StrPath, model_name, model_options, optional_path
from stepsight.api.check_run import CheckRun, CheckSettings
from stepsight.api.jobs import affinity_model
from stepsight.checking.findings import CheckSummary, Finding
from stepsight.errors import OnError, fail
from stepsight.formats.sites.remote import Downloads
from stepsight.models import DEFAULT_MODEL


def check(
    paths: Paths,
    *,
    model: ModelLike | None = DEFAULT_MODEL,
    threshold: float | None = None,
    baseline: StrPath | None = None,
    write_baseline: StrPath | None = None,
    fetch_remote: bool = False,
    photos_stand: str | None = None,
    site_root: StrPath | None = None,
    config: StrPath | None = None,
    engine: str = "local",
    address: str | None = None,
    shard_output: StrPath | None = None,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    on_finding: Callable[[Finding], None] | None = None,
    on_summary: Callable[[CheckSummary], None] = lambda summary: None,
    on_error: OnError = fail,
) -> list[Finding]:
    """The photos at fault in pages, folders of pages and guides files.

    `model=None` finds only missing, unreadable and duplicate photos, and downloads nothing. A lower `threshold`, from
    0 to 1, is keener. `write_baseline` records all findings in that file, and `baseline` leaves those out.

    With `on_finding`, each finding is handed over as soon as it is known, and none is kept for the list, so that
    memory stays flat over millions of guides. `on_summary` is told at the end how much was looked at.
    """
    options = model_options(exact, device, photo_encoder, text_encoder)
    settings = CheckSettings(
        model=None if model is None else affinity_model(model, options),
        model_name="" if model is None else model_name(model),
        threshold=threshold,
        baseline=optional_path(baseline),
        write_baseline=optional_path(write_baseline),
        photos_stand=photos_stand,
        site_root=optional_path(site_root),
        config=optional_path(config),
        engine=engine,
        address=address,
        shard_output=optional_path(shard_output),
    )
    kept: list[Finding] = []
    with _downloading(fetch_remote) as downloads:
        run = CheckRun(settings, downloads, on_error)
        for finding in run.findings(paths):
            (on_finding or kept.append)(finding)
        on_summary(run.summary)
    return kept


@contextmanager
def _downloading(wanted: bool) -> Iterator[Downloads | None]:
    if not wanted:
        yield None
        return
    with TemporaryDirectory(prefix="stepsight-") as folder, closing(Downloads(Path(folder))) as downloads:
        yield downloads
