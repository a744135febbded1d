"""What a worker tells its operator: its status, probes and metrics.

None of them holds anything that a message said, and no metric names a session.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socket import AF_INET, AF_INET6
from socketserver import ThreadingTCPServer
from threading import Thread

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from sayline.worker.batch import Handled
from sayline.worker.processor import Outcome
from sayline.worker.settings import SILENT_SECONDS, STUCK_SECONDS
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Response
from sayline_schemas.streams import is_open


class WorkerStatus:
    """What a running worker knows of itself. The probes and the gauges are read from it.

    Other threads read these values, so each is replaced and not changed in place, except `states`.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.models: tuple[str, ...] = ()  # the ids, once they are warm
        self.looped_at = clock()  # when the loop last began a pass
        self.answered_at = -math.inf  # when a broker last answered
        self.lag: Mapping[int, int] = {}  # by partition, of those that are this worker's
        self.rebalances = 0
        self.lost_offsets = 0  # deleted from the input topic before the group had read them
        self.states: Mapping[str, bytes] = {}
        # By topic, partition and offset, when an open transaction was first seen there.
        self.held_since: Mapping[tuple[str, int, int], float] = {}
        self.stalled: Sequence[str] = ()  # the topics where a transaction has long been open
        self.offsets_withheld = False  # the broker would not say how far the group has got

    @property
    def open_streams(self) -> int:
        return sum(map(is_open, list(self.states.values())))  # no other thread runs during the copy

    @property
    def silence(self) -> float:
        """The seconds since a broker answered."""
        return self.clock() - self.answered_at

    def why_unhealthy(self) -> str | None:
        """Return a reason only if the loop is stuck, since a restart cures nothing else."""
        if self.clock() - self.looped_at > STUCK_SECONDS:
            return f"the loop has not come round for {STUCK_SECONDS} s"
        return None

    def why_unready(self) -> str | None:
        """Return the reason, if there is one, why the worker cannot answer now."""
        if not self.models:
            return "the model is not warm yet"
        if self.silence > SILENT_SECONDS:
            return f"no broker has answered in the last {SILENT_SECONDS} s"
        if self.stalled or self.offsets_withheld:
            held = ", ".join(self.stalled) or "the group's offsets"
            return f"a transaction holds up {held}; if it hangs, run: sayline topics unblock"
        return None


SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
SIZES = (1, 2, 5, 10, 25, 50, 100, 250, 1000)
FAILURES = (
    "invalid",
    "unknown_domain",
    "unsupported",
    "too_large",
    "out_of_order",
    "expired",
    "internal",
)
BUSY_MEMORY_SECONDS = 10


class MessageCounts:
    """What became of the messages, and how long they took, however they travelled."""

    def __init__(self, registry: CollectorRegistry) -> None:
        messages = Counter(
            "sayline_messages", "Messages, by what became of them.", ["outcome"], registry=registry
        )
        responses = Counter(
            "sayline_responses", "Sentences, by what worded them.", ["source"], registry=registry
        )
        self._messages, self._responses = cache(messages.labels), cache(responses.labels)
        self._latency = Histogram(
            "sayline_latency_seconds",
            "From a message's timestamp to its commit.",
            buckets=SECONDS,
            registry=registry,
        )
        # A counter that is born at 1 shows no increase, and its alert would miss the first case.
        for outcome in ("answered", "held", *FAILURES):
            self._messages(outcome)
        for source in ("model", "template"):
            self._responses(source)

    def count(self, outcome: Outcome, latency: float) -> None:
        """Count one message, which took this many seconds from its sending to its answer."""
        self._messages(outcome.name).inc()
        self._latency.observe(latency)
        for answer in outcome.answers:
            if isinstance(answer, Response) and not outcome.failure:
                self._responses(answer.source).inc()


class Metrics(Collector):
    """Counts committed batches, and reads the rest from the status when it is scraped."""

    def __init__(self, status: WorkerStatus) -> None:
        self._status = status
        self._busy = (0.0, status.clock())
        self.registry = registry = CollectorRegistry()
        self._counts = MessageCounts(registry)
        self._handling = Histogram(
            "sayline_handling_seconds", "Handling a batch.", buckets=SECONDS, registry=registry
        )
        self._batch_size = Histogram(
            "sayline_batch_size", "Messages in a batch.", buckets=SIZES, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def observe(self, handled: Sequence[Handled], seconds: float) -> None:
        """Count a committed batch, whose processing took this long."""
        if not handled:
            return
        self._busy = (self._busy_fraction() + seconds / BUSY_MEMORY_SECONDS, self._status.clock())
        self._handling.observe(seconds)
        self._batch_size.observe(len(handled))
        now = time.time()
        for received, outcome, _ in handled:
            self._counts.count(outcome, max(0, now - received.time))

    def collect(self) -> Iterator[Metric]:
        status = self._status
        busy = min(1, self._busy_fraction())
        yield GaugeMetricFamily("sayline_busy_fraction", "Recent share of time in handling.", busy)
        yield GaugeMetricFamily("sayline_open_streams", "Open sessions.", status.open_streams)
        yield GaugeMetricFamily(
            "sayline_broker_silence_seconds", "Since a broker last answered.", status.silence
        )
        yield CounterMetricFamily("sayline_rebalances", "Assignments received.", status.rebalances)
        yield CounterMetricFamily(
            "sayline_lost_offsets", "Input deleted before it was read.", status.lost_offsets
        )
        lag = GaugeMetricFamily("sayline_lag", "Offsets not yet committed.", labels=["partition"])
        for partition, count in status.lag.items():
            lag.add_metric([str(partition)], count)
        yield lag
        models = GaugeMetricFamily("sayline_model_info", "The models in use.", labels=["model"])
        for model in status.models:
            models.add_metric([model], 1)
        yield models

    def _busy_fraction(self) -> float:
        """Return a moving average, in which older batches count for exponentially less."""
        fraction, at = self._busy
        return fraction * math.exp((at - self._status.clock()) / BUSY_MEMORY_SECONDS)


Page = Callable[[], tuple[HTTPStatus, bytes]]


@contextmanager
def serving_endpoints(
    host: str, port: int, status: WorkerStatus, metrics: Metrics
) -> Iterator[None]:
    """Serve `/healthz`, `/readyz` and `/metrics` on a thread, beside the loop."""
    pages: dict[str, Page] = {
        "/healthz": lambda: _probe_answer(status.why_unhealthy()),
        "/readyz": lambda: _probe_answer(status.why_unready()),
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


def _probe_answer(fault: str | None) -> tuple[HTTPStatus, bytes]:
    code = HTTPStatus.SERVICE_UNAVAILABLE if fault else HTTPStatus.OK
    return code, f"{fault or 'ok'}\n".encode()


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
        """Ignore a prober that hangs up early. Its traceback would break the JSON log."""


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
        """Log nothing, since probes come every few seconds."""
