import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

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
from stepsight.api.check_job import CheckJob
from stepsight.api.jobs import affinity_model
from stepsight.api.judging import judging, may_write, run_judged
from stepsight.api.sites import by_settings
from stepsight.checking.findings import CheckResult, CheckSummary, Finding, PassedOver
from stepsight.checking.run import Options, Run
from stepsight.checking.site_check import SiteCheck
from stepsight.errors import OnError, StepsightError, fail
from stepsight.features.judge.session import Session
from stepsight.features.judge.settings import Judge
from stepsight.formats.sites import baseline as baselines
from stepsight.formats.sites.remote import Downloads
from stepsight.formats.sites.settings import kinds_named
from stepsight.formats.writing import Inputs, Writer
from stepsight.models import DEFAULT_MODEL
from stepsight.models.base import ModelOptions

log = logging.getLogger(__name__)


def check(
    paths: Paths = (),
    *,
    built: StrPath | None = None,
    model: ModelLike | None = DEFAULT_MODEL,
    thorough: bool = False,
    judge: Judge | None = None,
    threshold: float | None = None,
    select: str | Iterable[str] = (),
    changed_since: str | None = None,
    fix: bool = False,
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
    on_passed_over: Callable[[PassedOver], None] = lambda note: None,
    on_diff: Callable[[str], None] | None = None,
    on_error: OnError = fail,
) -> list[Finding]:
    """The photos at fault in pages, folders of pages and guides files.

    With `built`, the folder of the built site, that says which pictures each page shows and whether they are there.
    Findings name the sources in `paths`; without those, they name the built pages.

    `model=None` goes by files, names, alt texts and drawings, and downloads nothing. A lower `threshold`, from
    0 to 1, is keener. `write_baseline` records all findings in that file, and `baseline` leaves those out.
    `select` names further kinds of finding, or "all". `changed_since`, a git revision, checks only the pages that
    differ from it or whose photos do. `fix` makes the sure repairs in the pages, and `on_diff` is given them as a
    unified diff, with or without `fix`.

    With `on_finding`, each finding is handed over as soon as it is known, and none is kept for the list, so that
    memory stays flat over millions of guides. `on_summary` is told at the end how much was looked at,
    and `on_passed_over` of each file and photo that was not.
    """
    if model is None and (judge or thorough):
        raise StepsightError(f"{'--judge' if judge else '--thorough'} cannot go with --no-model")
    model, options = chosen_model(model, thorough), model_options(exact, device, photo_encoder, text_encoder)
    kept: list[Finding] = []
    if not (given := list(each_path(paths)) or [str(built)] * (built is not None)) and paths == ():
        raise StepsightError("name the pages to check, or their built site")
    with _downloading(fetch_remote) as downloads, judging(judge, on_error) as session:

        def run_engine(site: SiteCheck, files: list[str], on_error: OnError) -> Iterator[CheckResult]:
            job, output = CheckJob(site, "" if model is None else model_name(model)), optional_path(shard_output)
            return run_judged(job, files, session, engine=engine, address=address, output=output, on_error=on_error)

        asked = Options(
            model=None if model is None else affinity_model(model, options, session),
            model_key=None if judge else _model_key(model, options),
            built=optional_path(built),
            threshold=threshold,
            select=kinds_named(_each_kind(select), "--select"),
            changed_since=changed_since,
            fix=fix and not (judge and judge.dry_run),
            baseline=optional_path(baseline),
            write_baseline=optional_path(write_baseline),
            keeps_shards=shard_output is not None,
            fetch=downloads.fetch if downloads else None,
            on_diff=on_diff,
            on_passed_over=on_passed_over,
            on_error=on_error,
        )
        run = Run(asked, run_engine, CheckSummary(local_copy=downloads.file_of if downloads else None))
        with _recording(run, [*given, config], session):
            for finding in run.findings(by_settings(given, config, site_root, photos_stand)):
                (on_finding or kept.append)(finding)
        on_summary(run.summary)
    return kept


@contextmanager
def _recording(run: Run, inputs: Inputs, session: Session | None) -> Iterator[None]:
    """Writes the baseline, if one was asked for and the run saw all that it should have."""
    with Writer(inputs=inputs) as writer:
        file = run.asked.write_baseline and writer.file(run.asked.write_baseline, baselines.BASELINE)
        yield
        if not file or not may_write(session, file.path):
            return
        if run.errors:
            log.warning("%s: not written, since the run had errors", file.path)
            return
        file.write(baselines.baseline_text(run.recorded))
    log.info("Recorded in %s. Pass it as --baseline, or name it in the settings.", file.path)


def _model_key(model: ModelLike | None, options: ModelOptions) -> str | None:
    """A checkpoint, a plug-in or another encoder may change under the same name."""
    is_fixed = model in (None, DEFAULT_MODEL, "thorough") and not (options.photo_encoder or options.text_encoder)
    return f"{model} {options}" if is_fixed else None


def _each_kind(select: str | Iterable[str]) -> list[str]:
    lists = [select] if isinstance(select, str) else select
    return [kind for names in lists for kind in names.replace(",", " ").split()]


@contextmanager
def _downloading(wanted: bool) -> Iterator[Downloads | None]:
    if not wanted:
        yield None
        return
    with TemporaryDirectory(prefix="stepsight-") as folder, closing(Downloads(Path(folder))) as downloads:
        yield downloads
