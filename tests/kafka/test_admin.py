"""Topics that a worker cannot use are named, and those that are merely small are respected."""

from contextlib import closing
from dataclasses import replace
from itertools import chain

import pytest

from sayline.kafka.admin import check_topics
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.exactly_once import ExactlyOnce
from sayline.kafka.reader import read_topic
from sayline.worker.dead_letters import notes_on
from sayline.worker.loop import Worker
from sayline.worker.transport import BatchResult, Record, TransportError
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError
from tests.brokers import patiently, receive
from tests.worker.echo import Echo, say


@pytest.fixture
def topic_with(admin, unique):
    def topic_with(name, configs, partitions=3):
        topics = {unique(name): {"num_partitions": partitions, "configs": configs}}
        admin.create_topics(topics, wait_for_metadata=True)
        return unique(name)

    return topic_with


@pytest.mark.parametrize(
    ("role", "configs", "partitions", "complaint"),
    [
        ("state", {"cleanup.policy": "compact,delete"}, 3, "set it to compact"),
        ("dead_letters", {"cleanup.policy": "compact"}, 1, "set it to delete"),
        ("dead_letters", {"max.message.bytes": "100"}, 1, "raise it to 1,000"),
    ],
)
def test_an_unfit_topic_is_named(admin, route, topic_with, role, configs, partitions, complaint):
    topic = topic_with("unfit", configs, partitions)
    with pytest.raises(InputError, match=f"{topic}.*{complaint}"):
        check_topics(admin, replace(route, **{role: topic}))


def test_a_misspelt_topic_comes_with_the_nearest_name(admin, route):
    with pytest.raises(InputError, match=f"but it has {route.output}"):
        check_topics(admin, replace(route, output=route.output + "s"))


def test_a_missing_state_topic_comes_with_the_command_that_makes_it_fit(admin, route, unique):
    with pytest.raises(InputError, match=f"topics create {unique('no')} --compact --partitions 3"):
        check_topics(admin, replace(route, state=unique("no")))


@pytest.mark.parametrize("delivery", [AtLeastOnce, ExactlyOnce])
def test_an_answer_too_large_for_its_topic_is_a_dead_letter(
    cluster, route, topic_with, send, delivery
):
    small = {"max.message.bytes": "1000"}
    route = replace(route, output=topic_with("o", small), dead_letters=topic_with("d", small))
    texts = ["x" * 800, "x" * 2_000, *["x" * 100] * 30]
    send(say(turn, text, route.input) for turn, text in enumerate(texts))
    done = []
    worker = Worker(Echo(), route.output, route.dead_letters, observe=lambda o, _: done.extend(o))
    finished = (len(done) == len(texts) for _ in patiently())
    with closing(delivery(cluster, route)) as transport:
        worker.run(transport, lambda: next(finished))
    answers = [
        unpack(each.record.value) for each in read_topic(cluster, route.output, follow=False)
    ]
    assert [each["turn"] for each in answers if "error" in each] == [1]
    [letter] = read_topic(cluster, route.dead_letters, follow=False)
    assert (len(answers), notes_on(letter.record)["code"]) == (len(texts), "too_large")


def test_a_topic_that_is_deleted_under_a_worker_is_named(cluster, admin, route, send):
    with closing(ExactlyOnce(cluster, route)) as member:
        send([Record(route.input, b"key", b"")])
        receive(member, 1)
        admin.delete_topics([route.input])
        with pytest.raises((TransportError, InputError)):  # the second, if it rebalances first
            receive(member, 1)
    with pytest.raises(InputError, match=f"no topic {route.input}"):
        ExactlyOnce(cluster, route)


def test_large_messages_come_a_few_at_a_time_and_none_is_passed_over(cluster, route, send):
    sent = [Record(route.input, b"%d" % (n % 4), b"%d " % n * 100_000) for n in range(8)]
    send(sent)
    batches = []
    with closing(AtLeastOnce(cluster, route)) as member:
        while sum(map(len, batches)) < len(sent):
            batches.append([each.record for each in receive(member, 1)])
            member.commit(BatchResult())
    assert max(map(len, batches)) == 2
    assert sorted(chain(*batches), key=lambda record: record.value) == sent
