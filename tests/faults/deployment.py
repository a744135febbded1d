"""A group of workers of one kind, on topics of their own, under load."""

import os
import signal
import uuid
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, dataclass, replace
from itertools import count

from sayline.kafka.admin import create_topic
from sayline.kafka.config import Cluster
from tests.brokers import patiently
from tests.faults.load import PARTITIONS, Load
from tests.faults.process import WorkerProcess
from tests.faults.progress import has_finished, has_members
from tests.faults.verifier import verify

MODELS = {"punctuation": "english-ngram", "nlg": "restaurant"}
FLUSH_AFTER = 2
CANARY_FLUSH_AFTER = 0.5  # so short that it cuts many sentences


@dataclass(frozen=True)
class Topics:
    input: str
    output: str
    dead_letters: str
    states: str


class Deployment(ExitStack):
    """`workers` are those that should be running, oldest first: any exit of theirs is a failure.

    New workers use `client` or, if it is None, the one that SAYLINE_CLIENT names.
    """

    def __init__(self, servers, folder, kind, delivery, *, client=None, seed=0, mutant=False):
        super().__init__()
        self.kind, self.delivery, self.client = kind, delivery, client
        self.workers = []
        self.pauses = defaultdict(list)
        self._servers, self._seed, self._mutant = servers, seed, mutant
        self._group = f"faults-{uuid.uuid4().hex[:12]}"
        self._topics = Topics(*(f"{self._group}.{end}" for end in ("in", "out", "dead", "state")))
        self._folder, self._flush_after = folder, FLUSH_AFTER
        self._folders = (folder / f"{kind}-{delivery}-{number}" for number in count())

    def start(self, workers, costly=False):
        for topic in astuple(self._topics):
            compact = topic == self._topics.states
            create_topic(Cluster(self._servers), topic, PARTITIONS, compact=compact)
        self.scale(workers)
        load = Load(self._servers, self._topics, self.kind, self._seed, costly)
        self.load = self.enter_context(load)
        self.wait_until_served()

    def start_canary(self):
        """Return a second group, of one worker, on the same input and state topics."""
        (folder := self._folder / "canary").mkdir()
        canary = Deployment(self._servers, folder, self.kind, self.delivery, client=self.client)
        self.enter_context(canary)
        canary._topics = replace(
            canary._topics, input=self._topics.input, states=self._topics.states
        )
        canary._flush_after, canary.load = CANARY_FLUSH_AFTER, self.load
        for topic in (canary._topics.output, canary._topics.dead_letters):
            create_topic(Cluster(self._servers), topic, PARTITIONS)
        canary.scale(1)
        return canary

    def scale(self, size):
        """Start workers, or stop the newest cleanly, and wait for the group to settle."""
        while len(self.workers) < size:
            self.workers.append(WorkerProcess(next(self._folders), self._arguments()))
            self.callback(self.workers[-1].close)
        while len(self.workers) > size:
            self.workers.pop().terminate()
        self.wait_for_group()

    def kill(self, worker, moment=None):
        worker.send(signal.SIGKILL, moment)
        self.workers.remove(worker)
        worker.close()

    def wait_for_group(self):
        self._wait(lambda: has_members(self._servers, self._group, len(self.workers)))

    def wait_until_served(self, since=None):
        """Wait for the answers to probes yet to be sent, a few on each partition. Return them."""
        sent = len(self.load.probes)
        probes = range(sent if since is None else since, sent + 3 * PARTITIONS)
        self._wait(lambda: self.load.answered(probes), every=10)
        return probes

    @contextmanager
    def measuring(self, fault):
        """Note the longest wait of a probe sent from now until every partition is served again."""
        first = len(self.load.probes)
        yield
        self.pauses[fault].append(self.load.longest_wait(self.wait_until_served(since=first)))

    def finish(self):
        """Stop the load, let the workers finish it, stop them, and judge the topics."""
        self.load.stop()
        self._wait(lambda: has_finished(self._servers, self._group, self._topics))
        while self.workers:
            self.workers.pop().terminate()
        client = self.client or os.environ.get("SAYLINE_CLIENT")
        return verify(
            self._servers, self._group, self._topics, self.kind, MODELS[self.kind], client
        )

    def _wait(self, is_done, every=50):
        for attempt, _ in enumerate(patiently()):
            for worker in self.workers:
                worker.check_alive()
            if attempt % every == 0 and is_done():  # asking the broker is not cheap
                return

    def _arguments(self):
        return [
            *(["--commit-first"] if self._mutant else []),
            *["worker", self.kind, "--model", MODELS[self.kind], "--delivery", self.delivery],
            *(["--client", self.client] if self.client else []),
            *["--bootstrap-servers", self._servers, "--group", self._group],
            *["--input-topic", self._topics.input, "--output-topic", self._topics.output],
            *["--dead-letter-topic", self._topics.dead_letters],
            *["--state-topic", self._topics.states, "--flush-after", str(self._flush_after)],
        ]
