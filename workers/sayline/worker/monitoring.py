"""Prometheus metrics. No label holds anything that a message said, nor its session."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socket import AF_INET, AF_INET6
from socketserver import ThreadingTCPServer
from threading import Thread

import structlog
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
from structlog.stdlib import ProcessorFormatter
from structlog.typing import Processor

from sayline.worker.processor import Outcome
from sayline.worker.settings import SILENT_SECONDS, STUCK_SECONDS
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Response
from sayline_schemas.streams import is_open

# What a running worker knows of itself: the ground for its probes and its gauges.


class Vitals:
    """Other threads read these, so a value is replaced and not changed in place, `states` aside."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.models: tuple[str, ...] = ()  # the ids, once they are warm
        self.turned_at = clock()  # the loop last came round
        self.answered_at = -math.inf  # a broker last answered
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
        """A restart mends a stuck loop, and nothing else. The loop turns in an outage too."""
        if self.clock() - self.turned_at > STUCK_SECONDS:
            return f"the loop has not come round for {STUCK_SECONDS} s"
        return None

    def why_unready(self) -> str | None:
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


class Metrics(Collector):
    """Counts committed batches, and reads the rest from the vitals when it is scraped."""

    def __init__(self, vitals: Vitals) -> None:
        self._vitals = vitals
        self._busy = (0.0, vitals.clock())
        self.registry = registry = CollectorRegistry()
        messages = Counter(
            "sayline_messages", "Messages, by what became of them.", ["outcome"], registry=registry
        )
        responses = Counter(
            "sayline_responses", "Sentences, by what worded them.", ["source"], registry=registry
        )
        self._messages, self._responses = cache(messages.labels), cache(responses.labels)
        self._handling = Histogram(
            "sayline_handling_seconds", "Handling a batch.", buckets=SECONDS, registry=registry
        )
        self._latency = Histogram(
            "sayline_latency_seconds",
            "From a message's timestamp to its commit.",
            buckets=SECONDS,
            registry=registry,
        )
        self._batch_size = Histogram(
            "sayline_batch_size", "Messages in a batch.", buckets=SIZES, registry=registry
        )
        # A counter that is born at 1 shows no increase, and its alert would miss the first case.
        for outcome in ("answered", "held", *FAILURES):
            self._messages(outcome)
        for source in ("model", "template"):
            self._responses(source)
        ProcessCollector(registry=registry)
        registry.register(self)

    def observe(self, outcomes: Sequence[Outcome], seconds: float) -> None:
        """Count a committed batch, whose handling took this long."""
        if not outcomes:
            return
        self._busy = (self._busy_fraction() + seconds / BUSY_MEMORY_SECONDS, self._vitals.clock())
        self._handling.observe(seconds)
        self._batch_size.observe(len(outcomes))
        now = time.time()
        for outcome in outcomes:
            self._messages(outcome.name).inc()
            self._latency.observe(max(0, now - outcome.received.time))
            for answer in outcome.answers:
                if isinstance(answer, Response):
                    self._responses(answer.source).inc()

    def collect(self) -> Iterator[Metric]:
        vitals = self._vitals
        busy = min(1, self._busy_fraction())
        yield GaugeMetricFamily("sayline_busy_fraction", "Recent share of time in handling.", busy)
        yield GaugeMetricFamily("sayline_open_streams", "Open sessions.", vitals.open_streams)
        yield GaugeMetricFamily(
            "sayline_broker_silence_seconds", "Since a broker last answered.", vitals.silence
        )
        yield CounterMetricFamily("sayline_rebalances", "Assignments received.", vitals.rebalances)
        yield CounterMetricFamily(
            "sayline_lost_offsets", "Input deleted before it was read.", vitals.lost_offsets
        )
        lag = GaugeMetricFamily("sayline_lag", "Offsets not yet committed.", labels=["partition"])
        for partition, count in vitals.lag.items():
            lag.add_metric([str(partition)], count)
        yield lag
        models = GaugeMetricFamily("sayline_model_info", "The models in use.", labels=["model"])
        for model in vitals.models:
            models.add_metric([model], 1)
        yield models

    def _busy_fraction(self) -> float:
        """A moving average, in which older batches count for exponentially less."""
        fraction, at = self._busy
        return fraction * math.exp((at - self._vitals.clock()) / BUSY_MEMORY_SECONDS)


# `/healthz`, `/readyz` and `/metrics`, served beside the loop.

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


# Logs on standard error: JSON lines, or readable on a terminal.

REPEAT_SECONDS = 30


def configure_logs(level: str) -> None:
    """Send our events and the libraries' through one renderer."""
    stamps: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[*stamps, ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    handler = logging.StreamHandler()
    handler.addFilter(_Seldom())
    handler.setFormatter(
        ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[ProcessorFormatter.remove_processors_meta, *_renderer()],
        )
    )
    # Libraries never go below warnings: at DEBUG, kafka-python logs every message.
    theirs = max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()])
    logging.basicConfig(handlers=[handler], level=theirs, force=True)
    logging.captureWarnings(True)
    logging.getLogger("sayline").setLevel(level.upper())


class _Seldom(logging.Filter):
    """Lets a library say each thing now and then. In an outage it would say it without end."""

    def __init__(self) -> None:
        self._said_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("sayline"):
            return True
        place = record.pathname, record.lineno
        if record.created - self._said_at.get(place, -math.inf) < REPEAT_SECONDS:
            return False
        self._said_at[place] = record.created
        return True


def _renderer() -> list[Processor]:
    if sys.stderr.isatty():
        # The default tracebacks show local variables, and so what people said.
        # Strings are quoted, or a session's control characters would reach the terminal.
        plain = structlog.dev.plain_traceback
        return [structlog.dev.ConsoleRenderer(exception_formatter=plain, repr_native_str=True)]
    return [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
