"""The headers with which Sayline marks what it writes to an input topic.

None begins with `sayline.`, which marks a dead letter.
"""

from sayline.worker.transport import Record

RETRY_OF = "sayline-retry-of"
"""On a dead letter's message that was sent again: the PARTITION:OFFSET where it failed."""

IDLE = "sayline-idle"
"""On a worker's flush: END for a silent stream, or FORGET for what is left of an ended one."""
END, FORGET = b"end", b"forget"

GROUP = "sayline-group"
"""On a worker's flush: its consumer group. Other groups pass over the flush."""

OUTPUT = "sayline-output"
"""On a worker's flush: the topic of its answers, so that a recording can tell whose it is."""


def mark_on(record: Record, name: str) -> bytes | None:
    """The value of a header, if the record has it."""
    return dict(record.headers).get(name) if record.headers else None


def is_for_another(record: Record, name: str, ours: str) -> bool:
    """Whether the record has this mark, and with another value than ours."""
    return mark_on(record, name) not in (None, ours.encode())
