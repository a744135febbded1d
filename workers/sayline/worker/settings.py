"""The settings that decide what a handler answers, and a worker's fixed limits.

This module imports no engine, so that a command can show its defaults quickly.
"""

from dataclasses import dataclass
from pathlib import Path

from sayline.punctuation.limits import DEFAULT_LOOKAHEAD, DEFAULT_MAX_WORDS
from sayline.translation.limits import DEFAULT_K


@dataclass(frozen=True)
class HandlerSettings:
    """`models` are shipped models' names or folders. A handler ignores other kinds' settings."""

    models: tuple[str, ...]
    min_probability: float = 0.01
    templates: tuple[Path, ...] = ()
    hypotheses: int | None = None
    lookahead: int = DEFAULT_LOOKAHEAD
    max_words: int = DEFAULT_MAX_WORDS
    k: int = DEFAULT_K
    repunctuate: bool = False
    spellings: Path | None = None


MAX_RECORD_BYTES = 1_000_000
"""The largest message. A default broker takes 1 MiB, which leaves room for its framing."""

MAX_STATE_BYTES = MAX_RECORD_BYTES // 4
"""The largest state of a stream. What it holds must fit in one answer, with text and marks."""

MAX_ANSWER_BYTES = 64 * MAX_STATE_BYTES
"""The size of all answers to one message. A flush may give 60, each with the state's `meta`."""

DEFAULT_MAX_BATCH = 500
"""The messages in a batch: enough to share the cost of a commit, and few enough to stop quickly."""

MAX_TOGETHER = 100
"""The light messages that a handler answers in one call. The clock is checked between calls."""

MAX_BATCH_BYTES = 500_000
"""The size of a batch of several messages. They may all be decoded at the same time."""

BATCH_SECONDS = 0.5
"""After this long a batch takes no more messages, since its first answer waits for its last."""

MAX_BATCH_ANSWER_BYTES = 4_000_000
"""With this much to write a batch takes no more messages, since it all stays in memory."""

MAX_POLL_BYTES = 4 * 2**20
"""The uncompressed size of one poll. It ends with the message that passes this."""

DEFAULT_FLUSH_AFTER = 5.0
"""The seconds without a message after which a stream is idle: longer than a speaker's pause."""

CALL_SECONDS = 10
"""The longest wait for one answer from the broker."""

LEAVE_SECONDS = 2
"""How long a closing client waits to tell the broker that it is leaving."""

SILENT_SECONDS = 30
"""With no answer from a broker for this long, a worker is not ready, and connects again."""

STUCK_SECONDS = 90
"""One pass of the loop that takes longer is stuck. This is more than all of its waits together."""
