"""Prometheus metrics. No label holds anything that a message said, nor its session."""

import math
import time
from collections.abc import Iterator, Sequence
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from sayline.worker.monitoring_vitals import Vitals
from sayline.worker.processor import Outcome
from sayline_schemas.messages import Response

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
