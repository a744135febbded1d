"""What a loop is to do, and the handlers that the peers share with Sayline."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from sayline.worker.handlers import KINDS
from sayline.worker.processor import Streams
from sayline.worker.settings import HandlerSettings
from sayline_schemas.codec import decode, encode

COMMIT_SECONDS = 1  # under at-least-once delivery, for the loops that can choose
BACKOFF_MS = 2  # by default, a transaction right after another may sleep for 100 ms

LIBRDKAFKA_CONSUMER = {
    "auto.offset.reset": "earliest",
    "isolation.level": "read_committed",
    "fetch.queue.backoff.ms": 10,
    "socket.nagle.disable": True,
}
LIBRDKAFKA_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 0,
    "retry.backoff.ms": BACKOFF_MS,
    "socket.nagle.disable": True,
}


class Job(NamedTuple):
    """A loop's arguments. Its consumer group is named after the input topic."""

    servers: str
    kind: str
    input: str
    output: str
    delivery: str

    @classmethod
    def from_arguments(cls) -> Self:
        return cls(*sys.argv[1:])

    @property
    def exactly_once(self) -> bool:
        return self.delivery == "exactly-once"

    def load(self) -> Callable[[Sequence[bytes]], list[bytes]]:
        """Return a function from requests to answers, with no dead letters, streams or metrics."""
        kind = KINDS[self.kind]
        handler = kind.load(HandlerSettings((kind.model,)))

        def answer(values: Sequence[bytes]) -> list[bytes]:
            requests = [decode(handler.request_type, value) for value in values]
            return [encode(only) for [only] in handler.answer(requests, Streams(None))]

        return answer
