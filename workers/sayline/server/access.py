"""Who may call the server. Every request and WebSocket passes here first.

1. A page from another origin may not. Browsers name it in `Origin` on every POST and WebSocket.
2. Without a token, the `Host` must be a loopback name. Otherwise a page could point its own name at
   127.0.0.1, and would then count as the same origin.
3. With a token, all but the public pages need it.
"""

import base64
import hmac
import re
import traceback

import structlog
from starlette.types import ASGIApp, Receive, Scope, Send

from sayline.server.messages import failure_response
from sayline.worker.processor import RefusedError, failure_of

_LOOPBACK = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_PUBLIC = re.compile(r"/(|healthz|readyz|metrics|openapi\.json|(page|drawing)/[^/]+)")

log = structlog.get_logger()


class Guard:
    """Middleware that refuses callers without access, and keeps what they said out of the log."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := self._refusal(scope):
            await failure_response(failure_of(refusal))(scope, receive, send)
            return
        try:
            await self._app(scope, receive, send)
        except Exception as error:  # Uvicorn would log its text, which may quote speech
            calls = traceback.format_tb(error.__traceback__)
            log.error("a request failed", error=type(error).__name__, calls=calls)
            if scope["type"] == "http":
                await failure_response(failure_of(error))(scope, receive, send)

    def _refusal(self, scope: Scope) -> RefusedError | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        if origin is not None and origin.partition(b"://")[2].lower() != host.lower():
            return RefusedError("forbidden", "pages from other origins may not call this server")
        if not self._token:
            if _LOOPBACK.fullmatch(host):
                return None
            return RefusedError(
                "forbidden", "Host: without a token, call this server as localhost or 127.0.0.1"
            )
        if _PUBLIC.fullmatch(scope["path"]) or _has_token(self._token, scope, headers):
            return None
        return RefusedError("unauthorized", "send the header Authorization: Bearer TOKEN")


def _has_token(token: bytes, scope: Scope, headers: dict[bytes, bytes]) -> bool:
    """Compare in constant time. A browser's WebSocket has no headers, only subprotocols."""
    scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"bearer":
        return hmac.compare_digest(given.strip(), token)
    wanted = b"bearer." + base64.urlsafe_b64encode(token).rstrip(b"=")
    offered = (each.rstrip("=").encode() for each in scope.get("subprotocols", ()))
    return any(hmac.compare_digest(each, wanted) for each in offered)
