"""`Client` on a real broker. In most of these the test plays the worker, to choose its timing."""

import asyncio
from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import pytest
from kafka import KafkaConsumer

from deploy.broker.launcher import HOST, free_ports
from sayline import Client, InputError, RefusedError
from sayline.client import partitions, remote
from sayline.kafka.client import EndFinder, partition_of
from sayline.kafka.exactly_once import transactional_producer
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import open_consumer_at_end, poll
from sayline.worker.dead_letters import dead_letter
from sayline_schemas.codec import pack, unpack
from sayline_schemas.messages import Failure
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.client.workers import PARTITIONS, in_loop, texts
from tests.test_docs import DOCS, blocks, section

ACTS, RESPONSES = "dialogue.acts", "dialogue.responses"


class Actor:
    """Takes the requests one at a time, and writes what the test tells it to."""

    def __init__(self, workers):
        self.prefix, self._waiting = workers.prefix, []
        topics = [self.prefix + ACTS, self.prefix + "asr.networks"]
        consumer = open_consumer_at_end(workers.cluster, topics)
        self._consumer = workers.enter_context(closing(consumer))
        self.producer = workers.enter_context(closing(KafkaPythonProducer(workers.cluster)))

    async def take(self):
        while not self._waiting:
            self._waiting += await asyncio.to_thread(poll, self._consumer)
        return self._waiting.pop(0)

    def answer(self, request, text, producer=None, partition=None):
        fields, producer = unpack(request.record.value), producer or self.producer
        answer = {"session": fields["session"], "turn": fields["turn"], "text": text}
        producer.send(self.prefix + RESPONSES, request.record.key, pack(answer), (), partition)
        producer.confirm()


@pytest.fixture
def actor(workers):
    return Actor(workers)


def saying(client, session="a", **options):
    return asyncio.create_task(client.say(session, "goodbye()", **options))


@in_loop
async def test_late_repeated_aborted_and_broken_answers_are_dropped(workers, actor, unique):
    async with workers.client() as earlier:
        turn = saying(earlier)
        of_earlier_client = await actor.take()
    with pytest.raises(ConnectionError, match="closed"):
        await turn
    async with workers.client() as client:
        turn = saying(client)
        cancelled = await actor.take()
        turn.cancel()
        turn = saying(client)
        first = await actor.take()
        actor.answer(of_earlier_client, "for the earlier client")
        actor.answer(cancelled, "for the cancelled turn")
        actor.producer.send(workers.prefix + RESPONSES, b"a", b"not a message")
        with closing(transactional_producer(workers.cluster, unique("id"))) as aborting:
            aborting.begin_transaction()
            actor.answer(first, "aborted", aborting)
            aborting.client.abort_transaction()
        actor.answer(first, "first")
        assert (await turn).text == "first"
        turn = saying(client)
        second = await actor.take()
        actor.answer(first, "first")
        actor.answer(second, "second")
        assert (await turn).text == "second"


@in_loop
async def test_without_workers_a_turn_and_a_close_time_out(workers):
    async with workers.client(timeout=2) as client:
        with pytest.raises(TimeoutError, match=r"no answer in 0\.5 s; check that the nlg workers"):
            await client.say("a", "goodbye()", timeout=0.5)
        with pytest.raises(TimeoutError, match="punctuation workers"):
            async with client.stream("a"):
                pass


@in_loop
async def test_only_live_sessions_partitions_are_read(workers, actor, monkeypatch):
    def assign(consumer, wanted):
        assigned.append({(each.topic, each.partition) for each in wanted})
        original(consumer, wanted)

    assigned, original = [], KafkaConsumer.assign
    monkeypatch.setattr(KafkaConsumer, "assign", assign)
    monkeypatch.setattr(partitions, "LINGER_SECONDS", 0.2)
    monkeypatch.setattr(remote, "REFRESH_SECONDS", 0.05)
    async with workers.client() as client:
        for _ in range(2):
            assigned.clear()
            turn = saying(client)
            request = await actor.take()
            await asyncio.sleep(0.4)  # a session that waits keeps its partition
            actor.answer(request, "bye")
            assert (await turn).text == "bye"
            while assigned[-1]:
                await asyncio.sleep(0.01)
            assert assigned == [{(workers.prefix + RESPONSES, request.partition)}, set()]


