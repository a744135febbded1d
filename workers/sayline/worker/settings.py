"""How much a worker takes, writes and keeps, and how long it waits."""

from dataclasses import dataclass
from pathlib import Path

from sayline.punctuation.limits import DEFAULT_LOOKAHEAD, DEFAULT_MAX_WORDS
from sayline.translation.limits import DEFAULT_K

DEFAULT_MAX_BATCH = 100
"""Enough to spread the cost of a commit, and few enough that a stop is quick."""

MAX_BATCH_BYTES = 500_000
"""Of a batch of several messages, which may all be decoded at once."""

BATCH_SECONDS = 0.5
"""After this long a batch takes no more messages, since its first answer waits for its last."""

MAX_BATCH_ANSWER_BYTES = 4_000_000
"""Nor does it once it has this much to write, which stays in memory until the commit."""

MAX_POLL_BYTES = 4 * 2**20
"""Uncompressed. A poll ends with the message that passes this."""

MAX_RECORD_BYTES = 1_000_000
"""A default broker takes 1 MiB; the difference leaves room for its framing."""

MAX_STATE_BYTES = MAX_RECORD_BYTES // 4
"""What a stream holds must always be able to leave in one record, with its text and marks."""

MAX_ANSWER_BYTES = 64 * MAX_STATE_BYTES
"""Of all the answers to one message. A flush must fit: 60 sentences, each with the state's meta."""

DEFAULT_FLUSH_AFTER = 5.0
"""Seconds without a message after which a stream is idle: longer than a speaker's pause."""

COMMIT_SECONDS = 0.2
"""At least once, the time between commits: each costs more than a lone message does."""

CALL_SECONDS = 10
"""The longest wait for any one thing of the broker."""

LEAVE_SECONDS = 2
"""How long a client that closes waits to take its leave."""

SILENT_SECONDS = 30
"""With no answer from a broker for this long, a worker is not ready, and connects anew."""

STUCK_SECONDS = 90
"""A turn of the loop that takes longer is stuck: this exceeds all of its waits in a row."""


# The settings that decide what a handler answers.


@dataclass(frozen=True)
class HandlerSettings:
    """`models` are shipped models' names or folders. A kind ignores what is not meant for it."""

    models: tuple[str, ...]
    min_probability: float = 0.01
    templates: tuple[Path, ...] = ()
    hypotheses: int | None = None
    lookahead: int = DEFAULT_LOOKAHEAD
    max_words: int = DEFAULT_MAX_WORDS
    k: int = DEFAULT_K
    repunctuate: bool = False
    spellings: Path | None = None
