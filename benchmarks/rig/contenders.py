"""The loops that are compared, and how to start one on topics of its own."""

import secrets
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from confluent_kafka import Consumer, Producer, TopicPartition

from loops.job import LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER, Job
from rig.processes import SAYLINE, Plan, Process, TrialError, running
from sayline.kafka.admin import create_topic
from sayline.kafka.config import Cluster
from sayline.replay.bench import Load, Tally, lone_requests
from sayline.replay.demo import RECORDING
from sayline.replay.recording import read_recording
from sayline.worker.handlers import KINDS
from sayline.worker.transport import Record

OURS, BARE, FASTSTREAM, QUIX = "Sayline", "Bare loop", "FastStream", "Quix Streams"
CLIENTS = PYTHON, NATIVE = "kafka-python", "librdkafka"
DELIVERIES = AT_LEAST_ONCE, EXACTLY_ONCE = "at-least-once", "exactly-once"
PATIENCE_SECONDS = 60
PARTITIONS = 12


class Contender(NamedTuple):
    """A loop and its settings. `client` is empty for a peer, which brings its own."""

    loop: str
    delivery: str
    client: str = ""

    @property
    def name(self) -> str:
        return f"{self.loop}, {self.client}" if self.client else self.loop

    def command(self, job: Job, plan: Plan) -> list[object]:
        if self.loop == OURS:
            return [
                *(SAYLINE, "worker", job.kind, "--bootstrap-servers", job.servers),
                *("--group", job.input, "--input-topic", job.input, "--output-topic", job.output),
                *("--client", self.client, "--delivery", job.delivery, "--log-level", "warning"),
            ]
        if self.loop == BARE:
            return [sys.executable, "-m", f"loops.bare_{self.client.replace('-', '_')}", *job]
        return [plan.peers, "-m", f"loops.on_{self.loop.split()[0].lower()}", *job]

    @contextmanager
    def starting(self, kind: str, servers: str, plan: Plan) -> Iterator[tuple[Process, Load]]:
        """Start the loop. Yield its process at once, with a load of the demo's requests."""
        name = secrets.token_hex(4)
        job = Job(servers, kind, f"{name}.in", f"{name}.out", self.delivery)
        for topic in job.input, job.output:
            create_topic(Cluster(servers), topic, PARTITIONS)
        requests = [*lone_requests(read_recording(RECORDING), KINDS[kind].input_topic)]
        with (
            closing(_LoadClient(job)) as wire,
            running(*plan.alone, *self.command(job, plan)) as process,
        ):
            yield process, Load(wire, job.input, requests, PATIENCE_SECONDS)

    def checked(self, tally: Tally) -> Tally:
        """Return the tally, or raise `TrialError` if any message had no good answer."""
        if failed := tally.errors + tally.unanswered:
            raise TrialError(f"{self.name}, {self.delivery}: {failed:,} messages had no answer")
        return tally


CONTENDERS = [
    *(Contender(loop, AT_LEAST_ONCE, client) for client in CLIENTS for loop in (BARE, OURS)),
    Contender(FASTSTREAM, AT_LEAST_ONCE),
    Contender(QUIX, AT_LEAST_ONCE),
    *(Contender(loop, EXACTLY_ONCE, client) for client in CLIENTS for loop in (BARE, OURS)),
    Contender(QUIX, EXACTLY_ONCE),
]


def turns(contenders: Sequence[Contender], plan: Plan) -> Iterator[Contender]:
    """Yield the contenders forwards and backwards, twice.

    In this order, neither a broker that is warming up nor a slow minute favours one of them.
    """
    for each in contenders if plan.quick else 2 * [*contenders, *reversed(contenders)]:
        print(f"{each.name}, {each.delivery}", file=sys.stderr)
        yield each


class _LoadClient:
    """Writes a job's requests and reads its answers.

    It uses librdkafka, which leaves the broker most of the core that the two share.
    """

    def __init__(self, job: Job) -> None:
        servers = {"bootstrap.servers": job.servers}
        unused = {"group.id": "unused", "enable.auto.commit": False}
        self._producer = Producer({**servers, **LIBRDKAFKA_PRODUCER})
        self._producer.list_topics(job.input)  # or the first message may wait a second for this
        self._consumer: Any = Consumer({**servers, **unused, **LIBRDKAFKA_CONSUMER})
        self._consumer.assign([TopicPartition(job.output, n, 0) for n in range(PARTITIONS)])

    def write(self, records: Iterable[Record]) -> None:
        for record in records:
            self._producer.produce(record.topic, record.value, record.key)
        if self._producer.flush(30):
            raise TrialError("the broker did not take the load")

    def receive(self) -> list[Record]:
        first = self._consumer.poll(0.1)
        batch = [] if first is None else [first, *self._consumer.consume(500, 0)]
        return [Record(each.topic(), each.key(), each.value()) for each in batch]

    def close(self) -> None:
        self._consumer.close()
        self._producer.close()
