"""`sayline worker`: one worker on Kafka."""

import math
from contextlib import nullcontext
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.cluster import ClusterOptions, EncodingName, EncodingOption, using_cluster
from sayline.cli.options import (
    HandlerOptions,
    setting,
    with_groups,
)
from sayline.extras import needing
from sayline.worker.settings import DEFAULT_FLUSH_AFTER

if TYPE_CHECKING:
    from sayline.kafka.admin import WorkerTopics
    from sayline.kafka.clients import Library
    from sayline.worker.handlers import Kind


class Delivery(StrEnum):
    EXACTLY_ONCE = "exactly-once"
    AT_LEAST_ONCE = "at-least-once"


class ClientName(StrEnum):
    KAFKA_PYTHON = "kafka-python"
    LIBRDKAFKA = "librdkafka"

    def load(self) -> "Library":
        if self is ClientName.LIBRDKAFKA:
            with needing("librdkafka"):
                from sayline.kafka.librdkafka import LIBRDKAFKA

            return LIBRDKAFKA
        from sayline.kafka.kafka_python import KAFKA_PYTHON

        return KAFKA_PYTHON


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


@dataclass(frozen=True)
class TopicOptions:
    """Where the messages come from and go to, and under which guarantee."""

    delivery: Annotated[
        Delivery, setting("DELIVERY", "At least once is quicker, but repeats and has no streams.")
    ] = Delivery.EXACTLY_ONCE
    group: Annotated[str | None, setting("GROUP", "The consumer group.", "sayline-KIND")] = None
    input_topic: Annotated[str | None, setting("INPUT_TOPIC", "Requests.", "by kind")] = None
    output_topic: Annotated[str | None, setting("OUTPUT_TOPIC", "Answers.", "by kind")] = None
    dead_letter_topic: Annotated[
        str | None, setting("DEAD_LETTER_TOPIC", "Failed requests.", "sayline.dead-letters")
    ] = None
    state_topic: Annotated[
        str | None, setting("STATE_TOPIC", "Open streams.", "sayline.stream-state")
    ] = None

    def topics(self, name: str, kind: "Kind") -> "WorkerTopics":
        from sayline.kafka.admin import WorkerTopics
        from sayline.worker.handlers import DEAD_LETTER_TOPIC, STATE_TOPIC

        keeps_streams = kind.streams and self.delivery is Delivery.EXACTLY_ONCE
        return WorkerTopics(
            group=self.group or f"sayline-{name}",
            input=self.input_topic or kind.input_topic,
            output=self.output_topic or kind.output_topic,
            dead_letters=self.dead_letter_topic or DEAD_LETTER_TOPIC,
            state=(self.state_topic or STATE_TOPIC) if keeps_streams else None,
        )


@with_groups
def worker(
    name: Annotated[str, typer.Argument(metavar="KIND", help="nlg, punctuation or translation.")],
    options: HandlerOptions,
    routing: TopicOptions,
    brokers: ClusterOptions,
    model: Annotated[
        list[str] | None,
        setting("MODEL", "A name or a folder. For nlg, a file too, and one a domain.", "by kind"),
    ] = None,
    client: Annotated[
        ClientName, setting("CLIENT", "librdkafka takes less CPU, and needs its extra.")
    ] = ClientName.KAFKA_PYTHON,
    encoding: EncodingOption = EncodingName.MSGPACK,
    max_batch: Annotated[
        int | None, setting("MAX_BATCH", "The most messages to take at once.", "by kind", min=1)
    ] = None,
    batch_interval: Annotated[
        float | None,
        setting(
            "BATCH_INTERVAL",
            "Under load, start a batch this many seconds after the last. 0 takes more CPU.",
            "by kind; 0 at least once",
            min=0,
            max=1,
        ),
    ] = None,
    flush_after: Annotated[
        float, setting("FLUSH_AFTER", "End a stream that is idle for this many seconds.", min=0.1)
    ] = DEFAULT_FLUSH_AFTER,
    max_age: Annotated[
        float | None,
        setting(
            "MAX_AGE", "For nlg, refuse an act older than this many seconds.", "off", min=0.001
        ),
    ] = None,
    http_port: Annotated[
        int | None,
        setting("HTTP_PORT", "Serve /healthz, /readyz and /metrics.", "off", min=1, max=65_535),
    ] = None,
    http_host: Annotated[str, setting("HTTP_HOST", "The address to serve on.")] = "127.0.0.1",
    log_level: Annotated[LogLevel, setting("LOG_LEVEL", "The least to log.")] = LogLevel.INFO,
) -> None:
    """Run one worker on Kafka, until SIGTERM or Ctrl-C."""
    from sayline.cli.running import catch_stop_signals
    from sayline.worker.heap import tune_garbage_collector, use_one_arena

    stop_asked = catch_stop_signals()  # before the slow imports, so an early stop is a clean one
    use_one_arena()  # before them too, since they may start threads

    from sayline.kafka.at_least_once import AtLeastOnce
    from sayline.kafka.exactly_once import ExactlyOnce
    from sayline.worker.handlers import kind_named
    from sayline.worker.logs import configure_logs
    from sayline.worker.loop import Worker, run_until_stopped
    from sayline.worker.monitoring import Metrics, WorkerStatus, serving_endpoints

    kind, library, status = kind_named(name), client.load(), WorkerStatus()
    topics, metrics = routing.topics(name, kind), Metrics(status)
    transport = ExactlyOnce if routing.delivery is Delivery.EXACTLY_ONCE else AtLeastOnce
    max_age = max_age if max_age and kind.expires else math.inf
    if batch_interval is None:
        batch_interval = kind.batch_interval if transport is ExactlyOnce else 0
    configure_logs(log_level)
    with (
        using_cluster(brokers) as cluster,
        serving_endpoints(http_host, http_port, status, metrics) if http_port else nullcontext(),
    ):
        handler = kind.load(options.with_models(model or filter(None, [kind.model])))
        tune_garbage_collector()
        loop = Worker(
            handler,
            topics.output,
            topics.dead_letters,
            encoding.value,
            flush_after,
            max_age,
            metrics.observe,
            batch_interval=batch_interval,
        )
        run_until_stopped(
            loop,
            lambda: transport(cluster, topics, max_batch or kind.max_batch, status, library),
            status,
            stop_asked,
        )
