"""Topics and worker processes for a client to call, and a way to write tests as coroutines."""

import asyncio
import uuid
from contextlib import ExitStack, closing
from functools import wraps
from itertools import count

from sayline import Client
from sayline.kafka.admin import create_topic
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, STATE_TOPIC, default_topics
from tests.brokers import PATIENCE_SECONDS
from tests.faults.process import WorkerProcess

PARTITIONS = 3
FLUSH_AFTER = 2


class Workers(ExitStack):
    """The default topics under a prefix of their own, and the workers that are started on them."""

    def __init__(self, cluster, folder):
        super().__init__()
        self.cluster, self.prefix = cluster, f"client-{uuid.uuid4().hex[:12]}."
        self._folders = (folder / f"{self.prefix}{number}" for number in count())
        for name in {*default_topics()} - {KINDS["translation"].output_topic}:
            create_topic(cluster, self.prefix + name, PARTITIONS, compact=name == STATE_TOPIC)

    def start(self, kind, *flags, flush_after=FLUSH_AFTER):
        arguments = [
            *["worker", kind, "--bootstrap-servers", self.cluster.bootstrap_servers],
            *["--group", self.prefix + kind, "--flush-after", str(flush_after)],
            *["--input-topic", self.prefix + KINDS[kind].input_topic],
            *["--output-topic", self.prefix + KINDS[kind].output_topic],
            *["--dead-letter-topic", self.prefix + DEAD_LETTER_TOPIC],
            *["--state-topic", self.prefix + STATE_TOPIC, *flags],
        ]
        return self.enter_context(closing(WorkerProcess(next(self._folders), arguments)))

    def client(self, timeout=PATIENCE_SECONDS, **settings):
        servers = self.cluster.bootstrap_servers
        return Client(servers, topic_prefix=self.prefix, timeout=timeout, **settings)


def in_loop(test):
    """Run a test that is a coroutine. Fail it if it hangs, or leaves an error that nobody took."""

    async def guarded(**fixtures):
        asyncio.get_running_loop().set_exception_handler(lambda _, about: untaken.append(about))
        async with asyncio.timeout(3 * PATIENCE_SECONDS):
            await test(**fixtures)

    @wraps(test)
    def run(**fixtures):
        untaken.clear()
        asyncio.run(guarded(**fixtures))
        assert untaken == []

    untaken = []
    return run


async def texts(stream):
    return [sentence.text async for sentence in stream]
