"""`Client` while workers die and the broker restarts. Nothing may be lost, repeated or wrong."""

import asyncio
import signal
from contextlib import asynccontextmanager
from itertools import count

import pytest

from sayline import Punctuator, Stream
from sayline.kafka import client as kafka_client
from sayline.kafka.config import Cluster
from tests.brokers import running_broker
from tests.client.workers import Workers, in_loop, texts
from tests.faults.traps import Moment

pytestmark = pytest.mark.slow

KINDS = ("nlg", "punctuation")
NEVER = 600  # an idle flush during a fault would end a sentence early
SESSIONS = 6


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with running_broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def on_own_broker(broker, tmp_path):
    with Workers(Cluster(broker[1]), tmp_path) as workers:
        yield workers


@asynccontextmanager
async def calls(client):
    """Keep some calls going before, during and after the block, and check all their answers."""

    async def call(session):
        chunks = []
        async with client.stream(session) as stream:
            for number in count():
                chunks.append(f"comments i would like {number} tickets please are there any")
                await stream.feed(chunks[-1])
                response = await client.say(session, f"inform(name=N{number}x;food=thai)")
                assert f"N{number}x" in response.text
                turns[session] += 1
                if is_over:
                    break
                await asyncio.sleep(0.1)
        library = Stream(Punctuator.load())
        expected = [each for chunk in chunks for each in library.feed(chunk)] + library.flush()
        assert await texts(stream) == [each.text for each in expected]

    async def more_turns():
        before = dict(turns)
        while any(turns[session] < before[session] + 3 for session in turns):
            await asyncio.sleep(0.1)

    turns, is_over = {f"call-{n}": 0 for n in range(SESSIONS)}, False
    async with asyncio.TaskGroup() as tasks:
        for session in turns:
            tasks.create_task(call(session))
        await more_turns()
        yield
        await more_turns()
        is_over = True


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
@in_loop
async def test_calls_go_on_when_workers_die_after_writing(workers, delivery):
    def start(kind):
        flags = ["--delivery", delivery] if kind == "nlg" else []
        return workers.start(kind, *flags, flush_after=NEVER)

    first = {kind: start(kind) for kind in KINDS}
    async with workers.client() as client, calls(client):
        for kind in reversed(KINDS):
            await asyncio.to_thread(first[kind].send, signal.SIGKILL, Moment.WRITTEN)
            start(kind)


@in_loop
async def test_calls_go_on_when_the_broker_restarts(broker, on_own_broker):
    """The workers are stopped first, as the manual says for a broker without replicas."""
    node, workers = broker[0], on_own_broker
    first = [workers.start(kind, flush_after=NEVER) for kind in KINDS]
    async with workers.client() as client, calls(client):
        for step in (*(each.terminate for each in first), node.stop):
            await asyncio.to_thread(step)
        during = asyncio.create_task(client.say("new", "inform(name=Zuni;food=thai)"))
        for step in (node.start, node.wait_until_ready):
            await asyncio.to_thread(step)
        for kind in KINDS:
            workers.start(kind, flush_after=NEVER)
        assert "Zuni" in (await during).text


@in_loop
async def test_a_long_outage_fails_turns_and_then_the_client_recovers(
    broker, on_own_broker, monkeypatch
):
    monkeypatch.setattr(kafka_client, "MAX_QUEUED", 2)
    node, workers = broker[0], on_own_broker
    worker = workers.start("nlg")
    settings = ["request_timeout_ms=3000", "delivery_timeout_ms=4000"]
    async with workers.client(client_setting=settings) as client:
        async with workers.client() as leaving:
            for each in (client, leaving):
                await each.say("a", "goodbye()")
            for step in (worker.terminate, node.stop):
                await asyncio.to_thread(step)
            with pytest.raises(TimeoutError):
                await leaving.say("a", "goodbye()", timeout=1)
        turns = (client.say("a", "goodbye()") for _ in range(3))
        errors = await asyncio.gather(*turns, return_exceptions=True)
        assert [type(each) for each in errors] == [ConnectionError] * 3
        assert "2 messages wait for the broker" in str(errors[-1])
        for step in (node.start, node.wait_until_ready):
            await asyncio.to_thread(step)
        workers.start("nlg")
        assert "Zuni" in (await client.say("a", "inform(name=Zuni;food=thai)")).text
