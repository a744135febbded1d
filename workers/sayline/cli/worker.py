"""`sayline worker`"""

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.cluster import (
    ClusterOptions,
    EncodingName,
    EncodingOption,
    using_cluster,
)
from sayline.cli.groups import with_groups
from sayline.cli.settings import Hypotheses, Lookahead, MaxWords, MinProbability, setting
from sayline.handlers.settings import HandlerSettings
from sayline.runtime.limits import DEFAULT_FLUSH_AFTER, DEFAULT_MAX_BATCH
from sayline_schemas.errors import InputError


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


@with_groups
def worker(
    brokers: ClusterOptions,
    kind: Annotated[str, typer.Argument(metavar="KIND", help="nlg or punctuation.")],
    model: Annotated[
        list[str] | None,
        setting("MODEL", "A shipped model or a folder; for nlg, one for each domain.", "by kind"),
    ] = None,
    templates: Annotated[
        list[Path] | None,
        setting("TEMPLATES", "For nlg, your own template wordings: one file, or one a model."),
    ] = None,
    input_topic: Annotated[str | None, setting("INPUT_TOPIC", "Requests.", "by kind")] = None,
    output_topic: Annotated[str | None, setting("OUTPUT_TOPIC", "Answers.", "by kind")] = None,
    dead_letter_topic: Annotated[
        str | None, setting("DEAD_LETTER_TOPIC", "Failed requests.", "sayline.dead-letters")
    ] = None,
    group: Annotated[str | None, setting("GROUP", "The consumer group.", "sayline-KIND")] = None,
    encoding: EncodingOption = EncodingName.MSGPACK,
    max_batch: Annotated[
        int, setting("MAX_BATCH", "The most messages to take at once.", min=1)
    ] = DEFAULT_MAX_BATCH,
    min_probability: MinProbability = HandlerSettings.min_probability,
    hypotheses: Hypotheses = None,
    lookahead: Lookahead = HandlerSettings.lookahead,
    max_words: MaxWords = HandlerSettings.max_words,
    flush_after: Annotated[
        float, setting("FLUSH_AFTER", "End a stream that is idle for this many seconds.", min=0.1)
    ] = DEFAULT_FLUSH_AFTER,
    log_level: Annotated[LogLevel, setting("LOG_LEVEL", "The least to log.")] = LogLevel.INFO,
) -> None:
    """Run one worker on Kafka, until SIGTERM or Ctrl-C."""
    from sayline.runtime.signals import catch_stop_signals

    stop_asked = catch_stop_signals()  # before the slow imports, so an early stop is a clean one

    import structlog

    from sayline.handlers.kinds import DEAD_LETTER_TOPIC, kind_named
    from sayline.runtime.kafka.topics import count_partitions
    from sayline.runtime.kafka.transport import KafkaTransport
    from sayline.runtime.logs import configure_logs
    from sayline.runtime.transport import TransportError
    from sayline.runtime.worker import Worker

    defaults = kind_named(kind)
    group = group or f"sayline-{kind}"
    reads = input_topic or defaults.input_topic
    writes = output_topic or defaults.output_topic
    dead_letters = dead_letter_topic or DEAD_LETTER_TOPIC
    if reads in (writes, dead_letters):
        raise InputError(f"{reads}: the worker would read what it writes; give different topics")
    with using_cluster(brokers) as cluster:
        settings = HandlerSettings(
            models=tuple(model or [defaults.model]),
            min_probability=min_probability,
            templates=tuple(templates or ()),
            hypotheses=hypotheses,
            lookahead=lookahead,
            max_words=max_words,
        )
        handler = defaults.load(settings)
        count_partitions(cluster, [reads, writes, dead_letters])

    configure_logs(log_level)  # only now, so that a mistake in the settings is a single line
    log = structlog.get_logger()
    loop = Worker(handler, writes, dead_letters, encoding.value, flush_after)
    try:
        with closing(KafkaTransport(cluster, reads, group, max_batch)) as transport:
            log.info("started", models=handler.models, group=group, reads=reads, writes=writes)
            loop.run(transport, until=stop_asked)
    except TransportError as error:
        log.error("failed", reason=str(error))
        raise typer.Exit(1) from None
    log.info("stopped")
