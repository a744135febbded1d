"""Records through the in-process workers, on their default models."""

from collections import defaultdict
from functools import cache

from sayline.replay.run import replay
from sayline.worker.handlers import KINDS, load_handlers
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import Received


@cache
def default_handlers():
    return load_handlers(dict.fromkeys(KINDS, HandlerSettings(models=())))


def topics_after(records):
    """The records of each topic, once the workers have answered these."""
    topics = defaultdict(list)
    for entry in replay((Received(record, 0, 0) for record in records), default_handlers()):
        topics[entry.record.topic].append(entry.record)
    return topics
