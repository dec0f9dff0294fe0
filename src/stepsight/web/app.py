"""The routes of the local page. They are private to it, and may change in any release."""

import threading
from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from stepsight.errors import StepsightError
from stepsight.formats.media.assets import LONGEST_SIDE, web_copy
from stepsight.formats.writing import FileChangedError
from stepsight.report.jsonl import json_line
from stepsight.web.session import Session

_THUMBNAIL_SIDE = 480
_BODY_BYTES = 1000
# Windows' registry may call a script plain text, which a browser then refuses to run.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = {file.name: file for file in Path(__file__).with_name("static").iterdir() if file.suffix in _MEDIA_TYPES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # another guide may be served at this address tomorrow
}

Number = Annotated[int, Body(embed=True, ge=0)]


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json_line(content).encode()  # a file's name need not be valid Unicode


def make_app(session: Session) -> FastAPI:
    app = FastAPI(openapi_url=None, default_response_class=_Json)
    app.middleware("http")(_guard)
    lock = threading.Lock()
    picture = lru_cache(maxsize=256)(web_copy)

    @app.exception_handler(StepsightError)
    @app.exception_handler(OSError)
    def explain(request: Request, error: Exception) -> Response:
        changed = isinstance(error, FileChangedError)
        return _Json({"detail": str(error), "changed": changed}, 409 if changed else 422)

    @app.exception_handler(RequestValidationError)
    def refuse(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own answer quotes the input, which JSON cannot always hold."""
        return _Json({"detail": "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())}, 422)

    def after(change: Callable[[], None]) -> Any:
        with lock:
            change()
            return session.state()

    @app.get("/api/state")
    def state() -> Any:
        return after(lambda: None)

    @app.post("/api/pin")
    def pin(photo: Number, step: Annotated[int | None, Body(ge=0)] = None) -> Any:
        if photo >= len(session.roll.photos) or (step or 0) >= len(session.roll.steps):
            raise HTTPException(404, "no such photo or step")
        return after(lambda: session.pin(photo, step))

    @app.post("/api/unpin")
    def unpin(photo: Number) -> Any:
        return after(lambda: session.unpin(photo))

    @app.post("/api/pick")
    def pick(step: Number, sample: Annotated[int | None, Body(ge=0)] = None) -> Any:
        if not session.strip or step >= len(session.roll.steps) or (sample or 0) >= session.strip.samples:
            raise HTTPException(404, "no such step or frame")
        return after(lambda: session.pick(step, sample))

    @app.post("/api/unpick")
    def unpick(step: Number) -> Any:
        return after(lambda: session.unpick(step))

    @app.post("/api/undo")
    def undo() -> Any:
        return after(session.undo)

    @app.post("/api/save")
    def save() -> Any:
        return after(session.save)

    @app.post("/api/reread")
    def reread() -> Any:
        return after(session.reread)

    @app.get("/photos/{index:int}")
    def photo(index: int, large: bool = False) -> Response:
        """Always pixels encoded afresh, never a file's own bytes, whatever the guide points at."""
        if index >= len(session.sources):
            raise HTTPException(404)
        side = LONGEST_SIDE if large else _THUMBNAIL_SIDE
        return Response(picture(session.sources[index], ".jpg", side), media_type="image/jpeg")

    @app.get("/frames/{sample:int}")
    def frame(sample: int, large: bool = False) -> Response:
        if not session.strip or sample >= session.strip.samples:
            raise HTTPException(404)
        return Response(session.strip.picture(sample, large), media_type="image/jpeg")

    @app.get("/")
    @app.get("/{name}")
    def static(name: str = "index.html") -> Response:
        if name not in _STATIC:
            raise HTTPException(404)
        return Response(_STATIC[name].read_bytes(), media_type=_MEDIA_TYPES[_STATIC[name].suffix])

    return app


async def _guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
    """Other sites that are open in the browser can reach loopback too, by a request or by rebinding their name."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    opened = request.method == "GET" and request.scope["path"] == "/"
    length = request.headers.get("content-length", "0")
    if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
        return _Json({"detail": "this page answers only to 127.0.0.1 and localhost"}, 403)
    if origin not in (None, f"http://{host}") or (
        not opened and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    ):
        return _Json({"detail": "requests from other sites are refused"}, 403)
    if "transfer-encoding" in request.headers or int(length) > _BODY_BYTES:
        return _Json({"detail": f"a request may hold {_BODY_BYTES} bytes"}, 413)
    response = await proceed(request)
    response.headers.update(_HEADERS)
    return response
