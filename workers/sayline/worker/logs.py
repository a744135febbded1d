"""Logs on standard error. They hold nothing that a message said."""

import logging
import math
import sys

import structlog
from structlog.stdlib import ProcessorFormatter
from structlog.typing import Processor

REPEAT_SECONDS = 30


def configure_logs(level: str) -> None:
    """Log our events and the libraries' to standard error: as JSON, or readably on a terminal."""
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
    """Drops a library's repeats of a recent line. In an outage it would repeat them without end."""

    def __init__(self) -> None:
        self._said_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("sayline"):
            return True
        line = record.pathname, record.lineno
        if record.created - self._said_at.get(line, -math.inf) < REPEAT_SECONDS:
            return False
        self._said_at[line] = record.created
        return True


def _renderer() -> list[Processor]:
    if sys.stderr.isatty():
        # The default tracebacks show local variables, and so what people said.
        # Strings are quoted, or a session's control characters would reach the terminal.
        plain = structlog.dev.plain_traceback
        return [structlog.dev.ConsoleRenderer(exception_formatter=plain, repr_native_str=True)]
    return [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
