"""The routes of the local page. They are private to it, and may change in any release."""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field

from stepsight.errors import StepsightError
from stepsight.formats.media.assets import LONGEST_SIDE, web_copy
from stepsight.formats.media.retouch import Retouch
from stepsight.guide import PhotoSource
from stepsight.report.jsonl import json_line
from stepsight.web.access import Access
from stepsight.web.session import NoSuchThingError, Session
from stepsight.web.view import view

_THUMBNAIL_SIDE = 480
# Windows' registry may call a script plain text, which a browser then refuses to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = {file.name: file for file in Path(__file__).with_name("static").iterdir() if file.suffix in _MEDIA_TYPES}
_STALE = "That was not done: the page or another tab had changed what you saw. This is how things stand now."

Id = Annotated[str, Body(embed=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Box = tuple[Share, Share, Share, Share]


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json_line(content).encode()  # a file's name need not be valid Unicode


def make_app(session: Session, access: Access) -> FastAPI:
    app = FastAPI(openapi_url=None, default_response_class=_Json)
    app.middleware("http")(partial(access.guard, public={f"/{name}" for name in _STATIC if name != "index.html"}))
    lock = threading.Lock()

    @app.exception_handler(StepsightError)
    @app.exception_handler(OSError)
    def explain(request: Request, error: Exception) -> Response:
        return _Json({"detail": str(error)}, 404 if isinstance(error, NoSuchThingError) else 422)

    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer quotes the input, which JSON cannot always hold."""
        return _Json({"detail": "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())}, 422)

    def act(revision: str, change: Callable[[], None]) -> Response:
        """Only on the state that the user was looking at."""
        with lock:
            session.refresh()
            if revision != session.revision or session.problem:
                return _Json({"detail": "" if session.problem else _STALE, "state": view(session)}, 409)
            change()
            return _Json(view(session))

    @app.get("/api/state")
    def state(revision: str = "") -> Response:
        with lock:
            session.refresh()
            return Response(status_code=204) if revision == session.revision else _Json(view(session))

    @app.post("/api/pin")
    def pin(revision: str, picture: Id, step: Annotated[str | None, Body()] = None) -> Response:
        return act(revision, lambda: session.pin(picture, step))

    @app.post("/api/replace")
    def replace(revision: str, old: Id, picture: Id) -> Response:
        return act(revision, lambda: session.put_in_place_of(old, picture))

    @app.post("/api/unpin")
    def unpin(revision: str, picture: Id) -> Response:
        return act(revision, lambda: session.unpin(picture))

    @app.post("/api/pick")
    def pick(revision: str, step: Id, sample: Annotated[int | None, Body(ge=0)] = None) -> Response:
        return act(revision, lambda: session.pick(step, sample))

    @app.post("/api/unpick")
    def unpick(revision: str, step: Id) -> Response:
        return act(revision, lambda: session.unpick(step))

    @app.post("/api/retouch")
    def retouch(
        revision: str,
        picture: Id,
        crop: Annotated[Box | None, Body()] = None,
        boxes: Annotated[tuple[Box, ...], Body()] = (),
        covers: Annotated[tuple[Box, ...], Body()] = (),
    ) -> Response:
        return act(revision, lambda: session.retouch(picture, Retouch(crop, boxes, covers)))

    @app.post("/api/forget")
    def forget(revision: str) -> Response:
        return act(revision, session.forget_stranded)

    @app.post("/api/undo")
    def undo(revision: str) -> Response:
        return act(revision, session.undo)

    @app.post("/api/save")
    def save(revision: str) -> Response:
        return act(revision, session.save)

    @lru_cache(maxsize=256)
    def pixels(source: PhotoSource, digest: str, side: int, retouch: Retouch) -> bytes:
        """Always encoded afresh, never a file's own bytes, whatever the guide points at."""
        return web_copy(source, ".jpg", side, retouch=retouch)

    @app.get("/pictures/{name}")
    def picture(name: str, large: bool = False, plain: bool = False) -> Response:
        with lock:
            item, strip = session.item(name), session.reading.strip
            retouch = Retouch() if plain else session.choices.retouches.get(item.retouch_key, Retouch())
        photo = strip.frame(item.sample, large) if strip and item.sample is not None and not item.photo else item.photo
        if not photo or not photo.source:
            raise HTTPException(404)
        side = LONGEST_SIDE if large else _THUMBNAIL_SIDE
        return Response(pixels(photo.source, item.digest, side, retouch), media_type="image/jpeg")

    @app.get("/frames/{sample:int}")
    def frame(sample: int, large: bool = False) -> Response:
        if not (strip := session.reading.strip) or sample >= len(strip.ids):
            raise HTTPException(404)
        return Response(strip.frame(sample, large).data, media_type="image/jpeg")

    @app.get("/")
    @app.get("/{name}")
    def static(request: Request) -> Response:
        if not (file := _STATIC.get(request.path_params.get("name", "index.html"))):
            raise HTTPException(404)
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    return app
