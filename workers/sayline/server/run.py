"""Listening, and running the server until it is told to stop."""

import asyncio
import socket
import sys
from contextlib import suppress
from ipaddress import ip_address

import structlog
import uvicorn
from starlette.types import ASGIApp

from sayline.server.models import Watcher
from sayline.server.recorder import Recorder
from sayline.server.routes import create_app
from sayline.server.service import Service
from sayline.worker.heap import tune_garbage_collector
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline_schemas.errors import InputError

PING_SECONDS = 20
"""A socket is pinged this often, and a client that does not answer in this time has vanished."""

STOP_SECONDS = 10
"""When stopping, how long to wait for the sockets, and then again for the requests under way."""

_SAVE_SECONDS = 1
_SWITCH_SECONDS = 0.001

log = structlog.get_logger()


def bind(host: str, port: int, *, has_token: bool) -> socket.socket:
    """Take the address, but do not listen yet. Without a token, it must be a loopback address."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda each: each[0])  # IPv4 first
        if not has_token and not ip_address(address[0]).is_loopback:
            raise InputError(
                f"--host {host}: other machines could call it; give --token-file or SAYLINE_TOKEN"
            )
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if sys.platform == "linux":
            # Closing a connection waits for its unsent bytes, which a client may never read.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, PING_SECONDS * 1000)
        listener.bind(address)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port}: {error.strerror}; change --host or --port"
        ) from None
    return listener


def config_for(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http="httptools",
        ws="websockets-sansio",
        ws_max_size=MAX_RECORD_BYTES,
        ws_ping_interval=PING_SECONDS,
        ws_ping_timeout=PING_SECONDS,
        ws_per_message_deflate=False,  # it would take more memory than a stream does
        lifespan="off",
        log_config=None,
        access_log=False,  # a URL may name a session
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )


class Server(uvicorn.Server):
    """Uvicorn, except that it lets the sockets flush. By itself it would close them at once."""

    def __init__(self, service: Service, token: str | None) -> None:
        super().__init__(config_for(create_app(service, token)))
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        host, port = self.servers[0].sockets[0].getsockname()[:2]
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        log.info("serving", url=url, models=self._service.models.ids)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._service.sockets.stop(), STOP_SECONDS)
        await super().shutdown(sockets)


def run_until_stopped(
    service: Service,
    listener: socket.socket,
    token: str | None,
    recorder: Recorder | None,
    watcher: Watcher | None,
) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    server = Server(service, token)

    async def serve() -> None:
        chores = [asyncio.create_task(_keep_saving(recorder))] if recorder else []
        if watcher:
            chores.append(asyncio.create_task(watcher.reload_edits(service.models, service.use)))
        await server.serve([listener])

    tune_garbage_collector()
    # While a thread works, the event loop waits this long for its turn after every system call.
    sys.setswitchinterval(_SWITCH_SECONDS)
    asyncio.run(serve())
    log.info("stopped")


async def _keep_saving(recorder: Recorder) -> None:
    """Save the recording every second, so that a crash in a quiet spell loses nothing."""
    while True:
        await asyncio.sleep(_SAVE_SECONDS)
        recorder.save()
