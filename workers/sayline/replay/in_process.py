"""Every kind of worker on an in-process broker."""

import math
from collections.abc import Iterable
from contextlib import closing

from sayline.handlers.kinds import DEAD_LETTER_TOPIC, KINDS
from sayline.handlers.settings import HandlerSettings
from sayline.runtime.memory import MemoryBroker, MemoryTransport
from sayline.runtime.transport import Record
from sayline.runtime.worker import Worker


def replay(records: Iterable[Record]) -> MemoryBroker:
    """Let each worker, on its default model, drain its topic. Return the topics as they end up.

    Only the records decide the outcome: no stream is flushed for being idle.
    """
    broker = MemoryBroker()
    broker.write(records)
    for name, kind in KINDS.items():
        handler = kind.load(HandlerSettings(models=(kind.model,)))
        worker = Worker(handler, kind.output_topic, DEAD_LETTER_TOPIC, flush_after=math.inf)
        with closing(MemoryTransport(broker, kind.input_topic, group=name)) as transport:
            worker.run(transport, transport.drained)
    return broker
