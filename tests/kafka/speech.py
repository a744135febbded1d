"""Punctuation workers on a real broker, a few turns of the loop at a time."""

import json
from contextlib import closing

from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import read_topic
from sayline.punctuation.stream import SentenceFinder
from sayline.worker.dead_letters import notes_on
from sayline.worker.loop import Worker
from sayline.worker.punctuation import PunctuationHandler
from sayline_schemas.codec import unpack
from tests.brokers import patiently
from tests.punctuation.scripted import STOP, scripted

HANDLER = PunctuationHandler(SentenceFinder(scripted(you=STOP), lookahead=2))


def speak(cluster, topic, partition, session="a", **fields):
    """Send a message to this partition, or to the key's if that is None."""
    value = json.dumps({"session": session, **fields}).encode()
    with closing(KafkaPythonProducer(cluster)) as writer:
        writer.send(topic, session.encode(), value, partition=partition)
        writer.confirm()


def work(transport, route, messages, flush_after=3_600):
    """Run the loop until it has committed so many messages."""
    done = []
    worker = Worker(
        HANDLER,
        route.output,
        route.dead_letters,
        flush_after=flush_after,
        observe=lambda outcomes, _: done.extend(outcomes),
    )
    finished = (len(done) >= messages for _ in patiently())
    worker.run(transport, lambda: next(finished))


def texts(cluster, topic):
    return [unpack(each.record.value)["text"] for each in read_topic(cluster, topic, follow=False)]


def letters(cluster, topic):
    return [notes_on(each.record) for each in read_topic(cluster, topic, follow=False)]
