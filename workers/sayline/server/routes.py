"""The routes. Those that take a message pass on its bytes, and send back the processor's bytes."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response, WebSocket
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.routing import APIRoute
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from sayline import replay
from sayline.server import rasa
from sayline.server.access import Guard
from sayline.server.messages import JSON, LONE_SESSION, Posted, failure_response, refusal_of
from sayline.server.models import ModelList
from sayline.server.openapi import JSON_LINES, documented, with_requests
from sayline.server.service import Service
from sayline.worker.processor import Outcome, RefusedError, failure_of
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline_schemas import messages
from sayline_schemas.codec import decode, pack
from sayline_schemas.errors import InputError

MAX_RASA_BYTES = 10 * MAX_RECORD_BYTES
"""Rasa sends the whole conversation with each request."""

BODY_SECONDS = 10
"""The longest wait for the next part of a body. An unfinished one holds memory."""

_FOLDERS = {
    "page": Path(__file__).with_name("page"),
    "drawing": Path(replay.__file__).with_name("page"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(service: Service, token: str | None = None) -> FastAPI:
    """Return the app. With a `token`, callers must give it."""
    app = FastAPI(
        title="Sayline",
        version=version("sayline"),
        generate_unique_id_function=lambda route: route.name,
        docs_url=None,  # FastAPI's pages for the schema would load scripts from the network
        redoc_url=None,
    )
    app.add_middleware(Guard, token=token)
    app.add_exception_handler(InputError, _refuse)
    app.add_exception_handler(HTTPException, _no_such_route)
    _add_messages(app, service)
    _add_probes(app, service)
    _add_page(app)
    app.openapi_schema = with_requests(app.openapi())
    return app


class _DirectRoute(APIRoute):
    """A route from a request straight to a response. It skips FastAPI's search for parameters."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


def _add_messages(app: FastAPI, service: Service) -> None:
    dispatcher = service.dispatcher

    def post(path: str, takes: type[BaseModel], gives: type[BaseModel]) -> Callable[..., None]:
        route = partial(app.router.add_api_route, path, route_class_override=_DirectRoute)
        return partial(route, methods=["POST"], **documented(takes, gives))

    @post("/v1/generate", messages.ActRequest, messages.Response)
    async def generate(request: Request) -> Response:
        """Say a dialogue act. With no `session`, `turn` or `seed`, it gets its best wording."""
        posted = Posted.read(await _body(request))
        best = {"seed": 0} if posted.fields.keys().isdisjoint({"session", "turn"}) else {}
        posted = posted.with_defaults({"session": LONE_SESSION, "turn": 0, **best})
        return _response(await dispatcher.say(posted))

    @post("/v1/punctuate", messages.NetworkRequest, messages.PunctuatedNetwork)
    async def punctuate(request: Request) -> Response:
        """Punctuate a whole speech. With several speakers, each turn is a line of the answer."""
        payload, fields = Posted.read(await _body(request)).with_defaults({"session": LONE_SESSION})
        if fields.get("more") or fields.get("partial") or fields.get("flush") is not None:
            raise RefusedError("unsupported", "more, partial and flush belong on /v1/stream")
        return _response(await dispatcher.answer("punctuation", payload))

    @app.websocket("/v1/stream")
    async def stream(
        websocket: WebSocket,
        source: Annotated[str | None, Query(alias="from")] = None,
        session: str | None = None,
    ) -> None:
        await service.sockets.serve(websocket, source, session)

    @post("/rasa", rasa.RasaRequest, rasa.RasaResponse)
    async def answer_rasa(request: Request) -> Response:
        """Word one of Rasa's responses."""
        body, acts = await _body(request, MAX_RASA_BYTES), service.models.rasa_acts
        text = ""
        if fields := await asyncio.to_thread(rasa.act_request_of, body, acts):
            outcome = await dispatcher.say(Posted(pack(fields, "json"), fields))
            if outcome.failure:
                return _response(outcome)
            text = decode(messages.Response, outcome.encoded[0]).text or ""
        return Response(rasa.RasaResponse(text=text).model_dump_json(), media_type=JSON)

    @app.get("/v1/models")
    async def models() -> ModelList:
        """List the models that answer."""
        return service.models.describe()


def _add_probes(app: FastAPI, service: Service) -> None:
    public: dict[str, Any] = {
        "response_class": PlainTextResponse,
        "openapi_extra": {"security": []},
    }

    @app.get("/healthz", **public)
    async def healthz() -> str:
        """Answer if the event loop is running."""
        return "ok\n"

    @app.get("/readyz", **public)
    async def readyz() -> Response:
        """Answer 503 while stopping. The server does not listen until its models are warm."""
        if service.sockets.is_stopping:
            return PlainTextResponse("the server is stopping\n", 503)
        return PlainTextResponse("ok\n")

    @app.get("/metrics", **public)
    async def metrics() -> Response:
        """Give the metrics in Prometheus's format."""
        return Response(generate_latest(service.registry), media_type=CONTENT_TYPE_LATEST)


def _add_page(app: FastAPI) -> None:
    """Serve the page's files. Only those that are listed here can be asked for."""
    files = {
        f"/{name}/{path.name}": path
        for name, folder in _FOLDERS.items()
        for path in folder.glob("*.*")
    }
    files["/"] = _FOLDERS["page"] / "index.html"

    async def send_file(request: Request) -> Response:
        return FileResponse(files[request.scope["path"]], headers=_PAGE_HEADERS)

    for route in files:
        app.add_route(route, send_file, include_in_schema=False)


async def _body(request: Request, limit: int = MAX_RECORD_BYTES) -> bytes:
    """Return a request's body, and refuse it as soon as it is too large or too slow."""
    body, event = bytearray(), await request.receive()  # most bodies are one part
    while event["type"] == "http.request":
        body += event.get("body", b"")
        if len(body) > limit:
            raise RefusedError(
                "too_large", f"the body is over {limit:,} bytes; send less at a time"
            )
        if not event.get("more_body"):
            return bytes(body)
        try:
            event = await asyncio.wait_for(request.receive(), BODY_SECONDS)
        except TimeoutError:
            raise RefusedError("timeout", f"no more of the body came in {BODY_SECONDS} s") from None
    raise InputError("the body was cut short")


def _response(outcome: Outcome) -> Response:
    if outcome.failure:
        return failure_response(outcome.failure, *outcome.encoded)
    if len(outcome.encoded) == 1:
        return Response(outcome.encoded[0], media_type=JSON)
    return Response(b"".join(line + b"\n" for line in outcome.encoded), media_type=JSON_LINES)


async def _refuse(_: Request, error: Exception) -> Response:
    return failure_response(failure_of(error))


async def _no_such_route(_: Request, error: Exception) -> Response:
    """Answer a wrong path or method in the same form as any other failure."""
    assert isinstance(error, HTTPException)
    failure = messages.Failure(code="no_route", message=f"{error.detail}; see /openapi.json")
    return Response(refusal_of(failure), error.status_code, error.headers, JSON)
