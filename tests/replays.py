"""Records through the in-process workers, on their default models."""

from collections import defaultdict
from functools import cache

from sayline.handlers.kinds import KINDS
from sayline.handlers.settings import HandlerSettings
from sayline.replay.in_process import replay
from sayline.runtime.transport import Received


@cache
def default_handlers():
    kinds = {name: KINDS[name] for name in ("nlg", "punctuation")}
    return {name: kind.load(HandlerSettings((kind.model,))) for name, kind in kinds.items()}


def topics_after(records):
    """The records of each topic, once the workers have answered these."""
    topics = defaultdict(list)
    for entry in replay((Received(record, 0, 0) for record in records), default_handlers()):
        topics[entry.record.topic].append(entry.record)
    return topics
