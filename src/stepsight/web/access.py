"""Who may use the local page: whoever has its address, from the page itself."""

import secrets
from collections.abc import Awaitable, Callable, Container

from fastapi import Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse

_BODY_BYTES = 30_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # the pictures may be private
}
_NO_TOKEN = "Open the whole address that stepsight serve printed. Each run has a new one."


class Access:
    """The token goes in every address and in no cookie, which a browser would also send to any other local port."""

    def __init__(self) -> None:
        self.token = secrets.token_hex(24)
        self._ticket = ""

    def ticket(self) -> str:
        """Good for one visit. A browser is started with it, since other users can read a command's arguments."""
        self._ticket = secrets.token_hex(24)
        return self._ticket

    async def guard(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]], public: Container[str]
    ) -> Response:
        response = self._refusal(request, request.scope["path"] in public) or await proceed(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request, is_public: bool) -> Response | None:
        """Other sites that are open in the browser can reach loopback too, by a request or by rebinding their name."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        opened = request.method == "GET" and request.scope["path"] == "/"
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            return JSONResponse({"detail": "this page answers only to 127.0.0.1 and localhost"}, 403)
        if origin not in (None, f"http://{host}") or (
            not opened and request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        ):
            return JSONResponse({"detail": "requests from other sites are refused"}, 403)
        if opened and _is(request.query_params.get("ticket", ""), self._ticket):
            self._ticket = ""
            return RedirectResponse(f"?token={self.token}")
        if not is_public and not _is(request.query_params.get("token", ""), self.token):
            return PlainTextResponse(_NO_TOKEN, 403) if opened else JSONResponse({"detail": _NO_TOKEN}, 403)
        if "transfer-encoding" in request.headers or int(request.headers.get("content-length", "0")) > _BODY_BYTES:
            return JSONResponse({"detail": f"a request may hold {_BODY_BYTES} bytes"}, 413)
        return None


def _is(given: str, secret: str) -> bool:
    return bool(secret) and secrets.compare_digest(given.encode(errors="replace"), secret.encode())
