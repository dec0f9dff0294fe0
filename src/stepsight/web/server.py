import logging
import os
import socket
import threading
import webbrowser
from contextlib import suppress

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
from stepsight.api.jobs import affinity_model
from stepsight.api.judging import judging
from stepsight.api.place import Placing, require_video_options
from stepsight.errors import OnError, StepsightError, fail
from stepsight.features.judge.settings import Judge
from stepsight.formats.media.video_names import videos_and_photos
from stepsight.models import DEFAULT_MODEL
from stepsight.placing.assets import assets_in
from stepsight.web.session import Session
from stepsight.web.sources import sources_of

log = logging.getLogger(__name__)


def serve(
    guide: StrPath,
    photos: Paths = (),
    *,
    in_order: bool = False,
    model: ModelLike = DEFAULT_MODEL,
    assets: StrPath | None = None,
    port: int = 0,
    open_browser: bool = True,
    exact: bool = False,
    device: str = "auto",
    photo_encoder: str | None = None,
    text_encoder: str | None = None,
    redact: bool = False,
    thorough: bool = False,
    judge: Judge | None = None,
    transcribe: bool | str = False,
    replace: bool = False,
    on_error: OnError = fail,
) -> None:
    """Serves a page on 127.0.0.1 for arranging a guide's pictures and saving them, until it is interrupted.

    Its address holds a secret, and is logged. `replace` proposes each picture for the old one that it retakes.
    A judge's dry run, or one that leaves requests to be answered, serves nothing.
    """
    import uvicorn

    from stepsight.web.access import Access
    from stepsight.web.app import make_app

    model, options = chosen_model(model, thorough), model_options(exact, device, photo_encoder, text_encoder)
    given = [*each_path(guide), *each_path(photos)]
    copies = assets_in(optional_path(assets), redact)
    videos, _ = videos_and_photos(given[1:])
    require_video_options(videos, copies is None, transcribe)
    with _listening(port) as listener, judging(judge, on_error) as asking:
        placing = Placing(affinity_model(model, options, asking), model_name(model), in_order)
        sources = sources_of(given, placing, copies, replace=replace, transcribe=transcribe, on_error=on_error)
        session, access = Session(sources), Access()
        if not session.reading.items and not session.reading.strip:
            raise StepsightError(f"{guide}: no readable {'video' if videos else 'photo'} to place")
        if judge and (judge.dry_run or (judge.requests and asking and not asking.answered_all)):
            return  # what was asked for is the count or the file
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        log.info("Serving %s at %s?token=%s (Ctrl+C stops it)", guide, url, access.token)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[f"{url}?ticket={access.ticket()}"], daemon=True).start()
        config = uvicorn.Config(make_app(session, access), log_level="warning", proxy_headers=False, ws="none")
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
        if unsaved := session.unsaved_corrections():
            failure = session.recovery.failure
            fate = f"They could not be kept: {failure}" if failure else "Run the same command to go on with them"
            log.warning("%s: corrections not saved: %d. %s", guide, unsaved, fate)


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise StepsightError(f"port {port}: {os.strerror(error.errno or 0)}; choose another with --port") from error