@pytest.mark.parametrize("size", [PARTITIONS, 5], ids=["by the old size", "by the new size"])
@in_loop
async def test_an_answer_is_found_in_a_topic_that_has_just_grown(workers, actor, admin, size):
    topic = workers.prefix + RESPONSES
    async with workers.client() as client:
        turns = [saying(client, f"s{n}") for n in range(12)]
        requests = [await actor.take() for _ in turns]
        admin.create_partitions({topic: 5})
        with closing(KafkaPythonProducer(workers.cluster, metadata_max_age_ms=50)) as producer:
            for _ in patiently():
                if len(producer.client.partitions_for(topic)) == 5:
                    break
            # The event loop is held meanwhile, so the client cannot know of the growth yet.
            for each in requests:
                actor.answer(each, "bye", producer, partition_of(each.record.key, size))
        assert [each.text for each in await asyncio.gather(*turns)] == ["bye"] * 12


@in_loop
async def test_close_waits_for_a_dead_letter_that_trails_the_last_answer(workers, actor, unique):
    async with workers.client() as client, client.stream("a") as stream:
        await stream.feed("hello")
        closed = asyncio.create_task(stream.close())
        chunk, *_, end = [await actor.take() for _ in range(4)]
        failure = Failure(code="internal", message="a bug")
        letter = dead_letter(chunk, failure, workers.prefix + "sayline.dead-letters")
        with closing(transactional_producer(workers.cluster, unique("id"))) as slow:
            slow.begin_transaction()
            slow.write([letter])
            actor.producer.write([replace(end.record, topic=actor.prefix + "translation.networks")])
            await asyncio.wait([closed], timeout=1)
            slow.commit_transaction()
        await closed
        with pytest.raises(RefusedError, match="a bug"):
            await texts(stream)


@pytest.mark.slow
@in_loop
async def test_a_worker_that_keeps_no_streams_says_so(workers):
    workers.start("punctuation", "--delivery", "at-least-once")
    async with workers.client() as client, client.stream("a") as stream:
        await stream.feed("hello")
    with pytest.raises(RefusedError, match="exactly-once"):
        await texts(stream)


@in_loop
async def test_a_missing_topic_is_named(workers):
    async with workers.client(topics={ACTS: f"{workers.prefix}other"}) as client:
        with pytest.raises(InputError, match=f"no topic {workers.prefix}other"):
            await client.say("a", "goodbye()")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"bootstrap_servers": "localhost"}, "write HOST:PORT"),
        ({"topics": {"acts": "mine"}}, "acts is not one of dialogue.acts"),
        ({"sasl_mechanism": "kerberos"}, "choose one of plain, scram"),
        ({"client_setting": ["isolation_level=read_uncommitted"]}, "cannot be set"),
    ],
)
def test_bad_settings_are_refused_at_once(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        Client(**settings)


@in_loop
async def test_an_absent_broker_is_an_error_at_the_start():
    nowhere = f"{HOST}:{free_ports(1)[0]}"
    with pytest.raises(ConnectionError, match=nowhere):
        await Client(nowhere, client_setting=["bootstrap_timeout_ms=200"]).__aenter__()


def test_the_manuals_program_runs(running, capsys):
    [(_, program)] = blocks(section(DOCS / "client.md", "Through Kafka"), "python")
    ours = f"{running.cluster.bootstrap_servers!r}, topic_prefix={running.prefix!r}"
    exec(program.replace('"127.0.0.1:9092"', ours), {})
    assert "area" in capsys.readouterr().out


@in_loop
async def test_first_turns_at_the_same_time_share_one_look_up(running, monkeypatch):
    monkeypatch.setattr(remote, "REFRESH_SECONDS", PATIENCE_SECONDS)
    with patch.object(EndFinder, "ends", autospec=True, side_effect=EndFinder.ends) as ends:
        async with running.client() as client:
            await asyncio.gather(*(saying(client, f"s{n}") for n in range(10)))
    assert ends.call_count == 1
