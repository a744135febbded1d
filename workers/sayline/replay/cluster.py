"""Replaying a recording through a cluster's running workers."""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace

import structlog

from sayline.kafka.config import Cluster
from sayline.kafka.groups import wait_for_workers
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import Timeline
from sayline.replay.record import SKEW_SECONDS, name_in_cluster, under_default_names
from sayline.replay.run import renamed
from sayline.worker.dead_letters import session_of
from sayline.worker.handlers import KINDS
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import GROUP, OUTPUT, Received, Record

MARK = "sayline-replay"
# With these, a replay would join a live call's trace, and its flushes would act on no group here.
_NOT_RESENT = (MARK, "traceparent", "tracestate", GROUP, OUTPUT)

log = structlog.get_logger()


@dataclass(frozen=True)
class ClusterReplay:
    """A replay on a cluster. `topics` maps default names to its own; `new_ids` renames calls."""

    cluster: Cluster
    topics: Mapping[str, str]
    new_ids: bool

    def require_workers(self, requests: Iterable[Received]) -> None:
        """Raise if a topic has no worker. One that started later would answer the whole replay."""
        defaults = sorted({request.record.topic for request in requests})
        for topic in [name_in_cluster(default, self.topics) for default in defaults]:
            wait_for_workers(self.cluster, topic, required=True)

    def run(self, requests: Iterable[Received]) -> Iterator[Received]:
        """Send all, wait for the workers, and yield what the topics then have of this replay.

        It comes with the broker's times, and under the recording's own session ids.
        """
        run = f"replay-{secrets.token_hex(4)}"
        prefix = f"{run}/" if self.new_ids else ""
        names = list(self.topics.values())
        with closing(Timeline(self.cluster, names, since=time.time() + SKEW_SECONDS)) as timeline:
            log.info("replaying", id=run, sessions=f"{prefix}ID")
            sessions, used = self._send(requests, run, prefix)
            for kind in KINDS.values():  # in order: one may read what another writes
                if topic := self.topics.get(kind.input_topic):
                    wait_for_workers(self.cluster, topic, required=topic in used)
            timeline.wait_for_transactions()
            for entry in under_default_names(timeline.catch_up(), self.topics):
                marked = (MARK, run.encode()) in entry.record.headers
                if marked or session_of(entry.record) in sessions:
                    yield renamed(entry, lambda id: id.removeprefix(prefix)) if prefix else entry

    def _send(
        self, requests: Iterable[Received], run: str, prefix: str
    ) -> tuple[set[str], set[str]]:
        """Return the sessions and the topics that were written."""
        sessions, used = set(), set()
        with closing(KafkaPythonProducer(self.cluster)) as producer:
            for request in requests:
                own = renamed(request, lambda id: prefix + id) if prefix else request
                record = self._addressed(own.record, run)
                if record.size > MAX_RECORD_BYTES:
                    log.warning("left out a message too large to send", offset=request.offset)
                    continue
                producer.send(record.topic, record.key, record.value, record.headers)
                sessions.add(session_of(record))
                used.add(record.topic)
            producer.confirm()
        return sessions - {""}, used

    def _addressed(self, record: Record, run: str) -> Record:
        topic = name_in_cluster(record.topic, self.topics)
        headers = [header for header in record.headers if header[0] not in _NOT_RESENT]
        return replace(record, topic=topic, headers=(*headers, (MARK, run.encode())))
