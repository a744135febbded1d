"""A steady flow of messages, and how long the lone ones among them wait for their answers."""

import subprocess
import time
from contextlib import ExitStack, contextmanager
from itertools import count
from random import Random
from threading import Event, Thread

from kafka import KafkaProducer
from kafka.partitioner import murmur2

from sayline_schemas.codec import pack
from tests.brokers import PATIENCE_SECONDS
from tests.costly import costly_messages
from tests.faults import kcat, traffic

PARTITIONS = 6
PER_SECOND = {"punctuation": 40, "nlg": 20}
SECONDS_BETWEEN_COSTLY = 10


class Load(ExitStack):
    """Every other message is a probe: a lone message, sent to each partition in turn."""

    def __init__(self, servers, topics, kind, seed, costly=False):
        super().__init__()
        self.servers, self.topic = servers, topics.input
        self.probes = []  # when each was sent
        self._answered = {}  # when each probe's answer could first be read
        self._failures = []
        self._quiet, self._stopped = Event(), Event()
        self._producer = KafkaProducer(
            bootstrap_servers=servers.split(","),
            enable_idempotence=True,
            reconnect_backoff_max_ms=500,
            metrics_enabled=False,
        )
        self.callback(self._producer.close, timeout=PATIENCE_SECONDS)
        keys = kcat.reading(servers, topics.output, "-u", "-f", "%k\n")
        reader = self.enter_context(subprocess.Popen(keys, stdout=subprocess.PIPE))
        watcher = Thread(target=self._watch, args=[reader.stdout])
        watcher.start()
        self.callback(watcher.join)
        self.callback(reader.kill)
        self._sender = Thread(target=self._flow, args=[kind, Random(seed), costly])
        self._sender.start()
        self.callback(self.stop)

    def send(self, key, value):
        self._producer.send(self.topic, value, key).add_errback(self._failures.append)

    def stop(self):
        self._stopped.set()
        self._sender.join()
        self._producer.flush(PATIENCE_SECONDS)
        assert not self._failures, "the broker refused some of the load"

    @contextmanager
    def silenced(self):
        self._quiet.set()
        yield
        self._quiet.clear()

    def answered(self, probes):
        return all(number in self._answered for number in probes)

    def longest_wait(self, probes):
        return max(self._answered[number] - self.probes[number] for number in probes)

    def _flow(self, kind, random, costly):
        conversations = traffic.conversations(kind, random)
        heavy = costly_messages(kind, random) if costly else None
        for tick in count():
            if self._stopped.wait(1 / PER_SECOND[kind]):
                return
            if self._quiet.is_set():
                continue
            if heavy and tick % (SECONDS_BETWEEN_COSTLY * PER_SECOND[kind]) == 0:
                self.send(*next(heavy))
            if tick % 2:
                message = next(conversations)
            else:
                message = traffic.lone(kind, random, _probe_session(len(self.probes)))
                self.probes.append(time.monotonic())
            self.send(message["session"].encode(), pack(message))

    def _watch(self, keys):
        for key in keys:
            if key.startswith(b"probe-"):
                self._answered.setdefault(int(key.split(b"-")[1]), time.monotonic())


def _probe_session(number):
    """A new session, which Kafka's partitioner puts on the partition whose turn it is."""
    sessions = (f"probe-{number}-{attempt}" for attempt in count())
    turn = number % PARTITIONS
    return next(each for each in sessions if murmur2(each.encode()) % 2**31 % PARTITIONS == turn)
