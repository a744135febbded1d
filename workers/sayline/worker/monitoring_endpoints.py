"""`/healthz`, `/readyz` and `/metrics`, served beside the loop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socket import AF_INET, AF_INET6
from socketserver import ThreadingTCPServer
from threading import Thread

from prometheus_client import generate_latest

from sayline.worker.monitoring import Metrics
from sayline.worker.monitoring_vitals import Vitals
from sayline_schemas.errors import InputError

Page = Callable[[], tuple[HTTPStatus, bytes]]


@contextmanager
def serving_endpoints(host: str, port: int, vitals: Vitals, metrics: Metrics) -> Iterator[None]:
    pages: dict[str, Page] = {
        "/healthz": lambda: _verdict(vitals.why_unhealthy()),
        "/readyz": lambda: _verdict(vitals.why_unready()),
        "/metrics": lambda: (HTTPStatus.OK, generate_latest(metrics.registry)),
    }
    try:
        server = _Server(host, port, pages)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}:{port}: {error.strerror}; change --http-host or --http-port"
        ) from None
    with server:
        Thread(target=server.serve_forever, name="endpoints", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _verdict(fault: str | None) -> tuple[HTTPStatus, bytes]:
    status = HTTPStatus.SERVICE_UNAVAILABLE if fault else HTTPStatus.OK
    return status, f"{fault or 'ok'}\n".encode()


def _not_found() -> tuple[HTTPStatus, bytes]:
    return HTTPStatus.NOT_FOUND, b"try /healthz, /readyz or /metrics\n"


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, host: str, port: int, pages: dict[str, Page]) -> None:
        self.address_family = AF_INET6 if ":" in host else AF_INET
        self.pages = pages
        super().__init__((host, port), _Request)

    def handle_error(self, *_: object) -> None:
        """A prober that hangs up early is no news, and its traceback would break the JSON log."""


class _Request(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        status, body = self.server.pages.get(self.path.partition("?")[0], _not_found)()
        self.send_response(status)
        self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        """Probes come every few seconds."""
